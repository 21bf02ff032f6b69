"""Running a multistate method for a fixed number of draws, or until it converges."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
from scipy.special import ndtri, stdtrit

from popmc.arrays import Bools, Floats
from popmc.montecarlo.parallel import map_threads
from popmc.montecarlo.stopping import ConvergenceStatus, run_until_converged
from popmc.theta.fit import MethodResult
from popmc.theta.mcmc.sampler import CHAIN_COUNT
from popmc.theta.method import Estimate, sum_estimates
from popmc.theta.mle import LOG_LIKELIHOOD_CUTOFF, find_mle, mask_confidence_region
from popmc.theta.multistate.problem import EstimationProblem
from popmc.theta.multistate.reweighting import (
    MAX_PARETO_K,
    MAX_RELIABLE_SE,
    MIN_ESS,
    create_relative_estimate,
)

MAX_MCSE = 0.03
"""A converged run has at most this standard error across the 95% interval."""
TARGET_MCSE = 0.027
"""Below `MAX_MCSE`, because the standard error is itself an estimate."""

# Both are CPU seconds as estimated from the data's size, so that no result depends on a clock.
MAX_CPU_SECONDS = 1200.0
TAIL_TIMEOUT_SECONDS = 30.0
"""After this, unreliable points outside the 95% interval no longer extend the run."""

_CURVE_SIZE = 81
_RUNS_PER_THREAD = 4
_ESS_RATIO_BOUNDS = 3, 6
"""A locus that mixes poorly may understate its share of the variance. This limit is the square
root of the number of loci, within these bounds."""


class Sampler(Protocol):
    """One method on one locus, or on all loci together."""

    seconds_per_draw: float
    """The approximate cost of one chain's draw, or 0 for an exact surface."""

    def sample_blocks(self, draw_count: int) -> Iterator[int]:
        """Take about `draw_count` more draws per chain, yielding the size of each block."""

    def estimate_surface(self, log_theta: Floats, reference: int, fit_tails: bool) -> Estimate:
        """Return the current estimate, relative to `log_theta[reference]`."""


def run_samplers(
    samplers: Sequence[Sampler], problem: EstimationProblem, log_theta_range: tuple[float, float]
) -> MethodResult:
    """Run `samplers`, which cover `log_theta_range`, and return the sum of their surfaces."""
    run = _Run(samplers, problem, log_theta_range)
    if problem.settings.draws:
        run.sample_until(math.ceil(problem.settings.draws / CHAIN_COUNT))
        run.check_convergence()
    else:
        # Enough draws to estimate a standard error, and more if they take no time.
        min_draws = np.clip(1100 / math.sqrt(len(samplers)), 160, 500)
        run.sample_until(int(np.clip(0.03 / run.seconds_per_draw, min_draws, 4000)))
        run_until_converged(run.check_convergence, run.extend_run, max_draw_factor=8)
    return run.create_result()


def intersect_ranges(
    requested: tuple[float, float], allowed: tuple[float, float]
) -> tuple[float, float]:
    """Return the intersection, or `allowed` if the intersection is negligible."""
    lower, upper = max(requested[0], allowed[0]), min(requested[1], allowed[1])
    return (lower, upper) if upper - lower > 1e-3 else allowed


def compute_required_draw_factor(estimate: Estimate, mask: Bools) -> float:
    """Return the factor of draws that makes the points in `mask` reliable, with a 50% margin."""
    assert estimate.ess is not None
    ess_factor = 1.5 * MIN_ESS / np.fmax(estimate.ess[mask], 1)
    se_factor = 1.5 * np.nan_to_num(estimate.se[mask] / MAX_RELIABLE_SE, nan=10) ** 2
    return float(np.maximum(ess_factor, se_factor).max(initial=0))


def _sum_loci(estimates: list[Estimate]) -> Estimate:
    """Add the surfaces, with diagnostics in which each locus counts by its share of the variance.

    The worst of hundreds would fail by chance. `ess` is Satterthwaite's degrees of freedom.
    """
    total = sum_estimates(estimates)
    if len(estimates) == 1:
        return total
    assert total.ess is not None and total.pareto_k is not None and total.reference is not None
    shares = np.array([estimate.se for estimate in estimates]) ** 2 + 1e-30
    shares /= shares.sum(axis=0)
    with np.errstate(divide="ignore"):
        ess = 1 / (shares**2 / np.array([estimate.ess for estimate in estimates])).sum(axis=0)
    shapes = np.nan_to_num(np.array([estimate.pareto_k for estimate in estimates]))
    pareto_k = np.where(np.isnan(total.pareto_k), np.nan, (shares * shapes).sum(axis=0))
    ess = np.minimum(ess, np.clip(math.sqrt(len(estimates)), *_ESS_RATIO_BOUNDS) * total.ess)
    return create_relative_estimate(total.loglik, total.se, ess, pareto_k, total.reference)


def _allow_for_estimated_errors(estimate: Estimate) -> Estimate:
    """Scale `se` by the ratio of Student's 97.5% point to the normal one.

    An error that is estimated from autocorrelated draws has about `ess`/4 degrees of freedom.
    """
    assert estimate.ess is not None
    degrees = (np.fmin(estimate.ess, estimate.ess[estimate.reference]) / 4).clip(1, 1e6)
    return replace(estimate, se=estimate.se * stdtrit(degrees, 0.975) / ndtri(0.975))


