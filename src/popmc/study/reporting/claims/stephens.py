"""What Stephens (1999) says of equations 1 to 3, in the paper's order."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from popmc.study.reporting.claims.base import Case, define_claim, iter_cases
from popmc.study.reporting.queries import (
    BACKWARD,
    CELL_KEY,
    MIN_LONG_SITE_COUNT,
    SCALED,
    UNSCALED,
    Tables,
    compute_scaled_threshold,
    select_extreme_rows,
    select_measure,
    select_pairs,
    select_ranking_errors,
)
from popmc.study.reporting.statistics import compute_differences, compute_ratios, fit_log_slopes

define_paper_claim = partial(define_claim, "Stephens (1999)")

METHOD_KEY = ["condition", "method", "is_driven"]
EQUAL_DRAWS = ["condition", "draws"]
WORST_ERROR = "ratio of the largest median absolute errors over the grid, at equal draws"
ONE_PROPOSAL = "One proposal for all θ does worse than a fresh one at each θ"
FAR_ERROR = "unscaled over scaled median absolute error, at the largest θ past the wall"


def _select_largest_errors(rows: pd.DataFrame, methods: list[str]) -> pd.DataFrame:
    return select_extreme_rows(rows[rows["method"].isin(methods)], "estimate", METHOD_KEY)


def _select_absolute_errors(tables: Tables) -> pd.DataFrame:
    return select_ranking_errors(tables, "median_absolute_error")


def _select_largest_theta(tables: Tables, measure: str, method: str) -> pd.DataFrame:
    rows = select_pairs(select_measure(tables, measure))
    rows = rows[rows["is_primary"] & (rows["method"] == method) & (rows["theta_ratio"] > 2)]
    return select_extreme_rows(rows, "theta_ratio", ["condition"])


def _compare_unscaled_with_scaled(tables: Tables) -> pd.DataFrame:
    rows = select_ranking_errors(tables)
    scaled = select_extreme_rows(rows[rows["method"] == "scaled"], "theta", ["condition"])
    scaled = scaled.loc[
        [row["theta"] >= compute_scaled_threshold(row) for _, row in scaled.iterrows()]
    ]
    return compute_ratios(
        rows[rows["method"] == "unscaled"], scaled, [*EQUAL_DRAWS, "theta0", "theta"]
    )


def _compare_with_scaled(tables: Tables, methods: list[str]) -> Iterable[Case]:
    rows = select_ranking_errors(tables)
    return iter_cases(
        compute_ratios(
            _select_largest_errors(rows, methods),
            _select_largest_errors(rows, ["scaled"]),
            EQUAL_DRAWS,
        ),
        upper=1,
    )


@define_paper_claim(
    "importance_sampling_beats_naive",
    "one_driving_value",
    "Importance sampling beats the naive estimator",
    WORST_ERROR,
)
def compare_backward_with_naive(tables: Tables) -> Iterable[Case]:
    rows = _select_absolute_errors(tables)
    afresh = _select_largest_errors(rows[~rows["is_driven"]], BACKWARD)
    best = select_extreme_rows(afresh, "estimate", ["condition"], largest=False)
    return iter_cases(
        compute_ratios(best, _select_largest_errors(rows, ["naive"]), EQUAL_DRAWS), upper=1
    )


@define_paper_claim(
    "optimal_proposal_is_exact",
    "one_driving_value",
    "Sampling from the posterior of the history gives zero variance",
    "largest median absolute error of sd afresh on k-alleles, where it is that posterior",
)
def measure_optimal_proposal_error(tables: Tables) -> Iterable[Case]:
    rows = _select_absolute_errors(tables)
    rows = _select_largest_errors(rows[~rows["is_driven"] & (rows["model"] == "k-alleles")], ["sd"])
    return iter_cases(rows, upper=1e-6)


def _compare_shared_with_fresh_proposal(tables: Tables, finite: bool) -> Iterable[Case]:
    rows = _select_largest_errors(_select_absolute_errors(tables), BACKWARD)
    rows = rows[rows["has_finite_states"] == finite]
    driven, afresh = rows[rows["is_driven"]], rows[~rows["is_driven"]]
    return iter_cases(compute_ratios(driven, afresh, [*EQUAL_DRAWS, "method"]), lower=1)


@define_paper_claim(
    "one_proposal_fails_on_alleles",
    "one_driving_value",
    f"{ONE_PROPOSAL}: finitely many alleles",
    WORST_ERROR,
)
def compare_proposals_on_alleles(tables: Tables) -> Iterable[Case]:
    return _compare_shared_with_fresh_proposal(tables, finite=True)


@define_paper_claim(
    "one_proposal_fails_on_infinite_sites",
    "one_driving_value",
    f"{ONE_PROPOSAL}: infinite sites",
    WORST_ERROR,
)
def compare_proposals_on_infinite_sites(tables: Tables) -> Iterable[Case]:
    return _compare_shared_with_fresh_proposal(tables, finite=False)


@define_paper_claim(
    "wall_at_twice_theta0",
    "wall",
    "For two sequences, scaled weights have infinite variance from θ = 2θ0 and not before",
    "grid points at which the exact variance disagrees",
)
def count_threshold_mismatches(tables: Tables) -> Iterable[Case]:
    rows = select_pairs(select_measure(tables, "exact_weight_moment"))
    for name, part in rows[rows["method"].isin(SCALED)].groupby("condition"):
        part = part.drop_duplicates(["theta0", "theta"])
        past = part["theta_ratio"] >= 2
        if past.any() and not past.all():
            yield Case(str(name), (np.isinf(part["estimate"]) != past).sum(), 0, 0, 0)


def _fit_standard_error_slopes(tables: Tables) -> pd.DataFrame:
    rows = select_pairs(select_measure(tables, "empirical_se"))
    rows = rows[rows["method"].isin(SCALED) & rows["theta_ratio"].between(0.5, 4 / 3, "left")]
    return fit_log_slopes(rows[~np.isclose(rows["theta_ratio"], 1)])


@define_paper_claim(
    "variance_over_draws_squared",
    "effort",
    "The estimator's variance is the weights' variance over M², as printed",
    "slope of log standard deviation on log draws, near θ0",
)
def measure_slope_for_printed_variance(tables: Tables) -> Iterable[Case]:
    return iter_cases(_fit_standard_error_slopes(tables), -1.1, -0.9)


@define_claim(
    "theory",
    "variance_over_draws",
    "effort",
    "The estimator's variance is the weights' variance over M",
    "slope of log standard deviation on log draws, near θ0",
)
def measure_slope_for_derived_variance(tables: Tables) -> Iterable[Case]:
    return iter_cases(_fit_standard_error_slopes(tables), -0.6, -0.4)


@define_paper_claim(
    "underestimation",
    "underestimation",
    "Past the wall the relative likelihood tends to be underestimated",
    "share of runs that fall short, at the largest θ",
)
def measure_underestimation_rate(tables: Tables) -> Iterable[Case]:
    return iter_cases(_select_largest_theta(tables, "falls_short", "scaled"), lower=0.5)


@define_paper_claim(
    "underestimation_is_severe",
    "underestimation",
    "The underestimation is severe, taken to mean by more than 10%",
    "median error of the log-likelihood, at the largest θ",
)
def measure_underestimation_size(tables: Tables) -> Iterable[Case]:
    return iter_cases(_select_largest_theta(tables, "median_error", "scaled"), upper=np.log(0.9))


@define_paper_claim(
    "mixing_does_not_help",
    "underestimation",
    "Perfect mixing does not help: independent draws fall short as often as the chain",
    "difference in the share of runs that fall short, at the largest θ",
)
def compare_independent_draws_with_chain(tables: Tables) -> Iterable[Case]:
    independent, chain = (_select_largest_theta(tables, "falls_short", name) for name in SCALED)
    return iter_cases(
        compute_differences(independent, chain, [*EQUAL_DRAWS, "theta0", "theta"]), -0.1, 0.1
    )


@define_paper_claim(
    "unscaled_is_milder_on_short",
    "missing_data",
    "The unscaled genealogy suffers less: short sequences",
    FAR_ERROR,
)
def compare_unscaled_on_short_sequences(tables: Tables) -> Iterable[Case]:
    rows = _compare_unscaled_with_scaled(tables)
    return iter_cases(
        rows[rows["has_finite_states"] & (rows["site_count"] < MIN_LONG_SITE_COUNT)], upper=1
    )


@define_paper_claim(
    "unscaled_is_milder_on_long",
    "missing_data",
    "The unscaled genealogy suffers less: long sequences",
    FAR_ERROR,
)
def compare_unscaled_on_long_sequences(tables: Tables) -> Iterable[Case]:
    rows = _compare_unscaled_with_scaled(tables)
    return iter_cases(
        rows[rows["has_finite_states"] & (rows["site_count"] >= MIN_LONG_SITE_COUNT)], upper=1
    )


@define_paper_claim(
    "unscaled_is_milder_on_infinite_sites",
    "missing_data",
    "The unscaled genealogy suffers less: infinite sites",
    FAR_ERROR,
)
def compare_unscaled_on_infinite_sites(tables: Tables) -> Iterable[Case]:
    rows = _compare_unscaled_with_scaled(tables)
    return iter_cases(rows[~rows["has_finite_states"]], upper=1)


@define_paper_claim(
    "error_grows_away_from_theta0",
    "missing_data",
    "Whatever the missing data, the error of equation 3 grows away from θ0",
    "largest median absolute error over that at the grid point nearest θ0",
)
def compare_far_and_near_errors(tables: Tables) -> Iterable[Case]:
    rows = select_ranking_errors(tables)
    rows = rows[rows["method"].isin(SCALED + UNSCALED)]
    nearest = select_extreme_rows(
        rows.assign(distance=np.log(rows["theta_ratio"]).abs()),
        "distance",
        METHOD_KEY,
        largest=False,
    )
    return iter_cases(
        compute_ratios(select_extreme_rows(rows, "estimate", METHOD_KEY), nearest, METHOD_KEY),
        lower=1,
    )


@define_paper_claim(
    "unscaled_underestimates",
    "missing_data",
    "With the unscaled genealogy too, equation 3 tends to underestimate far from θ0",
    "share of runs that fall short, at the θ with the largest error",
)
def measure_unscaled_underestimation_rate(tables: Tables) -> Iterable[Case]:
    worst = _select_largest_errors(select_ranking_errors(tables), ["unscaled"])
    keys = worst[[*CELL_KEY, "theta"]]
    return iter_cases(select_measure(tables, "falls_short").merge(keys), lower=0.5)


@define_paper_claim(
    "posterior_beats_fixed_theta",
    "methods",
    "Letting θ vary under a prior beats a fixed θ0",
    WORST_ERROR,
)
def compare_posterior_with_scaled(tables: Tables) -> Iterable[Case]:
    return _compare_with_scaled(tables, ["posterior"])


@define_paper_claim(
    "tempered_beats_fixed_theta",
    "missing_data",
    "Letting θ vary over a ladder beats a fixed θ0",
    WORST_ERROR,
)
def compare_tempered_with_scaled(tables: Tables) -> Iterable[Case]:
    return _compare_with_scaled(tables, ["tempered"])


@define_paper_claim(
    "bridge_and_path_beat_fixed_theta",
    "methods",
    "Bridge and path sampling improve on a fixed θ0",
    WORST_ERROR,
)
def compare_bridge_and_path_with_scaled(tables: Tables) -> Iterable[Case]:
    return _compare_with_scaled(tables, ["bridge", "path"])
