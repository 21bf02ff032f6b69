"""Small numerical operations that the compiled moves share."""

import math

from numpy.random import Generator

from popmc.arrays import Floats
from popmc.jit import jit_inline


@jit_inline
def accept_proposal(log_ratio: float, rng: Generator) -> bool:
    """Return true with probability min(1, exp(log_ratio))."""
    return log_ratio >= 0 or rng.standard_exponential() > -log_ratio


@jit_inline
def sample_index(weights: Floats, rng: Generator) -> int:
    """Draw an index in proportion to `weights`, without a branch that depends on them."""
    total = 0.0
    for i in range(len(weights)):
        total += weights[i]
    point, cumulative, index = total * rng.random(), 0.0, 0
    for i in range(len(weights) - 1):
        cumulative += weights[i]
        index += cumulative <= point
    return index


@jit_inline
def accumulate_log(total: float, product: float, value: float, power: int) -> tuple[float, float]:
    """Add power·log(value) to the number total + log(product), usually without taking a log."""
    if power == 0:
        return total, product
    if power > 2 or not 1e-40 < value < 1e40:
        return total + power * math.log(value), product
    product *= value if power == 1 else value * value
    if 1e-200 < product < 1e200:
        return total, product
    return total + math.log(product), 1.0


@jit_inline
def copy_vector(source: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = source[i]
