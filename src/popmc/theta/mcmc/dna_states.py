"""Every node's base and every site's rate category, drawn for a round of `state_moves`.

On divergent alignments a sequence may fit in distant parts of the tree, between which local moves
cannot pass. An entry of `partials.node_states` is 4·category + base.
"""

import math

from numpy import uintp  # an unsigned index skips the test for wrapping around
from numpy.random import Generator

from popmc.arrays import Floats, Ints
from popmc.jit import jit_inline, jit_internal
from popmc.theta.mcmc.arithmetic import accumulate_log, sample_index
from popmc.theta.mcmc.pruning import compute_partials
from popmc.theta.mcmc.state import Partials, SiteModel, Tree
from popmc.theta.mcmc.transitions import fill_transition_matrices
from popmc.theta.mcmc.tree import get_branch_length, get_root


@jit_internal
def sample_bases(tree: Tree, model: SiteModel, partials: Partials, rng: Generator) -> None:
    """Fill `partials.node_states` by an exact draw from the root down."""
    compute_partials(tree, model, partials, 1.0)
    root, pattern_count, states = get_root(tree), len(partials.pattern_counts), partials.node_states
    matrices, weights = partials.branch_tables[0], partials.branch_tables[1]
    for node in tree.node_list:
        inside, own, above, site = partials.inside[node], states[node], states[tree.parent[node]], 0
        if node != root:
            fill_transition_matrices(model, partials, get_branch_length(tree, node), matrices)
        for pattern in range(pattern_count):
            for _ in range(partials.pattern_counts[pattern]):
                if node == root:
                    code_count = len(inside) // pattern_count
                    for code in range(code_count):
                        index = code * pattern_count + pattern
                        weights[code] = model.root_distribution[index] * inside[index]
                    own[site] = sample_index(weights[:code_count], rng)
                else:
                    first = above[site] & ~3
                    for base in range(4):
                        index = (first + base) * pattern_count + pattern
                        weights[base] = (
                            matrices[uintp(4 * above[site] + base)] * inside[uintp(index)]
                        )
                    own[site] = first + sample_index(weights[:4], rng)
                site += 1


@jit_inline
def count_new_substitutions(own: Ints, bottom: Ints, top: Ints) -> int:
    """Count the sites at which a node's base is at neither end of a branch."""
    count = 0
    for site in range(len(own)):
        count += (own[site] != bottom[site]) & (own[site] != top[site])
    return count


@jit_internal
def compute_dna_branch(
    model: SiteModel, partials: Partials, child: int, parent: int, length: float
) -> float:
    """Return the log probability of the child's bases given the parent's."""
    matrices, own, above = (
        partials.branch_tables[0],
        partials.node_states[child],
        partials.node_states[parent],
    )
    fill_transition_matrices(model, partials, length, matrices)
    total, product = 0.0, 1.0
    for site in range(len(own)):
        value = matrices[uintp(4 * above[site] + (own[site] & 3))]
        total, product = accumulate_log(total, product, value, 1)
    return total + math.log(product)


@jit_internal
def sum_dna_junction(
    model: SiteModel,
    partials: Partials,
    node: int,
    neighbours: tuple[int, int, int],
    lengths: tuple[float, float, float],
    commit: bool,
    rng: Generator,
) -> float:
    """See `state_moves._sum_junction`."""
    tables, states = partials.branch_tables, partials.node_states
    for i in range(3):
        fill_transition_matrices(model, partials, lengths[i], tables[i])
    a, b, top = states[neighbours[0]], states[neighbours[1]], states[neighbours[2]]
    total, product, buffer = 0.0, 1.0, tables[3]
    if commit:
        for site in range(len(top)):
            for base in range(4):
                buffer[base] = _compute_base_weight(
                    tables, top[site], base, a[site] & 3, b[site] & 3
                )
            states[node, site] = (top[site] & ~3) + sample_index(buffer[:4], rng)
        return total
    for index in range(64 * len(model.category_rates)):
        likelihood = 0.0
        for base in range(4):
            likelihood += _compute_base_weight(tables, index >> 4, base, index >> 2 & 3, index & 3)
        buffer[index] = likelihood
    for site in range(len(top)):
        likelihood = buffer[uintp(16 * top[site] + 4 * (a[site] & 3) + (b[site] & 3))]
        total, product = accumulate_log(total, product, likelihood, 1)
    return total + math.log(product)


@jit_inline
def _compute_base_weight(tables: Floats, top: int, base: int, first: int, second: int) -> float:
    """Return the probability of `base` below the code `top`, and of the two bases below it."""
    row = 4 * ((top & ~3) + base)
    below = tables[0, uintp(row + first)] * tables[1, uintp(row + second)]
    return tables[2, uintp(4 * top + base)] * below
