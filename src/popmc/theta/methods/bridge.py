"""Bridge sampling over a grid of θ (Gelman and Meng 1998).

The optimal bridge for many distributions, also known as reverse logistic regression and MBAR,
solves L_j = Σ_draws P_θj(H) / Σ_i (N_i·P_θi(H)/L_i), with N_i draws at grid point i.
"""

from dataclasses import dataclass

import numpy as np

from popmc.arrays import Floats
from popmc.montecarlo.histogram import Histogram
from popmc.theta.demography import compute_log_coalescent_density
from popmc.theta.fit import MethodResult
from popmc.theta.mcmc.sampler import Draws
from popmc.theta.method import Estimate
from popmc.theta.multistate.convergence import run_samplers
from popmc.theta.multistate.grid import GridSampler, SamplingGrid, create_grids
from popmc.theta.multistate.problem import EstimationProblem
from popmc.theta.multistate.reweighting import MixtureSample, compute_log_mixture_density

_MAX_NEWTON_ITERATIONS = 100


def fit_bridge(problem: EstimationProblem) -> MethodResult:
    log_theta_range = problem.pilot_run.find_range(problem.theta)
    samplers = [BridgeSampler(grid) for grid in create_grids(problem.pilot_run, log_theta_range)]
    return run_samplers(samplers, problem, log_theta_range)


class BridgeSampler(GridSampler):
    """Pools the draws of log S from all grid points of one locus."""

    def __init__(self, grid: SamplingGrid) -> None:
        super().__init__(grid)
        self._histogram = grid.create_histogram()
        self._loglik = grid.pilot_log_likelihood

    def record_block(self, grid_index: int, start: int, block: Draws) -> None:
        self._histogram.add_draws(np.log(block.sufficient_statistic), start)

    def estimate_surface(self, log_theta: Floats, reference: int, fit_tails: bool) -> Estimate:
        sample, self._loglik = solve_mbar(
            self._histogram, self.grid.coalescence_count, self.grid.log_theta, self._loglik
        )
        return self.cap_ess(sample.estimate_surface(log_theta, reference, fit_tails), reference)


@dataclass(frozen=True, eq=False)
class MbarSample(MixtureSample):
    """A mixture sample whose mixture weights were estimated from the same draws."""

    responsibilities: Floats
    """(bin, grid point): the probability that a draw came from each grid point."""
    information: Floats
    """The negative Jacobian of the MBAR equations with respect to log L."""

    def compute_influence(self, weights: Floats) -> Floats:
        gradient = self.responsibilities.T @ (self.histogram.counts[:, None] * weights)
        return weights + self.responsibilities @ np.linalg.solve(self.information, gradient)


def solve_mbar(
    histogram: Histogram, coalescence_count: int, log_theta: Floats, loglik: Floats
) -> tuple[MbarSample, Floats]:
    """Solve for log L at `log_theta` by Newton's method, starting from `loglik`.

    At the solution, each grid point's responsibilities sum to its number of draws.
    """
    statistic, counts = np.exp(histogram.centres), histogram.counts
    log_density = compute_log_coalescent_density(statistic, coalescence_count, log_theta)
    for _ in range(_MAX_NEWTON_ITERATIONS):
        log_mixture = compute_log_mixture_density(statistic, coalescence_count, log_theta, -loglik)
        responsibilities = np.exp(log_density - loglik - log_mixture[:, None])
        expected_counts = counts @ responsibilities
        information = np.diag(expected_counts + 1e-9)
        information -= (responsibilities.T * counts) @ responsibilities
        information += counts.sum() / len(log_theta) ** 2  # log L has an arbitrary constant
        step = np.linalg.solve(information, expected_counts - counts.sum() / len(log_theta))
        if np.abs(step).max() < 1e-7:
            break
        loglik = loglik + step / max(1, np.abs(np.diff(step)).max())
    sample = MbarSample(histogram, coalescence_count, log_mixture, responsibilities, information)
    return sample, loglik
