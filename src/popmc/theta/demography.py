"""The coalescent density of a genealogy, with times in mutation units.

While there are k lineages they coalesce at rate k(k−1)/θ(t), where θ(t) = θ·exp(−g·t). With the
intensity I_g(t) = (exp(g·t) − 1)/g, a genealogy H with node times T_1 < … < T_{n−1} has

    log P(H) = −(n−1)·log θ + g·Σ T_i − S_g/θ,    S_g = 2·Σ (n−i)·I_g(T_i),

without the constant (n−1)·log 2. At constant size, S_0 = Σ k(k−1)·t_k over the waiting times t_k.
"""

import numpy as np
from scipy.special import exprel

from popmc.arrays import Floats


def compute_log_coalescent_density(
    sufficient_statistic: Floats, coalescence_count: int, log_theta: Floats
) -> Floats:
    """Return log P(H) at constant size, from S_0. θ is a new last axis of the result."""
    return -coalescence_count * log_theta - sufficient_statistic[..., None] * np.exp(-log_theta)


def compute_log_growth_density(node_times: Floats, theta: Floats, growth: Floats) -> Floats:
    """Return log P(H), with shape (..., point), for increasing `node_times` (..., n − 1).

    Point j is (`theta[j]`, `growth[j]`).
    """
    coalescence_count = node_times.shape[-1]
    coefficients = 2.0 * np.arange(coalescence_count, 0, -1)
    rates, rate_index = np.unique(growth, return_inverse=True)
    with np.errstate(over="ignore"):
        statistics = np.stack([compute_intensity(node_times, g) @ coefficients for g in rates], -1)
        exponent = growth * node_times.sum(axis=-1)[..., None] - statistics[..., rate_index] / theta
    return exponent - coalescence_count * np.log(theta)


def compute_intensity(time: Floats, growth: Floats | float) -> Floats:
    """Return I_g(t) = ∫ θ/θ(s) ds from 0 to t."""
    return time * exprel(growth * time)


def invert_intensity(intensity: Floats, growth: Floats | float) -> Floats:
    """Return the t at which I_g(t) = `intensity`; inf where a negative g never reaches it."""
    product = np.maximum(growth * intensity, -1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return intensity * np.where(product == 0, 1, np.log1p(product) / product)
