"""A size history, which is a step function, and its prior.

A history is an array (epoch, 2). Each row has the epoch's start as a position u in [0, 1), and its
log θ. The time at a position is t = `time_scale`·(exp(u·`log_span`) − 1), so positions are linear
in time near the present and logarithmic further back. The first epoch starts at 0.
"""

import math
from typing import NamedTuple

from popmc.arrays import Floats
from popmc.jit import jit_inline, jit_inline_ir
from popmc.theta.mcmc.intensity import RELATIVE_RATE, START_INTENSITY, START_TIME
from popmc.theta.mcmc.state import Demography

POSITION, LOG_THETA = 0, 1


class HistoryPrior(NamedTuple):
    """P(K changes) ∝ 2^−K, the changes' positions are uniform, and log θ is a random walk."""

    time_scale: float
    log_span: float
    log_theta_mean: float
    """Of the normal prior on the present log θ."""
    log_theta_sd: float = 3.0
    step_scale: float = 1.25
    """Of the Laplace prior on each change in log θ."""
    max_change_count: int = 20


@jit_inline
def compute_log_prior(prior: HistoryPrior, history: Floats) -> float:
    """Return the log density, up to a constant. K ordered positions have the density K!."""
    change_count = len(history) - 1
    total = math.lgamma(change_count + 1.0) - change_count * math.log(2 * 2 * prior.step_scale)
    total -= ((history[0, LOG_THETA] - prior.log_theta_mean) / prior.log_theta_sd) ** 2 / 2
    for epoch in range(1, len(history)):
        total -= abs(history[epoch, LOG_THETA] - history[epoch - 1, LOG_THETA]) / prior.step_scale
    return total


@jit_inline
def compute_time(prior: HistoryPrior, position: float) -> float:
    return prior.time_scale * math.expm1(position * prior.log_span)


@jit_inline_ir
def convert_history(prior: HistoryPrior, history: Floats, buffer: Floats) -> Demography:
    """Return the history as a `Demography`, whose epochs are stored in `buffer`."""
    epochs = buffer[: len(history)]
    epochs[0, START_TIME], epochs[0, RELATIVE_RATE], epochs[0, START_INTENSITY] = 0.0, 1.0, 0.0
    for index in range(1, len(history)):
        previous, epoch = epochs[index - 1], epochs[index]
        epoch[START_TIME] = compute_time(prior, history[index, POSITION])
        epoch[RELATIVE_RATE] = math.exp(history[0, LOG_THETA] - history[index, LOG_THETA])
        duration = epoch[START_TIME] - previous[START_TIME]
        epoch[START_INTENSITY] = previous[START_INTENSITY] + previous[RELATIVE_RATE] * duration
    return Demography(math.exp(history[0, LOG_THETA]), 0.0, epochs)
