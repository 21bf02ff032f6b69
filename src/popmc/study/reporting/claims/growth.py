"""Claims on estimating population growth: driven weights, bias, intervals and the test."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from popmc.study.reporting.claims.base import Case, define_claim, iter_cases
from popmc.study.reporting.queries import (
    Tables,
    mask_default_method,
    mask_growth_fits,
    select_extreme_rows,
    select_measure,
)
from popmc.study.reporting.statistics import compute_proportion_error, pool_proportions

define_growth_claim = partial(define_claim, "growth")

DIVERGENT_TAIL_FRACTION = 0.25
"""`tail_fraction` is at least ½ for a divergent integral and near 0 for a convergent one."""
MIN_PROFILE_COVERAGE = 0.85
"""The default study has too few data sets to resolve a tighter bound."""
MAX_TEST_SIZE = 0.1


def _select_rows(tables: Tables, name: str, query: str) -> pd.DataFrame:
    """Results from an earlier release lack the growth tables."""
    table = tables.get(name, pd.DataFrame())
    return table.query(query) if len(table) else table


def _iter_tail_cases(tables: Tables, query: str, **bounds: Any) -> Iterator[Case]:
    for row in _select_rows(tables, "growth_variance", query).to_dict("records"):
        yield Case(_format_point(row), row["tail_fraction"], 0, **bounds)


def _format_point(row: dict[Any, Any]) -> str:
    return f"g0 = {row['growth0']:.3g}, g = {row['growth']:.3g}, θ = {row['theta']:.3g}"


def _iter_bias_cases(rows: pd.DataFrame, **bounds: Any) -> Iterator[Case]:
    for row in rows.to_dict("records"):
        driving = "" if np.isnan(row["growth0"]) else f", g0 = {row['growth0']:.3g}"
        yield Case(f"{row['loci']} loci{driving}", row["estimate"], row["mcse"], **bounds)


_TAIL_QUANTITY = "fraction of the truncated E[w²] that comes from the second half of its range"


@define_growth_claim(
    "slower_growth_has_infinite_variance",
    "growth_variance",
    "Weights driven from g0 > 0 have infinite variance for every g below g0, however close",
    _TAIL_QUANTITY,
)
def measure_slower_growth_tail(tables: Tables) -> Iterable[Case]:
    return _iter_tail_cases(
        tables, "growth0 > 0 and growth < growth0", lower=DIVERGENT_TAIL_FRACTION
    )


@define_growth_claim(
    "faster_growth_has_finite_variance",
    "growth_variance",
    "The variance is finite for every positive g above g0, whatever θ",
    _TAIL_QUANTITY,
)
def measure_faster_growth_tail(tables: Tables) -> Iterable[Case]:
    return _iter_tail_cases(
        tables, "growth > 0 and growth > growth0", upper=DIVERGENT_TAIL_FRACTION
    )


@define_growth_claim(
    "slight_decline_has_infinite_variance",
    "growth_variance",
    "Weights driven from constant size have infinite variance for −n/(2θ0) < g < 0",
    _TAIL_QUANTITY,
)
def measure_decline_tail(tables: Tables) -> Iterable[Case]:
    query = "growth0 == 0 and -1 / theta0 < growth < 0"
    return _iter_tail_cases(tables, query, lower=DIVERGENT_TAIL_FRACTION)


@define_growth_claim(
    "constant_size_is_underestimated",
    "growth_variance",
    "A run driven from g0 > 0 usually underestimates the likelihood of constant size",
    "proportion of runs that underestimate L(θ, 0)/L(θ0, g0), for θ ≥ θ0",
)
def measure_underestimation(tables: Tables) -> Iterable[Case]:
    query = "growth0 > 0 and growth == 0 and theta >= theta0"
    for row in _select_rows(tables, "growth_variance", query).to_dict("records"):
        error = compute_proportion_error(row["underestimates"], row["replicates"])
        yield Case(_format_point(row), row["underestimates"], float(error), lower=0.5)


@define_growth_claim(
    "exact_growth_estimate_is_biased",
    "growth_bias",
    "The exact maximum-likelihood estimate of g is biased upwards, without any Monte Carlo error",
    "mean error of the exact maximum, over the true g",
)
def measure_exact_bias(tables: Tables) -> Iterable[Case]:
    return _iter_bias_cases(_select_rows(tables, "growth_bias", "component == 'exact'"), lower=0)


@define_growth_claim(
    "loci_reduce_growth_bias",
    "growth_bias",
    "More loci reduce the exact maximum's bias",
    "change in the relative bias from the previous number of loci",
)
def measure_bias_reduction(tables: Tables) -> Iterable[Case]:
    rows = _select_rows(tables, "growth_bias", "component == 'exact'")
    if len(rows) < 2:
        return ()
    # The samples are nested, so treating the two errors as independent is conservative.
    errors = np.hypot(rows["mcse"], rows["mcse"].shift())
    return _iter_bias_cases(rows.assign(estimate=rows["estimate"].diff(), mcse=errors)[1:], upper=0)


@define_growth_claim(
    "driven_growth_bias_persists",
    "growth_bias",
    "Driving from too fast a growth rate adds an upward bias that more loci do not remove",
    "mean of the driven estimate minus the exact maximum, over the true g",
)
def measure_monte_carlo_bias(tables: Tables) -> Iterable[Case]:
    return _iter_bias_cases(_select_rows(tables, "growth_bias", "growth0 > growth"), lower=0.1)


def select_profile_coverage(tables: Tables, parameter: str) -> pd.DataFrame:
    """Return the coverage of the default method's profile interval for "theta" or "growth"."""
    rows = select_measure(tables, "coverage", parameter)
    return rows[mask_growth_fits(rows) & rows["is_primary"] & mask_default_method(rows)]


@define_growth_claim(
    "profile_intervals_cover",
    "growth_calibration",
    "The 95% profile intervals of θ and g cover the true values",
    "coverage, pooled over the conditions",
)
def measure_profile_coverage(tables: Tables) -> Iterable[Case]:
    for parameter in ("theta", "growth"):
        rows = select_profile_coverage(tables, parameter)
        for row in pool_proportions(rows, ["method"]).to_dict("records") if len(rows) else ():
            yield Case(parameter, row["estimate"], row["error"], lower=MIN_PROFILE_COVERAGE)


@define_growth_claim(
    "constant_size_test_holds_its_level",
    "growth_calibration",
    "The 5% test of constant size seldom rejects a constant size",
    "proportion of data sets rejected",
)
def measure_test_size(tables: Tables) -> Iterable[Case]:
    rows = select_measure(tables, "rejection")
    return iter_cases(rows[~rows["misspecified"]], upper=MAX_TEST_SIZE)


@define_growth_claim(
    "constant_size_test_detects_growth",
    "growth_calibration",
    "The test rejects constant size for most data sets under the fastest growth simulated",
    "proportion of data sets rejected",
)
def measure_test_power(tables: Tables) -> Iterable[Case]:
    rows = select_measure(tables, "rejection")
    rows = select_extreme_rows(rows[rows["growth"] > 0], "growth", ["scenario"])
    return iter_cases(rows, lower=0.5)
