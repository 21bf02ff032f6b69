"""Evaluating a `Demography`: the relative coalescence rate ρ(t) = θ(0)/θ(t) and its integral."""

import math

from popmc.jit import jit_inline
from popmc.theta.mcmc.state import Demography

START_TIME, RELATIVE_RATE, START_INTENSITY = range(3)
"""The columns of `Demography.epochs`."""


@jit_inline
def is_constant(demography: Demography) -> bool:
    return demography.growth == 0 and len(demography.epochs) == 0


@jit_inline
def compute_intensity(demography: Demography, time: float) -> float:
    """Return I(t) = ∫ ρ(s) ds from 0 to t."""
    if len(demography.epochs):
        epoch = demography.epochs[_find_epoch(demography, START_TIME, time)]
        return epoch[START_INTENSITY] + epoch[RELATIVE_RATE] * (time - epoch[START_TIME])
    growth = demography.growth
    return time if growth == 0 else math.expm1(growth * time) / growth


@jit_inline
def invert_intensity(demography: Demography, intensity: float) -> float:
    """Return the t at which I(t) = `intensity`; inf if a negative growth rate never reaches it."""
    if len(demography.epochs):
        epoch = demography.epochs[_find_epoch(demography, START_INTENSITY, intensity)]
        return epoch[START_TIME] + (intensity - epoch[START_INTENSITY]) / epoch[RELATIVE_RATE]
    growth = demography.growth
    if growth * intensity <= -1:
        return math.inf
    return intensity if growth == 0 else math.log1p(growth * intensity) / growth


@jit_inline
def compute_log_rate(demography: Demography, time: float) -> float:
    """Return log ρ(t)."""
    if len(demography.epochs):
        return math.log(demography.epochs[_find_epoch(demography, START_TIME, time), RELATIVE_RATE])
    return demography.growth * time


@jit_inline
def _find_epoch(demography: Demography, column: int, value: float) -> int:
    index = 0
    for epoch in range(1, len(demography.epochs)):
        index += demography.epochs[epoch, column] <= value
    return index
