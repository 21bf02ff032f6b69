"""Closed forms and small recursions, which need no draws."""

from collections.abc import Iterator

import numpy as np

from popmc.arrays import Floats
from popmc.theta import exact
from popmc.theta.auto.interpolation import compute_contrasts, list_steps
from popmc.theta.exact import pair
from popmc.theta.locus import FiniteLocus, InfiniteLocus, Locus, get_theta_factor
from popmc.theta.method import Estimate
from popmc.theta.multistate.pilot_run import LOG_THETA_STEP

# The configurations, over all loci, that take about as long as sampling does.
_MAX_SITE_CONFIGURATIONS, _MAX_ALLELE_CONFIGURATIONS = 40_000, 15_000
_MAX_PAIR_STATES = 80
_OFFSET = LOG_THETA_STEP / 2
_STEPS_PER_CHUNK = 16
"""A solver's call has a fixed cost, so one call serves this many steps of the pilot run."""


def is_exact_cheap(locus: Locus, locus_count: int) -> bool:
    """Return whether the exact likelihood of one of `locus_count` loci is the fastest answer."""
    if isinstance(locus, FiniteLocus) and locus.model.sampled_parameters:
        return False
    if exact.has_closed_form(locus):
        return True
    if locus.n == 2:
        return (
            isinstance(locus, InfiniteLocus)
            or pair.is_stepwise_site(locus)
            or locus.model.states <= _MAX_PAIR_STATES
        )
    is_sites = isinstance(locus, InfiniteLocus)
    limit = (_MAX_SITE_CONFIGURATIONS if is_sites else _MAX_ALLELE_CONFIGURATIONS) / locus_count**2
    return (
        locus.n <= limit and exact.count_configurations(locus) <= limit and not exact.refusal(locus)
    )


class ExactSurface:
    """The exact likelihood of one locus, for the pilot run and as a `Sampler`."""

    name = "exact"
    seconds_per_draw = 0.0

    def __init__(self, locus: Locus) -> None:
        self._locus = locus
        self._results: dict[bytes, Floats] = {}

    def estimate_score(self, step: int) -> float:
        """Return the slope of log L around one step of the pilot run."""
        below, above = self._tabulate_steps(range(step, step + 2))
        if not np.isfinite([below, above]).all():
            return 0.0  # L underflows, far from any θ that matters.
        return float(above - below) / LOG_THETA_STEP

    def sample_blocks(self, draw_count: int) -> Iterator[int]:
        return iter(())

    def estimate_surface(self, log_theta: Floats, reference: int, fit_tails: bool) -> Estimate:
        """Without `fit_tails` the values only locate the maximum, so they are interpolated."""
        if fit_tails:
            loglik = self._compute_log_likelihood(log_theta)
        else:
            steps = list_steps((log_theta[0] + _OFFSET, log_theta[-1] + _OFFSET))
            contrasts = compute_contrasts(
                LOG_THETA_STEP * np.array(steps) - _OFFSET, log_theta, reference
            )
            loglik = contrasts @ np.nan_to_num(self._tabulate_steps(steps), neginf=-1e6)
        zeros, reliable = np.zeros(len(loglik)), np.isfinite(loglik)
        return Estimate(
            loglik - loglik[reference], zeros, zeros + np.inf, zeros + np.nan, reliable, reference
        )

    def _tabulate_steps(self, steps: range) -> Floats:
        """Return log L half a step below each of `steps`."""
        chunks = range(steps[0] // _STEPS_PER_CHUNK, steps[-1] // _STEPS_PER_CHUNK + 1)
        chunk_steps = _STEPS_PER_CHUNK * np.array(chunks)[:, None] + np.arange(_STEPS_PER_CHUNK)
        values = [
            self._compute_log_likelihood(LOG_THETA_STEP * row - _OFFSET) for row in chunk_steps
        ]
        return np.concatenate(values)[np.array(steps) - chunk_steps[0, 0]]

    def _compute_log_likelihood(self, log_theta: Floats) -> Floats:
        if (key := log_theta.tobytes()) not in self._results:
            theta = np.exp(log_theta) * get_theta_factor(self._locus)
            self._results[key] = exact.log_likelihood(self._locus, theta)
        return self._results[key]
