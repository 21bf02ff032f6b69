"""One level of the finite-allele recursion, x = b + W·x, solved by Gauss–Seidel sweeps.

A level is every unordered sample of m sequences. W is never stored: each sweep iterates over the
samples in rank order and enumerates their moves. All increments are positive, so small
probabilities keep their relative accuracy. The minimum and maximum ratio of successive increments
bracket the spectral radius (Collatz–Wielandt), which bounds the remainder of the series from both
sides and detects divergence.
"""

from typing import NamedTuple

import numpy as np

from popmc.arrays import Floats, Ints
from popmc.jit import jit_cached, jit_inline, jit_internal
from popmc.theta.exact.linked import TypeModel
from popmc.theta.exact.proposals import GT, NO_PROPOSAL, SD

_TOLERANCE = 2e-9
_ROUNDING_TOLERANCE = 2e-14
_MIN_INCREMENT, _MAX_INCREMENT = 1e-290, 1e290
_MOVES_PER_CALL = 2e7


class Level(NamedTuple):
    """The equations for samples of m sequences. Columns are values of θ."""

    m: int
    required_ranks: tuple[int, int]
    """The first and last rank at which the solution must be accurate."""
    rank_table: Ints
    """(type, count): a sample's rank is Σ_a rank_table[a, number of sequences of type ≥ a]."""
    previous_level: Floats
    """(sample, column): the solution for m − 1 sequences."""
    coalescence_factors: Floats
    """(column,): the common factor of all coalescences; `mutation_factors` likewise."""
    mutation_factors: Floats
    proposal: int
    """NO_PROPOSAL for the coefficients c, or the proposal whose probabilities q enter c²/q."""
    theta0: float
    conditional: Floats
    """`compute_conditional_distribution`, if the proposal is SD."""
    damping: float
    """Added to both sides as damping·x, for a mutation matrix that would make sweeps cycle."""


class Series(NamedTuple):
    """The partial sums and the position of the current sweep."""

    total: Floats
    """(sample, column), as is `increment`."""
    increment: Floats
    cursor: Ints
    """The number of finished sweeps, and the rank of the next sample."""
    counts: Ints
    """(type,): that sample."""
    min_ratio: Floats
    """(column,): the minimum ratio of successive increments in this sweep; `max_ratio` likewise."""
    max_ratio: Floats
    relative_change: Floats
    """(column,): the maximum of increment/total over the required ranks."""
    remainder: Floats
    """(column,): the series' remainder as a multiple of the last increment; inf if divergent."""


class Moves(NamedTuple):
    """Buffers for the moves from one sample: first the coalescences, then the mutations."""

    target: Ints
    weight: Floats
    probability: Floats
    down: Ints
    """(type,): the decrease in rank when a sequence becomes type 0; `up` is the reverse."""
    up: Ints


@jit_cached
def run_sweeps(types: TypeModel, level: Level, series: Series) -> bool:
    """Sweep for a fraction of a second. Return whether `total + remainder·increment` converged."""
    size = len(series.counts)
    capacity = size + len(types.parents)
    moves = Moves(
        np.empty(capacity, np.int64),
        np.empty(capacity),
        np.empty(capacity),
        np.zeros(size, np.int64),
        np.zeros(size, np.int64),
    )
    return _advance_sweeps(types, level, series, moves, np.empty(len(series.remainder)))


