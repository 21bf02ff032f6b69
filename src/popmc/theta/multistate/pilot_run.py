"""A short run that approximates the log-likelihood, to find the range of θ that matters.

It steps outward from Watterson's estimate. The mean score, d log L / d log θ, is integrated until
the log-likelihood has decreased enough or has reached its limit. Step i is at log θ = 0.4·i.
"""

import math
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

import numpy as np

from popmc.arrays import Floats
from popmc.montecarlo.parallel import map_threads
from popmc.montecarlo.seeds import derive_seed
from popmc.theta.locus import FiniteLocus, Locus, get_theta_factor, has_infinite_alleles
from popmc.theta.mcmc.initial_tree import estimate_watterson_theta
from popmc.theta.mcmc.sampler import Chains, create_log_uniform_prior, fix_theta
from popmc.theta.method import Settings
from popmc.theta.mle import LOG_LIKELIHOOD_CUTOFF

LOG_THETA_STEP = 0.4

RANGE_CUTOFF = 6.0
"""The default range is within this of the maximum log-likelihood: three times the interval's."""

DEFAULT_GRID_SIZE = 41

SATURATION_FACTOR = 25.0
"""θ is at most this multiple of the saturation scale, where log L is within 0.04 of its limit."""

_BURN_IN_DRAWS, _DRAWS_PER_ROUND, _MAX_ROUNDS = 8, 24, 12
_TARGET_SCORE_SE = 0.7
_SCORE_AUTOCORRELATION_TIME = 3


Result = TypeVar("Result")


class ScoreEstimator(Protocol):
    """A way to one locus's score that is faster than its chains."""

    def estimate_score(self, step: int) -> float | None:
        """Return the score at a step, or None to leave it to the chains."""


