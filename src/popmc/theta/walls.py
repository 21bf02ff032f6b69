"""The thresholds ("walls") at which the weights of Stephens (1999), equation 3, have infinite
variance. docs/theory.md derives them. They hold for any data, however well a chain mixes.
"""

import math
from typing import Literal

import numpy as np

from popmc.arrays import Bools, Floats
from popmc.theta.locus import InfiniteLocus, Locus, has_infinite_alleles

Missing = Literal["scaled", "unscaled"]

THRESHOLD_TOLERANCE = 1e-12
"""The relative distance within which a grid point counts as lying on a threshold."""


def scaled_wall(n: int, theta0: float, infinite_sites: bool, power: float = 2) -> float:
    """Return the θ from which E[w^power] of the scaled weight is infinite; inf if there is none.

    For the variance it is 2θ0 with finitely many states, and 2θ0(n−1)/(n−1−θ0) under infinite
    sites. `power` exceeds 1.
    """
    denominator = power - 1 - (theta0 / (n - 1) if infinite_sites else 0)
    return power * theta0 / denominator if denominator > 0 else math.inf


def unscaled_wall(theta0: float, infinite_sites: bool, power: float = 2) -> float:
    """Return the θ up to which E[w^power] of the unscaled weight is infinite, or 0.

    For the variance it is (θ0−1)/2 under infinite sites. With finitely many states w is bounded.
    """
    return max(((power - 1) * theta0 - 1) / power, 0.0) if infinite_sites else 0.0


def has_infinite_variance(
    missing: Missing, locus: Locus, theta: Floats, theta0: float, power: float = 2
) -> Bools:
    """Return for each θ whether weights from the posterior at `theta0` have infinite E[w^power]."""
    infinite_sites = isinstance(locus, InfiniteLocus)
    if missing == "scaled":
        threshold = scaled_wall(locus.n, theta0, infinite_sites, power)
        return np.asarray(theta) >= threshold * (1 - THRESHOLD_TOLERANCE)
    if has_infinite_alleles(locus) and locus.model.states <= locus.n:  # an allele has two copies
        threshold = unscaled_wall(theta0 * locus.model.rate, True, power) / locus.model.rate
    else:
        threshold = unscaled_wall(theta0, infinite_sites, power)
    return np.asarray(theta) <= threshold * (1 + THRESHOLD_TOLERANCE)


def has_infinite_growth_variance(
    locus: Locus,
    theta: Floats | float,
    growth: Floats | float,
    theta0: float,
    growth0: float,
    power: float = 2,
) -> Bools:
    """Return whether scaled weights from (`theta0`, `growth0`) have infinite E[w^power].

    `theta` and `growth` broadcast. If either growth rate is positive and they differ, the moment
    is infinite exactly when g < g0. Otherwise the integrand grows as exp(f(k−1)·t_k) in the time
    with k lineages, with f(j) = j·slope − (j+1)·(j·rate + δ), and δ = 1 under infinite sites only.
    """
    theta, growth = np.broadcast_arrays(theta, snap_growth(growth, theta0, growth0))
    tolerance = THRESHOLD_TOLERANCE * (1 / theta0 + abs(growth0))
    equal_growth_rate = power / theta - (power - 1) / theta0
    is_growing = (growth > 0) | (growth0 > 0)
    slope = power * growth - (power - 1) * growth0
    rate = power * (growth == 0) / theta - (power - 1) * (growth0 == 0) / theta0
    rate = np.where(is_growing, 0, rate)
    delta = float(isinstance(locus, InfiniteLocus))
    # f is a quadratic, so its maximum over j = 1 … n−1 is at an end or beside the vertex.
    vertex = np.floor((slope - rate - delta) / np.where(rate > 0, 2 * rate, np.inf))
    j = np.clip(np.broadcast_arrays(1, locus.n - 1, vertex, vertex + 1), 1, locus.n - 1)
    diverges = (slope / (j + 1) - rate - delta / j >= -tolerance).any(axis=0)
    return np.select(
        [~is_growing, growth != growth0, np.abs(equal_growth_rate) * theta0 > THRESHOLD_TOLERANCE],
        [diverges, growth < growth0, equal_growth_rate < 0],
        diverges,
    )


def snap_growth(growth: Floats | float, theta0: float, growth0: float) -> Floats:
    """Return `growth` with values that differ from 0 or `growth0` only by rounding set to them."""
    tolerance = THRESHOLD_TOLERANCE * (1 / theta0 + abs(growth0))
    growth = np.where(np.abs(growth) <= tolerance, 0.0, growth)
    return np.where(np.abs(growth - growth0) <= tolerance, growth0, growth)
