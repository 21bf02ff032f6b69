"""Claims on constant-size estimates of θ from data that break the model's assumptions.

They use the scenarios tagged `robustness`, at the level of each factor farthest from the model.
"""

from collections.abc import Iterable
from functools import partial

import pandas as pd

from popmc.study.reporting.claims.base import Case, define_claim, iter_cases
from popmc.study.reporting.claims.practice import MIN_COVERAGE
from popmc.study.reporting.queries import (
    Tables,
    mask_default_method,
    mask_tag,
    select_extreme_rows,
    select_measure,
)
from popmc.study.reporting.statistics import compute_differences, compute_ratios
from popmc.theta.methods.registry import DEFAULT_METHOD

define_robustness_claim = partial(define_claim, "robustness")

NEGLIGIBLE_BIAS = 0.1
"""A relative bias below this in magnitude counts as none."""


def _select_method(tables: Tables, measure: str, method: str) -> pd.DataFrame:
    rows = select_measure(tables, measure)
    rows = rows[mask_tag(rows, "robustness") & rows["is_primary"]]
    return rows[mask_default_method(rows) if method == DEFAULT_METHOD else rows["method"] == method]


def _select_strongest(
    tables: Tables, factor: str, measure: str, method: str = DEFAULT_METHOD
) -> pd.DataFrame:
    """Return each scenario's row with the largest positive `factor`, or smallest gamma shape."""
    rows = _select_method(tables, measure, method)
    rows = rows[rows["misspecified"] & (rows[factor].astype(float) > 0)]
    return select_extreme_rows(rows, factor, ["scenario"], largest=factor != "gamma_shape")


@define_robustness_claim(
    "likelihood_beats_tajima",
    "robustness",
    "When the model is right, the likelihood estimate is more accurate than Tajima's",
    "root mean square error of the default over that of tajima",
)
def compare_rmse_with_tajima(tables: Tables) -> Iterable[Case]:
    default, tajima = (
        _select_method(tables, "estimate_rmse", method) for method in (DEFAULT_METHOD, "tajima")
    )
    return iter_cases(
        compute_ratios(default[~default["misspecified"]], tajima, ["condition"]), upper=1
    )


@define_robustness_claim(
    "growth_biases_theta",
    "robustness",
    "Under growth, the constant-size estimate is below the present θ",
    "relative bias of the default, at the fastest growth",
)
def measure_growth_bias(tables: Tables) -> Iterable[Case]:
    return iter_cases(_select_strongest(tables, "growth", "relative_bias"), upper=-NEGLIGIBLE_BIAS)


@define_robustness_claim(
    "growth_undercovers",
    "robustness",
    "Under growth, the constant-size interval misses the present θ",
    "coverage of the default, at the fastest growth",
)
def measure_growth_coverage(tables: Tables) -> Iterable[Case]:
    return iter_cases(_select_strongest(tables, "growth", "coverage"), upper=MIN_COVERAGE)


@define_robustness_claim(
    "growth_biases_tajima_more",
    "robustness",
    "Growth lowers Tajima's estimate more than Watterson's",
    "difference in relative bias, at the fastest growth",
)
def compare_growth_bias_of_moment_estimators(tables: Tables) -> Iterable[Case]:
    tajima, watterson = (
        _select_strongest(tables, "growth", "relative_bias", method)
        for method in ("tajima", "watterson")
    )
    return iter_cases(compute_differences(tajima, watterson, ["condition"]), upper=0)


@define_robustness_claim(
    "structure_undercovers",
    "robustness",
    "Population structure can make the interval miss",
    "lowest coverage of the default among the demographies",
)
def measure_structure_coverage(tables: Tables) -> Iterable[Case]:
    rows = _select_method(tables, "coverage", DEFAULT_METHOD)
    rows = select_extreme_rows(rows[rows["demography"].notna()], "estimate", ["scenario"], False)
    return iter_cases(rows, upper=MIN_COVERAGE)


@define_robustness_claim(
    "recombination_biases_theta",
    "robustness",
    "Recombination inflates the likelihood estimate, which explains it by repeated mutation",
    "relative bias of the default, at the most recombination",
)
def measure_recombination_bias(tables: Tables) -> Iterable[Case]:
    rows = _select_strongest(tables, "recombination", "relative_bias")
    return iter_cases(rows, lower=NEGLIGIBLE_BIAS)


@define_robustness_claim(
    "watterson_withstands_recombination",
    "robustness",
    "Recombination does not bias Watterson's estimate",
    "relative bias of watterson, at the most recombination",
)
def measure_watterson_recombination_bias(tables: Tables) -> Iterable[Case]:
    rows = _select_strongest(tables, "recombination", "relative_bias", "watterson")
    return iter_cases(rows, -NEGLIGIBLE_BIAS, NEGLIGIBLE_BIAS)


@define_robustness_claim(
    "rate_variation_biases_watterson_more",
    "robustness",
    "Rate variation among sites lowers Watterson's estimate more than the likelihood estimate",
    "difference in relative bias, at the smallest gamma shape",
)
def compare_rate_variation_bias(tables: Tables) -> Iterable[Case]:
    watterson, default = (
        _select_strongest(tables, "gamma_shape", "relative_bias", method)
        for method in ("watterson", DEFAULT_METHOD)
    )
    return iter_cases(compute_differences(watterson, default, ["condition"]), upper=0)