class PilotRun:
    """Each locus's mean score at each step, and its warmed-up chains. Both are made on demand."""

    def __init__(self, loci: Sequence[Locus], settings: Settings) -> None:
        self.loci, self._settings = loci, settings
        self.threads_per_locus = math.ceil(settings.threads / len(loci))
        self.is_polymorphic = any(locus.is_polymorphic for locus in loci)
        self._min_log_theta = math.log(0.002 / sum(map(_bound_mutations_per_theta, loci)))
        saturation_scale = math.hypot(*map(_compute_saturation_scale, loci))
        self._max_log_theta = math.log(SATURATION_FACTOR * saturation_scale)
        self._score_estimators: Sequence[ScoreEstimator | None] = [None] * len(loci)
        self._chains: dict[int, Chains] = {}
        self._scores: dict[int, Floats] = {}
        """By step, the mean score of each locus."""
        self._score_variances: list[dict[int, float]] = [{} for _ in loci]
        """By locus and step, over the draws of its chains."""
        self._total_scores = self._log_theta = np.empty(0)

    def set_score_estimators(self, score_estimators: Sequence[ScoreEstimator | None]) -> None:
        """Use these, where they apply, for the steps that are not yet sampled."""
        self._score_estimators = score_estimators

    def select_locus(self, index: int) -> "PilotRun":
        """Return the run of one locus alone, which continues from this one."""
        seed = derive_seed(self._settings.seed, "own estimate", index)
        run = PilotRun([self.loci[index]], Settings(seed, threads=self.threads_per_locus))
        run._score_estimators = [self._score_estimators[index]]
        run._chains = {0: self._chains[index]} if index in self._chains else {}
        for step, scores in self._scores.items():
            run._store_scores(step, scores[[index]])
        return run

    def get_chains(self, index: int) -> Chains:
        if index not in self._chains:
            seed = derive_seed(self._settings.seed, "locus", index)
            chains = self._chains[index] = Chains(self.loci[index], seed, self.threads_per_locus)
            theta = chains.watterson_theta
            chains.warm_up(create_log_uniform_prior(theta / 5, theta * 5))
        return self._chains[index]

    @property
    def chains(self) -> list[Chains]:
        return self.map_loci(self.get_chains)

    def map_loci(self, function: Callable[[int], Result]) -> list[Result]:
        """Return `function(index)` for each locus, sharing the loci among the threads."""
        threads = min(self._settings.threads, len(self.loci))
        return map_threads(function, range(len(self.loci)), threads)

    def find_range(
        self, theta: Floats | None = None, cutoff: float = RANGE_CUTOFF
    ) -> tuple[float, float]:
        """Return the range of log θ that is within `cutoff` of the maximum or spanned by `theta`.

        The run is extended as far as that requires.
        """
        required = np.empty(0) if theta is None else np.log(theta)
        if not self._scores:
            self._sample_grid_point(self._find_first_step())
        for direction in (1, -1, 1):
            while self._should_extend(direction, required, cutoff):
                self._sample_grid_point(direction + (max if direction > 0 else min)(self._scores))
        log_theta = np.linspace(self._log_theta[0], self._log_theta[-1], 400)
        loglik = self.compute_log_likelihood(log_theta)
        inside = np.flatnonzero(loglik >= loglik.max() - cutoff)
        first, last = max(inside[0] - 1, 0), min(inside[-1] + 1, len(log_theta) - 1)
        bounds = [log_theta[first], log_theta[last], *required]
        return float(min(bounds)), float(max(bounds))

    def find_mode(self, point_count: int, cutoff: float = RANGE_CUTOFF) -> float:
        """Return the most likely of `point_count` values of log θ that span `find_range`."""
        log_theta = np.linspace(*self.find_range(cutoff=cutoff), point_count)
        return float(log_theta[self.compute_log_likelihood(log_theta).argmax()])

    def create_default_grid(self, theta0: float | None) -> Floats:
        """Return log-spaced values of θ over the default range. `theta0` replaces the nearest."""
        unrounded = np.exp(np.linspace(*self.find_range(), DEFAULT_GRID_SIZE))
        theta = round_significant(unrounded)
        if theta0 is None:
            return np.unique(theta)
        is_replaced = np.abs(np.log(theta / theta0)) < np.log(unrounded[1] / unrounded[0]) / 2
        return np.unique([*theta[~is_replaced], theta0])

    def is_surface_complete(self, log_theta: Floats, loglik: Floats) -> bool:
        """Return whether, at both ends, a surface is outside its 95% interval or at its limit."""
        is_finite = np.isfinite(loglik)
        if not is_finite.any():
            return False
        log_theta, loglik = log_theta[is_finite], loglik[is_finite]
        is_outside = loglik < loglik.max() - LOG_LIKELIHOOD_CUTOFF
        rounding_error = 0.01
        at_minimum = log_theta[0] < self._min_log_theta + rounding_error
        at_maximum = log_theta[-1] > self._max_log_theta - rounding_error
        is_lower_complete = is_outside[0] if self.is_polymorphic else at_minimum
        return bool(is_lower_complete and (is_outside[-1] or at_maximum))

    def interpolate_scores(self, log_theta: Floats, index: int | None = None) -> Floats:
        """Return the approximate score of locus `index`, or by default of all together."""
        scores = self._total_scores
        if index is not None:
            scores = np.array([self._scores[step][index] for step in sorted(self._scores)])
        return np.interp(log_theta, self._log_theta, scores)

    def compute_log_likelihood(self, log_theta: Floats, index: int | None = None) -> Floats:
        """Return the same for log L, relative to the first of the increasing `log_theta`."""
        scores = self.interpolate_scores(log_theta, index)
        return np.append(0, np.cumsum((scores[1:] + scores[:-1]) / 2 * np.diff(log_theta)))

    def get_max_score_variance(self, index: int, log_theta_range: tuple[float, float]) -> float:
        """Return the greatest variance of the score over a chain's draws, around the range."""
        first, last = (bound / LOG_THETA_STEP for bound in log_theta_range)
        variances = self._score_variances[index].items()
        default = self.loci[index].n  # The variance is under that of S/θ in the prior.
        return max((v for step, v in variances if first - 1 <= step <= last + 1), default=default)

    def _find_first_step(self) -> int:
        """Return the step nearest the geometric mean of Watterson's estimates."""
        estimates = self.map_loci(
            lambda index: (
                estimate_watterson_theta(self.loci[index])
                if self._score_estimators[index]
                else self.get_chains(index).watterson_theta
            )
        )
        return round(np.log(estimates).mean() / LOG_THETA_STEP)

    def _should_extend(self, direction: int, required: Floats, cutoff: float) -> bool:
        end = -1 if direction > 0 else 0
        edge = self._log_theta[end]
        if (direction * (required - edge) > 0).any():
            return True
        at_limit = edge >= self._max_log_theta if direction > 0 else edge <= self._min_log_theta
        # For polymorphic data the log-likelihood has no limit as θ → 0.
        at_limit &= direction > 0 or not self.is_polymorphic
        loglik = self.compute_log_likelihood(self._log_theta)
        return bool(loglik[end] > loglik.max() - cutoff and not at_limit)

    def _sample_grid_point(self, step: int) -> None:
        def estimate_score(index: int) -> float:
            score_estimator = self._score_estimators[index]
            score = score_estimator.estimate_score(step) if score_estimator else None
            if score is None:
                theta = math.exp(LOG_THETA_STEP * step)
                score, self._score_variances[index][step] = _estimate_score(
                    self.get_chains(index), theta
                )
            return score

        self._store_scores(step, np.array(self.map_loci(estimate_score)))

    def _store_scores(self, step: int, scores: Floats) -> None:
        self._scores[step] = scores
        steps = sorted(self._scores)
        self._log_theta = LOG_THETA_STEP * np.array(steps)
        self._total_scores = np.array([self._scores[step].sum() for step in steps])


