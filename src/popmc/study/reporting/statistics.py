"""Quantities derived from several rows of the performance table, with their Monte Carlo errors."""

import numpy as np
import pandas as pd

from popmc.study.analysis.measures import Z_95

MIN_REPLICATES = 10
"""A Monte Carlo error from fewer replicates is too imprecise to decide a claim."""


def compute_proportion_error(proportion: pd.Series, count: pd.Series) -> pd.Series:
    """Return Agresti and Coull's standard error, which is positive at proportions 0 and 1."""
    adjusted = (proportion * count + 2) / (count + 4)
    return (adjusted * (1 - adjusted) / (count + 4)) ** 0.5


def add_normal_interval(
    rows: pd.DataFrame, minimum: float = -np.inf, maximum: float = np.inf
) -> pd.DataFrame:
    """Set `mc_lower` and `mc_upper` to `estimate` ∓ 1.96 `mcse`, within `minimum` and `maximum`."""
    margin = Z_95 * rows["mcse"]
    return rows.assign(
        mc_lower=(rows["estimate"] - margin).clip(lower=minimum),
        mc_upper=(rows["estimate"] + margin).clip(upper=maximum),
    )


def pool_proportions(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Pool proportions over scenarios and θ, weighting each row by its replicates.

    One run serves a whole grid, and a scenario's conditions share random numbers. So errors within
    a scenario are added as if perfectly correlated, which is conservative. Scenarios are
    independent.
    """
    counts = rows.assign(
        events=rows["estimate"] * rows["replicates"],
        events_error=rows["mcse"].fillna(0.5) * rows["replicates"],
    )
    counts = counts.groupby([*by, "scenario"]).agg(
        events=("events", "sum"),
        events_error=("events_error", "sum"),
        trials=("replicates", "sum"),
        runs=("replicates", "max"),
    )
    totals = counts.assign(variance=counts["events_error"] ** 2).groupby(by).sum()
    proportion = totals["events"] / totals["trials"]
    error = np.maximum(
        totals["variance"] ** 0.5 / totals["trials"],
        compute_proportion_error(proportion, totals["trials"]),
    )
    pooled = pd.DataFrame({"estimate": proportion, "mcse": error})
    pooled["error"] = error.where(totals["runs"] >= MIN_REPLICATES)
    return add_normal_interval(pooled, 0, 1).reset_index()


def fit_log_slopes(rows: pd.DataFrame) -> pd.DataFrame:
    """Fit log estimate on log draws by least squares, for each condition, method, θ0 and θ."""
    rows = rows[(rows["round"] == 1) & (rows["estimate"] > 0) & np.isfinite(rows["estimate"])]
    slopes = []
    for _, series in rows.groupby(["condition", "method", "theta0", "theta"], dropna=False):
        if len(series) > 1:
            centred = np.log(series["draws"]) - np.log(series["draws"]).mean()
            weights = (centred / (centred**2).sum()).to_numpy()
            relative_errors = (series["error"] / series["estimate"]).to_numpy()
            slope = {
                "estimate": weights @ np.log(series["estimate"].to_numpy()),
                "error": np.linalg.norm(weights * relative_errors),
            }
            slopes.append(series.iloc[-1].to_dict() | slope)
    fits = pd.DataFrame(slopes, columns=rows.columns) if slopes else rows.iloc[:0]
    return add_normal_interval(fits.assign(mcse=fits["error"]))


def compute_ratios(
    numerators: pd.DataFrame, denominators: pd.DataFrame, on: list[str]
) -> pd.DataFrame:
    """Divide the estimates of rows that match `on`, treating their errors as independent."""
    rows = numerators.merge(denominators, on=on, suffixes=("", "_other"))
    ratio = rows["estimate"] / rows["estimate_other"]
    relative_error = np.hypot(
        rows["error"] / rows["estimate"], rows["error_other"] / rows["estimate_other"]
    )
    # Two exact methods have no ratio. With one exact method it is 0 or ∞, without error.
    error = (ratio * relative_error).mask(ratio.isin([0, np.inf]) & rows["error"].notna(), 0)
    return rows.assign(estimate=ratio, error=error, is_ratio=True)


def compute_differences(first: pd.DataFrame, second: pd.DataFrame, on: list[str]) -> pd.DataFrame:
    """Return `first` minus `second`. The error is conservative if they share data sets."""
    rows = first.merge(second, on=on, suffixes=("", "_other"))
    return rows.assign(
        estimate=rows["estimate"] - rows["estimate_other"],
        error=np.hypot(rows["error"], rows["error_other"]),
    )
