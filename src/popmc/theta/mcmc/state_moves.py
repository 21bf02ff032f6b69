"""Moves of the tree given the nodes' states, after Wilson and Balding (1998).

The event counts are summed out, and so are the states of the one node that moves. The states are
those of `stepwise_states` or of `dna_states`.
"""

import math

from numpy.random import Generator

from popmc.jit import FALSE, TRUE, jit_inline, jit_internal
from popmc.theta.mcmc.arithmetic import accept_proposal, sample_index
from popmc.theta.mcmc.coalescent_prior import index_intensities, set_node_time
from popmc.theta.mcmc.dna_states import (
    compute_dna_branch,
    count_new_substitutions,
    sum_dna_junction,
)
from popmc.theta.mcmc.local_move import apply_local_move, propose_local_move, propose_root_time
from popmc.theta.mcmc.state import Demography, Partials, SiteModel, Tree
from popmc.theta.mcmc.stepwise_branches import (
    compute_stepwise_branch,
    count_new_steps,
    has_candidate_states,
    is_stepwise,
    sum_stepwise_junction,
)
from popmc.theta.mcmc.tree import (
    count_tips,
    get_branch_length,
    get_root,
    get_sibling,
    list_crossing_branches,
    replace_child,
    set_children,
)


@jit_internal
def update_nodes_given_states(
    tree: Tree, model: SiteModel, partials: Partials, demography: Demography, rng: Generator
) -> None:
    """Make a local move at each inner node, and move the root in time."""
    index_intensities(tree, demography)
    root = get_root(tree)
    for node in range(count_tips(tree), root):
        parent, old_sibling = tree.parent[node], get_sibling(tree, node)
        neighbours = tree.children[node, 0], tree.children[node, 1], parent
        if not _is_reversible(tree, model, node, neighbours):
            continue
        old = _sum_junction(tree, model, partials, node, neighbours, tree.time[node], FALSE, rng)
        first, second, sibling, time, log_ratio = propose_local_move(
            tree, demography, node, True, rng
        )
        neighbours = first, second, parent
        new = _sum_junction(tree, model, partials, node, neighbours, time, FALSE, rng)
        if sibling != old_sibling:
            new += _evaluate_branch(tree, model, partials, sibling, parent, tree.time[parent])
            old += _evaluate_branch(tree, model, partials, old_sibling, parent, tree.time[parent])
        if accept_proposal(log_ratio + new - old, rng):
            apply_local_move(tree, demography, node, first, second, sibling, time)
            _sum_junction(tree, model, partials, node, neighbours, time, TRUE, rng)
    time, log_ratio = propose_root_time(tree, demography, rng)
    for child in tree.children[root]:
        log_ratio += _evaluate_branch(tree, model, partials, child, root, time)
        log_ratio -= _evaluate_branch(tree, model, partials, child, root, tree.time[root])
    if accept_proposal(log_ratio, rng):
        set_node_time(tree, demography, root, time)


@jit_internal
def regraft_given_states(tree: Tree, model: SiteModel, partials: Partials, rng: Generator) -> None:
    """Propose, for each subtree, a branch with similar states at its parent's height."""
    for node in range(get_root(tree)):
        attachment, target = tree.parent[node], get_sibling(tree, node)
        neighbours, time = (node, target, tree.parent[attachment]), tree.time[attachment]
        if attachment == get_root(tree) or not _is_reversible(tree, model, attachment, neighbours):
            continue
        replace_child(tree, attachment, target)
        proposal, log_ratio = _propose_target(tree, model, partials, node, target, rng)
        if proposal != target:
            for branch, sign in ((target, -1.0), (proposal, 1.0)):
                top = tree.parent[branch]
                neighbours = node, branch, top
                joined = _sum_junction(
                    tree, model, partials, attachment, neighbours, time, FALSE, rng
                )
                unsplit = _evaluate_branch(tree, model, partials, branch, top, tree.time[top])
                log_ratio += sign * (joined - unsplit)
            if accept_proposal(log_ratio, rng):
                target = proposal
                _sum_junction(tree, model, partials, attachment, neighbours, time, TRUE, rng)
        replace_child(tree, target, attachment)
        set_children(tree, attachment, node, target)


@jit_inline
def _propose_target(
    tree: Tree, model: SiteModel, partials: Partials, node: int, current: int, rng: Generator
) -> tuple[int, float]:
    """Return a branch, favouring those few mutations from `node`, and the log Hastings ratio."""
    states = model.ladder.states if is_stepwise(model) else partials.node_states
    weights, min_mutation_count = tree.saved_time[: list_crossing_branches(tree, node)], math.inf
    for i in range(len(weights)):
        own, bottom, top = (
            states[node],
            states[tree.node_list[i]],
            states[tree.parent[tree.node_list[i]]],
        )
        if is_stepwise(model):
            weights[i] = count_new_steps(own, bottom, top)
        else:
            weights[i] = count_new_substitutions(own, bottom, top)
        min_mutation_count = min(min_mutation_count, weights[i])
    penalty = 1 / (0.5 + math.sqrt(model.rate[0] * get_branch_length(tree, node)))
    current_weight = 0.0
    for i in range(len(weights)):
        weights[i] = 1 / (1 + penalty * (weights[i] - min_mutation_count)) ** 4
        current_weight += weights[i] * (tree.node_list[i] == current)
    if current_weight == 0:  # Tied times hide the current branch.
        return current, 0.0
    index = sample_index(weights, rng)
    return tree.node_list[index], math.log(current_weight / weights[index])


@jit_inline
def _evaluate_branch(
    tree: Tree, model: SiteModel, partials: Partials, child: int, parent: int, parent_time: float
) -> float:
    if is_stepwise(model):
        return compute_stepwise_branch(
            model, partials, child, parent, parent_time - tree.time[child]
        )
    return compute_dna_branch(model, partials, child, parent, parent_time - tree.time[child])


@jit_inline
def _sum_junction(
    tree: Tree,
    model: SiteModel,
    partials: Partials,
    node: int,
    neighbours: tuple[int, int, int],
    time: float,
    commit: bool,
    rng: Generator,
) -> float:
    """Return the log-likelihood of the three branches around `node`, summed over its states.

    It is at `time`, and `neighbours` are its children and its parent. With `commit`, its states
    are drawn instead.
    """
    lengths = _get_lengths(tree, neighbours, time)
    if is_stepwise(model):
        return sum_stepwise_junction(model, partials, node, neighbours, lengths, commit, rng)
    return sum_dna_junction(model, partials, node, neighbours, lengths, commit, rng)


@jit_inline
def _is_reversible(
    tree: Tree, model: SiteModel, node: int, neighbours: tuple[int, int, int]
) -> bool:
    """Return whether `_sum_junction` can draw the node's states. If not, no move may leave them."""
    lengths = _get_lengths(tree, neighbours, tree.time[node])
    return not is_stepwise(model) or has_candidate_states(model, node, neighbours, lengths)


@jit_inline
def _get_lengths(
    tree: Tree, neighbours: tuple[int, int, int], time: float
) -> tuple[float, float, float]:
    first, second, parent = neighbours
    return time - tree.time[first], time - tree.time[second], tree.time[parent] - time
