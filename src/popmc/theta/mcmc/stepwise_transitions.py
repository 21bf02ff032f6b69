"""Transition probabilities of the stepwise model, in closed form.

On an unbounded ladder, a branch with x expected events moves d steps with probability
exp(−x)·I_d(x), where I is the modified Bessel function. A ladder of K states whose bounds reflect
is the unbounded one folded with period 2K, so its probabilities are sums over mirror images.
"""

import math
from typing import NamedTuple

from popmc.arrays import Floats
from popmc.jit import jit_inline, jit_internal

_MAX_EVENTS_PER_SQUARED_STATE = 4
"""After this many times K² expected events, every state has the probability 1/K to within 1e-8."""


class StepTable(NamedTuple):
    """One branch's probabilities."""

    probabilities: Floats
    """By number of steps on the unbounded ladder. Those past the end are negligible."""
    state_count: int


def compute_table_length(state_count: int) -> int:
    """Return the length of a buffer that serves `tabulate_steps` on any branch."""
    return state_count * (1 + 6 * math.isqrt(_MAX_EVENTS_PER_SQUARED_STATE)) + 5


@jit_internal
def tabulate_steps(mean: float, max_distance: int, state_count: int, buffer: Floats) -> StepTable:
    """Return the table for `mean` expected events and states up to `max_distance` apart.

    The ratios I_d/I_(d−1) are a continued fraction, and the probabilities sum to 1.
    """
    mean = min(mean, _MAX_EVENTS_PER_SQUARED_STATE * state_count**2)
    table = buffer[: min(max_distance, state_count) + 4 + int(6 * math.sqrt(mean))]
    ratio, tail = 0.0, 0.0
    for steps in range(len(table) - 1, 0, -1):
        table[steps] = ratio = mean / (2 * steps + mean * ratio)
        tail = ratio * (1 + tail)
    table[0] = probability = 1 / (1 + 2 * tail)
    for steps in range(1, len(table)):
        table[steps] = probability = probability * table[steps]
    return StepTable(table, state_count)


@jit_inline
def compute_transition_probability(table: StepTable, first: int, second: int) -> float:
    """Return the probability of going from one state to the other, in either direction."""
    probabilities, period = table.probabilities, 2 * table.state_count
    direct, mirrored = abs(first - second), first + second + 1
    if min(mirrored, period - mirrored) >= len(probabilities):
        return probabilities[direct]
    total = 0.0
    for nearest in (direct, mirrored, period - mirrored, period - direct):
        steps = nearest
        while steps < len(probabilities):
            total, steps = total + probabilities[steps], steps + period
    return total


@jit_inline
def sample_event_count(
    table: StepTable, first: int, second: int, mean: float, no_event: float, uniform: float
) -> int:
    """Draw the events between two states by inversion. `no_event` is exp(−`mean`).

    It selects a mirror image, and then the number of pairs of steps that cancel.
    """
    probabilities, period = table.probabilities, 2 * table.state_count
    direct, mirrored = abs(first - second), first + second + 1
    mass, distance = uniform * compute_transition_probability(table, first, second), direct
    if mass > probabilities[direct]:
        is_found = False
        for nearest in (direct, mirrored, period - mirrored, period - direct):
            steps = nearest
            while steps < len(probabilities) and not is_found:
                distance, is_found = steps, mass <= probabilities[steps]
                mass, steps = mass - probabilities[steps] * (not is_found), steps + period
    term, pair_count = no_event, 0
    for steps in range(1, distance + 1):
        term *= mean / (2 * steps)
    while mass > term > 0 and pair_count < mean + 10:
        mass, pair_count = mass - term, pair_count + 1
        term *= mean * mean / (4 * pair_count * (pair_count + distance))
    return distance + 2 * pair_count
