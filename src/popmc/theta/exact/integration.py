"""Likelihoods and weight moments over (θ, g), by quadrature over one or two waiting times."""

import numpy as np

from popmc.arrays import Floats
from popmc.theta.demography import compute_log_growth_density, invert_intensity
from popmc.theta.exact.pruning import compute_data_log_likelihood
from popmc.theta.exact.quadrature import LOG_CUTOFF, integrate_log_scale
from popmc.theta.locus import FiniteLocus, InfiniteLocus, Locus, compute_log_likelihood_offset

MAX_TRIPLE_STATES = 100

_THETA_CHUNK_SIZE = 64
_MOMENT_TAIL_FACTOR = 1e4
"""Near a threshold, the integrand of a moment decays this much more slowly than a likelihood's."""


def supports_locus(locus: Locus) -> bool:
    """Return whether `locus` is small enough for quadrature."""
    if locus.n == 3 and isinstance(locus, FiniteLocus):
        return locus.model.states <= MAX_TRIPLE_STATES
    return locus.n <= 3


def compute_log_likelihood(locus: Locus, theta: Floats, growth: Floats) -> Floats:
    """Return log ∫ P_θ,g(H)·P(data | H) dH for each pair of `theta` and `growth`."""
    return compute_log_raw_moment(locus, theta, growth, 1.0, 0.0, power=1)


def compute_log_raw_moment(
    locus: Locus, theta: Floats, growth: Floats, theta0: float, growth0: float, power: float
) -> Floats:
    """Return log ∫ P_θ,g(H)^power·P_θ0,g0(H)^(1−power)·P(data | H) dH, which must be finite."""
    result = np.empty(len(theta))
    for value in np.unique(growth):
        indices = np.flatnonzero(growth == value)
        for chunk in np.split(indices, range(_THETA_CHUNK_SIZE, len(indices), _THETA_CHUNK_SIZE)):
            result[chunk] = _integrate_times(locus, theta[chunk], value, theta0, growth0, power)
    return result + compute_log_likelihood_offset(locus)


def compute_time_bounds(
    locus: Locus, theta: Floats, growth: Floats | float = 0.0
) -> tuple[float, float]:
    """Return the waiting times, in mutation units, outside which there is no posterior mass.

    If `growth` is positive they bound I_g(t).
    """
    if isinstance(locus, InfiniteLocus):
        event_rate, max_mutations = 1.0, locus.haplotypes.shape[1]
    else:  # No site needs more mutations than there are states.
        event_rate, max_mutations = locus.sites * locus.model.rate, locus.sites * locus.model.states
    max_exponent = max_mutations + LOG_CUTOFF
    min_time = 1e-12 * min(theta.min(), 1 / max(event_rate, np.abs(growth).max()))
    # If g < 0 the density's tail is exp(g·t). It has mass only if |g|·θ·max_exponent > 1.
    return min_time, theta.max() * 2 * max_exponent ** (2 if np.min(growth) < 0 else 1)


def _integrate_times(
    locus: Locus, theta: Floats, growth: float, theta0: float, growth0: float, power: float
) -> Floats:
    """Integrate at one g. If g > 0 the variables are I_g(t), in which P(H) is smoother."""
    if power == 1:  # The driving value cancels; this one cannot overflow.
        theta0, growth0 = theta[0], growth
    thetas, growths = np.append(theta, theta0), np.append(np.full(len(theta), growth), growth0)

    def compute_log_integrand(times: Floats) -> Floats:
        log_factor = np.full(len(times), (locus.n - 1) * np.log(2))
        if growth > 0:
            times = invert_intensity(times, growth)
            log_factor -= growth * times.sum(axis=1)  # the Jacobian
        log_factor += compute_data_log_likelihood(locus, times)
        log_density = compute_log_growth_density(np.cumsum(times, axis=1), thetas, growths)
        return (
            power * log_density[:, :-1] + ((1 - power) * log_density[:, -1] + log_factor)[:, None]
        )

    min_time, max_time = compute_time_bounds(locus, thetas, growths)
    bounds = min_time, max_time * (1 if power == 1 else _MOMENT_TAIL_FACTOR)
    curvature = locus.variable_site_count
    return integrate_log_scale(compute_log_integrand, bounds, locus.n - 1, curvature)
