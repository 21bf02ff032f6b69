"""Infinite alleles: the sampling formula of Ewens (1972).

Backwards in time, a lineage either coalesces with another of its allele or, if it is the last of
its allele, is removed by the mutation that created it. Every history has one event at each number
of lineages m, with the denominator m(m−1+θ), and k−1 mutations for k alleles.
"""

import math
from collections import Counter, defaultdict

import numpy as np
from scipy.special import gammaln

from popmc.arrays import Floats, Ints
from popmc.theta.exact.proposals import SD
from popmc.theta.locus import FiniteLocus

MAX_CONFIGURATIONS = 1_000_000
"""For `compute_log_second_moment` only."""


def count_alleles(locus: FiniteLocus) -> Ints:
    """Return the number of copies of each observed allele."""
    return np.bincount(locus.patterns[:, 0])


def count_configurations(locus: FiniteLocus) -> float:
    """Return an upper bound on the number of allele partitions that are ancestral to the sample."""
    spectrum = Counter(count_alleles(locus).tolist())
    return min(math.prod(math.comb(size + count, count) for size, count in spectrum.items()), 1e300)


def compute_log_history_factor(locus: FiniteLocus, theta: Floats) -> Floats:
    """Return log(θ^(k−1)/Π m(m−1+θ)), the part of a history's probability that depends on θ."""
    rate, m = theta * locus.model.rate, np.arange(2, locus.n + 1)
    log_denominators = np.array([np.log(m * (m - 1 + value)).sum() for value in rate])
    return (len(count_alleles(locus)) - 1) * np.log(rate) - log_denominators


def compute_log_likelihood(locus: FiniteLocus, theta: Floats) -> Floats:
    """Return log(θ^k·Π(n_a−1)!/(θ(θ+1)…(θ+n−1))), for the partition of the ordered sample."""
    log_multiplicity = gammaln(locus.n + 1) + gammaln(count_alleles(locus)).sum()
    return log_multiplicity + compute_log_history_factor(locus, theta)


def compute_log_second_moment(
    locus: FiniteLocus, proposal: int, theta: Floats, theta0: float
) -> Floats:
    """Return log E[w²] of a backward sampler driven by θ0: each coefficient c becomes c²/q."""
    if proposal == SD:  # its weights are constant
        return 2 * compute_log_likelihood(locus, theta)
    log_masses = {tuple(sorted(count_alleles(locus).tolist())): 0.0}
    for m in range(locus.n, 1, -1):
        log_masses = _advance_gt_layer(log_masses, theta0 * locus.model.rate / m)
    return log_masses[(1,)] + 2 * compute_log_history_factor(locus, theta)


def _advance_gt_layer(
    log_masses: dict[tuple[int, ...], float], mutation_rate: float
) -> dict[tuple[int, ...], float]:
    """Return log Σ Π c²/q for each partition (sorted allele counts) one event further back."""
    result: dict[tuple[int, ...], float] = defaultdict(lambda: -math.inf)
    for counts, log_mass in log_masses.items():
        total_rate = sum(counts) - len(counts) + mutation_rate * counts.count(1)
        for size, allele_count in Counter(counts).items():
            index = counts.index(size)
            ancestor = counts[:index] + (size - 1,) * (size > 1) + counts[index + 1 :]
            ratio = size**2 * (size - 1) if size > 1 else 1 / mutation_rate
            log_term = log_mass + math.log(allele_count * ratio * total_rate)
            result[ancestor] = np.logaddexp(result[ancestor], log_term)
    return result
