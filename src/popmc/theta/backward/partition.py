"""Histories under infinite alleles, where a mutation removes the last lineage of an allele."""

import numpy as np
from numpy.random import Generator

from popmc.arrays import Ints
from popmc.jit import jit_cached
from popmc.theta.backward.histories import WORK_PER_CALL, Histories, rescale_product, select_index
from popmc.theta.exact.proposals import GT


@jit_cached
def draw_histories(
    sample: Ints, proposal: int, theta0: float, histories: Histories, rng: Generator
) -> int:
    """Fill the first rows of the zeroed `histories.log_base`. Return the number of rows filled.

    `sample` is the count of each allele. GT coalesces ∝ n_a − 1 and mutates ∝ θ0/m. SD selects a
    lineage uniformly.
    """
    counts, rates, n = sample.copy(), np.zeros(len(sample)), sample.sum()
    draws = min(len(histories.log_base), 1 + WORK_PER_CALL // (n * len(sample)))
    for draw in range(draws):
        product = 1.0
        for allele in range(len(sample)):
            counts[allele] = sample[allele]
        for m in range(n, 1, -1):
            for allele, count in enumerate(counts):
                gt_rate = theta0 / m if count == 1 else max(count - 1.0, 0.0)
                rates[allele] = gt_rate if proposal == GT else count
            total = rates.sum()
            allele = select_index(rates, len(rates), rng.random() * total)
            product *= max(counts[allele] * (counts[allele] - 1), 1) * total / rates[allele]
            product = rescale_product(histories, draw, product)
            counts[allele] -= 1
        histories.log_base[draw] += np.log(product)
    return draws
