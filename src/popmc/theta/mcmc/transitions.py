"""Propagating a vector of probabilities along a branch.

With x events expected, the transition matrix is Σ_k Poisson(k; x)·P^k. No term is negative, so
even a tiny entry is accurate, and P need not be reversible. Vectors are flat over (state, pattern),
with one such block for each rate category.
"""

import math
from typing import cast

import numpy as np

from popmc.arrays import Floats
from popmc.jit import jit_inline, jit_inline_ir, jit_internal, jit_vectorised
from popmc.theta.mcmc.arithmetic import copy_vector
from popmc.theta.mcmc.state import Partials, SiteModel

UP, DOWN = cast(tuple[int, int], np.arange(2))
"""numba would compile a function once for each Python integer passed to it."""

TOLERANCE = 1e-8
"""The series ends at this fraction of its largest term with `max_state_distance` events or more."""


@jit_inline
def propagate_partials(
    model: SiteModel, partials: Partials, direction: int, length: float, source: Floats, out: Floats
) -> None:
    """Set out = exp(length·Q)·source going `UP` a branch, or with the transpose going `DOWN`."""
    size = len(model.transition) * len(partials.pattern_counts)
    for category in range(len(model.category_rates)):
        expected_events = model.rate[0] * model.category_rates[category] * length
        start, end = category * size, (category + 1) * size
        _propagate_category(
            model, partials, direction, expected_events, source[start:end], out[start:end]
        )


@jit_internal
def fill_transition_matrices(
    model: SiteModel, partials: Partials, length: float, out: Floats
) -> None:
    """Fill `out` (category · parent's base · child's base) for a branch under a 4 × 4 model."""
    identity = partials.branch_tables[4, :16]
    for category in range(len(model.category_rates)):
        expected_events = model.rate[0] * model.category_rates[category] * length
        matrix = out[16 * category : 16 * (category + 1)]
        _propagate_category(model, partials, UP, expected_events, identity, matrix)


@jit_internal
def tabulate_transitions(
    transition: Floats, direction: int, powers: Floats, squares: Floats
) -> None:
    """Refill one direction of a 4 × 4 model's `powers` and `squared_transitions`."""
    for a in range(4):
        for b in range(4):
            powers[1, 4 * a + b] = transition[a, b] if direction == UP else transition[b, a]
    for k in range(2, len(powers)):
        _multiply_matrix(powers[1], len(transition), powers[k - 1], powers[k])
    weights = squares[1]  # Scratch space until the loop below; the 16 terms leave 1e-14.
    weights[0] = math.exp(-1.0)
    for k in range(1, len(weights)):
        weights[k] = weights[k - 1] / k
    _sum_weighted_powers(weights, powers, squares[0])
    for j in range(1, len(squares)):
        _multiply_matrix(squares[j - 1], len(transition), squares[j - 1], squares[j])


@jit_inline_ir
def _propagate_category(
    model: SiteModel,
    partials: Partials,
    direction: int,
    expected_events: float,
    source: Floats,
    out: Floats,
) -> None:
    """Cover the fraction of `expected_events` by the series, and the rest by squared matrices."""
    state_count = len(model.transition)
    if model.pim_distribution.size:
        _propagate_parent_independent(
            model, direction, expected_events, source, out, partials.scratch[0]
        )
        return
    integer_part = int(min(expected_events, (1 << model.squared_transitions.shape[1]) - 1))
    fraction = min(expected_events - integer_part, 1.0)
    term_count = _fill_poisson_weights(fraction, model.max_state_distance, partials.poisson_weights)
    weights, buffer = partials.poisson_weights[:term_count], partials.scratch[0, : len(out)]
    if model.powers.shape[1]:
        matrix = partials.scratch[1, : state_count * state_count]
        _sum_weighted_powers(weights, model.powers[direction], matrix)
        _multiply_matrix(matrix, state_count, source, out)
    else:
        pattern_count = len(out) // state_count
        _apply_tridiagonal(weights, model.diagonals[direction], pattern_count, source, out, buffer)
    bit = 0
    while integer_part >> bit:
        if integer_part >> bit & 1:
            copy_vector(out, buffer)
            _multiply_matrix(model.squared_transitions[direction, bit], state_count, buffer, out)
        bit += 1


