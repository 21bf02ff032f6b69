"""The output of the backward kernels, and the two operations that they share."""

from typing import NamedTuple

import numpy as np

from popmc.arrays import Floats
from popmc.jit import jit_inline

WORK_PER_CALL = 30_000_000
"""A kernel starts no new history after evaluating this many moves, about 0.1 seconds."""


class Histories(NamedTuple):
    """The sufficient statistics for the weight of a history at any θ."""

    log_base: Floats
    """(draw,): log Π c/q over its events, with θ and the denominators m(m−1+θ) left out of c."""
    mutations: Floats
    """(draw, m − 2): the number of mutations while there were m lineages."""


@jit_inline
def select_index(rates: Floats, size: int, point: float) -> int:
    """Return the first index below `size` whose cumulative rate exceeds `point`. Branch-free."""
    remainder, index = point, 0
    for candidate in range(size - 1):
        remainder -= rates[candidate]
        index += remainder >= 0
    return index


@jit_inline
def rescale_product(histories: Histories, draw: int, product: float) -> float:
    """Move a running product into `log_base` before it overflows, avoiding a log per event."""
    if 1e-50 < product < 1e50:
        return product
    histories.log_base[draw] += np.log(product)
    return 1.0
