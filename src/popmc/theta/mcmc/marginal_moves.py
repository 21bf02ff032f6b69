"""Moves with the mutations marginalised, for recurrent mutation and large θ."""

import math

from numpy.random import Generator

from popmc.jit import jit_inline, jit_inline_ir, jit_internal
from popmc.theta.mcmc.arithmetic import accept_proposal, copy_vector
from popmc.theta.mcmc.coalescent_prior import (
    evaluate_prior,
    index_intensities,
    sample_prior_times,
    set_node_time,
)
from popmc.theta.mcmc.local_move import apply_local_move, propose_local_move, propose_root_time
from popmc.theta.mcmc.pruning import (
    combine_partials,
    compute_log_likelihood,
    compute_partials,
    sum_site_logs,
    update_partials,
)
from popmc.theta.mcmc.state import Demography, LogThetaPrior, Partials, SiteModel, Tree
from popmc.theta.mcmc.stepwise_branches import compute_state_log_likelihood, is_stepwise
from popmc.theta.mcmc.transitions import DOWN, UP, propagate_partials
from popmc.theta.mcmc.tree import (
    count_tips,
    get_branch_length,
    get_root,
    get_sibling,
    rank_nodes,
)


@jit_internal
def compute_tree_log_likelihood(
    tree: Tree, model: SiteModel, partials: Partials, scale: float
) -> float:
    """Return the log-likelihood for a move of all node times, with every branch times `scale`."""
    if is_stepwise(model):
        return compute_state_log_likelihood(tree, model, partials, scale)
    return compute_log_likelihood(tree, model, partials, scale)


@jit_internal
def resample_times_from_prior(
    tree: Tree, model: SiteModel, partials: Partials, demography: Demography, rng: Generator
) -> float:
    """Propose all node times from their prior, for weak data. Returns log P(data | tree)."""
    n, log_likelihood = count_tips(tree), compute_tree_log_likelihood(tree, model, partials, 1.0)
    rank_nodes(tree)
    copy_vector(tree.time, tree.saved_time)
    sample_prior_times(tree, demography, rng)
    if tree.sorted_times[n - 1] < math.inf:
        for node in range(n, 2 * n - 1):
            tree.time[node] = tree.sorted_times[tree.rank[node]]
        new_log_likelihood = compute_tree_log_likelihood(tree, model, partials, 1.0)
        if accept_proposal(new_log_likelihood - log_likelihood, rng):
            return new_log_likelihood
    copy_vector(tree.saved_time, tree.time)
    return log_likelihood


@jit_inline_ir
def scale_tree(
    tree: Tree,
    model: SiteModel,
    partials: Partials,
    prior: LogThetaPrior,
    coordinate: float,
    log_likelihood: float,
    rng: Generator,
) -> float:
    """Scale θ and a constant-size tree by one factor, so that the tree's prior density cancels.

    The proposals are a small step, then a uniform point of θ's range. Returns θ's coordinate.
    """
    n, (log_theta, log_prior) = count_tips(tree), evaluate_prior(prior, coordinate)
    for attempt in range(2 if prior.low < prior.high else 0):
        if attempt:
            proposal = prior.low + (prior.high - prior.low) * rng.random()
        else:
            proposal = coordinate + 0.15 * 10 ** rng.random() * rng.standard_normal()
        new_log_theta, new_log_prior = evaluate_prior(prior, proposal)
        if new_log_prior == -math.inf:
            continue
        scale = math.exp(new_log_theta - log_theta)
        new_log_likelihood = compute_tree_log_likelihood(tree, model, partials, scale)
        if accept_proposal(new_log_prior + new_log_likelihood - log_prior - log_likelihood, rng):
            coordinate, log_theta, log_prior = proposal, new_log_theta, new_log_prior
            log_likelihood = new_log_likelihood
            for node in range(n, 2 * n - 1):
                tree.time[node] *= scale
    return coordinate


@jit_inline_ir
def update_nodes_by_traversal(
    tree: Tree, model: SiteModel, partials: Partials, demography: Demography, rng: Generator
) -> None:
    """Make one Euler tour of the tree, with a local move on entering each inner node.

    The traversal keeps the `outside` vectors current, so a move costs four branches, not a path
    to the root. Its position (a node, entering or leaving) is an auxiliary variable: it starts
    uniform, each step permutes the positions, and no move changes it, so the posterior is
    preserved although the route depends on the moves.
    """
    n, root = count_tips(tree), get_root(tree)
    for node in range(n, root + 1):
        if rng.random() < 0.5:
            pair = tree.children[node]
            pair[0], pair[1] = pair[1], pair[0]
    compute_partials(tree, model, partials, 1.0)
    index_intensities(tree, demography)
    node, entering = n + int((n - 1) * rng.random()), rng.random() < 0.5
    depth, ancestor = 0, node
    while ancestor != root:
        tree.node_list[depth], ancestor = ancestor, tree.parent[ancestor]
        depth += 1
    copy_vector(model.root_distribution, partials.outside[root])
    for i in range(depth - 1, -1, -1):
        _compute_outside_partials(tree, model, partials, tree.node_list[i])

    for _ in range(2 * (n - 1)):
        if not entering:
            update_partials(tree, model, partials, node, 1.0)
        elif node == root:
            _update_root(tree, model, partials, demography, rng)
        else:
            _update_node(tree, model, partials, node, demography, rng)
            _compute_outside_partials(tree, model, partials, node)
        node, entering = _advance_traversal(tree, node, entering)


