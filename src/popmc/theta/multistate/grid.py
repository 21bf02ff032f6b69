"""The values of θ at which a locus is sampled, and a sampler that visits them in turn."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from popmc.arrays import Floats
from popmc.montecarlo.histogram import Histogram
from popmc.theta.mcmc.sampler import Chains, Draws, fix_theta
from popmc.theta.mcmc.state import LogThetaPrior
from popmc.theta.method import Estimate
from popmc.theta.multistate.pilot_run import PilotRun, estimate_mutation_count
from popmc.theta.multistate.reweighting import (
    compute_log_theta_spacing,
    create_histogram,
    create_relative_estimate,
)

MAX_GRID_SIZE = 600

BURN_IN_DRAWS = 10
"""Per chain, discarded after each move to the next grid point."""
MIN_RELIABLE_DRAWS = 32
"""Per chain and grid point. Fewer draws cannot show their autocorrelation."""


@dataclass(frozen=True, eq=False)
class SamplingGrid:
    """Evenly spaced values of log θ for one locus, with its chains."""

    chains: Chains
    log_theta: Floats
    pilot_log_likelihood: Floats

    @property
    def spacing(self) -> float:
        return float(self.log_theta[1] - self.log_theta[0])

    @property
    def coalescence_count(self) -> int:
        return self.chains.locus.n - 1

    def create_prior(self, log_weights: Floats) -> LogThetaPrior:
        """Return the prior that has these weights at the grid points."""
        half = self.spacing / 2
        return LogThetaPrior(
            self.log_theta[0] - half, self.log_theta[-1] + half, self.spacing, log_weights
        )

    def create_histogram(self) -> Histogram:
        return create_histogram(self.spacing, estimate_mutation_count(self.chains))


def create_grids(pilot_run: PilotRun, log_theta_range: tuple[float, float]) -> list[SamplingGrid]:
    """Return a grid over `log_theta_range` for each locus."""
    lower, upper = log_theta_range
    grids = []
    for index, chains in enumerate(pilot_run.chains):
        max_score = pilot_run.interpolate_scores(np.linspace(lower, upper, 50), index).max(
            initial=0
        )
        spacing = compute_log_theta_spacing(chains.locus.n + max_score)
        size = min(math.ceil((upper - lower) / spacing) + 4, MAX_GRID_SIZE)
        log_theta = np.linspace(lower, upper, size)
        loglik = pilot_run.compute_log_likelihood(log_theta, index)
        grids.append(SamplingGrid(chains, log_theta, loglik))
    return grids


class GridSampler(ABC):
    """Samples at each grid point in turn, with equally many draws at each.

    It goes up the grid and down again, because a chain that lags behind θ errs in one direction.
    The i-th draws at all grid points share the index i. Their sum is thus one series, whose
    autocorrelation gives the standard error of any statistic that is linear in the draws.
    """

    def __init__(self, grid: SamplingGrid) -> None:
        self.grid, self.seconds_per_draw = grid, grid.chains.seconds_per_draw
        self.draws_per_point = 0
        """So far, per chain."""

    def sample_blocks(self, draw_count: int) -> Iterator[int]:
        chains, point_count = self.grid.chains, len(self.grid.log_theta)
        draws_per_visit = max(2, math.ceil(draw_count / point_count / 2))
        for indices in (range(point_count), range(point_count)[::-1]):
            for grid_index in indices:
                theta, start = math.exp(self.grid.log_theta[grid_index]), self.draws_per_point
                chains.reset_theta(theta)
                is_first = self.draws_per_point == grid_index == 0
                chains.sample_draws(fix_theta(theta), BURN_IN_DRAWS * (5 if is_first else 1))
                for block in chains.iter_blocks(fix_theta(theta), draws_per_visit):
                    self.record_block(grid_index, start, block)
                    start += block.score.shape[1]
                    yield block.score.shape[1]
            self.draws_per_point += draws_per_visit

    @abstractmethod
    def record_block(self, grid_index: int, start: int, block: Draws) -> None:
        """Store the draws at one grid point, from draw index `start`."""

    def cap_ess(self, estimate: Estimate, reference: int) -> Estimate:
        """Flag the reliable points, with `ess` at most `draws_per_point` if those are too few."""
        assert estimate.ess is not None and estimate.pareto_k is not None
        ess = estimate.ess
        if self.draws_per_point < MIN_RELIABLE_DRAWS:
            ess = np.fmin(ess, self.draws_per_point)
        return create_relative_estimate(
            estimate.loglik, estimate.se, ess, estimate.pareto_k, reference
        )
