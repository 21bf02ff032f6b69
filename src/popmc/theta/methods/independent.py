"""Equation 3 of Stephens (1999) for two sequences, from independent draws of the posterior.

These are `scaled` and `unscaled` without autocorrelation, so any failure is due to the weights.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from scipy.special import logsumexp

from popmc.arrays import Floats
from popmc.montecarlo.seeds import create_rng
from popmc.montecarlo.weights import WeightAccumulator
from popmc.theta import exact
from popmc.theta.exact import pair
from popmc.theta.exact.reliability import flag_reliable_points
from popmc.theta.fit import MethodResult
from popmc.theta.locus import InfiniteLocus, Locus
from popmc.theta.method import Estimate, Settings
from popmc.theta.methods.per_locus import fit_each_locus
from popmc.theta.multistate.problem import EstimationProblem
from popmc.theta.walls import Missing, has_infinite_variance

DEFAULT_DRAWS = 100_000

_WEIGHT_CHUNK_SIZE = 1 << 19

LogWeightFunction = Callable[[Floats], Floats]
"""From coalescence times T (draw, 1), in coalescent units at θ0, to log weights (draw, θ)."""


def fit_independent(missing_data: Missing, problem: EstimationProblem) -> MethodResult:
    return fit_each_locus(partial(estimate_independent_surface, missing_data), problem)


def create_scaled_weights(locus: Locus, theta: Floats, theta0: float) -> LogWeightFunction:
    """Return log P_θ(t)/P_θ0(t) for the height t = θ0·T/2. P(data | t) cancels."""
    return lambda time: np.log(theta0 / theta) + time * (1 - theta0 / theta)


def create_unscaled_weights(locus: Locus, theta: Floats, theta0: float) -> LogWeightFunction:
    """Return log P_θ(data | T)/P_θ0(data | T). The coalescent density cancels."""
    log_likelihood = pair.interpolate_log_likelihood(
        locus, min(theta0, theta.min()), max(theta0, theta.max())
    )
    return lambda time: log_likelihood(time * theta / 2) - log_likelihood(time * theta0 / 2)


def estimate_independent_surface(
    missing_data: Missing, locus: Locus, theta: Floats, settings: Settings
) -> Estimate:
    """Return the log mean weight, relative to the grid point nearest θ0."""
    theta0 = settings.theta0 or _estimate_watterson_theta(locus)
    draw_count = settings.draws or DEFAULT_DRAWS
    reference = int(np.abs(np.log(theta / theta0)).argmin())
    create_weights = create_scaled_weights if missing_data == "scaled" else create_unscaled_weights
    compute_log_weights = create_weights(locus, theta, theta0)
    rng, chunk_size = create_rng(settings.seed, "iid", theta0), 1 + _WEIGHT_CHUNK_SIZE // len(theta)

    # The reference shares the draws, so the variance of a ratio also needs Σ w·w_reference.
    weights, log_cross_sum = WeightAccumulator(len(theta), draw_count), np.full(len(theta), -np.inf)
    for start in range(0, draw_count, chunk_size):
        times = pair.sample_posterior_times(locus, theta0, min(chunk_size, draw_count - start), rng)
        block = compute_log_weights(times[:, None])
        weights.add_block(block)
        log_cross_sum = np.logaddexp(log_cross_sum, logsumexp(block + block[:, [reference]], 0))
        settings.progress(weights.draw_count / draw_count)
    summary = weights.compute_summary()
    cross = np.exp(log_cross_sum - summary.log_mean - summary.log_mean[reference]) / draw_count**2
    variance = np.maximum(1 / summary.ess + 1 / summary.ess[reference] - 2 * cross, 0)
    variance[reference] = 0

    moment = _compute_second_moment(missing_data, locus, tuple(theta), theta0)
    reliable = summary.passes_diagnostics & flag_reliable_points(moment, summary.se, draw_count)
    reliable &= ~has_infinite_variance(missing_data, locus, theta, theta0)
    return Estimate(
        summary.log_mean - summary.log_mean[reference],
        np.sqrt(variance),
        summary.ess,
        summary.pareto_k,
        reliable & reliable[reference],
        reference,
        {"draws": draw_count, "theta0": theta0},
    )


def _estimate_watterson_theta(locus: Locus) -> float:
    """Return Watterson's estimate for a pair, counting at least one difference."""
    if isinstance(locus, InfiniteLocus):
        return max(locus.haplotypes.shape[1], 1)
    return max(locus.variable_site_count, 1) / locus.sites


@lru_cache(maxsize=64)  # The study runs many seeds on one data set.
def _compute_second_moment(
    missing_data: Missing, locus: Locus, theta: tuple[float, ...], theta0: float
) -> Floats:
    compute_moment = exact.scaled_moment if missing_data == "scaled" else exact.unscaled_moment
    return compute_moment(locus, np.array(theta), theta0)
