"""Under the stepwise model, every node's state is part of the chain's state.

Pruning would cost dozens of states at each node, of which a few are plausible. Given the states, a
branch costs one probability per site. The moves of `augmented_moves` keep the states valid, since
they swap subtrees only across a branch with no event.
"""

import math

from numpy.random import Generator

from popmc.jit import jit_inline, jit_internal
from popmc.theta.mcmc.arithmetic import sample_index
from popmc.theta.mcmc.state import WINDOW_SIZE, Partials, SiteModel, Tree
from popmc.theta.mcmc.stepwise_branches import tabulate_branch
from popmc.theta.mcmc.stepwise_transitions import (
    compute_transition_probability,
    sample_event_count,
)
from popmc.theta.mcmc.tree import count_tips, get_branch_length, get_root, list_preorder


@jit_internal
def resample_step_counts(tree: Tree, model: SiteModel, partials: Partials, rng: Generator) -> None:
    """Replace `tree.event_counts` by a draw from their exact conditional given the states."""
    states = model.ladder.states
    for node in range(get_root(tree)):
        parent, length = tree.parent[node], get_branch_length(tree, node)
        table = tabulate_branch(model, node, parent, length, 0, partials.branch_tables[0])
        mean, count = model.rate[0] * length, 0
        no_event = math.exp(-mean)
        for site in range(states.shape[1]):
            first, second = states[node, site], states[parent, site]
            count += sample_event_count(table, first, second, mean, no_event, rng.random())
        tree.event_counts[node] = count


@jit_internal
def resample_states(tree: Tree, model: SiteModel, partials: Partials, rng: Generator) -> None:
    """Draw all states jointly, by pruning within a window of states around each one.

    Each site's ladder is partitioned, at a random offset, into windows of `WINDOW_SIZE` states that
    are `stride` apart. No state leaves its window, so this is a Gibbs update.
    """
    states, weights, root = model.ladder.states, partials.window_weights, get_root(tree)
    stride = _sample_stride(tree, model, rng)
    slots, inside = partials.node_states, weights[:, :, WINDOW_SIZE]
    for site in range(states.shape[1]):
        offset = int(WINDOW_SIZE * rng.random())
        for node in range(root + 1):
            if _is_latent(tree, model, node, site):
                state = states[node, site]
                slots[node, site] = slot = (state // stride + offset) % WINDOW_SIZE
                states[node, site] = start = state - stride * slot
                for j in range(WINDOW_SIZE):
                    inside[node, site, j] = 0 <= start + stride * j < model.ladder.state_count
    # Until a node is drawn, `states` holds the start of its window.
    list_preorder(tree.children, tree.node_list)
    for i in range(root, 0, -1):
        _propagate_windows(tree, model, partials, tree.node_list[i], stride)
    for node in tree.node_list:
        for site in range(states.shape[1]):
            if _is_latent(tree, model, node, site):
                row = WINDOW_SIZE if node == root else slots[tree.parent[node], site]
                slot = sample_index(weights[node, site, row, :WINDOW_SIZE], rng)
                if not weights[node, site, row, slot] > 0:  # All underflow.
                    slot = slots[node, site]
                slots[node, site], states[node, site] = slot, states[node, site] + stride * slot


@jit_inline
def _sample_stride(tree: Tree, model: SiteModel, rng: Generator) -> int:
    """Return 1 or, half of the time, a log-uniform stride up to the spread of the root's state."""
    spread = min(math.sqrt(model.rate[0] * tree.time[get_root(tree)]), model.ladder.state_count / 2)
    return max(int(max(spread, 1.0) ** (2 * rng.random() - 1)), 1)


@jit_inline
def _is_latent(tree: Tree, model: SiteModel, node: int, site: int) -> bool:
    return node >= count_tips(tree) or model.ladder.is_missing[node, site]


@jit_inline
def _propagate_windows(
    tree: Tree, model: SiteModel, partials: Partials, node: int, stride: int
) -> None:
    """Store the node's weights given each state of its parent, and multiply their sums into it."""
    states, parent, weights = model.ladder.states, tree.parent[node], partials.window_weights
    length, margin = get_branch_length(tree, node), stride * (WINDOW_SIZE - 1)
    table = tabulate_branch(model, node, parent, length, margin, partials.branch_tables[0])
    for site in range(states.shape[1]):
        own, above, total = weights[node, site], weights[parent, site, WINDOW_SIZE], 1e-300
        is_latent, start = _is_latent(tree, model, node, site), states[node, site]
        for i in range(WINDOW_SIZE):
            if above[i] == 0:
                for j in range(WINDOW_SIZE):  # The row is read if the parent's weights underflow.
                    own[i, j] = 0.0
                continue
            top, message = states[parent, site] + stride * i, 0.0
            if is_latent:
                for j in range(WINDOW_SIZE):
                    weight = own[WINDOW_SIZE, j]
                    if weight > 0:
                        weight *= compute_transition_probability(table, top, start + stride * j)
                    own[i, j], message = weight, message + weight
            else:
                message = compute_transition_probability(table, top, start)
            above[i] *= message
            total += above[i]
        reciprocal = 1 / total
        for i in range(WINDOW_SIZE):
            above[i] *= reciprocal
