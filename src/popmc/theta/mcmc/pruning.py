"""The probability of the data given a tree, by Felsenstein's pruning."""

import math

from numpy import uintp  # an unsigned index skips the test for wrapping around

from popmc.arrays import Floats, Ints
from popmc.jit import jit_inline, jit_internal, jit_vectorised
from popmc.theta.mcmc.arithmetic import accumulate_log
from popmc.theta.mcmc.state import Partials, SiteModel, Tree
from popmc.theta.mcmc.transitions import UP, propagate_partials
from popmc.theta.mcmc.tree import count_tips, get_branch_length, get_root, list_preorder

MIN_SCALE_FACTOR = 1e-300
"""Keeps an impossible pattern from dividing by zero."""

MIN_VECTORISED_PATTERNS = 12
"""Below this, a loop over patterns is too short to vectorise, so states go innermost."""


@jit_internal
def compute_partials(tree: Tree, model: SiteModel, partials: Partials, scale: float) -> None:
    """Compute `inside`, `scale_factors` and `branch_partials`, with branches times `scale`.

    This leaves the preorder in `tree.node_list`.
    """
    list_preorder(tree.children, tree.node_list)
    for i in range(len(tree.time) - 1, -1, -1):
        update_partials(tree, model, partials, tree.node_list[i], scale)


@jit_inline
def update_partials(
    tree: Tree, model: SiteModel, partials: Partials, node: int, scale: float
) -> None:
    """Recompute one node's vectors from its children's `branch_partials`."""
    inside, branches = partials.inside[node], partials.branch_partials
    if node >= count_tips(tree):
        first, second = tree.children[node, 0], tree.children[node, 1]
        combine_partials(branches[first], branches[second], inside, partials.scale_factors[node])
    if node != get_root(tree):
        length = scale * get_branch_length(tree, node)
        propagate_partials(model, partials, UP, length, inside, branches[node])


@jit_internal
def compute_log_likelihood(tree: Tree, model: SiteModel, partials: Partials, scale: float) -> float:
    """Return log P(data | tree), with every branch times `scale`."""
    compute_partials(tree, model, partials, scale)
    root, spare = get_root(tree), get_root(tree) + 1
    inside, scale_factors = partials.inside, partials.scale_factors
    combine_partials(model.root_distribution, inside[root], inside[spare], scale_factors[spare])
    total = 0.0
    for node in range(count_tips(tree), spare + 1):
        total += sum_site_logs(scale_factors[node], partials.pattern_counts)
    return total


@jit_internal
def sum_site_logs(values: Floats, pattern_counts: Ints) -> float:
    """Return Σ pattern_counts · log(values)."""
    total, product = 0.0, 1.0
    for pattern in range(len(pattern_counts)):
        total, product = accumulate_log(total, product, values[pattern], pattern_counts[pattern])
    return total + math.log(product)


@jit_vectorised
def combine_partials(first: Floats, second: Floats, out: Floats, scale_factors: Floats) -> None:
    """Set out = first · second / scale_factors, so that each pattern sums to 1 over the states."""
    pattern_count = len(scale_factors)
    if pattern_count < MIN_VECTORISED_PATTERNS:
        for p in range(pattern_count):
            x, y, row, total = first[p:], second[p:], out[p:], MIN_SCALE_FACTOR
            for i in range(0, len(row), pattern_count):
                total += x[uintp(i)] * y[uintp(i)]
            scale_factors[p], reciprocal = total, 1 / total
            for i in range(0, len(row), pattern_count):
                row[uintp(i)] = reciprocal * x[uintp(i)] * y[uintp(i)]
        return
    for p in range(pattern_count):
        scale_factors[p] = MIN_SCALE_FACTOR
    for start in range(0, len(out), pattern_count):
        x, y = first[start:], second[start:]
        for p in range(pattern_count):
            scale_factors[p] += x[p] * y[p]
    for start in range(0, len(out), pattern_count):
        x, y, row = first[start:], second[start:], out[start:]
        for p in range(pattern_count):
            row[p] = x[p] * y[p] / scale_factors[p]
