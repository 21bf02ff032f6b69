"""Simulated tempering over points (θ, g), with every draw used for every point.

Point j has prior weight π_j, tuned towards 1/L_j and then fixed. With p_j the density of a draw's
hazards and event counts at that point, the draw's weight is p_j / Σ_i π_i·p_i, at most 1/π_j.
Holding the hazards fixed, not the node times, lets distant points share draws at any sample size.
"""

import math
from dataclasses import replace

import numpy as np

from popmc.montecarlo.stopping import ConvergenceStatus, run_until_converged
from popmc.theta.growth.bridging import BridgedPoints
from popmc.theta.mcmc.growth_sampler import GrowthChains, create_discrete_prior
from popmc.theta.mcmc.sampler import CHAIN_COUNT
from popmc.theta.method import Estimate, Settings
from popmc.theta.mle import LOG_LIKELIHOOD_CUTOFF
from popmc.theta.multistate.convergence import (
    MAX_CPU_SECONDS,
    TARGET_MCSE,
    compute_required_draw_factor,
)
from popmc.theta.multistate.reweighting import create_relative_estimate
from popmc.theta.multistate.tempering import ExpectedVisits, compute_weight_correction

MAX_UNREQUESTED_SE, _UNREQUESTED_SECONDS = 0.1, 1.5
"""A fit that was not requested stops at this error once it has taken this long. Its intervals'
widths are then right to about 3%."""

_TAIL_TIMEOUT_SECONDS = 4.0
"""After this, unreliable points outside the 95% region no longer extend the run."""
_TUNING_DRAWS, _MAX_TUNING_ROUNDS = 50, 5
_INITIAL_DRAWS = 256
"""Per chain."""


class GrowthTempering:
    """A run over `bridged.points`, of which the first `point_count` are reported."""

    def __init__(
        self,
        chains: GrowthChains,
        bridged: BridgedPoints,
        point_count: int,
        settings: Settings,
        cutoff: float = LOG_LIKELIHOOD_CUTOFF,
    ) -> None:
        self._cutoff = cutoff
        """Points whose log L is within this of the maximum must be reliable."""
        self._chains, self._bridged, self._settings = chains, bridged, settings
        self._point_count, self._log_weight = point_count, -bridged.loglik
        record_seconds = len(bridged.points) * chains.seconds_per_evaluation
        # Crossing a large grid takes several sweeps, however much they cost.
        min_thin = min(2 + len(bridged.points) // 40, 6)
        self._thin = int(np.clip(record_seconds / chains.seconds_per_sweep / 1.5, min_thin, 12))
        self._seconds_per_draw = CHAIN_COUNT * (
            record_seconds + self._thin * chains.seconds_per_sweep
        )
        self._max_draws = (settings.max_cpu_seconds or MAX_CPU_SECONDS) / self._seconds_per_draw
        self._visits = ExpectedVisits(len(bridged.points))

    def run_sampler(self) -> Estimate:
        """Tune the weights, then take `settings.draws` draws or sample until converged.

        The estimate is relative to its maximum. Its details have `draws` and the largest standard
        error within the 95% region.
        """
        mode = np.where(self._bridged.is_connected, self._bridged.loglik, -np.inf).argmax()
        log_theta, growth = self._bridged.points[mode]
        self._chains.move_to(log_theta, growth, 20)
        for round_index in range(_MAX_TUNING_ROUNDS):
            draw_count = _TUNING_DRAWS * 2**round_index
            if self._tune_weights(draw_count) or 8 * draw_count > self._max_draws:
                break
        if self._settings.draws:
            self._sample_until(math.ceil(self._settings.draws / CHAIN_COUNT), 1)
        else:
            self._sample_until(_INITIAL_DRAWS, 0.1)
            run_until_converged(
                self._check_convergence,
                lambda factor: self._sample_until(math.ceil(factor * self._visits.draw_count), 0.8),
                max_draw_factor=4,
            )
        return self._estimate_surface()

    def _sample_until(self, draw_count: int, final_progress: float) -> None:
        log_weight = np.where(self._bridged.is_connected, self._log_weight, -np.inf)
        prior = create_discrete_prior(self._bridged.points, log_weight)
        remaining = draw_count - self._visits.draw_count
        for block in self._chains.iter_blocks(prior, remaining, self._thin):
            logs = block.log_densities - (block.log_densities + log_weight).max(2, keepdims=True)
            weights = np.exp(np.minimum(logs + self._log_weight, 300))
            self._visits.add_block(weights / (weights @ self._bridged.is_connected)[..., None])
            self._settings.progress(final_progress * self._visits.draw_count / draw_count)

    def _tune_weights(self, draw_count: int) -> bool:
        """Update π towards 1/L from new draws, and return whether their visits were flat."""
        self._sample_until(draw_count, 0)
        is_connected = self._bridged.is_connected
        correction, is_flat = compute_weight_correction(np.log(self._visits.totals[is_connected]))
        self._log_weight[is_connected] -= correction
        self._visits = ExpectedVisits(len(is_connected))
        return is_flat

    def _estimate_surface(self) -> Estimate:
        count, totals = self._point_count, self._visits.totals
        is_connected, draw_count = self._bridged.is_connected, CHAIN_COUNT * self._visits.draw_count
        loglik = (np.log(totals) - self._log_weight)[:count]
        reference = int(np.where(is_connected[:count], loglik, -np.inf).argmax())
        identity = np.eye(count, len(totals))
        se = self._visits.compute_se(identity - identity[reference])
        ess = (self._visits.compute_ess() * is_connected)[:count]
        loglik -= loglik[reference]
        estimate = create_relative_estimate(loglik, se, ess, np.full(count, np.nan), reference)
        max_se = float(se[loglik >= -LOG_LIKELIHOOD_CUTOFF].max())
        return replace(estimate, details={"draws": draw_count, "largest_se_in_interval": max_se})

    def _check_convergence(self) -> ConvergenceStatus:
        estimate, seconds = (
            self._estimate_surface(),
            self._visits.draw_count * self._seconds_per_draw,
        )
        required = estimate.loglik >= -self._cutoff
        if seconds < _TAIL_TIMEOUT_SECONDS:
            required = self._bridged.is_connected[: self._point_count]
        max_se = estimate.details["largest_se_in_interval"]
        factor = max((max_se / TARGET_MCSE) ** 2, compute_required_draw_factor(estimate, required))
        if self._settings.max_cpu_seconds:
            sufficient = max(
                (max_se / (0.9 * MAX_UNREQUESTED_SE)) ** 2, _UNREQUESTED_SECONDS / seconds
            )
            factor = min(factor, sufficient)
        return ConvergenceStatus(
            factor <= 1, 1.15 * factor, self._max_draws / self._visits.draw_count
        )
