"""Path sampling (Gelman and Meng 1998): the integral of d log L / d log θ = E_θ[S/θ − (n−1)]."""

import numpy as np
from scipy.interpolate import CubicSpline

from popmc.arrays import Floats
from popmc.montecarlo.batch_means import BatchSums
from popmc.theta.fit import MethodResult
from popmc.theta.locus import FiniteLocus
from popmc.theta.mcmc.sampler import CHAIN_COUNT, Draws
from popmc.theta.method import Estimate
from popmc.theta.multistate.convergence import run_samplers
from popmc.theta.multistate.grid import GridSampler, SamplingGrid, create_grids
from popmc.theta.multistate.problem import EstimationProblem

_UNSEEN_SCORE_SUM = 1.0
"""What one hidden mutation adds to a grid point's scores. Where those are rare, a short run
sees none, and its own variance would be far too small."""


def fit_path(problem: EstimationProblem) -> MethodResult:
    log_theta_range = problem.pilot_run.find_range(problem.theta)
    samplers = [PathSampler(grid) for grid in create_grids(problem.pilot_run, log_theta_range)]
    return run_samplers(samplers, problem, log_theta_range)


class PathSampler(GridSampler):
    """Accumulates the score at each grid point of one locus."""

    def __init__(self, grid: SamplingGrid) -> None:
        super().__init__(grid)
        self._scores = BatchSums(CHAIN_COUNT, len(grid.log_theta))
        self._square_sums = np.zeros(len(grid.log_theta))

    def record_block(self, grid_index: int, start: int, block: Draws) -> None:
        self._scores.add_sparse(start, np.full(block.score.shape, grid_index), block.score)
        self._square_sums[grid_index] += np.square(block.score).sum()

    def estimate_surface(self, log_theta: Floats, reference: int, fit_tails: bool) -> Estimate:
        """Integrate a cubic spline through the mean scores.

        `ess` is that of the scores at the three nearest grid points. There is no `pareto_k`.
        """
        grid, draw_count = self.grid.log_theta, CHAIN_COUNT * self.draws_per_point
        identity = np.eye(len(grid))
        integrals = CubicSpline(grid, identity).antiderivative()(log_theta)
        quadrature_weights = (integrals - integrals[reference]).T / draw_count
        sums = self._scores.sums.sum(axis=(0, 1))
        iid_variance = np.abs(self._square_sums - sums**2 / draw_count)
        with np.errstate(divide="ignore", invalid="ignore"):
            efficiency = np.fmin(1, iid_variance / self._scores.compute_variance(identity))
        ess = np.interp(log_theta, grid, np.convolve(draw_count * efficiency, np.ones(3), "same"))
        unseen_variance = _UNSEEN_SCORE_SUM**2 * np.square(quadrature_weights).sum(axis=0)
        unseen_variance *= isinstance(self.grid.chains.locus, FiniteLocus)
        se = np.sqrt(self._scores.compute_variance(quadrature_weights) + unseen_variance)
        return self.cap_ess(Estimate(sums @ quadrature_weights, se, ess, np.nan * se), reference)