@jit_internal
def _advance_sweeps(
    types: TypeModel, level: Level, series: Series, moves: Moves, row_sums: Floats
) -> bool:
    counts, columns = series.counts, len(row_sums)
    sweeps, rank = series.cursor[0], series.cursor[1]
    work, changed, converged = 0, 1, False
    while work < _MOVES_PER_CALL and not converged:
        _update_ranks(level, counts, changed, moves)
        split = _list_coalescences(level, counts, rank, moves) if sweeps == 0 else 0
        end = _list_mutations(types, counts, rank, moves, split)
        if level.proposal != NO_PROPOSAL:
            _convert_to_second_moment(types, level, counts, moves, split, end)
        for column in range(columns):
            row_sums[column] = 0.0
        _add_moves(moves, split, end, series.increment, level.mutation_factors, row_sums)
        _add_moves(moves, 0, split, level.previous_level, level.coalescence_factors, row_sums)
        _record_increment(level, series, rank, row_sums)
        work += len(counts) + end * (1 + columns // 4 + (level.proposal == SD) * len(counts) // 2)
        rank += 1
        changed = _advance_sample(counts)
        if rank == len(series.total):
            sweeps, rank = sweeps + 1, 0
            converged = _estimate_remainders(series)
    series.cursor[0], series.cursor[1] = sweeps, rank
    return converged


@jit_inline
def _advance_sample(counts: Ints) -> int:
    """Advance to the next rank, cyclically. Return the first type whose rank term changed."""
    last = len(counts) - 1
    last_count, counts[last] = counts[last], 0
    for a in range(last - 1, -1, -1):
        if counts[a]:
            counts[a] -= 1
            counts[a + 1] = last_count + 1
            return a + 1
    counts[0] = last_count
    return 1


@jit_inline
def _update_ranks(level: Level, counts: Ints, changed: int, moves: Moves) -> None:
    tail_count = 0
    for a in range(changed, len(counts)):
        tail_count += counts[a]
    for a in range(changed, len(counts)):
        rank_term = level.rank_table[a, tail_count]
        moves.up[a] = moves.up[a - 1] + level.rank_table[a, tail_count + 1] - rank_term
        moves.down[a] = moves.down[a - 1] + rank_term - level.rank_table[a, max(tail_count - 1, 0)]
        tail_count -= counts[a]


@jit_inline
def _list_coalescences(level: Level, counts: Ints, rank: int, moves: Moves) -> int:
    end = 0
    for a in range(len(counts)):
        if counts[a] > 1:
            moves.target[end] = rank - moves.down[a]
            moves.weight[end] = level.m * (counts[a] - 1)
            end += 1
    return end


@jit_inline
def _list_mutations(types: TypeModel, counts: Ints, rank: int, moves: Moves, start: int) -> int:
    end = np.uint64(start)  # unsigned indices avoid numba's check for negative indices
    for a in range(len(counts)):
        if counts[a]:
            for entry in range(np.uint64(types.offsets[a]), np.uint64(types.offsets[a + 1])):
                b = types.parents[entry]
                parent = np.uint64(b)
                shift = (
                    moves.up[parent] - moves.up[a] if b > a else moves.down[parent] - moves.down[a]
                )
                moves.target[end] = rank + shift
                moves.weight[end] = (counts[parent] + (b != a)) * types.probabilities[entry]
                end += np.uint64(1)
    return np.int64(end)  # type: ignore[return-value]


@jit_internal
def _convert_to_second_moment(
    types: TypeModel, level: Level, counts: Ints, moves: Moves, split: int, end: int
) -> None:
    """Replace each weight c by c²/q. The moves before `split` are the coalescences.

    Coalescences count in q even when they are not listed.
    """
    if level.proposal == GT:
        total = 0.0
        for a in range(len(counts)):
            total += level.m * max(counts[a] - 1, 0)
        for move in range(split, end):
            total += level.theta0 * moves.weight[move]
        for move in range(end):
            moves.weight[move] *= total if move < split else total / level.theta0
        return
    coalescence, start = 0, split
    for a in range(len(counts)):
        if counts[a] == 0:
            continue
        offset, total = start - types.offsets[a], counts[a] - 1.0
        for entry in range(types.offsets[a], types.offsets[a + 1]):
            mixture = 0.0
            for c in range(len(counts)):
                mixture += (counts[c] - (c == a)) * level.conditional[c, types.parents[entry]]
            moves.probability[entry] = (
                level.theta0 * types.probabilities[entry] * mixture / (level.m - 1)
            )
            total += moves.probability[entry]
        total *= level.m / counts[a]
        for entry in range(types.offsets[a], types.offsets[a + 1]):
            moves.weight[entry + offset] *= (
                moves.weight[entry + offset] * total / moves.probability[entry]
            )
        start = types.offsets[a + 1] + offset
        if split and counts[a] > 1:
            moves.weight[coalescence] *= moves.weight[coalescence] * total / (counts[a] - 1)
            coalescence += 1


@jit_inline
def _add_moves(
    moves: Moves, start: int, end: int, values: Floats, factors: Floats, row_sums: Floats
) -> None:
    for column in range(len(row_sums)):
        total = 0.0
        for move in range(np.uint64(start), np.uint64(end)):
            total += moves.weight[move] * values[np.uint64(moves.target[move]), column]
        row_sums[column] += factors[column] * total


@jit_inline
def _record_increment(level: Level, series: Series, rank: int, row_sums: Floats) -> None:
    factor = 1 / (1 + level.damping)
    is_required = level.required_ranks[0] <= rank <= level.required_ranks[1]
    for column in range(len(row_sums)):
        old = series.increment[rank, column]
        new = (row_sums[column] + level.damping * old) * factor
        new = min(new, _MAX_INCREMENT) if new > _MIN_INCREMENT else 0.0
        total = series.total[rank, column] + new
        series.increment[rank, column], series.total[rank, column] = new, total
        if new > 0 or old > 0:
            series.min_ratio[column] = min(series.min_ratio[column], new / old)
            series.max_ratio[column] = max(series.max_ratio[column], new / old)
            series.relative_change[column] = max(
                series.relative_change[column], is_required * new / total
            )
        if new == _MAX_INCREMENT:
            series.remainder[column] = np.inf


@jit_internal
def _estimate_remainders(series: Series) -> bool:
    """Estimate the remainder of each series after a sweep. Return whether all have converged."""
    converged = True
    for column in range(len(series.remainder)):
        min_ratio, max_ratio = series.min_ratio[column], series.max_ratio[column]
        diverges = 1 - _ROUNDING_TOLERANCE <= min_ratio <= max_ratio < np.inf
        if diverges or series.remainder[column] == np.inf:
            series.remainder[column] = np.inf
        elif max_ratio < 1:
            min_ratio = min(min_ratio, max_ratio)
            low, high = min_ratio / (1 - min_ratio), max_ratio / (1 - max_ratio)
            series.remainder[column] = (low + high) / 2
            within_tolerance = (high - low) * series.relative_change[column] < _TOLERANCE
            converged &= within_tolerance or max_ratio - min_ratio < _ROUNDING_TOLERANCE
        else:
            converged = False
        series.min_ratio[column] = np.inf
        series.max_ratio[column] = series.relative_change[column] = 0.0
    return converged
