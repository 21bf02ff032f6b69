"""Histories among finitely many types, sampled backwards one event at a time."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from popmc.arrays import Floats, Ints
from popmc.jit import jit_cached, jit_inline, jit_internal
from popmc.theta.backward.histories import WORK_PER_CALL, Histories, rescale_product, select_index
from popmc.theta.exact.linked import TypeModel
from popmc.theta.exact.proposals import GT

MAX_WORK_PER_HISTORY = 5 * WORK_PER_CALL

_COALESCE = -1
"""The value of `AncestralState.entries` for a coalescence."""


class Proposal(NamedTuple):
    """The distribution of the next event."""

    kind: int
    theta0: float
    """For the whole locus."""
    conditionals: Floats
    """(lineages − 2, type, type): `compute_conditional_distribution` at θ0, for SD.

    Under the stepwise model it is (lineages − 2, 1, 2·type): see `compute_stepwise_conditionals`.
    """


class AncestralState(NamedTuple):
    """The current ancestors, and buffers for the candidate moves."""

    counts: Ints
    """(type,)"""
    present: Ints
    """The types with a positive count, in any order."""
    rates: Floats
    """(move,), as are the next two."""
    slots: Ints
    """The index in `present` of the type that moves."""
    entries: Ints
    """The entry of `TypeModel.parents` that it becomes, or _COALESCE."""


@jit_cached
def draw_histories(
    types: TypeModel, sample: Ints, proposal: Proposal, histories: Histories, rng: Generator
) -> int:
    """Fill the first rows of the zeroed `histories`, given the count of each type in `sample`.

    Return the number of rows filled, or 0 if one history exceeded MAX_WORK_PER_HISTORY.
    """
    capacity = len(sample) + len(types.parents)
    state = AncestralState(
        sample.copy(),
        sample.copy(),
        np.zeros(capacity),
        np.zeros(capacity, np.int64),
        np.zeros(capacity, np.int64),
    )
    draws, work = 0, 0
    while draws < len(histories.log_base) and work < WORK_PER_CALL:
        history_work = _draw_history(types, sample, state, proposal, histories, draws, rng)
        if history_work > MAX_WORK_PER_HISTORY:
            return 0
        draws, work = draws + 1, work + history_work
    return draws


@jit_internal
def _draw_history(
    types: TypeModel,
    sample: Ints,
    state: AncestralState,
    proposal: Proposal,
    histories: Histories,
    draw: int,
    rng: Generator,
) -> int:
    type_count, lineages, product, work = 0, 0, 1.0, len(sample)
    for a in range(len(sample)):
        state.counts[a], state.present[type_count] = sample[a], a
        type_count, lineages = type_count + (sample[a] > 0), lineages + sample[a]
    while lineages > 1 and work <= MAX_WORK_PER_HISTORY:
        if proposal.kind == GT:
            lineage_probability = 1.0
            move_count, total = _list_gt_moves(types, state, type_count, proposal.theta0 / lineages)
            work += 8 + move_count
        else:
            slot = _select_lineage(state, type_count, lineages, rng)
            lineage_probability = state.counts[state.present[slot]] / lineages
            move_count, total = _list_sd_moves(types, state, type_count, slot, lineages, proposal)
            work += 8 + move_count * type_count // 2
        move = select_index(state.rates, move_count, rng.random() * total)
        slot, entry = state.slots[move], state.entries[move]
        count = state.counts[state.present[slot]]
        if entry == _COALESCE:
            coefficient = count * (count - 1.0)
            state.counts[state.present[slot]] -= 1
            lineages -= 1
        else:
            coefficient = count * types.probabilities[entry]
            histories.mutations[draw, lineages - 2] += 1
            type_count = _mutate_lineage(state, type_count, slot, types.parents[entry])
        product = rescale_product(
            histories,
            draw,
            product * coefficient * total / (lineage_probability * state.rates[move]),
        )
    histories.log_base[draw] += np.log(product * types.stationary[state.present[0]])
    return work


@jit_inline
def _mutate_lineage(state: AncestralState, type_count: int, slot: int, parent: int) -> int:
    """Give one lineage the type `parent`. Return the number of types now present."""
    child = state.present[slot]
    if state.counts[parent] == 0:
        state.present[type_count] = parent
        type_count += 1
    state.counts[parent] += 1
    state.counts[child] -= 1
    if state.counts[child] == 0:
        type_count -= 1
        state.present[slot] = state.present[type_count]
    return type_count


@jit_inline
def _select_lineage(state: AncestralState, type_count: int, lineages: int, rng: Generator) -> int:
    for slot in range(type_count):
        state.rates[slot] = state.counts[state.present[slot]]
    return select_index(state.rates, type_count, rng.random() * lineages)


@jit_inline
def _add_move(state: AncestralState, move: int, slot: int, entry: int, rate: float) -> float:
    state.rates[move], state.slots[move], state.entries[move] = rate, slot, entry
    return rate


@jit_inline
def _list_gt_moves(
    types: TypeModel, state: AncestralState, type_count: int, per_lineage: float
) -> tuple[int, float]:
    """Coalesce ∝ n_a − 1; mutate ∝ θ0·P[b,a]·n'_b/m. Return the move count and total rate."""
    move_count, total = 0, 0.0
    for slot in range(type_count):
        a = state.present[slot]
        total += _add_move(state, move_count, slot, _COALESCE, state.counts[a] - 1.0)
        move_count += 1
        for entry in range(types.offsets[a], types.offsets[a + 1]):
            b = types.parents[entry]
            rate = per_lineage * types.probabilities[entry] * (state.counts[b] + (b != a))
            total += _add_move(state, move_count, slot, entry, rate)
            move_count += 1
    return move_count, total


@jit_inline
def _get_conditional(table: Floats, source: int, target: int) -> float:
    if len(table) == 1:
        return table[0, np.uint64(abs(source - target))] + table[0, np.uint64(source + target + 1)]
    return table[source, target]


@jit_inline
def _list_sd_moves(
    types: TypeModel,
    state: AncestralState,
    type_count: int,
    slot: int,
    lineages: int,
    proposal: Proposal,
) -> tuple[int, float]:
    """For one lineage: coalesce ∝ n_a − 1; parent b ∝ θ0·P[b,a]·π̂(b | the other lineages)."""
    a, per_other = state.present[slot], proposal.theta0 / (lineages - 1)
    table = proposal.conditionals[lineages - 2]
    move_count, total = 1, _add_move(state, 0, slot, _COALESCE, state.counts[a] - 1.0)
    for entry in range(types.offsets[a], types.offsets[a + 1]):
        b, mixture = types.parents[entry], 0.0
        for other in range(type_count):
            c = state.present[other]
            mixture += (state.counts[c] - (c == a)) * _get_conditional(table, c, b)
        total += _add_move(
            state, move_count, slot, entry, per_other * types.probabilities[entry] * mixture
        )
        move_count += 1
    return move_count, total
