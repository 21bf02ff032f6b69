"""Transition probabilities and a quadrature rule for integrals over branch lengths.

Both add positive terms only, so small probabilities keep their relative accuracy.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import lru_cache, reduce

import numpy as np

from popmc.arrays import Floats, Ints
from popmc.theta.mutation import MutationModel

LOG_CUTOFF = 36.0
"""Points whose log integrand is this far below its maximum are dropped."""

_TOLERANCE = 1e-6
"""Between two step sizes. Halving the step squares the error, so the result is more accurate."""
_MIN_STEP = 2.0**-16
_MIN_COORDINATE = -3
"""The value of u at the lower bound, in `integrate_log_scale`."""
_MAX_EVENTS = 2.0**60
"""The event count after which any mutation process is stationary."""


def propagate_partials(model: MutationModel, times: Floats, vectors: Floats) -> Floats:
    """Return exp(Q·t) applied to each row of `vectors`, with shape (time, vector, ancestral state).

    `times` are in mutation units. The fractional part of the expected event count is a Poisson
    sum, and the integer part uses repeated squaring. Q need not be reversible or diagonalisable.
    """
    fraction, integer_part = np.modf(np.minimum(model.rate * times, _MAX_EVENTS))
    terms = np.array(list(_iter_taylor_terms(model, vectors)))
    weights = np.exp(-fraction)[:, None] * np.vander(fraction, len(terms), increasing=True)
    result = np.tensordot(weights, terms, 1)
    events = integer_part.astype(np.int64)
    for bit in range(int(events.max(initial=0)).bit_length()):
        rows = np.flatnonzero(events >> bit & 1)
        product = result[rows].reshape(-1, model.states) @ _compute_transition_power(model, bit)
        result[rows] = product.reshape(-1, *vectors.shape)
    return result


def _iter_taylor_terms(model: MutationModel, vectors: Floats) -> Iterator[Floats]:
    """Yield P^k/k! applied to each row, until k reaches the farthest state or terms underflow."""
    for events in range(1, min(model.states, 150) + 20):
        yield vectors
        vectors = vectors @ model.transition.T / events


@lru_cache(maxsize=64)
def _compute_transition_power(model: MutationModel, bit: int) -> Floats:
    """Return the transition matrix (descendant, ancestor) over 2^`bit` expected events."""
    if bit == 0:
        matrix = reduce(np.add, _iter_taylor_terms(model, np.eye(model.states)))
    else:
        matrix = np.linalg.matrix_power(_compute_transition_power(model, bit - 1), 2)
    return matrix / matrix.sum(axis=0)  # normalised each time, or the rounding error doubles


def integrate_log_scale(
    log_integrand: Callable[[Floats], Floats],
    bounds: tuple[float, float],
    dimensions: int = 1,
    curvature: float = 1.0,
) -> Floats:
    """Return the logs of several integrals over positive times, each within `bounds`.

    `log_integrand` maps times (point, dimension) to values (point, integral). The trapezoid rule
    converges exponentially in u, where log t = origin + u − exp(−u) shortens the tail towards
    t = 0. For each integral the step is halved, wherever its integrand is above the cutoff, until
    two steps agree and a peak with second derivative `curvature` is resolved.
    """
    origin = np.log(bounds[0]) - _MIN_COORDINATE + np.exp(-_MIN_COORDINATE)
    axis = range(_MIN_COORDINATE, int(np.log(bounds[1]) - origin) + 2)
    lattice = np.array(list(itertools.product(axis, repeat=dimensions)))
    step, result, converged = 1.0, np.array(np.inf), np.array(False)
    while True:
        u = lattice * step
        log_times = origin + u - np.exp(-u)
        log_jacobian = (log_times + np.log1p(np.exp(-u))).sum(axis=1, keepdims=True)
        values = log_integrand(np.exp(log_times)) + log_jacobian
        peak = values.max(axis=0)
        values -= np.where(np.isfinite(peak), peak, 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            total = peak + np.log(np.exp(values).sum(axis=0) * step**dimensions)
            changed = np.abs(total - result) > _TOLERANCE + 1e-14 * np.abs(total)
        result = np.where(converged, result, total)
        resolved = step <= 0.25 and curvature * step**2 <= 4
        converged = converged | np.isinf(peak) | (resolved & ~changed)
        if converged.all() or step <= _MIN_STEP:
            return result
        above_cutoff = values[:, ~converged].max(axis=1) > -LOG_CUTOFF - curvature * step**2 / 2
        above_cutoff &= u.min(axis=1) >= _MIN_COORDINATE
        lattice, step = _refine_lattice(lattice[above_cutoff]), step / 2


def _refine_lattice(lattice: Ints) -> Ints:
    """Return the points of the half-step lattice within one full step of `lattice`."""
    corner = 2 * lattice.min(axis=0) - 2
    shape = 2 * lattice.max(axis=0) + 3 - corner
    cells = np.ravel_multi_index(tuple((2 * lattice - corner).T), shape)
    for axis in range(len(shape)):
        cells = np.unique(cells[:, None] + np.arange(-2, 3) * shape[axis + 1 :].prod())
    return np.column_stack(np.unravel_index(cells, shape)) + corner
