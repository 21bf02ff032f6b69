"""Claims on the methods' practical performance, including popmc's default."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from popmc.study.reporting.claims.base import Case, define_claim, iter_cases
from popmc.study.reporting.queries import (
    Tables,
    mask_default_method,
    select_extreme_rows,
    select_informative_points,
    select_measure,
    select_ranking_errors,
    select_repeated_datasets,
)
from popmc.study.reporting.statistics import compute_differences, compute_ratios, pool_proportions
from popmc.theta.methods.registry import METHODS

define_practice_claim = partial(define_claim, "practice")
define_default_claim = partial(define_claim, "popmc's default")

MIN_THETA0_FACTOR = 5
"""A θ0 counts as far too low if the true θ is at least this many times larger."""

MIN_COVERAGE = 0.9
"""Likelihood intervals are only approximately 95% ones, even from an exact likelihood."""


def _select_lowest_theta0(tables: Tables, measure: str) -> pd.DataFrame:
    """Every round of `scaled` from the θ0 that lies farthest below the true θ."""
    rows = select_repeated_datasets(select_measure(tables, measure))
    rows = rows[(rows["method"] == "scaled") & (rows["theta0_ratio"] <= 1 / MIN_THETA0_FACTOR)]
    return rows[rows["theta0_ratio"] == rows.groupby("condition")["theta0_ratio"].transform("min")]


def _select_first_round(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["round"] == 1]


def _select_last_round(rows: pd.DataFrame) -> pd.DataFrame:
    return select_extreme_rows(rows[rows["round"] > 1], "round", ["condition", "draws"])


def _pool_by_method(tables: Tables, measure: str, methods: list[str]) -> pd.DataFrame:
    rows = select_informative_points(select_measure(tables, measure))
    return pool_proportions(rows[rows["method"].isin(methods)], ["method"])


def _pool_default(tables: Tables, measure: str) -> pd.DataFrame:
    rows = select_informative_points(select_measure(tables, measure))
    return pool_proportions(rows[mask_default_method(rows)], ["method"])


@define_practice_claim(
    "low_start_biases",
    "coverage",
    "A θ0 far too low drags the estimate of θ down",
    "median estimate over the true θ, from the lowest θ0",
)
def measure_low_theta0_bias(tables: Tables) -> Iterable[Case]:
    return iter_cases(_select_first_round(_select_lowest_theta0(tables, "median_ratio")), upper=0.8)


@define_practice_claim(
    "low_start_undercovers",
    "coverage",
    "A θ0 far too low makes the 95% interval miss",
    "coverage, from the lowest θ0",
)
def measure_low_theta0_coverage(tables: Tables) -> Iterable[Case]:
    return iter_cases(
        _select_first_round(_select_lowest_theta0(tables, "coverage")), upper=MIN_COVERAGE
    )


@define_practice_claim(
    "recentring_helps",
    "coverage",
    "Re-centring θ0 over several rounds improves coverage",
    "coverage in the last round minus that in the first, from the lowest θ0",
)
def compare_coverage_between_rounds(tables: Tables) -> Iterable[Case]:
    rows = _select_lowest_theta0(tables, "coverage")
    on = ["condition", "method", "draws"]
    return iter_cases(
        compute_differences(_select_last_round(rows), _select_first_round(rows), on), lower=0
    )


@define_practice_claim(
    "recentring_repairs",
    "coverage",
    "Re-centring θ0 over several rounds restores coverage",
    "coverage in the last round, from the lowest θ0",
)
def measure_last_round_coverage(tables: Tables) -> Iterable[Case]:
    return iter_cases(
        _select_last_round(_select_lowest_theta0(tables, "coverage")), lower=MIN_COVERAGE
    )


@define_practice_claim(
    "effective_size_passes_wrong_values",
    "false_comfort",
    "An effective sample size of 100 lets wrong values through",
    "share that it passes of the wrong values from scaled",
)
def measure_ess_false_negatives(tables: Tables) -> Iterable[Case]:
    return iter_cases(_pool_by_method(tables, "ess_passes_wrong", ["scaled"]), lower=0.01)


@define_practice_claim(
    "pareto_shape_passes_wrong_values",
    "false_comfort",
    "A Pareto shape under 0.7 lets wrong values through",
    "share that it passes of the wrong values from scaled",
)
def measure_pareto_false_negatives(tables: Tables) -> Iterable[Case]:
    return iter_cases(_pool_by_method(tables, "pareto_passes_wrong", ["scaled"]), lower=0.01)


@define_default_claim(
    "default_covers_theta",
    "coverage",
    "The 95% interval for θ covers the true θ",
    "coverage of the default",
)
def measure_default_coverage(tables: Tables) -> Iterable[Case]:
    rows = select_repeated_datasets(select_measure(tables, "coverage"))
    return iter_cases(rows[rows["is_primary"] & mask_default_method(rows)], lower=MIN_COVERAGE)


@define_default_claim(
    "default_errors_are_honest",
    "false_comfort",
    "Its standard errors are honest",
    "share of the default's 95% Monte Carlo intervals that cover the true log-likelihood",
)
def measure_default_mcse_coverage(tables: Tables) -> Iterable[Case]:
    return iter_cases(_pool_default(tables, "se_coverage"), 0.92, 0.98)


@define_default_claim(
    "default_reliable_is_right",
    "false_comfort",
    "Values that it marks reliable are seldom wrong",
    "share of the default's reliable values that are off by more than 4 standard errors",
)
def measure_default_reliable_errors(tables: Tables) -> Iterable[Case]:
    return iter_cases(_pool_default(tables, "wrong_if_reliable"), upper=0.01)


@define_practice_claim(
    "every_reliable_is_right",
    "false_comfort",
    "Values that any of popmc's methods marks reliable are seldom wrong",
    "share of a method's reliable values that are off by more than 4 standard errors",
)
def measure_reliable_errors(tables: Tables) -> Iterable[Case]:
    methods = [name for name in METHODS if name != "exact"]
    return iter_cases(_pool_by_method(tables, "wrong_if_reliable", methods), upper=0.02)


@define_default_claim(
    "default_is_most_accurate",
    "methods",
    "It is the most accurate method on every kind of data",
    "its largest median absolute error over that of its best rival, at equal draws",
)
def compare_default_with_best_method(tables: Tables) -> Iterable[Case]:
    worst = select_extreme_rows(
        select_ranking_errors(tables), "estimate", ["condition", "method", "is_driven"]
    )
    is_default = mask_default_method(worst)
    rows = compute_ratios(worst[is_default], worst[~is_default], ["condition", "draws"])
    return iter_cases(select_extreme_rows(rows, "estimate", ["condition"]), upper=1)


@define_default_claim(
    "default_costs_nothing_near_theta0",
    "missing_data",
    "It is as accurate as a fixed θ0 even beside θ0",
    "its median absolute error over that of scaled, at the grid point nearest θ0",
)
def compare_default_near_theta0(tables: Tables) -> Iterable[Case]:
    rows = select_ranking_errors(tables)
    scaled = rows[rows["method"] == "scaled"]
    nearest = select_extreme_rows(
        scaled.assign(distance=np.log(scaled["theta_ratio"]).abs()),
        "distance",
        ["condition"],
        False,
    )
    on = ["condition", "draws", "theta"]
    return iter_cases(compute_ratios(rows[mask_default_method(rows)], nearest, on), upper=1.25)
