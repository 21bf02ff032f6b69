"""Simulated tempering whose weights have the waiting times integrated out.

With m_k events while there are k lineages, grid point j has the conditional probability

    P(j | m) ∝ π_j · Π_k θ_j^m_k / (k − 1 + Λθ_j)^(m_k + 1).

Its mean is that of `tempered`'s weight times π_j, without the variance that the times add.
"""

import math
from collections.abc import Iterator

import numpy as np

from popmc.arrays import Floats
from popmc.montecarlo.batch_means import MAX_BATCH_COUNT
from popmc.theta.auto.interpolation import STENCIL_SIZE, compute_contrasts, reduce_adjacent_nodes
from popmc.theta.method import Estimate
from popmc.theta.mle import LOG_LIKELIHOOD_CUTOFF
from popmc.theta.multistate.grid import MAX_GRID_SIZE, SamplingGrid
from popmc.theta.multistate.pilot_run import PilotRun
from popmc.theta.multistate.reweighting import create_relative_estimate
from popmc.theta.multistate.tempering import ExpectedVisits, compute_weight_correction

MAX_SPACING = 0.3
TAIL_FREQUENCY = 0.25
"""How often a point far outside the 95% interval is visited, relative to one inside it."""

_INITIAL_TUNING_DRAWS, _MAX_TUNING_ROUNDS = 60, 9
_MAX_ESS_PER_VISIT = 20
"""A point that the chain hardly visits may have missed its large weights."""


class CollapsedSampler:
    """The chains of locus `index`, tuned on construction. Few `total_draws` shorten the tuning."""

    name = "collapsed"

    def __init__(
        self,
        pilot_run: PilotRun,
        index: int,
        log_theta_range: tuple[float, float],
        total_draws: int | None,
    ) -> None:
        lower, upper = log_theta_range
        # Adjacent points overlap if the score's standard deviation is about 1/spacing or less.
        score_sd = math.sqrt(pilot_run.get_max_score_variance(index, log_theta_range))
        size = math.ceil((upper - lower) * max(1 / MAX_SPACING, score_sd)) + 1
        nodes = np.linspace(lower, upper, min(max(size, STENCIL_SIZE), MAX_GRID_SIZE))
        loglik, chains = pilot_run.compute_log_likelihood(nodes, index), pilot_run.get_chains(index)
        self._grid, self.seconds_per_draw = (
            SamplingGrid(chains, nodes, loglik),
            chains.seconds_per_draw,
        )
        # The errors of many loci average, so each needs fewer batches.
        self._batch_count = MAX_BATCH_COUNT // (4 if len(pilot_run.loci) > 8 else 1)

        shared = pilot_run.compute_log_likelihood(nodes)
        log_target = (shared - shared.max() + 1.3 * LOG_LIKELIHOOD_CUTOFF).clip(
            math.log(TAIL_FREQUENCY), 0
        )
        self._log_weights = log_target - loglik
        self._ess: Floats | None = None
        """By grid point, for the current draws."""
        chains.reset_theta(np.exp(nodes[shared.argmax()]))
        for round_index in range(_MAX_TUNING_ROUNDS):
            draw_count = _INITIAL_TUNING_DRAWS * 2**round_index
            self._visits = ExpectedVisits(len(nodes), 2)
            sum(self.sample_blocks(draw_count))
            correction, is_flat = compute_weight_correction(
                np.log(self._visits.totals) - log_target
            )
            self._log_weights = self._log_weights - correction
            if is_flat or (total_draws and 16 * draw_count > total_draws):
                break
        self._visits = ExpectedVisits(len(nodes), self._batch_count)

    def sample_blocks(self, draw_count: int) -> Iterator[int]:
        prior = self._grid.create_prior(self._log_weights)
        for logs in self._grid.chains.iter_cell_densities(prior, draw_count):
            weights = np.exp(logs - logs.max(axis=2, keepdims=True))
            self._visits.add_block(weights / weights.sum(axis=2, keepdims=True))
            self._ess = None
            yield logs.shape[1]

    def estimate_surface(self, log_theta: Floats, reference: int, fit_tails: bool) -> Estimate:
        """The weights are bounded, so there is no `pareto_k`."""
        nodes, totals = self._grid.log_theta, self._visits.totals
        if self._ess is None:
            self._ess = np.fmin(self._visits.compute_ess(), _MAX_ESS_PER_VISIT * totals)
        contrasts = compute_contrasts(nodes, log_theta, reference)
        return create_relative_estimate(
            contrasts @ (np.log(totals) - self._log_weights),
            self._visits.compute_se(contrasts),
            reduce_adjacent_nodes(nodes, self._ess, log_theta, np.fmin),
            np.full(len(log_theta), np.nan),
            reference,
        )