@jit_inline
def _advance_traversal(tree: Tree, node: int, entering: bool) -> tuple[int, bool]:
    if entering:
        for side in range(2):
            if tree.children[node, side] >= count_tips(tree):
                return tree.children[node, side], True
        return node, False
    if node == get_root(tree):
        return node, True
    right = tree.children[tree.parent[node], 1]
    if right != node and right >= count_tips(tree):
        return right, True
    return tree.parent[node], False


@jit_internal
def _compute_outside_partials(tree: Tree, model: SiteModel, partials: Partials, node: int) -> None:
    """Compute a node's `outside` vector from its parent's."""
    spare, outside = get_root(tree) + 1, partials.outside
    sibling = partials.branch_partials[get_sibling(tree, node)]
    combine_partials(
        outside[tree.parent[node]], sibling, outside[spare], partials.scale_factors[spare]
    )
    length = get_branch_length(tree, node)
    propagate_partials(model, partials, DOWN, length, outside[spare], outside[node])


@jit_internal
def _compute_local_log_likelihood(
    partials: Partials, parent: int, first: int, second: int
) -> float:
    """Return the log-likelihood, up to a constant, with these two branches joined at `parent`."""
    spare, branches = len(partials.scale_factors) - 1, partials.branch_partials
    out, scale_factors = partials.outside[spare], partials.scale_factors[spare]
    combine_partials(branches[first], branches[second], out, scale_factors)
    total = sum_site_logs(scale_factors, partials.pattern_counts)
    combine_partials(partials.outside[parent], out, partials.inside[spare], scale_factors)
    return total + sum_site_logs(scale_factors, partials.pattern_counts)


@jit_inline_ir
def _update_node(
    tree: Tree,
    model: SiteModel,
    partials: Partials,
    node: int,
    demography: Demography,
    rng: Generator,
) -> None:
    first, second, sibling, time, log_ratio = propose_local_move(tree, demography, node, True, rng)
    inside, branches, factors = partials.inside, partials.branch_partials, partials.scale_factors
    parent, spare = tree.parent[node], get_root(tree) + 1
    parent_time = tree.time[parent]
    for child, top, row in ((first, time, 1), (second, time, 2), (sibling, parent_time, 3)):
        length = top - tree.time[child]
        propagate_partials(model, partials, UP, length, inside[child], branches[spare + row])
    combine_partials(branches[spare + 1], branches[spare + 2], inside[spare], factors[spare])
    propagate_partials(model, partials, UP, parent_time - time, inside[spare], branches[spare])
    log_ratio += _compute_local_log_likelihood(partials, parent, spare, spare + 3)
    log_ratio -= _compute_local_log_likelihood(partials, parent, node, get_sibling(tree, node))
    log_ratio += sum_site_logs(factors[spare], partials.pattern_counts)
    log_ratio -= sum_site_logs(factors[node], partials.pattern_counts)
    if accept_proposal(log_ratio, rng):
        # The node's own vectors are recomputed when the traversal leaves it.
        apply_local_move(tree, demography, node, first, second, sibling, time)
        copy_vector(branches[spare + 1], branches[first])
        copy_vector(branches[spare + 2], branches[second])
        copy_vector(branches[spare + 3], branches[sibling])


@jit_inline_ir
def _update_root(
    tree: Tree, model: SiteModel, partials: Partials, demography: Demography, rng: Generator
) -> None:
    root, spare, branches = get_root(tree), get_root(tree) + 1, partials.branch_partials
    first, second = tree.children[root, 0], tree.children[root, 1]
    time, log_ratio = propose_root_time(tree, demography, rng)
    for child, row in ((first, spare), (second, spare + 1)):
        length = time - tree.time[child]
        propagate_partials(model, partials, UP, length, partials.inside[child], branches[row])
    new_log_likelihood = _compute_local_log_likelihood(partials, root, spare, spare + 1)
    log_ratio += new_log_likelihood - _compute_local_log_likelihood(partials, root, first, second)
    if accept_proposal(log_ratio, rng):
        set_node_time(tree, demography, root, time)
        copy_vector(branches[spare], branches[first])
        copy_vector(branches[spare + 1], branches[second])