class _Run:
    """The samplers and their latest estimates on two grids.

    `_surface` is on the reported grid. `_curve` is on a fine grid over the range of non-negligible
    likelihood, and gives the maximum, so that the reported grid does not affect the estimate.
    """

    def __init__(
        self,
        samplers: Sequence[Sampler],
        problem: EstimationProblem,
        log_theta_range: tuple[float, float],
    ) -> None:
        self._samplers, self._problem, self._range = samplers, problem, log_theta_range
        pilot_run = problem.pilot_run
        costs = [sampler.seconds_per_draw for sampler in samplers]
        self.seconds_per_draw = max(CHAIN_COUNT * sum(costs), 1e-9)
        self._stochastic_count = max(int(np.count_nonzero(costs)), 1)
        curve_range = intersect_ranges(pilot_run.find_range(), log_theta_range)
        self._log_theta = np.linspace(*curve_range, _CURVE_SIZE)
        self._mode = int(pilot_run.compute_log_likelihood(self._log_theta).argmax())
        self._requested_draws = 0
        """Per chain and sampler."""
        self._completed_draws = 0
        """Per chain, summed over the samplers, which may round a request up."""

    def sample_until(self, draw_count: int) -> None:
        settings = self._problem.settings
        # The final length of a sequential run is unknown, so the progress assumes a longer one.
        margin = 1 if settings.draws else 1.2 if self._requested_draws else 10
        expected_draws = draw_count * self._stochastic_count * margin
        runs = [s.sample_blocks(draw_count - self._requested_draws) for s in self._samplers]
        active_count = _RUNS_PER_THREAD * settings.threads  # Each holds its last block in memory.
        while runs:  # A block at a time, so that progress shows and Ctrl-C works.
            active, waiting = runs[:active_count], runs[active_count:]
            threads = min(settings.threads, len(active))
            sizes = map_threads(lambda run: next(run, 0), active, threads)
            runs = [run for run, size in zip(active, sizes, strict=True) if size] + waiting
            self._completed_draws += sum(sizes)
            settings.progress(min(self._completed_draws / expected_draws, 1))
        self._requested_draws = draw_count

    def extend_run(self, factor: float) -> None:
        self.sample_until(math.ceil(self._requested_draws * factor))

    def check_convergence(self) -> ConvergenceStatus:
        """Update the estimates, and compare their errors with the targets."""
        curve = self._estimate_surface(self._log_theta, self._mode)
        if curve.loglik.max() > 0:
            self._mode = int(curve.loglik.argmax())
            curve = self._estimate_surface(self._log_theta, self._mode)
        log_theta = np.log(self._problem.theta)
        loglik = np.interp(log_theta, self._log_theta, curve.loglik)
        distance = np.abs(log_theta - log_theta.clip(*self._log_theta[[0, -1]]))
        reference = self._select_reference(loglik - distance)
        surface = self._estimate_surface(log_theta, reference, fit_tails=True)

        in_interval = mask_confidence_region(curve.loglik)
        surface_se = surface.se[loglik >= -LOG_LIKELIHOOD_CUTOFF].max(initial=0)
        self._curve, self._surface = curve, surface
        self._max_se = float(max(curve.se[in_interval].max(), surface_se))
        self._curve_factor = compute_required_draw_factor(curve, in_interval)
        factor = max((self._max_se / TARGET_MCSE) ** 2, self._curve_factor)
        seconds = self._requested_draws * self.seconds_per_draw
        if seconds < TAIL_TIMEOUT_SECONDS:
            is_sampled = (log_theta >= self._range[0]) & (log_theta <= self._range[1])
            factor = max(factor, compute_required_draw_factor(surface, is_sampled))
        return ConvergenceStatus(factor <= 1, 1.15 * factor, MAX_CPU_SECONDS / seconds)

    def create_result(self) -> MethodResult:
        pilot_run, curve = self._problem.pilot_run, self._curve
        is_complete = pilot_run.is_surface_complete(self._log_theta, curve.loglik)
        is_truncated = not is_complete and self._problem.settings.prior_range is None
        theta = np.exp(self._log_theta)
        assert curve.pareto_k is not None
        shapes = curve.pareto_k[mask_confidence_region(curve.loglik)]
        has_heavy_tail = (shapes >= MAX_PARETO_K).any()
        is_precise = self._max_se < MAX_MCSE and self._curve_factor <= 1.5 and not has_heavy_tail
        return MethodResult(
            self._problem.theta,
            self._surface,
            find_mle(theta, curve.loglik, curve.se, pilot_run.is_polymorphic, is_complete),
            is_complete,
            draw_count=CHAIN_COUNT * self._completed_draws // self._stochastic_count or None,
            converged=is_precise and not is_truncated,
            details={"largest_se_in_interval": self._max_se},
            seconds_per_draw=self.seconds_per_draw / CHAIN_COUNT,
        )

    def _estimate_surface(
        self, log_theta: Floats, reference: int, fit_tails: bool = False
    ) -> Estimate:
        estimates = [s.estimate_surface(log_theta, reference, fit_tails) for s in self._samplers]
        return _allow_for_estimated_errors(_sum_loci(estimates))

    def _select_reference(self, loglik: Floats) -> int:
        """Return the index of `theta0` in the reported grid, or else that of the maximum."""
        theta0 = self._problem.settings.theta0 or np.nan
        is_theta0 = np.isclose(self._problem.theta, theta0, rtol=1e-9, atol=0)
        return int(np.argmax(is_theta0 if is_theta0.any() else loglik))
