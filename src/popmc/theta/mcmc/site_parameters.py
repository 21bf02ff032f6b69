"""The DNA parameters that a chain can sample: their priors, and the site model that they define.

`SiteParameters.log_values` holds the logarithms of a factor for each of the six pairs of bases, of
κ, and of the gamma shape. A pair's exchange rate is its factor, times κ for a transition. HKY keeps
the factors equal. GTR keeps κ at its prior median, and its factors are independent and log-normal,
so that the ratio of any transition rate to any transversion rate has κ's prior.
"""

import math

import numpy as np

from popmc.arrays import Floats
from popmc.jit import jit_inline, jit_internal
from popmc.theta.gamma_rates import compute_category_rates
from popmc.theta.mcmc.state import SiteModel
from popmc.theta.mcmc.transitions import DOWN, UP, tabulate_transitions

PAIR_COUNT = 6
KAPPA, GAMMA_SHAPE, PARAMETER_COUNT = 6, 7, 8
IS_TRANSITION = np.array([0.0, 1, 0, 0, 1, 0])
"""By pair: AC, AG, AT, CG, CT, GT."""

LOG_KAPPA_MEAN, LOG_KAPPA_SD = 1.0, 1.25

MIN_SHAPE, MAX_SHAPE = 0.05, 50.0
"""The shape's prior is Exponential(1) on this range. The upper end cuts off a mass of e^−50."""

_LOG_SHAPES = np.linspace(math.log(MIN_SHAPE), math.log(MAX_SHAPE), 1024)
_LOG_CATEGORY_RATES = np.log(compute_category_rates(np.exp(_LOG_SHAPES)))
"""Interpolation in this table gives every rate to 1e-5."""


@jit_inline
def compute_log_parameter_prior(log_values: Floats, index: int) -> float:
    """Return the terms of the log prior density of `log_values` that depend on one of them."""
    value = log_values[index]
    if index == GAMMA_SHAPE:
        return value - math.exp(value) if _LOG_SHAPES[0] <= value <= _LOG_SHAPES[-1] else -math.inf
    if index == KAPPA:
        return -(((value - LOG_KAPPA_MEAN) / LOG_KAPPA_SD) ** 2) / 2
    # Only ratios matter, so the factors' common scale is integrated out.
    mean, total = _compute_mean_log_factor(log_values), 0.0
    for pair in range(PAIR_COUNT):
        total += (log_values[pair] - mean) ** 2
    return -total / LOG_KAPPA_SD**2


@jit_internal
def set_site_parameter(model: SiteModel, index: int, log_value: float) -> None:
    """Set a parameter and what it defines. Pruning needs `update_transition_tables` after it."""
    model.parameters.log_values[index] = log_value
    if index == GAMMA_SHAPE:
        _interpolate_category_rates(log_value, model.category_rates)
    else:
        _uniformise_rate_matrix(model)


@jit_inline
def update_transition_tables(model: SiteModel) -> None:
    if model.parameters.sampled_indices[0] != GAMMA_SHAPE:
        for direction in (UP, DOWN):
            powers, squares = model.powers[direction], model.squared_transitions[direction]
            tabulate_transitions(model.transition, direction, powers, squares)


@jit_inline
def _compute_mean_log_factor(log_values: Floats) -> float:
    total = 0.0
    for pair in range(PAIR_COUNT):
        total += log_values[pair]
    return total / PAIR_COUNT


@jit_inline
def _interpolate_category_rates(log_shape: float, out: Floats) -> None:
    position = (log_shape - _LOG_SHAPES[0]) / (_LOG_SHAPES[1] - _LOG_SHAPES[0])
    knot = min(max(int(position), 0), len(_LOG_SHAPES) - 2)
    for category in range(len(out)):
        low, high = _LOG_CATEGORY_RATES[knot, category], _LOG_CATEGORY_RATES[knot + 1, category]
        out[category] = math.exp(low + (position - knot) * (high - low))


@jit_inline
def _uniformise_rate_matrix(model: SiteModel) -> None:
    """Set `transition` and `rate` as `mutation.gtr` does, at a constant substitution rate."""
    log_values, frequencies = model.parameters.log_values, model.parameters.frequencies
    matrix, mean, pair = model.transition, _compute_mean_log_factor(log_values), 0
    for a in range(4):
        matrix[a, a] = 0.0
        for b in range(a + 1, 4):
            exchange = math.exp(log_values[pair] - mean + IS_TRANSITION[pair] * log_values[KAPPA])
            matrix[a, b], matrix[b, a] = exchange * frequencies[b], exchange * frequencies[a]
            pair += 1
    mean_exit_rate = max_exit_rate = 0.0
    for a in range(4):
        exit_rate = matrix[a, 0] + matrix[a, 1] + matrix[a, 2] + matrix[a, 3]
        matrix[a, a] = -exit_rate
        mean_exit_rate += frequencies[a] * exit_rate
        max_exit_rate = max(max_exit_rate, exit_rate)
    for a in range(4):
        matrix[a, a] += max_exit_rate
        for b in range(4):
            matrix[a, b] /= max_exit_rate
    model.rate[0] = model.parameters.substitution_rate * max_exit_rate / mean_exit_rate
