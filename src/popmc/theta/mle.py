"""The maximum of a log-likelihood surface and its 95% likelihood-ratio interval."""

from typing import NamedTuple

import numpy as np

from popmc.arrays import Bools, Floats

LOG_LIKELIHOOD_CUTOFF = 1.92
"""Half the 95% quantile of χ² with one degree of freedom."""

_SUBDIVISION_COUNT = 64
_PLATEAU_TOLERANCE = 0.01
"""The log-likelihood may still change by this much beyond the end of a complete range."""


class MaximumLikelihoodEstimate(NamedTuple):
    """A value is None if the surface does not contain it: a grid's edge is never an estimate."""

    value: float | None = None
    lower: float | None = None
    upper: float | None = None


def find_mle(
    theta: Floats, loglik: Floats, se: Floats, is_polymorphic: bool, is_complete: bool
) -> MaximumLikelihoodEstimate:
    """Find the maximum and the interval by local cubic interpolation in log θ.

    `is_complete` means that, at both ends of `theta`, the surface is below the cutoff or has
    reached its limit. Monomorphic data have their maximum at θ = 0, whatever the grid.
    """
    is_finite = np.isfinite(loglik)
    if is_finite.sum() < 3:
        return MaximumLikelihoodEstimate(*(() if is_polymorphic else (0.0, 0.0)))
    theta, loglik, se = theta[is_finite], loglik[is_finite], np.nan_to_num(se[is_finite])
    log_theta, curve = _interpolate_cubic(np.log(theta), loglik)
    mode = int(curve.argmax()) if is_polymorphic else 0
    cutoff = curve[mode] - LOG_LIKELIHOOD_CUTOFF

    def find_crossing(*indices: int) -> float:
        return float(np.exp(np.interp(cutoff, curve[[*indices]], log_theta[[*indices]])))

    outside = np.flatnonzero(curve < cutoff)
    left, right = outside[outside < mode], outside[outside > mode]
    lower = find_crossing(left[-1], left[-1] + 1) if len(left) else None
    upper = find_crossing(right[0], right[0] - 1) if len(right) else None
    if not is_polymorphic:
        return MaximumLikelihoodEstimate(0.0, 0.0, upper if is_complete else None)
    highest = loglik.argmax()
    for edge, bound in ((0, lower), (-1, upper)):
        # A maximum that exceeds an edge by less than its error may be noise on a plateau.
        tolerance = 4 * np.hypot(se[highest], se[edge]) + _PLATEAU_TOLERANCE * is_complete
        if bound is None and loglik[highest] - loglik[edge] <= tolerance:
            # The supremum, and so the cutoff, is known only if the surface reaches its limit.
            return MaximumLikelihoodEstimate(None, *((lower, upper) if is_complete else ()))
    return MaximumLikelihoodEstimate(float(np.exp(log_theta[mode])), lower, upper)


def mask_confidence_region(loglik: Floats) -> Bools:
    """Mask the points that are in the 95% interval or NaN, and their neighbours."""
    is_inside = ~(loglik < np.fmax.reduce(loglik) - LOG_LIKELIHOOD_CUTOFF)
    return np.convolve(is_inside, np.ones(3))[1:-1] > 0


def _interpolate_cubic(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Return a finer grid, and on it the Lagrange polynomial through the four nearest points."""
    positions = np.arange((len(x) - 1) * _SUBDIVISION_COUNT + 1) / _SUBDIVISION_COUNT
    fine_x, order = np.interp(positions, np.arange(len(x)), x), min(len(x), 4)
    first = (positions.astype(int) - 1).clip(0, len(x) - order)
    fine_y = np.zeros(len(fine_x))
    for i in range(order):
        term = y[first + i]
        for j in set(range(order)) - {i}:
            term = term * (fine_x - x[first + j]) / (x[first + i] - x[first + j])
        fine_y += term
    return fine_x, fine_y
