"""Simulated tempering over a grid of θ, with every draw used for every θ.

Grid point j has prior weight π_j, tuned towards 1/L(θ_j) so that all points are visited equally,
and then fixed. The weight of a draw for θ is P_θ(H) / Σ_j π_j·P_θj(H), at most 1/π_j at θ_j.
"""

from collections.abc import Iterator

import numpy as np

from popmc.arrays import Floats
from popmc.theta.fit import MethodResult
from popmc.theta.method import Estimate
from popmc.theta.multistate.convergence import run_samplers
from popmc.theta.multistate.grid import SamplingGrid, create_grids
from popmc.theta.multistate.problem import EstimationProblem
from popmc.theta.multistate.reweighting import MixtureSample, compute_log_mixture_density
from popmc.theta.multistate.tempering import compute_weight_correction

INITIAL_TUNING_DRAWS = 100
MAX_TUNING_ROUNDS = 8


def fit_tempered(problem: EstimationProblem) -> MethodResult:
    log_theta_range = problem.pilot_run.find_range(problem.theta)
    grids = create_grids(problem.pilot_run, log_theta_range)
    samplers = [TemperingSampler(grid, problem.settings.draws) for grid in grids]
    return run_samplers(samplers, problem, log_theta_range)


class TemperingSampler:
    """The chains of one locus, tuned on construction. A small `total_draws` shortens the tuning."""

    def __init__(self, grid: SamplingGrid, total_draws: int | None) -> None:
        self._grid, self.seconds_per_draw = grid, grid.chains.seconds_per_draw
        self._log_weights = -grid.pilot_log_likelihood
        grid.chains.reset_theta(np.exp(grid.log_theta[grid.pilot_log_likelihood.argmax()]))
        for round_index in range(MAX_TUNING_ROUNDS):
            draw_count = INITIAL_TUNING_DRAWS * 2**round_index
            is_flat = self._tune_weights(draw_count)
            if (is_flat and round_index > 0) or (total_draws and 16 * draw_count > total_draws):
                break
        self._histogram = grid.create_histogram()

    def sample_blocks(self, draw_count: int) -> Iterator[int]:
        prior = self._grid.create_prior(self._log_weights)
        for block in self._grid.chains.iter_blocks(prior, draw_count):
            self._histogram.add_draws(np.log(block.sufficient_statistic))
            yield block.sufficient_statistic.shape[1]

    def estimate_surface(self, log_theta: Floats, reference: int, fit_tails: bool) -> Estimate:
        return self._create_sample().estimate_surface(log_theta, reference, fit_tails)

    def _create_sample(self) -> MixtureSample:
        histogram, grid = self._histogram, self._grid
        log_mixture = compute_log_mixture_density(
            np.exp(histogram.centres), grid.coalescence_count, grid.log_theta, self._log_weights
        )
        return MixtureSample(histogram, grid.coalescence_count, log_mixture)

    def _tune_weights(self, draw_count: int) -> bool:
        """Update π towards 1/L from new draws, and return whether their visits were flat."""
        self._histogram = self._grid.create_histogram()
        sum(self.sample_blocks(draw_count))
        loglik, _ = self._create_sample().compute_weights(self._grid.log_theta)
        correction, is_flat = compute_weight_correction(loglik + self._log_weights)
        self._log_weights = self._log_weights - correction
        return is_flat
