"""The recursion of Griffiths and Tavaré (1994) for finitely many types.

The probability of an unordered sample with n_a sequences of type a, m in all, obeys

    m(m−1+θ)·p(n) = m·Σ_a (n_a−1)·p(n − a) + θ·Σ_a,b n'_b·P[b,a]·p(n − a + b),

with n'_b counted after the move. It is solved for every sample of 2, 3, … n sequences in turn.
"""

import math
from collections import Counter

import numpy as np
from scipy.special import gammaln, logsumexp

from popmc.arrays import Floats, Ints
from popmc.theta.exact import linked
from popmc.theta.exact.proposals import NO_PROPOSAL, SD
from popmc.theta.exact.relaxation import Level, Series, run_sweeps
from popmc.theta.locus import FiniteLocus

MAX_CONFIGURATIONS = 32_000_000
MAX_COMPLETIONS = 20_000

_MAX_THETA = 1e8
"""Above this θ, the recursion's rounding error exceeds the remaining change in L."""
_THETA_CHUNK_SIZE = 16
_MAX_ENTRIES = 1 << 24
"""The maximum of samples × values of θ in memory."""


def count_configurations(locus: FiniteLocus) -> float:
    """Return the number of unordered samples of up to n sequences; inf for too many types."""
    if linked.get_unsupported_reason(locus):
        return math.inf
    masks, observed_counts = linked.tabulate_observations(locus)
    return min(math.comb(int(observed_counts.sum()) + masks.shape[1], masks.shape[1]), 1e300)


def count_completions(locus: FiniteLocus) -> int:
    """Return an upper bound on the number of unordered samples that match ambiguous data."""
    masks, observed_counts = linked.tabulate_observations(locus)
    choices = zip(masks.sum(axis=1).tolist(), observed_counts.tolist(), strict=True)
    return math.prod(math.comb(types + copies - 1, copies) for types, copies in choices)


def compute_log_likelihood(locus: FiniteLocus, theta: Floats) -> Floats:
    """Return log L(θ) of the ordered sample."""
    return _solve_recursion(locus, np.minimum(theta, _MAX_THETA), NO_PROPOSAL, 1.0)


def compute_log_second_moment(
    locus: FiniteLocus, proposal: int, theta: Floats, theta0: float
) -> Floats:
    """Return log E[w²] of a backward sampler driven by θ0: each coefficient c becomes c²/q."""
    return _solve_recursion(locus, theta, proposal, theta0)


def _solve_recursion(locus: FiniteLocus, theta: Floats, proposal: int, theta0: float) -> Floats:
    types = linked.build_type_model(locus)
    samples, log_multiplicities = _enumerate_completions(locus)
    n = int(samples[0].sum())
    if n == 0:
        return np.zeros(len(theta))
    size, power = len(types.stationary), 1 if proposal == NO_PROPOSAL else 2
    rank_table = _build_rank_table(size, n)
    ranks = rank_table[np.arange(size), np.cumsum(samples[:, ::-1], axis=1)[:, ::-1]].sum(axis=1)
    log_coefficients = log_multiplicities + gammaln(samples + 1).sum(axis=1) - gammaln(n + 1)
    adjacency = locus.model.transition > 0
    damping = 0.0 if (adjacency == adjacency.T).all() else 0.25

    result = np.zeros(len(theta))
    width = int(np.clip(_MAX_ENTRIES // count_configurations(locus), 1, _THETA_CHUNK_SIZE))
    # Similar values of θ need similar numbers of sweeps, so they share a chunk.
    for columns in np.split(np.argsort(theta), range(width, len(theta), width)):
        rate, rate0 = theta[columns] * types.rate, float(theta0 * types.rate)
        values = np.repeat(types.stationary[:, None] ** power, len(rate), axis=1)
        for m in range(2, n + 1):
            inverse_rate = 1 / (m * (m - 1 + rate))
            factors = inverse_rate**power, (rate * inverse_rate) ** power
            conditional = (
                linked.compute_conditional_distribution(types, m - 1, rate0)
                if proposal == SD
                else np.empty((0, 0))
            )
            required_ranks = (
                (0, MAX_CONFIGURATIONS) if m < n else (int(ranks.min()), int(ranks.max()))
            )
            level = Level(
                m,
                required_ranks,
                rank_table,
                values,
                *factors,
                proposal,
                rate0,
                conditional,
                damping,
            )
            values, log_scale = _solve_level(types, level)
            result[columns] += log_scale
        with np.errstate(divide="ignore", invalid="ignore"):
            log_total = logsumexp(np.log(values[ranks]) + power * log_coefficients[:, None], axis=0)
            result[columns] += np.where(np.isinf(result[columns]), 0, log_total)
    return result


def _solve_level(types: linked.TypeModel, level: Level) -> tuple[Floats, Floats]:
    """Return the level's solution divided by its maximum, and log maximum: inf if divergent."""
    size, columns = len(types.stationary), len(level.mutation_factors)
    shape = math.comb(level.m + size - 1, level.m), columns
    counts = np.zeros(size, np.int64)
    counts[0] = level.m
    max_ratio, relative_change, remainder = np.zeros((3, columns))
    min_ratio, cursor = np.full(columns, np.inf), np.zeros(2, np.int64)
    values, increment = np.zeros(shape), np.zeros(shape)
    series = Series(
        values, increment, cursor, counts, min_ratio, max_ratio, relative_change, remainder
    )
    while not run_sweeps(types, level, series):
        pass
    diverges = np.isinf(remainder)
    increment *= np.where(diverges, 0, remainder)
    values += increment
    scale = np.where(diverges | ~values.any(axis=0), np.inf, values.max(axis=0))
    values /= scale
    return values, np.log(scale)


def _build_rank_table(size: int, n: int) -> Ints:
    """Return the combinatorial number system: C(s + size − 1 − a, size − a) at [a > 0, s]."""
    rank_table = np.zeros((size, n + 2), np.int64)
    row = np.arange(n + 2)
    for a in reversed(range(1, size)):
        rank_table[a], row = row, np.cumsum(row)
    return rank_table


def _enumerate_completions(locus: FiniteLocus) -> tuple[Ints, Floats]:
    """Return the counts (sample, type) that match the data, and each one's log multiplicity."""
    masks, observed_counts = linked.tabulate_observations(locus)
    is_unambiguous = masks.sum(axis=1) == 1
    multiplicities: Counter[tuple[int, ...]] = Counter({(): 1})
    for row in np.repeat(masks[~is_unambiguous], observed_counts[~is_unambiguous], axis=0):
        previous, multiplicities = multiplicities, Counter()
        for assignment, count in previous.items():
            for a in np.flatnonzero(row).tolist():
                multiplicities[tuple(sorted((*assignment, a)))] += count
    known = observed_counts[is_unambiguous] @ masks[is_unambiguous]
    samples = [
        known + np.bincount(np.array(assignment, int), minlength=len(known))
        for assignment in multiplicities
    ]
    return np.array(samples), np.array([math.log(count) for count in multiplicities.values()])
