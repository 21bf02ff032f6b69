"""Histories under infinite sites, sampled backwards one event at a time on the gene tree.

The nodes that can move are kept in a list, of which an event changes at most two entries.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from popmc.arrays import Floats, Ints
from popmc.jit import jit_cached, jit_inline, jit_internal
from popmc.theta.backward.histories import WORK_PER_CALL, Histories, rescale_product, select_index
from popmc.theta.exact.genetree import GeneTree
from popmc.theta.exact.proposals import GT, HUW, SD


class Proposal(NamedTuple):
    """The distribution of the next event."""

    kind: int
    theta0: float
    carrier_rates: Floats
    """(lineages, carriers): `compute_huw_rates` at θ0 for HUW, as is `noncarrier_rates`."""
    noncarrier_rates: Floats


class AncestralState(NamedTuple):
    """The current ancestors."""

    tree: GeneTree
    """Its `carriers` are kept up to date for HUW only."""
    child_counts: Ints
    """(node,): the number of children not yet merged into the node."""
    movable: Ints
    rates: Floats
    """One for each entry of `movable`."""
    excess: Floats
    """(node,): the increase in a sequence's HUW rate from carrying the node's sites."""


@jit_cached
def draw_histories(tree: GeneTree, proposal: Proposal, histories: Histories, rng: Generator) -> int:
    """Fill the first rows of the zeroed `histories`. Return the number of rows filled."""
    nodes = len(tree.parent)
    state = AncestralState(
        GeneTree(tree.parent, tree.sites.copy(), tree.counts.copy(), tree.carriers.copy()),
        np.zeros(nodes, np.int64),
        np.zeros(nodes, np.int64),
        np.zeros(nodes),
        np.zeros(nodes),
    )
    work = nodes * (tree.carriers[0] + tree.sites.sum())
    draws = min(len(histories.log_base), 1 + WORK_PER_CALL // work)
    for draw in range(draws):
        _draw_history(tree, state, proposal, histories, draw, rng)
    return draws


@jit_internal
def _draw_history(
    start: GeneTree,
    state: AncestralState,
    proposal: Proposal,
    histories: Histories,
    draw: int,
    rng: Generator,
) -> None:
    movable_count, lineages, product = _reset_state(start, state), start.carriers[0], 1.0
    while lineages > 1:
        uniform = rng.random()
        if proposal.kind == GT:
            total = _compute_gt_rates(state, movable_count, proposal.theta0 / lineages)
        elif proposal.kind == SD:
            total = _compute_sd_rates(state, movable_count)
        else:
            total = _compute_huw_rates(state, movable_count, lineages, proposal)
        slot = select_index(state.rates, movable_count, uniform * total)
        node = state.movable[slot]
        count = state.tree.counts[node]
        product *= max(count * (count - 1), 1) * total / state.rates[slot]
        product = rescale_product(histories, draw, product)
        if count > 1:
            lineages -= 1
            is_movable = _coalesce_lineages(state, node, proposal.kind == HUW)
        else:
            histories.mutations[draw, lineages - 2] += 1
            is_movable = _remove_site(state, slot)
        if not is_movable:
            movable_count -= 1
            state.movable[slot] = state.movable[movable_count]
    histories.log_base[draw] += np.log(product)


@jit_inline
def _reset_state(start: GeneTree, state: AncestralState) -> int:
    """Reset `state` to the sample. Return the number of nodes that can move."""
    movable_count = 0
    for node in range(len(start.parent)):
        state.tree.sites[node], state.tree.counts[node] = start.sites[node], start.counts[node]
        state.tree.carriers[node], state.child_counts[node] = start.carriers[node], 0
        state.child_counts[start.parent[node]] += node > 0
        state.movable[movable_count] = node
        movable_count += start.counts[node] > 1 or start.carriers[node] == 1
    return movable_count


@jit_inline
def _coalesce_lineages(state: AncestralState, node: int, track_carriers: bool) -> bool:
    """Coalesce two sequences at `node`. Return whether it can still move."""
    state.tree.counts[node] -= 1
    ancestor = node
    while track_carriers and ancestor:
        state.tree.carriers[ancestor] -= 1
        ancestor = state.tree.parent[ancestor]
    return (state.tree.counts[node] > 1) | (state.child_counts[node] == 0)


@jit_inline
def _remove_site(state: AncestralState, slot: int) -> bool:
    """Remove a site from a single sequence. Return whether `slot` still has a movable node.

    Without sites the sequence merges into the parent, which takes the slot if it was not movable.
    """
    tree, node = state.tree, state.movable[slot]
    tree.sites[node] -= 1
    if tree.sites[node]:
        return True
    parent = tree.parent[node]
    tree.counts[parent] += 1
    state.child_counts[parent] -= 1
    state.movable[slot] = parent
    return (tree.counts[parent] == 2) | (
        (tree.counts[parent] == 1) & (state.child_counts[parent] == 0)
    )


# Indices below are cast to unsigned, which avoids numba's check for negative indices.


@jit_inline
def _compute_gt_rates(state: AncestralState, movable_count: int, per_lineage: float) -> float:
    """Coalesce ∝ n_a − 1; mutate ∝ θ0·n'_b/m."""
    tree, total = state.tree, 0.0
    for slot in range(movable_count):
        node = np.uint64(state.movable[slot])
        parent_count = tree.counts[np.uint64(tree.parent[node])] * (tree.sites[node] == 1)
        coalescence_rate = tree.counts[node] - 1
        state.rates[slot] = rate = coalescence_rate + per_lineage * (
            (coalescence_rate == 0) * (parent_count + 1)
        )
        total += rate
    return total


@jit_inline
def _compute_sd_rates(state: AncestralState, movable_count: int) -> float:
    """Uniform over the sequences that can move."""
    total = 0
    for slot in range(movable_count):
        state.rates[slot] = count = state.tree.counts[np.uint64(state.movable[slot])]
        total += count
    return float(total)


@jit_inline
def _compute_huw_rates(
    state: AncestralState, movable_count: int, lineages: int, proposal: Proposal
) -> float:
    """∝ n_a·Σ_sites u: the non-carrier rates of all sites, corrected on the path to the root."""
    tree, m, shared, total = state.tree, np.uint64(lineages), 0.0, 0.0
    for node in range(1, len(tree.parent)):
        d = np.uint64(tree.carriers[node])
        base_rate = proposal.noncarrier_rates[m, d]
        shared += tree.sites[node] * base_rate
        gain = tree.sites[node] * (proposal.carrier_rates[m, d] - base_rate)
        state.excess[node] = state.excess[np.uint64(tree.parent[node])] + gain
    for slot in range(movable_count):
        movable_node = np.uint64(state.movable[slot])
        state.rates[slot] = rate = (
            tree.counts[movable_node] * (shared + state.excess[movable_node])
            if movable_count > 1
            else 1.0
        )
        total += rate
    return total
