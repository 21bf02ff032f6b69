"""Claims on averaging over log-linear models when estimating a population's size."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from popmc.study.reporting.claims.base import Case, define_claim, iter_cases
from popmc.study.reporting.claims.practice import MIN_COVERAGE
from popmc.study.reporting.queries import Tables, select_extreme_rows, select_size_measure
from popmc.study.reporting.statistics import compute_differences, compute_ratios

define_averaging_claim = partial(define_claim, "model averaging")

MATCH_KEY = ["condition", "draws"]
MAX_WIDTH_RATIO = 3


def _select_method(tables: Tables, measure: str, method: str) -> pd.DataFrame:
    rows = select_size_measure(tables, measure)
    return rows[rows["method"] == method]


def _mask_positive(rows: pd.DataFrame, *columns: str) -> pd.Series:
    """Whether any of `columns` is positive. Tables of an earlier release may lack some."""
    return rows.reindex(columns=list(columns)).astype(float).gt(0).any(axis=1)


def _select_dependent_lists(rows: pd.DataFrame) -> pd.DataFrame:
    """Covariate effects are independent between lists, so on average they add no dependence."""
    return rows[_mask_positive(rows, "interactions", "heterogeneity")]


def _select_independent_lists(rows: pd.DataFrame) -> pd.DataFrame:
    has_effect = _mask_positive(rows, "interactions", "heterogeneity", "covariate_effect")
    return rows[~(has_effect | rows["misspecified"])]


def _select_absolute_bias(tables: Tables, method: str) -> pd.DataFrame:
    rows = _select_dependent_lists(_select_method(tables, "median_ratio", method))
    return rows.assign(estimate=np.abs(rows["estimate"] - 1))


@define_averaging_claim(
    "independence_is_biased",
    "population_size",
    "The model matters: assuming independence biases the estimate when lists are dependent",
    "absolute relative error of the median estimate under independence, in its worst scenario",
)
def measure_independence_bias(tables: Tables) -> Iterable[Case]:
    return iter_cases(
        select_extreme_rows(_select_absolute_bias(tables, "independence"), "estimate", ["method"]),
        lower=0.05,
    )


@define_averaging_claim(
    "averaging_reduces_bias",
    "population_size",
    "Averaging is less biased than independence when lists are dependent",
    "difference in the absolute relative error of the median estimate",
)
def compare_bias_with_independence(tables: Tables) -> Iterable[Case]:
    return iter_cases(
        compute_differences(
            _select_absolute_bias(tables, "averaged"),
            _select_absolute_bias(tables, "independence"),
            MATCH_KEY,
        ),
        upper=0,
    )


@define_averaging_claim(
    "one_model_is_narrower",
    "population_size",
    "Quoting one chosen model leaves out uncertainty: its interval is narrower than the average's",
    "median width from the best model by BIC over that from averaging",
)
def compare_width_with_best_model(tables: Tables) -> Iterable[Case]:
    chosen, averaged = (
        _select_method(tables, "interval_width", name) for name in ("best-bic", "averaged")
    )
    return iter_cases(compute_ratios(chosen, averaged, MATCH_KEY), upper=1)


@define_averaging_claim(
    "averaging_covers_better",
    "population_size",
    "Averaging covers the true size more often than the best model by BIC when lists are dependent",
    "difference in the coverage of 95% intervals",
)
def compare_coverage_with_best_model(tables: Tables) -> Iterable[Case]:
    averaged, chosen = (
        _select_method(tables, "coverage", name) for name in ("averaged", "best-bic")
    )
    return iter_cases(
        compute_differences(_select_dependent_lists(averaged), chosen, MATCH_KEY), lower=0
    )


@define_averaging_claim(
    "averaging_covers",
    "population_size",
    "The averaged 95% interval covers the true size",
    "coverage",
)
def measure_averaged_coverage(tables: Tables) -> Iterable[Case]:
    return iter_cases(_select_method(tables, "coverage", "averaged"), lower=MIN_COVERAGE)


@define_averaging_claim(
    "averaging_costs_width",
    "population_size",
    "Averaging has a price: if the lists are independent, its interval is wider than need be",
    "median width from averaging over that from the independence model",
)
def compare_width_with_independence(tables: Tables) -> Iterable[Case]:
    averaged, right = (
        _select_method(tables, "interval_width", name) for name in ("averaged", "independence")
    )
    return iter_cases(
        compute_ratios(_select_independent_lists(averaged), right, MATCH_KEY), lower=1
    )


@define_averaging_claim(
    "default_prior_covers_better",
    "population_size",
    "The default prior covers more often than conting's where conting's does worst",
    "difference in the coverage of 95% intervals, in the worst scenario of `hierarchical`",
)
def compare_coverage_with_hierarchical_prior(tables: Tables) -> Iterable[Case]:
    averaged, hierarchical = (
        _select_method(tables, "coverage", name) for name in ("averaged", "hierarchical")
    )
    worst = select_extreme_rows(
        _select_dependent_lists(hierarchical), "estimate", ["method"], largest=False
    )
    return iter_cases(compute_differences(averaged, worst, MATCH_KEY), lower=0)


@define_averaging_claim(
    "default_prior_costs_width",
    "population_size",
    "On independent lists the default prior's interval is one to three times as wide as conting's",
    "median width from `averaged` over that from `hierarchical`, without a covariate",
)
def compare_width_with_hierarchical_prior(tables: Tables) -> Iterable[Case]:
    averaged, hierarchical = (
        _select_method(tables, "interval_width", name) for name in ("averaged", "hierarchical")
    )
    rows = _select_independent_lists(averaged)
    has_covariate = rows.reindex(columns=["covariate_levels"]).astype(float).gt(1).any(axis=1)
    ratios = compute_ratios(rows[~has_covariate], hierarchical, MATCH_KEY)
    return iter_cases(ratios, lower=1, upper=MAX_WIDTH_RATIO)
