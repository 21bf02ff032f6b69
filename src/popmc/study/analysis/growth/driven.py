"""Sample moments of weights driven from (θ0, g0), for thousands of runs in one matrix product."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy.special import softmax

from popmc.arrays import Floats
from popmc.theta.demography import compute_log_growth_density


class DrivenPairSampler:
    """Reweights draws of a pair's coalescence time to the points (`theta`, `growth`).

    Times are the midpoints of a fine grid, so a run is a multinomial vector of counts.
    """

    def __init__(self, theta: Floats, growth: Floats, max_time: float, time_count: int) -> None:
        self.times = (np.arange(time_count)[:, None] + 0.5) * max_time / time_count
        self._densities = np.exp(compute_log_growth_density(self.times, theta, growth))

    def iter_moments(
        self, data_loglik: Floats, theta0: float, growth0: float, draw_count: int, rng: Generator
    ) -> Iterator[Floats]:
        """Yield the sample means (run, point) of w and then of w², from the same draws.

        `data_loglik` is log P(data | time), with shape (run, time).
        """
        log_prior = compute_log_growth_density(self.times, np.array([theta0]), np.array([growth0]))
        counts = rng.multinomial(draw_count, softmax(data_loglik + log_prior.T, axis=1))
        is_drawn = counts.any(axis=0)
        weights = self._densities[is_drawn] / np.exp(log_prior[is_drawn])
        proportions = counts[:, is_drawn] / draw_count
        yield proportions @ weights
        yield proportions @ weights**2
