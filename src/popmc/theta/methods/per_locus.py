"""The adapter from an estimator for one locus to a method for all loci."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from popmc.arrays import Floats
from popmc.montecarlo.options import scale_progress
from popmc.montecarlo.seeds import derive_seed
from popmc.theta.fit import MethodResult
from popmc.theta.locus import Locus, get_theta_factor
from popmc.theta.method import Estimate, Estimator, Settings, sum_estimates
from popmc.theta.mle import find_mle
from popmc.theta.multistate.problem import EstimationProblem

GrowthEstimator = Callable[[Locus, Floats, Floats, Settings], Estimate]
"""Takes one locus, θ and g at each point, and the settings."""


def fit_each_locus(estimator: Estimator, problem: EstimationProblem) -> MethodResult:
    """Run `estimator` on each locus, add the surfaces, and find the maximum on the grid."""
    theta = problem.theta
    total = sum_locus_estimates(
        lambda locus, values, _, settings: estimator(locus, values, settings),
        theta,
        0 * theta,
        problem,
    )
    is_complete = problem.requested_theta is None and problem.pilot_run.is_surface_complete(
        np.log(theta), total.loglik
    )
    is_polymorphic = any(locus.is_polymorphic for locus in problem.loci)
    return MethodResult(
        theta,
        total,
        find_mle(theta, total.loglik, total.se, is_polymorphic, is_complete),
        is_complete,
        draw_count=total.details.get("draws", problem.settings.draws),
        theta0=total.details.get("theta0"),
        details=total.details,
    )


def sum_locus_estimates(
    estimator: GrowthEstimator, theta: Floats, growth: Floats, problem: EstimationProblem
) -> Estimate:
    """Run `estimator` on each locus, with its own seed, and add the surfaces."""
    settings, estimates = problem.settings, []
    for index, locus in enumerate(problem.loci):
        seed = derive_seed(settings.seed, "locus", index) if index else settings.seed
        progress = scale_progress(settings.progress, index, len(problem.loci))
        locus_settings = replace(settings, seed=seed, progress=progress)
        estimates.append(_run_in_locus_units(estimator, locus, theta, growth, locus_settings))
    total = sum_estimates(estimates)
    if total.reference is None or total.reliable is None:
        return total
    # Each locus may have its own driving value, and be unreliable at the common reference.
    return replace(total, reliable=total.reliable & total.reliable[total.reference])


def _run_in_locus_units(
    estimator: GrowthEstimator, locus: Locus, theta: Floats, growth: Floats, settings: Settings
) -> Estimate:
    """Convert θ, g and their driving values by the locus's factors, so that no estimator has to."""
    factors = {"theta0": get_theta_factor(locus), "growth0": 1 / locus.rate_factor}
    if set(factors.values()) == {1}:
        return estimator(locus, theta, growth, settings)
    estimate = estimator(
        replace(locus, size_factor=1.0, rate_factor=1.0),
        theta * factors["theta0"],
        growth * factors["growth0"],
        replace(
            settings,
            theta0=settings.theta0 and settings.theta0 * factors["theta0"],
            growth0=settings.growth0 and settings.growth0 * factors["growth0"],
        ),
    )
    used = {
        name: estimate.details[name] / f
        for name, f in factors.items()
        if estimate.details.get(name)
    }
    return replace(estimate, details=estimate.details | used)
