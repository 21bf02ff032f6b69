"""One run of a method for θ, through the same function that users call."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from popmc import theta
from popmc.arrays import Floats
from popmc.study.config.reserved import MOMENT_METHODS
from popmc.study.config.specs import Condition, MethodSpec
from popmc.study.problems.base import RunResult
from popmc.study.problems.user_code import load_user_function, parse_point_estimate
from popmc.theta.locus import Data, Locus
from popmc.theta.method import Estimate, Settings
from popmc.theta.methods.registry import CHECKED_METHODS, list_method_names

if TYPE_CHECKING:
    from popmc.theta.result import ThetaResult


def run_method(
    condition: Condition,
    method: MethodSpec,
    data: Data,
    theta0: float | None,
    draws: int,
    seed: int,
) -> RunResult:
    if method.name in MOMENT_METHODS:
        from popmc.study.problems.theta.moment_methods import run_moment_method

        return run_moment_method(method.name, data)
    assert condition.surface
    if theta0 is None and method.name in list_method_names(driving_value="reference"):
        theta0 = condition.surface.reference
    estimate = partial(
        theta.estimate, data, theta=condition.grid, theta0=theta0, draws=draws, seed=seed, threads=1
    )
    if method.user_function:
        return _run_user_estimator(load_user_function(method.user_function), estimate)
    if condition.fit.growth == "auto":  # No fixed grid of θ follows the likelihood's ridge.
        result = _convert_growth_fit(estimate(method=method.name, growth="auto", theta=None))
    else:
        result = _convert_surface(estimate(method=method.name, growth=condition.fit.growth))
    if condition.tests_constant_size and method.name in CHECKED_METHODS:
        from popmc.theta.model_check.checking import assess_constant_size

        test = assess_constant_size(data.loci, seed)
        return replace(result, rejects_constant_size=test.rejects if test else None)
    return result


def _run_user_estimator(
    function: Callable[..., Any], estimate: Callable[..., "ThetaResult"]
) -> RunResult:
    """Run `function` on each locus. Surfaces are added, and numbers are averaged."""
    point_estimates: list[RunResult] = []

    def estimate_locus(locus: Locus, grid: Floats, settings: Settings) -> Estimate:
        value = function(deepcopy(locus), grid, settings)  # other runs use the same arrays
        if isinstance(value, Estimate):
            return value
        point_estimates.append(parse_point_estimate(value))
        return Estimate(np.zeros(len(grid)), np.zeros(len(grid)))

    estimate_locus.__name__ = getattr(function, "__name__", "estimator")
    result = estimate(method=estimate_locus)
    if not point_estimates:
        return _convert_surface(result)
    if len(result.data.loci) == 1:
        return point_estimates[0]
    estimates = np.array([point.estimate for point in point_estimates])
    return RunResult(float(estimates.mean()), has_interval=False)


def _convert_surface(result: "ThetaResult") -> RunResult:
    surface = result.surface
    grid, loglik = surface["theta"].tolist(), surface["loglik"].to_numpy(float)
    if np.isnan(loglik).all():
        raise ValueError("loglik is NaN at every θ")
    beyond_grid = 0.0 if np.nanargmax(loglik) < len(grid) / 2 else math.inf
    return RunResult(
        beyond_grid if result.mle is None else result.mle,
        *result.interval,
        reference=None if result.reference_theta is None else grid.index(result.reference_theta),
        loglik=loglik,
        se=surface["se"].to_numpy(float),
        ess=surface["ess"].to_numpy(float),
        pareto_k=surface["pareto_k"].to_numpy(float),
        reliable=surface["reliable"].to_numpy(bool),
    )


def _convert_growth_fit(result: "ThetaResult") -> RunResult:
    """Return the joint maximum and the profile intervals. The surface over (θ, g) is not kept."""
    fit = result.summary()["growth_fit"]
    if fit is None:
        raise ValueError("growth could not be fitted to these data")
    theta_fit, growth_fit = fit["theta"], fit["growth"]
    theta_lower, theta_upper = theta_fit["interval"]
    growth_lower, growth_upper = growth_fit["interval"]
    return RunResult(
        theta_fit["mle"],
        theta_lower,
        theta_upper,
        growth_estimate=growth_fit["mle"],
        growth_lower=growth_lower,
        growth_upper=growth_upper,
    )
