"""Subtree prune and regraft, given every node's state, for loci of a few sites.

Such loci reach the same haplotype repeatedly, so quite different trees have similar
likelihoods, and local moves pass between those slowly. After Wilson and Balding (1998), this move
draws the nodes' states and then proposes, for each subtree, other branches at its parent's height.
No time changes, so the tree's prior density and the probability of no event are constant.
"""

import math

from numpy.random import Generator

from popmc.arrays import Floats
from popmc.jit import jit_inline, jit_internal
from popmc.theta.mcmc.mutation_counts import sample_node_states
from popmc.theta.mcmc.state import Partials, SiteModel, Tree
from popmc.theta.mcmc.tree import (
    get_branch_length,
    get_root,
    get_sibling,
    list_crossing_branches,
    replace_child,
    set_children,
)

MAX_PROPOSALS = 24


@jit_internal
def regraft_subtrees(tree: Tree, model: SiteModel, partials: Partials, rng: Generator) -> None:
    sample_node_states(tree, model, partials, rng)
    for node in range(get_root(tree)):
        if tree.parent[node] != get_root(tree):
            _regraft_subtree(tree, model, partials, node, rng)


@jit_inline
def _regraft_subtree(
    tree: Tree, model: SiteModel, partials: Partials, node: int, rng: Generator
) -> None:
    """Take Metropolis steps over target branches, with the attachment node's state summed out."""
    states, attachment, target = partials.node_states, tree.parent[node], get_sibling(tree, node)
    for site in range(states.shape[1]):
        neighbours = states[node, site], states[target, site], states[tree.parent[attachment], site]
        if not _is_candidate_state(model, neighbours, states[attachment, site]):
            return  # No move proposes such a state, so none may leave it.
    replace_child(tree, attachment, target)

    branch_count = list_crossing_branches(tree, node)
    likelihood = _compute_likelihood(tree, model, partials, node, target, 0.0)
    for _ in range(min(branch_count - 1, MAX_PROPOSALS)):
        proposal = tree.node_list[int(branch_count * rng.random())]
        threshold = likelihood * rng.random()
        new_likelihood = _compute_likelihood(tree, model, partials, node, proposal, threshold)
        if new_likelihood > threshold:
            target, likelihood = proposal, new_likelihood

    weights = partials.scratch[0]
    for site in range(states.shape[1]):
        neighbours = states[node, site], states[target, site], states[tree.parent[target], site]
        mass = _compute_state_weights(tree, model, partials, site, node, target) * rng.random()
        for state in range(min(neighbours), max(neighbours) + 1):
            if mass >= 0 and weights[state] > 0:
                states[attachment, site], mass = state, mass - weights[state]
    replace_child(tree, target, attachment)
    set_children(tree, attachment, node, target)


@jit_inline
def _is_candidate_state(model: SiteModel, neighbours: tuple[int, int, int], state: int) -> bool:
    """The attachment node takes a neighbour's state or, if P is tridiagonal, one between."""
    if model.diagonals.size:
        return min(neighbours) <= state <= max(neighbours)
    return state == neighbours[0] or state == neighbours[1] or state == neighbours[2]


@jit_inline
def _compute_likelihood(
    tree: Tree, model: SiteModel, partials: Partials, node: int, target: int, threshold: float
) -> float:
    """Return P(states of `node` | attachment above `target`), or 0 if it is below `threshold`."""
    likelihood, no_event_probability = 1.0, math.exp(-model.rate[0] * get_branch_length(tree, node))
    states, top = partials.node_states, tree.parent[target]
    mean = model.rate[0] * get_branch_length(tree, target)
    for site in range(states.shape[1]):
        coefficients = model.series[states[top, site], states[target, site]]
        normaliser = _sum_series(coefficients, model.max_state_distance, mean)
        total = _compute_state_weights(tree, model, partials, site, node, target)
        likelihood *= no_event_probability * total / normaliser
        if not likelihood > threshold:
            return 0.0
    return likelihood


@jit_inline
def _compute_state_weights(
    tree: Tree, model: SiteModel, partials: Partials, site: int, node: int, target: int
) -> float:
    """Store the weight of each state of the attachment node in `scratch[0]`; return their sum."""
    states, top, time = partials.node_states, tree.parent[target], tree.time[tree.parent[node]]
    neighbours = states[node, site], states[target, site], states[top, site]
    series, distance, rate, total = model.series, model.max_state_distance, model.rate[0], 0.0
    for state in range(min(neighbours), max(neighbours) + 1):
        partials.scratch[0, state] = 0.0
        if not _is_candidate_state(model, neighbours, state):
            continue
        partials.scratch[0, state] = (
            _sum_series(series[neighbours[2], state], distance, rate * (tree.time[top] - time))
            * _sum_series(series[state, neighbours[1]], distance, rate * (time - tree.time[target]))
            * _sum_series(series[state, neighbours[0]], distance, rate * (time - tree.time[node]))
        )
        total += partials.scratch[0, state]
    return total


@jit_inline
def _sum_series(coefficients: Floats, max_state_distance: int, mean: float) -> float:
    """Return Σ_k x^k · P^k[a, b] / k! at x = `mean`, to about seven digits.

    This is e^x times one transition probability.
    """
    term_count = max_state_distance + 4 + int(mean + 6 * math.sqrt(mean))
    total = 0.0
    for k in range(min(term_count, len(coefficients)), 0, -1):
        total = total * mean + coefficients[k - 1]
    return total