@jit_inline
def _fill_poisson_weights(mean: float, min_events: int, out: Floats) -> int:
    """Fill `out` with Poisson probabilities, and return how many are not negligible."""
    weight, largest = math.exp(-mean), 0.0
    for k in range(len(out)):
        if k >= min_events:
            largest = max(largest, weight)
            if weight <= TOLERANCE * largest:
                return k
        out[k] = weight
        weight *= mean / (k + 1)
    return len(out)


@jit_vectorised
def _sum_weighted_powers(weights: Floats, powers: Floats, matrix: Floats) -> None:
    for i in range(len(matrix)):
        matrix[i] = weights[0] * powers[0, i]
    for k in range(1, len(weights)):
        weight, power = weights[k], powers[k]
        for i in range(len(matrix)):
            matrix[i] += weight * power[i]


@jit_vectorised
def _multiply_matrix(matrix: Floats, state_count: int, source: Floats, out: Floats) -> None:
    """States are padded to a multiple of 4, so DNA takes one pass over the patterns per base."""
    pattern_count = len(out) // state_count
    if pattern_count == 1:
        for a in range(state_count):
            row, total = matrix[a * state_count :], 0.0
            for b in range(state_count):
                total += row[b] * source[b]
            out[a] = total
        return
    for a in range(state_count):
        row = out[a * pattern_count : (a + 1) * pattern_count]
        for b in range(0, state_count, 4):
            m, accumulate = matrix[a * state_count + b :], b > 0
            m0, m1, m2, m3 = m[0], m[1], m[2], m[3]
            x0, x1 = source[b * pattern_count :], source[(b + 1) * pattern_count :]
            x2, x3 = source[(b + 2) * pattern_count :], source[(b + 3) * pattern_count :]
            for p in range(pattern_count):
                term = m0 * x0[p] + m1 * x1[p] + m2 * x2[p] + m3 * x3[p]
                row[p] = row[p] + term if accumulate else term


@jit_internal  # With reordered sums, fresh and cached code differ in the last bit.
def _apply_tridiagonal(
    weights: Floats, diagonals: Floats, stride: int, source: Floats, out: Floats, buffer: Floats
) -> None:
    """Apply the series to the vector by Horner's rule. Adjacent states are `stride` apart."""
    size, last = len(out), len(weights) - 1
    lower, middle, upper = diagonals[0], diagonals[1], diagonals[2]
    new = buffer if last % 2 else out
    for i in range(size):
        new[i] = weights[last] * source[i]
    for k in range(last - 1, -1, -1):
        new, old = (buffer, out) if k % 2 else (out, buffer)
        weight = weights[k]
        for i in range(stride):
            j = size - stride + i
            new[i] = weight * source[i] + middle[i] * old[i] + upper[i] * old[i + stride]
            new[j] = weight * source[j] + middle[j] * old[j] + lower[j] * old[j - stride]
        # Views that start at the second state let the inner states' loop vectorise.
        y, x, old1, old2 = new[stride:], source[stride:], old[stride:], old[2 * stride :]
        d0, d1, d2 = lower[stride:], middle[stride:], upper[stride:]
        for i in range(size - 2 * stride):
            y[i] = weight * x[i] + d0[i] * old[i] + d1[i] * old1[i] + d2[i] * old2[i]


@jit_inline
def _propagate_parent_independent(
    model: SiteModel,
    direction: int,
    expected_events: float,
    source: Floats,
    out: Floats,
    buffer: Floats,
) -> None:
    """A state is either unchanged or redrawn from `model.pim_distribution`."""
    distribution = model.pim_distribution
    redraw_rate = 1 - model.transition[0, 0] + model.transition[1, 0]
    redraw_probability = -math.expm1(-redraw_rate * expected_events)
    pattern_count = len(out) // len(distribution)
    mean = buffer[:pattern_count]
    for p in range(pattern_count):
        mean[p] = 0.0
    for state in range(len(distribution)):
        weight = redraw_probability * (distribution[state] if direction == UP else 1)
        row = source[state * pattern_count :]
        for p in range(pattern_count):
            mean[p] += weight * row[p]
    for state in range(len(distribution)):
        weight = 1 if direction == UP else distribution[state]
        row, out_row = source[state * pattern_count :], out[state * pattern_count :]
        for p in range(pattern_count):
            out_row[p] = (1 - redraw_probability) * row[p] + weight * mean[p]
