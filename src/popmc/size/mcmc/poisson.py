"""The Poisson distribution, whole and truncated to 1 ≤ t ≤ bound, with no allocation."""

import math

from numpy.random import Generator

from popmc.jit import jit_internal

SERIES_TOLERANCE = 1e-13


@jit_internal
def draw_poisson(mean: float, rng: Generator) -> int:
    """Count unit-rate arrivals by time `mean`, in batches. numba's own sampler allocates."""
    count = 0
    while True:
        batch = int(mean) + 1
        time = rng.standard_gamma(float(batch))
        if time > mean:  # The arrivals before the last of the batch are uniform on (0, time).
            return count + rng.binomial(batch - 1, mean / time)
        count, mean = count + batch, mean - time


@jit_internal
def compute_truncated_poisson(mean: float, bound: float) -> tuple[float, float, float]:
    """Return log P(1 ≤ t ≤ `bound`), its slope in log `mean`, and minus its second derivative."""
    log_mean = math.log(mean)
    log_mass = bound * log_mean - mean - math.lgamma(bound + 1)
    count = bound
    if mean < bound:
        probability, term = -math.expm1(-mean), math.exp(log_mass)
        while term > SERIES_TOLERANCE * probability:
            count += 1
            term *= mean / count
            probability -= term
        log_probability = math.log(probability)
    else:
        total = term = 1.0
        while count > 1 and term > SERIES_TOLERANCE:
            term *= count / mean
            count -= 1
            total += term
        log_probability = log_mass + math.log(total)
    # The derivative of P telescopes to one term at each end of the range.
    lower = math.exp(log_mean - mean - log_probability)
    upper = math.exp(log_mean + log_mass - log_probability)
    slope = lower - upper
    curvature = upper * (1 + bound - mean - slope) - lower * (1 - mean - slope)
    return log_probability, slope, max(curvature, 0.0)


@jit_internal
def draw_truncated_poisson(mean: float, bound: float, rng: Generator) -> float:
    """Draw by rejection if `mean` is below `bound`, and otherwise by inversion."""
    while mean < bound:
        first_arrival = -math.log1p(rng.random() * math.expm1(-mean))
        count = 1.0 + draw_poisson(max(mean - first_arrival, 0.0), rng)
        if count <= bound:
            return count
    log_mass = bound * math.log(mean) - mean - math.lgamma(bound + 1)
    mass = math.exp(log_mass - compute_truncated_poisson(mean, bound)[0])
    count, remainder = bound, rng.random() - mass
    while remainder > 0 and count > 1:
        mass *= count / mean
        count -= 1
        remainder -= mass
    return count
