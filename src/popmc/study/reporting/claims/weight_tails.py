"""Claims that extend the paper: the infinite-variance thresholds and the weights' tails."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from popmc.study.analysis.theory import (
    compute_limiting_error_slope,
    compute_limiting_pareto_k,
    compute_underestimation_probability,
)
from popmc.study.reporting.claims.base import Case, define_claim, iter_cases
from popmc.study.reporting.queries import (
    CELL_KEY,
    MIN_LONG_SITE_COUNT,
    SCALED,
    Tables,
    select_extreme_rows,
    select_measure,
    select_pairs,
)
from popmc.study.reporting.statistics import compute_ratios, fit_log_slopes

define_theory_claim = partial(define_claim, "theory")

POLE_DISTANCE = "largest relative gap between the formula and the pole of the exact moment"
POLE_TOLERANCE = 1e-3

# Limits are approached slowly near the threshold θ/θ0 = 2, so they are tested away from it.
MAX_RATIO_BELOW_THRESHOLD = 1.5
MIN_RATIO_ABOVE_THRESHOLD = 3


def _compare_poles_with_formula(
    tables: Tables, missing: str, mutation: str, power: int = 2
) -> Iterable[Case]:
    """The gap is infinite if a moment is infinite on the safe side, or finite on the other."""
    rows = tables["walls"]
    rows = rows[(rows["missing"] == missing) & (rows["mutation"] == mutation)]
    rows = rows[rows["power"] == power]
    cases = []
    for (n, theta0), curve in rows.groupby(["n", "theta0"]):
        wall, pole = curve.iloc[0][["wall", "pole"]]
        curve = curve[~np.isclose(curve["theta"], wall)]
        past = (curve["theta"] - wall) * (wall - theta0) > 0
        gap = 0.0 if np.isnan(wall) else abs(pole / wall - 1)
        if np.isnan(gap) or (np.isfinite(curve["moment"]) == past).any():
            gap = np.inf
        cases.append(Case(f"n = {n}, θ0 = {theta0:g}", gap, 0, upper=POLE_TOLERANCE))
    return sorted(cases, key=lambda case: -case.value)


def _select_independent_pairs(tables: Tables, measure: str) -> pd.DataFrame:
    rows = select_pairs(select_measure(tables, measure))
    return rows[(rows["method"] == "scaled-iid") & (rows["round"] == 1)]


def _select_max_draws(rows: pd.DataFrame) -> pd.DataFrame:
    return select_extreme_rows(rows, "draws", ["condition", "theta0", "theta"])


@define_theory_claim(
    "scaled_finite_wall",
    "walls",
    "Scaled weights, finitely many states: the wall is at 2θ0 for every n",
    POLE_DISTANCE,
)
def check_scaled_finite_threshold(tables: Tables) -> Iterable[Case]:
    return _compare_poles_with_formula(tables, "scaled", "finite")


@define_theory_claim(
    "scaled_infinite_sites_wall",
    "walls",
    "Scaled weights, infinite sites: the wall is at 2θ0(n−1)/(n−1−θ0), and absent if θ0 ≥ n−1",
    POLE_DISTANCE,
)
def check_scaled_infinite_sites_threshold(tables: Tables) -> Iterable[Case]:
    return _compare_poles_with_formula(tables, "scaled", "infinite-sites")


@define_theory_claim(
    "unscaled_finite_has_no_wall",
    "walls",
    "Unscaled weights, finitely many states: there is no wall",
    POLE_DISTANCE,
)
def check_unscaled_finite_threshold(tables: Tables) -> Iterable[Case]:
    return _compare_poles_with_formula(tables, "unscaled", "finite")


@define_theory_claim(
    "unscaled_infinite_sites_wall",
    "walls",
    "Unscaled weights, infinite sites: the wall is below θ0, at (θ0−1)/2",
    POLE_DISTANCE,
)
def check_unscaled_infinite_sites_threshold(tables: Tables) -> Iterable[Case]:
    return _compare_poles_with_formula(tables, "unscaled", "infinite-sites")


@define_theory_claim(
    "fourth_moment_wall",
    "walls",
    "A sample variance has its own wall at 4θ0/3, where E[w⁴] diverges",
    POLE_DISTANCE,
)
def check_fourth_moment_threshold(tables: Tables) -> Iterable[Case]:
    return _compare_poles_with_formula(tables, "scaled", "finite", power=4)


@define_theory_claim(
    "sampled_moment_is_exact",
    "wall",
    "Before 4θ0/3, sampled weights have the exact second moment",
    "observed over exact E[w²]/E[w]², at the most draws",
)
def compare_sampled_and_exact_moments(tables: Tables) -> Iterable[Case]:
    observed = _select_max_draws(_select_independent_pairs(tables, "weight_moment"))
    exact = _select_independent_pairs(tables, "exact_weight_moment").assign(error=0.0)
    rows = compute_ratios(observed[observed["theta_ratio"] < 4 / 3], exact, [*CELL_KEY, "theta"])
    return iter_cases(rows, 0.98, 1.02)


@define_theory_claim(
    "observed_variance_keeps_growing",
    "wall",
    "Past the wall the observed variance never settles",
    "slope of log observed E[w²]/E[w]² on log draws",
)
def measure_variance_growth(tables: Tables) -> Iterable[Case]:
    rows = _select_independent_pairs(tables, "weight_moment")
    return iter_cases(
        fit_log_slopes(rows[rows["theta_ratio"] >= MIN_RATIO_ABOVE_THRESHOLD]), lower=0.1
    )


@define_theory_claim(
    "pareto_shape",
    "wall",
    "Above θ0 the Pareto shape of scaled weights tends to 1 − θ0/θ",
    "median estimated shape, at the most draws",
)
def measure_pareto_k(tables: Tables) -> Iterable[Case]:
    rows = _select_max_draws(_select_independent_pairs(tables, "median_pareto_k"))
    rows = rows[rows["theta_ratio"] > 1.01]
    limit = compute_limiting_pareto_k(rows["theta_ratio"])
    return iter_cases(rows, limit - 0.05, limit + 0.05)


@define_theory_claim(
    "unbiased_past_the_wall",
    "underestimation",
    "Past the wall the likelihood's estimate is still unbiased",
    "mean relative error of L for 2 ≤ θ/θ0 < 3; farther out no sample mean settles",
)
def measure_likelihood_bias(tables: Tables) -> Iterable[Case]:
    rows = _select_max_draws(_select_independent_pairs(tables, "bias_likelihood"))
    return iter_cases(
        rows[rows["theta_ratio"].between(2, MIN_RATIO_ABOVE_THRESHOLD, "left")], -0.02, 0.02
    )


@define_theory_claim(
    "log_likelihood_is_biased",
    "underestimation",
    "Past the wall the log-likelihood's estimate is biased downwards",
    "mean error of log L, at the largest θ",
)
def measure_log_likelihood_bias(tables: Tables) -> Iterable[Case]:
    rows = _select_independent_pairs(tables, "bias_log")
    rows = rows[rows["is_primary"] & (rows["theta_ratio"] >= MIN_RATIO_ABOVE_THRESHOLD)]
    return iter_cases(select_extreme_rows(rows, "theta_ratio", ["condition"]), upper=0)


@define_theory_claim(
    "chance_of_shortfall",
    "underestimation",
    "Past the wall the chance of falling short tends to 1 − θ0/θ",
    "share of runs that fall short, at the most draws",
)
def compare_underestimation_with_limit(tables: Tables) -> Iterable[Case]:
    rows = _select_max_draws(_select_independent_pairs(tables, "falls_short"))
    rows = rows[rows["theta_ratio"] >= MIN_RATIO_ABOVE_THRESHOLD]
    limit = compute_underestimation_probability(rows["theta_ratio"])
    return iter_cases(rows, limit - 0.1, limit + 0.1)


def _compare_error_slopes(tables: Tables, min_ratio: float, max_ratio: float) -> Iterable[Case]:
    rows = _select_independent_pairs(tables, "median_absolute_error_likelihood")
    rows = fit_log_slopes(
        rows[
            rows["theta_ratio"].between(min_ratio, max_ratio) & ~np.isclose(rows["theta_ratio"], 1)
        ]
    )
    limit = compute_limiting_error_slope(rows["theta_ratio"])
    return iter_cases(rows, limit - 0.06, limit + 0.06)


@define_theory_claim(
    "slope_before_the_wall",
    "effort",
    "Before the wall the median absolute error falls as M^(−1/2)",
    "slope of log error on log draws",
)
def measure_slope_below_threshold(tables: Tables) -> Iterable[Case]:
    return _compare_error_slopes(tables, 0.5, MAX_RATIO_BELOW_THRESHOLD)


@define_theory_claim(
    "slope_past_the_wall",
    "effort",
    "Past the wall the median absolute error falls only as M^(−θ0/θ)",
    "slope of log error on log draws",
)
def measure_slope_above_threshold(tables: Tables) -> Iterable[Case]:
    return _compare_error_slopes(tables, MIN_RATIO_ABOVE_THRESHOLD, np.inf)


@define_theory_claim(
    "long_sequences_hide_the_tail",
    "missing_data",
    "Long sequences hide the tail: for two of them the estimated shape suggests a finite variance",
    "largest median estimated Pareto shape past the wall",
)
def measure_long_pair_pareto_k(tables: Tables) -> Iterable[Case]:
    rows = select_measure(tables, "median_pareto_k")
    rows = rows[
        (rows["n"] == 2) & rows["has_finite_states"] & (rows["site_count"] >= MIN_LONG_SITE_COUNT)
    ]
    rows = rows[rows["is_primary"] & rows["method"].isin(SCALED) & (rows["theta_ratio"] >= 2)]
    return iter_cases(select_extreme_rows(rows, "estimate", ["condition", "method"]), upper=0.5)


@define_theory_claim(
    "bounded_weights_can_look_heavy",
    "false_comfort",
    "In a large sample the estimated shape can exceed 1 although the weights are bounded",
    "largest median estimated Pareto shape of unscaled weights, 20 or more long sequences",
)
def measure_bounded_weights_pareto_k(tables: Tables) -> Iterable[Case]:
    rows = select_measure(tables, "median_pareto_k")
    rows = rows[
        (rows["n"] >= 20) & rows["has_finite_states"] & (rows["site_count"] >= MIN_LONG_SITE_COUNT)
    ]
    return iter_cases(
        select_extreme_rows(rows[rows["method"] == "unscaled"], "estimate", ["method"]), lower=1
    )


@define_theory_claim(
    "backward_samplers_have_walls",
    "one_driving_value",
    "Griffiths–Tavaré and Stephens–Donnelly have walls when run from one driving value",
    "most grid points with infinite exact variance in one scenario",
)
def count_backward_infinite_moments(tables: Tables) -> Iterable[Case]:
    rows = select_measure(tables, "exact_weight_moment")
    rows = rows[
        rows["is_driven"]
        & rows["is_primary"]
        & rows["has_finite_states"]
        & rows["method"].isin(["gt", "sd"])
    ]
    rows = rows[rows.groupby("condition")["theta_ratio"].transform("max") >= 5]
    counts = rows.assign(estimate=np.isinf(rows["estimate"]))
    counts = counts.groupby(["condition", "method"], as_index=False)["estimate"].sum()
    return iter_cases(
        select_extreme_rows(counts, "estimate", ["method"]).assign(error=0.0), lower=1
    )


@define_theory_claim(
    "effective_size_flatters",
    "false_comfort",
    "Estimated effective sample sizes flatter Griffiths–Tavaré",
    "observed over true effective sample size, where the true one is least but not zero",
)
def compare_observed_and_exact_ess(tables: Tables) -> Iterable[Case]:
    exact = select_measure(tables, "exact_weight_moment").assign(error=0.0)
    exact = exact[(exact["method"] == "gt") & exact["is_primary"] & np.isfinite(exact["estimate"])]
    largest_moment = select_extreme_rows(exact, "estimate", ["condition"])
    return iter_cases(
        compute_ratios(
            largest_moment, select_measure(tables, "weight_moment"), [*CELL_KEY, "theta"]
        ),
        lower=1,
    )
