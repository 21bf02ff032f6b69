"""The performance measures of log-likelihood surfaces. docs/study.md defines each in words."""

from typing import NamedTuple

import numpy as np

from popmc.arrays import Bools, Floats, Ints
from popmc.study.analysis.measures import (
    Z_95,
    NamedMeasures,
    estimate_mean,
    estimate_proportion,
    estimate_quantile,
    estimate_root_mean_square,
    estimate_standard_deviation,
)

MAX_ERROR_Z = 4.0
"""A value is wrong if it is off by more than this many standard errors."""
MIN_ESS = 100
MAX_PARETO_K = 0.7
SOLVER_TOLERANCE = 1e-7
"""Errors below this are the solvers' own, as when a method's weights are constant."""


class Errors(NamedTuple):
    """Each replicate's estimated log-likelihood at one θ, against the truth."""

    error: Floats
    se: Floats
    """The method's own standard error."""
    truth_se: Floats
    relative_error: Floats
    """The error of log L(θ) − log L(reference), with the scenario's reference for every method."""


class Diagnostics(NamedTuple):
    """Each replicate's own diagnostics at one θ."""

    ess: Floats
    pareto_k: Floats
    reliable: Bools


def compute_error_measures(errors: Errors, clusters: Ints, shared_error: float) -> NamedMeasures:
    """Measure log L at one θ. `shared_error` is the truth's error, if all runs share it."""
    error, se, truth_se, relative = errors
    has_error = ~np.isnan(error)
    with np.errstate(over="ignore"):
        likelihood_error = np.expm1(error)
    against_truth = {
        "bias_log": estimate_mean(error, clusters),
        "bias_likelihood": estimate_mean(likelihood_error, clusters),
        "median_error": estimate_quantile(error, clusters),
        "error_q10": estimate_quantile(error, clusters, 0.1),
        "error_q90": estimate_quantile(error, clusters, 0.9),
        "rmse": estimate_root_mean_square(error, clusters),
        "median_absolute_error": estimate_quantile(np.abs(error), clusters),
        "median_absolute_error_likelihood": estimate_quantile(np.abs(likelihood_error), clusters),
        "relative_rmse": estimate_root_mean_square(relative, clusters),
        "relative_median_absolute_error": estimate_quantile(np.abs(relative), clusters),
    }
    for name, measure in against_truth.items():
        yield name, measure.add_error(shared_error)
    yield "falls_short", estimate_proportion(error < -SOLVER_TOLERANCE, has_error, clusters)
    yield "empirical_se", estimate_standard_deviation(error, clusters)
    yield "model_se", estimate_root_mean_square(se, clusters)
    is_covered = ~_exceeds_tolerance(error, se, truth_se, Z_95)
    # An exact value has no Monte Carlo interval to check.
    yield (
        "se_coverage",
        estimate_proportion(is_covered, has_error & ~(is_covered & (se == 0)), clusters),
    )


def compute_diagnostic_measures(
    diagnostics: Diagnostics, draws: int, clusters: Ints
) -> NamedMeasures:
    """Measure the diagnostics at one θ. For independent draws, draws/ess estimates E[w²]/E[w]²."""
    with np.errstate(divide="ignore"):
        moment = draws / diagnostics.ess
    yield (
        "reliable",
        estimate_proportion(diagnostics.reliable, np.ones_like(clusters, bool), clusters),
    )
    yield "median_ess", estimate_quantile(diagnostics.ess, clusters)
    yield "median_pareto_k", estimate_quantile(diagnostics.pareto_k, clusters)
    yield "pareto_k_q10", estimate_quantile(diagnostics.pareto_k, clusters, 0.1)
    yield "pareto_k_q90", estimate_quantile(diagnostics.pareto_k, clusters, 0.9)
    yield "weight_moment", estimate_quantile(moment, clusters)
    yield "weight_moment_q10", estimate_quantile(moment, clusters, 0.1)
    yield "weight_moment_q90", estimate_quantile(moment, clusters, 0.9)


def compute_false_negative_rates(
    errors: Errors, diagnostics: Diagnostics, clusters: Ints
) -> NamedMeasures:
    """Measure how often the diagnostics pass a value that is wrong."""
    has_error = ~np.isnan(errors.error)
    is_wrong = has_error & _exceeds_tolerance(errors.error, errors.se, errors.truth_se, MAX_ERROR_Z)
    ess_passes = diagnostics.ess >= MIN_ESS
    pareto_passes = ~(diagnostics.pareto_k >= MAX_PARETO_K)  # NaN: no tail was found
    yield "wrong", estimate_proportion(is_wrong, has_error, clusters)
    yield "ess_passes_wrong", estimate_proportion(ess_passes, is_wrong, clusters)
    yield "pareto_passes_wrong", estimate_proportion(pareto_passes, is_wrong, clusters)
    yield "both_pass_wrong", estimate_proportion(ess_passes & pareto_passes, is_wrong, clusters)
    yield "reliable_passes_wrong", estimate_proportion(diagnostics.reliable, is_wrong, clusters)
    yield (
        "wrong_if_reliable",
        estimate_proportion(is_wrong, has_error & diagnostics.reliable, clusters),
    )


def _exceeds_tolerance(error: Floats, se: Floats, truth_se: Floats, max_z: float) -> Bools:
    within = np.abs(error) <= max_z * np.hypot(se, truth_se) + SOLVER_TOLERANCE
    return ~within | np.isinf(error)
