"""Two sequences, whose genealogy is one number: the time T ~ Exponential(1) to their ancestor.

Each branch is θT/2 long in mutation units. With finitely many states, everything here is a
one-dimensional integral over it. Under infinite sites everything has a closed form.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.special import exprel, gammaln

from popmc.arrays import Floats
from popmc.theta.exact import integration, linked
from popmc.theta.exact.pruning import compute_data_log_likelihood
from popmc.theta.exact.quadrature import LOG_CUTOFF, integrate_log_scale
from popmc.theta.locus import (
    FiniteLocus,
    InfiniteLocus,
    Locus,
    compute_log_likelihood_offset,
    has_stepwise_states,
)

_INTERVAL_COUNT = 4096
"""The number of intervals on which the log posterior density is interpolated linearly."""
_KNOT_SPACING = 0.005


def get_unsupported_reason(locus: Locus) -> str | None:
    """Return the reason why the locus is not a pair, or None."""
    return None if locus.n == 2 else f"it needs exactly 2 sequences, and there are {locus.n}"


def is_stepwise_site(locus: FiniteLocus) -> bool:
    """Return whether `locus` is one microsatellite with no missing allele."""
    is_known = (locus.patterns < locus.model.states).all()
    return locus.sites == 1 and has_stepwise_states(locus) and bool(is_known)


def compute_log_likelihood(locus: Locus, theta: Floats) -> Floats:
    """Return log L(θ) = log ∫ (2/θ)·exp(−2t/θ)·P(data | t) dt, for each θ."""
    theta = np.asarray(theta, float)
    if isinstance(locus, InfiniteLocus):
        first, second = locus.haplotypes.sum(axis=1)
        sites = first + second
        log_orderings = gammaln(sites + 1) - gammaln(first + 1) - gammaln(second + 1)
        return log_orderings + sites * np.log(theta / 2) - (sites + 1) * np.log1p(theta)
    if is_stepwise_site(locus):  # The second allele, given the first, is exactly SD's conditional.
        state_count, (first, second) = locus.model.states, locus.patterns[:, 0].astype(int)
        table = linked.compute_stepwise_conditionals(state_count, 1 / (locus.model.rate * theta))
        with np.errstate(divide="ignore"):
            return np.log(
                (table[:, abs(first - second)] + table[:, first + second + 1]) / state_count
            )
    return integration.compute_log_likelihood(locus, theta, np.zeros(len(theta)))


def compute_unscaled_moment(locus: Locus, theta: Floats, theta0: float, power: float = 2) -> Floats:
    """Return E[w^power]/E[w]^power of the unscaled weight w = P_θ(data | T)/P_θ0(data | T).

    It is inf where the moment diverges or overflows.
    """
    theta = np.asarray(theta, float)
    if isinstance(locus, InfiniteLocus):
        decay = np.maximum(1 + power * theta - (power - 1) * theta0, 0)
        with np.errstate(divide="ignore"):
            per_site = power * np.log1p(theta) - (power - 1) * np.log1p(theta0) - np.log(decay)
        log_moment = (locus.haplotypes.shape[1] + 1) * per_site
    else:
        log_moment = (
            np.array([_integrate_weight_power(locus, value, theta0, power) for value in theta])
            + (power - 1) * compute_log_likelihood(locus, np.array([theta0]))
            - power * compute_log_likelihood(locus, theta)
        )
    with np.errstate(over="ignore"):
        return np.exp(log_moment)


def _integrate_weight_power(locus: FiniteLocus, theta: float, theta0: float, power: float) -> float:
    """Return log ∫ exp(−T)·P_θ(data | T)^power·P_θ0(data | T)^(1−power) dT."""

    def compute_log_integrand(time: Floats) -> Floats:
        target, driving = (
            _compute_data_log_likelihood(locus, time * theta / 2),
            _compute_data_log_likelihood(locus, time * theta0 / 2),
        )
        with np.errstate(invalid="ignore"):
            value = power * target - (power - 1) * driving - time
        return np.where(np.isfinite(value), value, -np.inf)

    min_length, max_length = integration.compute_time_bounds(locus, np.array([theta, theta0]))
    bounds = min_length / max(theta, theta0), 2 * power * max_length / max(theta, theta0)
    # Far from θ0 a second, narrow peak appears where the driving value saturates the sites.
    log_integral = integrate_log_scale(compute_log_integrand, bounds, curvature=power * locus.sites)
    return float(log_integral[0]) + compute_log_likelihood_offset(locus)


def sample_posterior_times(
    locus: Locus, theta0: float, draws: int, rng: np.random.Generator
) -> Floats:
    """Return independent draws of T, in coalescent units, from its posterior at `theta0`.

    With finitely many states this inverts the CDF of a piecewise exponential density, which
    preserves the exponential tail that causes infinite variance.
    """
    if isinstance(locus, InfiniteLocus):
        return rng.gamma(locus.haplotypes.shape[1] + 1, 1 / (1 + theta0), draws)
    edges, log_change, cumulative = _tabulate_posterior(locus, float(theta0))
    position = np.interp(rng.random(draws), cumulative, np.arange(_INTERVAL_COUNT + 1))
    interval = np.minimum(position.astype(np.intp), _INTERVAL_COUNT - 1)
    fraction = (
        np.log1p((position - interval) * np.expm1(log_change)[interval]) / log_change[interval]
    )
    return edges[interval] + fraction * np.diff(edges)[interval]


@lru_cache(maxsize=16)
def _tabulate_posterior(locus: FiniteLocus, theta0: float) -> tuple[Floats, Floats, Floats]:
    """Return the interval edges in T, each interval's change in log density, and the CDF."""
    low, high = 2 * np.array(integration.compute_time_bounds(locus, np.array([theta0]))) / theta0
    while True:
        edges = np.geomspace(low, high, _INTERVAL_COUNT + 1)
        log_density = _compute_data_log_likelihood(locus, edges * theta0 / 2) - edges
        log_mass = log_density + np.log(edges)
        first, last = np.flatnonzero(log_mass > log_mass.max() - LOG_CUTOFF - 10)[[0, -1]]
        if last - first > _INTERVAL_COUNT / 2:
            break
        low, high = edges[max(first - 1, 0)], edges[min(last + 1, _INTERVAL_COUNT)]
    log_density = np.maximum(log_density - log_density.max(), -700)
    log_change = np.diff(log_density)
    log_change[log_change == 0] = 1e-30
    cumulative = np.cumsum(np.exp(log_density[:-1]) * exprel(log_change) * np.diff(edges))
    return edges, log_change, np.append(0, cumulative / cumulative[-1])


