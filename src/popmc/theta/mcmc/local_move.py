"""A node's new time with a nearest-neighbour interchange, shared by every kind of move."""

import math

from numpy.random import Generator

from popmc.jit import jit_inline
from popmc.theta.mcmc.coalescent_prior import compute_log_prior_ratio, set_node_time
from popmc.theta.mcmc.state import Demography, Tree
from popmc.theta.mcmc.tree import get_root, get_sibling, set_children


@jit_inline
def propose_local_move(
    tree: Tree, demography: Demography, node: int, rearrange: bool, rng: Generator
) -> tuple[int, int, int, float, float]:
    """Propose a time for `node` and, if `rearrange`, which of three subtrees is its sibling.

    Returns its two children, its sibling, its time, and the log of the prior ratio times the
    Hastings ratio.
    """
    first, second, sibling = tree.children[node, 0], tree.children[node, 1], get_sibling(tree, node)
    upper_bound = tree.time[tree.parent[node]]
    width = upper_bound - max(tree.time[first], tree.time[second])
    if rearrange:
        choice = 3 * rng.random()
        if choice < 1:
            first, sibling = sibling, first
        elif choice < 2:
            second, sibling = sibling, second
    new_width = upper_bound - max(tree.time[first], tree.time[second])
    time = upper_bound - new_width * rng.random()
    log_hastings = 0.0 if new_width == width else math.log(new_width / width)
    log_ratio = log_hastings + compute_log_prior_ratio(tree, demography, node, time)
    return first, second, sibling, time, log_ratio


@jit_inline
def propose_root_time(tree: Tree, demography: Demography, rng: Generator) -> tuple[float, float]:
    """Scale the time between the root and its older child. Returns it as `propose_local_move`."""
    root = get_root(tree)
    lower_bound = max(tree.time[tree.children[root, 0]], tree.time[tree.children[root, 1]])
    log_jacobian = 1.5 * rng.standard_normal()
    time = lower_bound + (tree.time[root] - lower_bound) * math.exp(log_jacobian)
    return time, log_jacobian + compute_log_prior_ratio(tree, demography, root, time)


@jit_inline
def apply_local_move(
    tree: Tree,
    demography: Demography,
    node: int,
    first: int,
    second: int,
    sibling: int,
    time: float,
) -> None:
    parent = tree.parent[node]
    tree.children[parent, 1 if tree.children[parent, 0] == node else 0] = sibling
    tree.parent[sibling] = parent
    set_children(tree, node, first, second)
    set_node_time(tree, demography, node, time)
