"""Each run's estimate and interval, as rows of the table `runs`, and their performance measures.

The measures are those of Morris, White and Crowther (2019), table 6, and some on a ratio scale.
"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from popmc.arrays import Floats, Ints
from popmc.study.analysis.layout import MAIN_PARAMETERS
from popmc.study.analysis.measures import (
    MISSING,
    Z_95,
    Measure,
    NamedMeasures,
    estimate_mean,
    estimate_proportion,
    estimate_quantile,
    estimate_root_mean_square,
    estimate_standard_deviation,
    estimate_variance_ratio,
)


def tabulate_estimates(raw: pd.DataFrame, true_values: dict[str, float]) -> Iterator[pd.DataFrame]:
    """Yield a table per estimated parameter, from the scalar columns of `raw` runs.

    An open end of an interval becomes the parameter's bound. Without an interval both are NaN.
    """
    has_interval = raw["failure"].isna() & raw["has_interval"]
    for parameter, truth in true_values.items():
        prefix = "" if parameter in MAIN_PARAMETERS else f"{parameter}_"
        lower, upper = raw[f"{prefix}lower"], raw[f"{prefix}upper"]
        columns = {
            "parameter": parameter,
            "truth": truth,
            "estimate": raw[f"{prefix}estimate"],
            "lower": lower.fillna(_get_lower_bound(parameter)).where(has_interval),
            "upper": upper.fillna(math.inf).where(has_interval),
        }
        yield pd.DataFrame({name: raw[name] for name in ("dataset", "seed", "failure")} | columns)


def compute_estimate_measures(runs: pd.DataFrame, cluster_column: str) -> NamedMeasures:
    """Measure one group's runs for one parameter. Without a truth, only their spread is known."""
    parameter, truth = runs["parameter"].iloc[0], runs["truth"].iloc[0]
    failed, clusters = runs["failure"].notna().to_numpy(), runs[cluster_column].to_numpy()
    yield "failure", estimate_proportion(failed, np.ones_like(failed), clusters)
    estimate, lower, upper = (
        runs[name].to_numpy(float)[~failed] for name in ("estimate", "lower", "upper")
    )
    clusters, bound = clusters[~failed], _get_lower_bound(parameter)
    finite = _mask_infinities(estimate)
    mean = estimate_mean(finite, clusters)
    yield "mean_estimate", mean
    yield "bias", estimate_mean(finite - truth, clusters)
    yield "estimate_se", estimate_standard_deviation(finite, clusters)
    yield "estimate_rmse", estimate_root_mean_square(finite - truth, clusters)
    yield (
        "no_estimate",
        estimate_proportion(~(finite > bound), np.ones_like(clusters, bool), clusters),
    )
    is_open = (lower == bound) | (upper == math.inf)
    yield "open_interval", estimate_proportion(is_open, ~np.isnan(lower), clusters)
    yield "coverage", _estimate_coverage(truth, lower, upper, clusters)
    yield "bias_eliminated_coverage", _estimate_coverage(mean.estimate, lower, upper, clusters)
    if parameter != "growth":  # whose true value may be 0
        yield from _compute_ratio_measures(estimate / truth, clusters)
        yield "interval_width", estimate_quantile((upper - lower) / truth, clusters)


def compute_history_measures(runs: pd.DataFrame, cluster_column: str) -> NamedMeasures:
    """Measure one group's estimates of θ(t), pooled over the times."""
    columns = ["estimate", "lower", "upper", "truth"]
    ratios = runs.assign(**runs[columns].div(runs["truth"].to_numpy(), axis="index"))
    measures = dict(compute_estimate_measures(ratios, cluster_column))
    return ((name, measures[name]) for name in ("coverage", "interval_width", "rmse_log_ratio"))


def estimate_relative_precision(
    runs: pd.DataFrame, reference: pd.DataFrame, cluster_column: str
) -> Measure:
    """Return 100·(Var(reference)/Var(estimate) − 1), over the replicates that both estimated."""
    key = ["dataset", "seed"]
    pairs = runs[[*key, "estimate"]].merge(reference[[*key, "estimate"]], on=key)
    own, other = (_mask_infinities(pairs[f"estimate_{side}"].to_numpy(float)) for side in "xy")
    ratio = estimate_variance_ratio(other, own, pairs[cluster_column].to_numpy())
    return Measure(100 * (ratio.estimate - 1), 100 * ratio.mcse, ratio.replicates)


def _compute_ratio_measures(ratio: Floats, clusters: Ints) -> NamedMeasures:
    finite = _mask_infinities(ratio)
    log_ratio = np.log(np.where(finite > 0, finite, np.nan))
    yield "relative_bias", estimate_mean(finite - 1, clusters)
    yield "relative_estimate_rmse", estimate_root_mean_square(finite - 1, clusters)
    yield "rmse_log_ratio", estimate_root_mean_square(log_ratio, clusters)
    yield "median_ratio", estimate_quantile(ratio, clusters)
    yield "ratio_q10", estimate_quantile(ratio, clusters, 0.1)
    yield "ratio_q90", estimate_quantile(ratio, clusters, 0.9)


def _estimate_coverage(value: float, lower: Floats, upper: Floats, clusters: Ints) -> Measure:
    """A coverage of 0 or 1 takes its error from the binomial interval, so that it is not 0."""
    if math.isnan(value):
        return MISSING
    coverage = estimate_proportion((lower <= value) & (value <= upper), ~np.isnan(lower), clusters)
    if coverage.estimate not in (0, 1):
        return coverage
    start, end = coverage.get_interval()
    return coverage._replace(mcse=(end - start) / (2 * Z_95))


def _get_lower_bound(parameter: str) -> float:
    return -math.inf if parameter == "growth" else 0.0


def _mask_infinities(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)