@lru_cache(maxsize=16)
def interpolate_log_likelihood(
    locus: Locus, min_theta: float, max_theta: float
) -> Callable[[Floats], Floats]:
    """Return a fast function for log P(data | branch length), up to a constant.

    With finitely many states it is a cubic spline in log length. It covers the posterior times at
    any θ from `min_theta` to `max_theta`, scaled by any other θ in that range.
    """
    if isinstance(locus, InfiniteLocus):
        sites = locus.haplotypes.shape[1]
        return lambda branch: sites * np.log(branch) - 2 * branch
    from scipy.interpolate import CubicSpline  # slow to import; only `unscaled-iid` needs it

    min_length, max_length = integration.compute_time_bounds(
        locus, np.array([min_theta, max_theta])
    )
    knots = np.arange(np.log(min_length * min_theta / max_theta), np.log(max_length), _KNOT_SPACING)
    values = _compute_data_log_likelihood(locus, np.exp(knots))
    spline = CubicSpline(knots[np.isfinite(values)], values[np.isfinite(values)])
    return lambda branch: spline(np.log(branch))


def _compute_data_log_likelihood(locus: FiniteLocus, branch: Floats) -> Floats:
    """Return log P(data | both branches have length `branch`), in the shape of `branch`."""
    return compute_data_log_likelihood(locus, branch.reshape(-1, 1)).reshape(branch.shape)
