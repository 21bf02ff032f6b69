"""Claims on averaging over size histories. Each measure is pooled over a scenario's `times`."""

from collections.abc import Iterable
from functools import partial

import pandas as pd

from popmc.study.reporting.claims.base import Case, define_claim, iter_cases
from popmc.study.reporting.claims.growth import MIN_PROFILE_COVERAGE
from popmc.study.reporting.claims.lists import MATCH_KEY
from popmc.study.reporting.queries import Tables, select_measure
from popmc.study.reporting.statistics import compute_differences, compute_ratios

define_history_claim = partial(define_claim, "history averaging")


def _select_method(tables: Tables, measure: str, method: str) -> pd.DataFrame:
    rows = select_measure(tables, measure, "history")
    return rows[(rows["method"] == method) & rows["is_primary"] & ~rows["misspecified"]]


def _mask_changing_size(rows: pd.DataFrame) -> pd.Series:
    return rows["demography"].notna() | (rows["growth"].astype(float) > 0)


@define_history_claim(
    "constant_size_misses_history",
    "size_history",
    "The history matters: if the size has changed, the constant-size interval misses θ(t)",
    "coverage of constant",
)
def measure_constant_coverage(tables: Tables) -> Iterable[Case]:
    rows = _select_method(tables, "coverage", "constant")
    return iter_cases(rows[_mask_changing_size(rows)], upper=MIN_PROFILE_COVERAGE)


@define_history_claim(
    "skyline_reduces_error",
    "size_history",
    "If the size has changed, averaging over histories is more accurate than constant size",
    "root mean square error of log θ(t) from skyline over that from constant",
)
def compare_error_with_constant_size(tables: Tables) -> Iterable[Case]:
    averaged, fixed = (
        _select_method(tables, "rmse_log_ratio", name) for name in ("skyline", "constant")
    )
    changing = averaged[_mask_changing_size(averaged)]
    return iter_cases(compute_ratios(changing, fixed, MATCH_KEY), upper=1)


@define_history_claim(
    "skyline_covers_better",
    "size_history",
    "On other histories, averaging covers θ(t) more often than the model of exponential growth",
    "difference in the coverage of 95% intervals, under a Demes model",
)
def compare_coverage_with_exponential_growth(tables: Tables) -> Iterable[Case]:
    averaged, fixed = (
        _select_method(tables, "coverage", name) for name in ("skyline", "exponential")
    )
    rows = averaged[averaged["demography"].notna()]
    return iter_cases(compute_differences(rows, fixed, MATCH_KEY), lower=0)


@define_history_claim(
    "skyline_covers", "size_history", "The averaged 95% band covers θ(t)", "coverage of skyline"
)
def measure_skyline_coverage(tables: Tables) -> Iterable[Case]:
    return iter_cases(_select_method(tables, "coverage", "skyline"), lower=MIN_PROFILE_COVERAGE)


@define_history_claim(
    "skyline_costs_width",
    "size_history",
    "Averaging has a price: if the size is constant, its band is wider than need be",
    "median width from skyline over that from constant",
)
def compare_width_with_constant_size(tables: Tables) -> Iterable[Case]:
    averaged, fixed = (
        _select_method(tables, "interval_width", name) for name in ("skyline", "constant")
    )
    unchanging = averaged[~_mask_changing_size(averaged)]
    return iter_cases(compute_ratios(unchanging, fixed, MATCH_KEY), lower=1)
