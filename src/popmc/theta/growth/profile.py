"""The maximum of a surface over (θ, g), and the 95% profile-likelihood interval of each."""

import numpy as np

from popmc.arrays import Floats
from popmc.theta.growth.grid import GrowthGrid
from popmc.theta.mle import LOG_LIKELIHOOD_CUTOFF, MaximumLikelihoodEstimate, find_mle

_SUBDIVISION_COUNT = 40
_MAX_FINE_SIZE = 800
_MAX_GAP_RATIO = 2.5
_PLATEAU_TOLERANCE = 0.01


def find_profile_estimates(
    grid: GrowthGrid, loglik: Floats, se: Floats, is_polymorphic: bool
) -> tuple[MaximumLikelihoodEstimate, MaximumLikelihoodEstimate | None]:
    """Return the estimates of θ and g from values at the grid's points. One g has no estimate.

    An interval is the extent of the region within `LOG_LIKELIHOOD_CUTOFF` of the maximum, on a
    bicubic spline. Where the ridge still rises at the grid's edge there is no maximum. A complete
    grid then reaches the likelihood's limit, so the region's other ends are still valid bounds.
    """
    if len(grid.growth) == 1:
        return find_mle(grid.theta[0], loglik, se, is_polymorphic, grid.is_complete), None
    unknown = MaximumLikelihoodEstimate()
    if not is_polymorphic:
        return MaximumLikelihoodEstimate(0.0, 0.0), unknown
    if min(grid.theta.shape) < 3 or not np.isfinite(loglik).all():
        return unknown, unknown
    tables = np.log(grid.flat_theta), grid.flat_growth, loglik
    log_theta, growth, surface = refine_surface(*(x.reshape(grid.theta.shape) for x in tables))
    is_inside = surface >= surface.max() - LOG_LIKELIHOOD_CUTOFF
    is_edge = np.pad(np.zeros(np.subtract(surface.shape, 2), bool), 1, constant_values=True)
    # A maximum that exceeds an edge by less than its error may be noise on a plateau.
    errors = np.nan_to_num(se, nan=LOG_LIKELIHOOD_CUTOFF)
    tolerance = 4 * np.hypot(errors[loglik.argmax()], errors[loglik > loglik.max() - 1].max())
    tolerance = min(tolerance + _PLATEAU_TOLERANCE, LOG_LIKELIHOOD_CUTOFF)
    has_maximum = surface.max() - surface[is_edge].max() > tolerance
    if not has_maximum and not grid.is_complete:
        return unknown, unknown

    def read_estimate(values: Floats, is_open: tuple[bool, bool]) -> MaximumLikelihoodEstimate:
        inside_values, inside_is_edge = values[is_inside], is_edge[is_inside]
        lower, upper = (
            None if end_is_open or inside_is_edge[index] else float(inside_values[index])
            for index, end_is_open in zip(
                (inside_values.argmin(), inside_values.argmax()), is_open, strict=True
            )
        )
        mode = float(values.flat[surface.argmax()]) if has_maximum else None
        return MaximumLikelihoodEstimate(mode, lower, upper)

    # θ rises with g along the ridge, so an open end of g opens the same end of θ.
    growth_is_open = is_inside[0].any(), is_inside[-1].any()
    theta_is_open = (
        growth_is_open[0] | is_inside[:, 0].any(),
        growth_is_open[1] | is_inside[:, -1].any(),
    )
    return read_estimate(np.exp(log_theta), theta_is_open), read_estimate(growth, growth_is_open)


def refine_surface(log_theta: Floats, growth: Floats, loglik: Floats) -> Floats:
    """Interpolate three tables (row, column) between their rows and columns, by cubic splines.

    Smoothly spaced values are interpolated over their index, and others over the values themselves,
    which keeps them in order.
    """
    from scipy.interpolate import CubicSpline  # slow to import

    tables = np.array([log_theta, growth, loglik])
    for axis, values in enumerate((growth[:, 0], log_theta[0]), 1):
        indices = np.arange(len(values), dtype=float)
        is_smooth = (np.abs(np.diff(np.log(np.diff(values)))) < np.log(_MAX_GAP_RATIO)).all()
        knots = indices if is_smooth else values
        size = min((len(values) - 1) * _SUBDIVISION_COUNT + 1, _MAX_FINE_SIZE)
        fine = np.interp(np.linspace(0, indices[-1], size), indices, knots)
        tables = CubicSpline(knots, tables, axis)(fine)
    return tables
