"""Effective sample size, R-hat and tail shape. Draws have shape (chain, draw).

These follow Vehtari et al. (2021, 2024) and are tested against arviz-stats, whose import alone
would take a third of a small job's time.
"""

import numpy as np
from scipy.special import ndtri

from popmc.arrays import Floats

MIN_TAIL_LENGTH = 5


def compute_ess(draws: Floats) -> float:
    """Return the effective sample size of the mean of the draws."""
    return float(np.size(draws) / compute_autocorrelation_time(draws))


def compute_autocorrelation_time(draws: Floats) -> Floats:
    """Return the draws per effective draw: Geyer's initial monotone sequence.

    Chains are split in halves, and disagreement between halves raises the result. Axes before
    (chain, draw) index separate quantities.
    """
    halves = _split_chains(draws)
    chain_count, length = halves.shape[-2:]
    if length < 2:
        return np.ones(halves.shape[:-2])
    means = halves.mean(axis=-1, keepdims=True)
    fft_length = 1 << (2 * length - 1).bit_length()
    power = (np.abs(np.fft.rfft(halves - means, fft_length)) ** 2).mean(axis=-2)
    covariance = np.fft.irfft(power, fft_length)[..., : length - length % 2] / length
    within = covariance[..., :1]
    total = within + means.var(axis=-2, ddof=1)
    is_constant = total <= (1e-13 * means.mean(axis=-2)) ** 2
    correlation = 1 - (within * length / (length - 1) - covariance) / np.where(
        is_constant, 1, total
    )
    correlation[..., 0] = 1
    pairs = correlation[..., ::2] + correlation[..., 1::2]
    time = 2 * np.minimum.accumulate(pairs, axis=-1).clip(min=0).sum(axis=-1) - 1
    return np.where(is_constant[..., 0], 1.0, np.maximum(time, 1 / np.log10(chain_count * length)))


def compute_mean_variance(draws: Floats) -> Floats:
    """Return the variance of the mean of (..., chain, draw), autocorrelation included."""
    draw_count = draws.shape[-2] * draws.shape[-1]
    if draw_count < 2:
        return np.full(draws.shape[:-2], np.nan)
    return draws.var(axis=(-2, -1), ddof=1) * compute_autocorrelation_time(draws) / draw_count


def compute_rank_ess(draws: Floats) -> float:
    """Return the ESS of the normal scores, which exists however heavy the tail."""
    return compute_ess(compute_normal_scores(draws))


def compute_rhat(draws: Floats) -> float:
    """Return the rank-normalised split R-hat: the larger of those for location and for scale."""
    folded = np.abs(draws - np.median(draws))
    return max(
        _compute_split_rhat(compute_normal_scores(draws)),
        _compute_split_rhat(compute_normal_scores(folded)),
    )


def compute_normal_scores(draws: Floats) -> Floats:
    """Return the normal quantile of each draw's rank. Ties share their mean rank."""
    _, inverse, counts = np.unique(draws, return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    return ndtri((ranks - 3 / 8) / (np.size(draws) + 1 / 4))[inverse].reshape(np.shape(draws))


def compute_tail_length(draw_count: int) -> int:
    """Return the number of largest weights to which the Pareto shape is fitted."""
    return int(min(draw_count / 5, 3 * np.sqrt(draw_count)))


def estimate_pareto_k(weights: Floats, draw_count: int | None = None) -> float:
    """Return the shape k of the weights' right tail (Zhang and Stephens 2009).

    Moments of order below 1/k exist. `weights` may hold only the largest of `draw_count` weights.
    The result is NaN if there are too few draws, or if the largest weights are all equal.
    """
    weights = np.ravel(weights)
    tail_length = compute_tail_length(weights.size if draw_count is None else draw_count)
    if tail_length < MIN_TAIL_LENGTH:
        return np.nan
    largest = np.sort(np.partition(weights, -tail_length - 1)[-tail_length - 1 :])
    excess = largest[1:] - largest[0]
    if not excess[-1] > 1e-9 * abs(largest[-1]):
        return np.nan
    excess /= excess[-1]
    # Weights that take few values tie at the threshold; the grid's scale comes from the rest.
    quartile = excess[int(tail_length / 4 + 0.5) - 1] or excess[excess > 0][0]
    grid_size = 30 + int(np.sqrt(tail_length))
    rates = 1 + (1 - np.sqrt(grid_size / (np.arange(grid_size) + 0.5))) / (
        3 * max(quartile, 1e-300)
    )
    rates = rates[rates != 0]
    shapes = np.log1p(-rates[:, None] * excess).mean(axis=1)
    profile = tail_length * (np.log(-rates / shapes) - shapes - 1)
    rate = np.average(rates, weights=np.exp(profile - profile.max()))
    shape = np.log1p(-rate * excess).mean()
    return float((tail_length * shape + 10 * 0.5) / (tail_length + 10))  # a weak prior at 1/2


def _split_chains(draws: Floats) -> Floats:
    chains = np.atleast_2d(draws).astype(float, copy=False)
    length = chains.shape[-1]
    return np.concatenate([chains[..., : length // 2], chains[..., length - length // 2 :]], -2)


def _compute_split_rhat(draws: Floats) -> float:
    halves = _split_chains(draws)
    length = halves.shape[1]
    if length < 2:
        return np.inf
    within = halves.var(axis=1, ddof=1).mean()
    between = halves.mean(axis=1).var(ddof=1)
    if within < 1e-20:
        return 1.0 if between < 1e-20 else np.inf
    return float(np.sqrt((length - 1) / length + between / within))
