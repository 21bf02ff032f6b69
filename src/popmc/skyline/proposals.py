"""Proposals of a new history: birth, death and shift as in Green (1995), a stretch, and new levels.

Each fills `out`, and returns its number of epochs and the log of the proposal ratio times the
Jacobian. That is −∞ for a proposal outside the prior's support.
"""

import math

from numpy.random import Generator

from popmc.arrays import Floats
from popmc.jit import jit_inline, jit_internal
from popmc.skyline.history import LOG_THETA, POSITION, HistoryPrior, compute_time

SPLIT_SCALE = 1.0
"""A birth's change in log θ is this times logit(v), for a uniform v."""


@jit_internal
def propose_history(
    prior: HistoryPrior, history: Floats, out: Floats, rng: Generator
) -> tuple[int, float]:
    """Choose a move with probabilities that do not depend on the history."""
    choice = rng.random()
    if choice < 0.2:
        return _propose_birth(history, out, rng)
    if choice < 0.4:
        return _propose_death(history, out, rng)
    copy_epochs(history, out)
    # Log-uniform step sizes serve one locus and a thousand without tuning.
    step = 10 ** (-1.5 * rng.random()) * rng.standard_normal()
    if choice < 0.55:
        return len(history), _shift_change(out[: len(history)], 0.3 * step, rng)
    first = 0 if rng.random() < 0.4 else int(len(history) * rng.random())
    if choice < 0.75:
        last = first + int((len(history) - first) * rng.random())
        return len(history), stretch_epochs(prior, out[: len(history)], first, last, step / 3)
    last = first if rng.random() < 0.6 else first + int((len(history) - first) * rng.random())
    for epoch in range(first, last + 1):
        out[epoch, LOG_THETA] += 3 * step
    return len(history), 0.0


@jit_inline
def copy_epochs(source: Floats, out: Floats) -> None:
    for epoch in range(len(source)):
        out[epoch, POSITION], out[epoch, LOG_THETA] = (
            source[epoch, POSITION],
            source[epoch, LOG_THETA],
        )


@jit_inline
def _propose_birth(history: Floats, out: Floats, rng: Generator) -> tuple[int, float]:
    """Split an epoch at a uniform position, keeping a weighted mean of log θ."""
    if len(history) == len(out):
        return 0, -math.inf
    position, uniform, epoch = rng.random(), rng.random(), 0
    while position >= _get_end(history, epoch):
        epoch += 1
    step = SPLIT_SCALE * math.log(uniform / (1 - uniform))
    weight = _sample_weight(history[epoch, POSITION], position, _get_end(history, epoch), rng)
    copy_epochs(history[: epoch + 1], out)
    copy_epochs(history[epoch:], out[epoch + 1 :])
    out[epoch, LOG_THETA] -= (1 - weight) * step
    out[epoch + 1, LOG_THETA] += weight * step
    out[epoch + 1, POSITION] = position
    # The reverse move picks one of len(history) changes.
    return len(history) + 1, _compute_log_jacobian(step) - math.log(len(history))


@jit_inline
def _propose_death(history: Floats, out: Floats, rng: Generator) -> tuple[int, float]:
    """Merge two adjacent epochs, reversing a birth."""
    if len(history) == 1:
        return 0, -math.inf
    epoch = int((len(history) - 1) * rng.random())
    step = history[epoch + 1, LOG_THETA] - history[epoch, LOG_THETA]
    start, position = history[epoch, POSITION], history[epoch + 1, POSITION]
    weight = _sample_weight(start, position, _get_end(history, epoch + 1), rng)
    copy_epochs(history[: epoch + 1], out)
    copy_epochs(history[epoch + 2 :], out[epoch + 1 :])
    out[epoch, LOG_THETA] += (1 - weight) * step
    return len(history) - 1, math.log(len(history) - 1) - _compute_log_jacobian(step)


@jit_inline
def _shift_change(history: Floats, step: float, rng: Generator) -> float:
    if len(history) == 1:
        return -math.inf
    epoch = 1 + int((len(history) - 1) * rng.random())
    history[epoch, POSITION] += step
    is_ordered = history[epoch - 1, POSITION] < history[epoch, POSITION] < _get_end(history, epoch)
    return 0.0 if is_ordered else -math.inf


@jit_inline
def stretch_epochs(
    prior: HistoryPrior, history: Floats, first: int, last: int, log_factor: float
) -> float:
    """Multiply the durations and θ of some epochs by one factor, which keeps their intensities.

    A burst of coalescences then moves together with the change that causes it.
    """
    log_jacobian, shift = 0.0, 0.0
    start = compute_time(prior, history[first, POSITION])
    for epoch in range(first, len(history)):
        if epoch <= last:
            history[epoch, LOG_THETA] += log_factor
        if epoch == first:
            continue
        time = compute_time(prior, history[epoch, POSITION])
        if epoch <= last + 1:
            log_jacobian, shift = log_jacobian + log_factor, math.expm1(log_factor) * (time - start)
        log_change = math.log1p(shift / (prior.time_scale + time))
        history[epoch, POSITION] += log_change / prior.log_span
        log_jacobian -= log_change
    return log_jacobian if history[len(history) - 1, POSITION] < 1 else -math.inf


@jit_inline
def _compute_log_jacobian(step: float) -> float:
    """Return log |∂(log θ before, log θ after)/∂(log θ, v)| = log(SPLIT_SCALE / (v·(1 − v)))."""
    return math.log(SPLIT_SCALE * (2 + 2 * math.cosh(step / SPLIT_SCALE)))


@jit_inline
def _sample_weight(start: float, position: float, end: float, rng: Generator) -> float:
    """Return the younger part's weight: its relative length, or 0 or 1 to keep one θ."""
    choice = int(3 * rng.random())
    return (position - start) / (end - start) if choice == 2 else float(choice)


@jit_inline
def _get_end(history: Floats, epoch: int) -> float:
    return history[epoch + 1, POSITION] if epoch + 1 < len(history) else 1.0