def round_significant(values: Floats, digit_count: int = 4) -> Floats:
    """Round a grid's values to `digit_count` significant digits, so that they print exactly."""
    return np.vectorize(lambda value: float(f"{value:.{digit_count}g}"))(values)


def estimate_mutation_count(chains: Chains) -> float:
    """Return the approximate number of mutations on the genealogy of the locus."""
    return chains.watterson_theta * _bound_mutations_per_theta(chains.locus)


def _estimate_score(chains: Chains, theta: float) -> tuple[float, float]:
    """Return the score's mean, shrunk towards 0 where it is mostly error, and its variance."""
    prior = fix_theta(theta)
    chains.reset_theta(theta)
    scores = chains.sample_draws(prior, _BURN_IN_DRAWS + _DRAWS_PER_ROUND).score[:, _BURN_IN_DRAWS:]
    target_se = max(_TARGET_SCORE_SE, 0.02 * abs(scores.mean()))
    variance = _SCORE_AUTOCORRELATION_TIME * scores.var() / scores.size
    if rounds := min(int(variance / target_se**2), _MAX_ROUNDS):
        scores = np.hstack([scores, chains.sample_draws(prior, rounds * _DRAWS_PER_ROUND).score])
        variance = _SCORE_AUTOCORRELATION_TIME * scores.var() / scores.size
    # On a plateau the errors of the means would integrate to a spurious slope.
    prior_variance = (2 * _compute_saturation_scale(chains.locus) / theta) ** 2
    return scores.mean() * prior_variance / (prior_variance + variance), scores.var()


def _bound_mutations_per_theta(locus: Locus) -> float:
    """Return an upper bound on the expected number of mutations per unit of θ."""
    rate = locus.sites * locus.model.rate if isinstance(locus, FiniteLocus) else 1
    return rate * get_theta_factor(locus) * (1 + math.log(locus.n))


def _compute_saturation_scale(locus: Locus) -> float:
    """Return the magnitude of c in log L(θ) ≈ log L(∞) + c/θ, for saturated data.

    Each pair of sequences and each site adds a term of about ±1/(spectral gap). Under infinite
    sites log L has no limit, and the result is a θ of negligible likelihood.
    """
    if has_infinite_alleles(locus):  # The terms all have the same sign.
        return locus.n**2 / locus.model.rate / get_theta_factor(locus)
    if isinstance(locus, FiniteLocus):
        return locus.n * math.sqrt(locus.sites) / locus.model.spectral_gap / get_theta_factor(locus)
    return 1e6 * (locus.haplotypes.shape[1] + 1) / get_theta_factor(locus)
