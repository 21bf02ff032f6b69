"""The surface over (θ, g): by tempering, or as the sum of an estimator over the loci."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from popmc.arrays import Floats
from popmc.montecarlo.options import scale_progress
from popmc.theta.fit import MethodResult
from popmc.theta.growth.bridging import BridgedPoints, bridge_points
from popmc.theta.growth.calibration import compute_bartlett_factor
from popmc.theta.growth.grid import GrowthGrid, find_grid
from popmc.theta.growth.profile import find_profile_estimates
from popmc.theta.growth.space import GrowthSpace
from popmc.theta.growth.tempering import GrowthTempering
from popmc.theta.locus import Locus
from popmc.theta.mcmc.growth_sampler import GrowthChains
from popmc.theta.method import Estimate, Settings
from popmc.theta.methods.per_locus import GrowthEstimator, sum_locus_estimates
from popmc.theta.mle import LOG_LIKELIHOOD_CUTOFF
from popmc.theta.multistate.convergence import MAX_MCSE
from popmc.theta.multistate.problem import EstimationProblem


class GrowthProblem:
    """The chains and grids of a problem, each created when a method first needs it."""

    def __init__(self, problem: EstimationProblem) -> None:
        self._problem, self.loci, requested = problem, problem.loci, problem.requested_growth
        self._fixed_growth = requested if requested is not None and len(requested) == 1 else None

    @cached_property
    def space(self) -> GrowthSpace:
        return GrowthSpace.from_pilot_run(self._problem.pilot_run)

    @cached_property
    def chains(self) -> GrowthChains:
        problem = self._problem
        return GrowthChains(
            problem.pilot_run.chains,
            self.space.constant_log_theta,
            problem.settings.seed,
            problem.settings.threads,
        )

    @cached_property
    def search(self) -> tuple[GrowthGrid, BridgedPoints]:
        """The grid that encloses the maximum, over all g unless one value fixes it."""
        return find_grid(self.chains, self.space, self._fixed_growth)

    @cached_property
    def requested_grid(self) -> GrowthGrid | None:
        """The grid to report, or None if that is the grid of `search`."""
        theta, growth = self._problem.requested_theta, self._problem.requested_growth
        if theta is not None:
            growth = self.search[0].growth if growth is None else growth
            return GrowthGrid(growth, np.tile(theta, (len(growth), 1)))
        if growth is None or self._fixed_growth is not None:
            return None
        return replace(find_grid(self.chains, self.space, growth)[0], is_complete=False)


def fit_tempered_growth(problem: EstimationProblem) -> MethodResult:
    return run_tempering(GrowthProblem(problem), problem.settings)


def run_tempering(problem: GrowthProblem, settings: Settings) -> MethodResult:
    """Return the surface. A requested grid has its own run, so that it changes no estimate."""
    search_grid, bridged = problem.search
    runs = [(search_grid, bridged)]
    if requested_grid := problem.requested_grid:
        points = requested_grid.points
        runs.append((requested_grid, bridge_points(problem.chains, problem.space, points)))
    estimates = [
        GrowthTempering(
            problem.chains,
            points,
            grid.theta.size,
            replace(settings, progress=scale_progress(settings.progress, index, len(runs))),
            LOG_LIKELIHOOD_CUTOFF * _compute_correction(search_grid, problem.loci),
        ).run_sampler()
        for index, (grid, points) in enumerate(runs)
    ]
    fit = _create_result(search_grid, estimates[0], problem.loci)
    max_se = max(estimate.details["largest_se_in_interval"] for estimate in estimates)
    assert estimates[0].reliable is not None
    is_reliable = estimates[0].reliable[estimates[0].loglik >= -fit.interval_cutoff].all()
    return replace(
        fit,
        theta=runs[-1][0].flat_theta,
        growth=runs[-1][0].flat_growth,
        estimate=estimates[-1],
        draw_count=sum(estimate.details["draws"] for estimate in estimates),
        converged=bool(max_se < MAX_MCSE and is_reliable and search_grid.is_complete),
        details={"largest_se_in_interval": max_se},
    )


def fit_growth_by_locus(estimator: GrowthEstimator, problem: EstimationProblem) -> MethodResult:
    """Run `estimator` on each locus, add the surfaces, and find the maximum on the grid."""
    growth_problem = GrowthProblem(problem)
    grid = growth_problem.requested_grid or growth_problem.search[0]
    total = sum_locus_estimates(estimator, grid.flat_theta, grid.flat_growth, problem)
    return _create_result(grid, total, problem.loci)


def find_nearest_point(theta: Floats, growth: Floats, theta0: float, growth0: float) -> int:
    """Return the index of the point with the nearest g and, among those, the nearest θ."""
    return int(np.lexsort([np.abs(np.log(theta) - math.log(theta0)), np.abs(growth - growth0)])[0])


def _compute_correction(grid: GrowthGrid, loci: Sequence[Locus]) -> float:
    return compute_bartlett_factor(locus.n for locus in loci) if len(grid.growth) > 1 else 1.0


def _create_result(grid: GrowthGrid, estimate: Estimate, loci: Sequence[Locus]) -> MethodResult:
    factor = _compute_correction(grid, loci)
    is_polymorphic = any(locus.is_polymorphic for locus in loci)
    loglik, se = estimate.loglik / factor, estimate.se / factor
    mle, growth_mle = find_profile_estimates(grid, loglik, se, is_polymorphic)
    return MethodResult(
        grid.flat_theta,
        estimate,
        mle,
        grid.is_complete,
        draw_count=estimate.details.get("draws"),
        theta0=estimate.details.get("theta0"),
        details=estimate.details,
        interval_cutoff=factor * LOG_LIKELIHOOD_CUTOFF,
        growth=grid.flat_growth,
        growth_mle=growth_mle,
        growth0=estimate.details.get("growth0"),
    )
