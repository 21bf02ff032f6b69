"""The recursion of Ethier and Griffiths (1987) for infinite sites.

Every event removes a sequence or a site, so the ancestral configurations fall into layers, and
probability flows from the sample to the root one layer at a time. Only two layers are stored.
A move's coefficient is its `multiplicity` divided by m(m−1+θ), times θ if it removes a site.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from popmc.arrays import Bools, Floats, Ints
from popmc.theta.exact.genetree import GeneTree, build_gene_tree, compute_huw_rates
from popmc.theta.exact.proposals import GT, HUW, SD
from popmc.theta.locus import InfiniteLocus

MAX_CONFIGURATIONS = 20_000_000
MAX_EVENTS = 5000

_MAX_CACHED_CONFIGURATIONS = 300_000
"""Up to this many configurations, the layers are cached."""
_MAX_ENTRIES = 1 << 27
"""The maximum of configurations × values of θ in one pass. A layer has about a tenth."""


class Layer(NamedTuple):
    """The configurations after a given number of events, and the moves out of them."""

    counts: Ints
    """(configuration, node), as are the next two: the fields of a `GeneTree`."""
    sites: Ints
    carriers: Ints
    source: Ints
    """(move,), as are the rest. It does not decrease."""
    node: Ints
    target: Ints
    coalesces: Bools
    multiplicity: Floats


def count_configurations(locus: InfiniteLocus) -> float:
    """Return the number of ancestral configurations, without enumerating them.

    It is inf if there are over MAX_EVENTS layers, or if an index needs over 63 bits.
    """
    if locus.n + locus.haplotypes.shape[1] > MAX_EVENTS:
        return math.inf
    tree = build_gene_tree(locus)
    if _compute_strides(tree) is None:
        return math.inf
    # by_merged[v][j]: the number of joint states of v's children with j of them merged into v.
    by_merged = [np.ones(1) for _ in tree.parent]
    for node in reversed(range(len(tree.parent))):
        sizes = np.maximum(tree.counts[node] + np.arange(len(by_merged[node])), 1)
        total = float(by_merged[node] @ sizes)
        if node:
            parent = tree.parent[node]
            by_merged[parent] = np.convolve(by_merged[parent], [total + tree.sites[node] - 1, 1])
    return total


def compute_log_history_sum(locus: InfiniteLocus, coalescence: Floats, mutation: Floats) -> Floats:
    """Return log Σ_histories Π_events multiplicity/(m·((m−1)·coalescence + mutation)).

    This is L(θ)/θ^sites at rates (1, θ), and L(θ)·θ^(n−1) at rates (1/θ, 1). Either rate may be
    zero or negative. The sum is inf where a denominator is not positive.
    """
    coalescence, mutation = np.broadcast_arrays(coalescence, mutation)
    finite = np.minimum(coalescence, (locus.n - 1) * coalescence) + mutation > 0
    result = np.full(len(finite), np.inf)
    result[finite] = _sum_histories(
        locus, coalescence[finite], mutation[finite], 1, attrgetter("multiplicity")
    )
    return result


def compute_log_second_moment(
    locus: InfiniteLocus, proposal: int, theta: Floats, theta0: float
) -> Floats:
    """Return log E[w²] of a backward sampler driven by θ0: each coefficient c becomes c²/q."""
    tree = build_gene_tree(locus)
    if proposal == HUW:
        carrier_rates, noncarrier_rates = (
            table[0] for table in compute_huw_rates(locus.n, np.array([theta0]))
        )

    def compute_numerators(layer: Layer) -> Floats:
        count = layer.counts[layer.source, layer.node].astype(float)
        if proposal == GT:
            rate = _compute_gt_rates(tree, layer, theta0)
        elif proposal == SD:
            rate = count
        else:
            rate = count * _compute_huw_rates(tree, layer, carrier_rates, noncarrier_rates)
        return layer.multiplicity**2 * np.bincount(layer.source, rate)[layer.source] / rate

    log_sum = _sum_histories(locus, np.ones(len(theta)), theta, 2, compute_numerators)
    return log_sum + 2 * tree.sites.sum() * np.log(theta)


def _compute_gt_rates(tree: GeneTree, layer: Layer, theta0: float) -> Floats:
    source, node = layer.source, layer.node
    parent_count = np.where(
        layer.sites[source, node] == 1, layer.counts[source, tree.parent[node]], 0
    )
    mutation_rate = theta0 * (parent_count + 1) / layer.carriers[source, 0]
    return np.where(layer.coalesces, layer.counts[source, node] - 1, mutation_rate)


def _compute_huw_rates(
    tree: GeneTree, layer: Layer, carrier_rates: Floats, noncarrier_rates: Floats
) -> Floats:
    index = layer.carriers[:, :1], layer.carriers
    ancestors = _build_ancestor_matrix(tree)
    rates = (layer.sites * carrier_rates[index]) @ ancestors.T
    rates += (layer.sites * noncarrier_rates[index]) @ ~ancestors.T
    rates[~layer.sites.any(axis=1)] = 1
    return rates[layer.source, layer.node]


def _sum_histories(
    locus: InfiniteLocus,
    coalescence: Floats,
    mutation: Floats,
    power: int,
    compute_numerators: Callable[[Layer], Floats],
) -> Floats:
    """Return log Σ_histories Π_events numerator/denominator^power."""
    size = count_configurations(locus)
    m = np.arange(2, locus.n + 1)[:, None]
    log_total = np.zeros(len(mutation))
    width = max(1, int(_MAX_ENTRIES // size))
    for start in range(0, len(mutation), width):
        columns = slice(start, start + width)
        inverse_rate = (m * ((m - 1) * coalescence[columns] + mutation[columns])) ** -float(power)
        mass = np.ones((1, inverse_rate.shape[1]))
        layers = _list_layers(locus) if size <= _MAX_CACHED_CONFIGURATIONS else _iter_layers(locus)
        for layer in layers:
            first_move = np.append(0, np.cumsum(np.bincount(layer.source)))
            moves = csc_array((compute_numerators(layer), layer.target, first_move))
            mass = moves @ (mass * inverse_rate[layer.carriers[:, 0] - 2])
            scale = np.ones(len(mass)) @ mass
            mass /= scale
            log_total[columns] += np.log(scale)
    return log_total


@lru_cache(maxsize=2)
def _list_layers(locus: InfiniteLocus) -> list[Layer]:
    return list(_iter_layers(locus))


def _iter_layers(locus: InfiniteLocus) -> Iterator[Layer]:
    tree = build_gene_tree(locus)
    strides, ancestors = _compute_strides(tree), _build_ancestor_matrix(tree).astype(np.int16)
    assert strides is not None
    sites, counts, carriers = (field[None].astype(np.int16) for field in tree[1:])
    keys = np.zeros(1, np.int64)
    for _ in range(locus.n - 1 + tree.sites.sum()):
        source, node = np.nonzero((counts > 1) | (carriers == 1))
        count = counts[source, node].astype(float)
        coalesces = count > 1
        merges = ~coalesces & (sites[source, node] == 1)
        target_keys = keys[source] - strides[node] + merges * strides[tree.parent[node]]
        keys, target = np.unique(target_keys, return_inverse=True)
        multiplicity = np.maximum(count * (count - 1), 1)
        yield Layer(counts, sites, carriers, source, node, target, coalesces, multiplicity)

        move = np.empty(len(keys), np.intp)
        move[target] = np.arange(len(target))  # any one move into each new configuration
        source, node, coalesces, merges = source[move], node[move], coalesces[move], merges[move]
        counts, sites, carriers = counts[source], sites[source], carriers[source]
        row = np.arange(len(keys))
        counts[row, node] -= coalesces | merges
        counts[row, tree.parent[node]] += merges
        sites[row, node] -= ~coalesces
        carriers[row, node] -= merges
        carriers -= ancestors[node] * coalesces[:, None]


def _build_ancestor_matrix(tree: GeneTree) -> Bools:
    """Return a matrix (node, other): whether `other` is the node or one of its ancestors."""
    ancestors = np.eye(len(tree.parent), dtype=bool)
    for node, parent in enumerate(tree.parent):
        ancestors[node] |= ancestors[parent]
    return ancestors


def _compute_strides(tree: GeneTree) -> Ints | None:
    """Return the strides of a mixed-radix index of configurations, or None past 63 bits.

    A node's digit is its sequences plus its sites. Its children's indices are higher digits of its
    own: it loses a site only once they are all zero, so the two never collide.
    """
    nodes = len(tree.parent)
    radix = (tree.counts + np.bincount(tree.parent[1:], minlength=nodes) + 1).tolist()
    strides = [1] * nodes
    for node in reversed(range(1, nodes)):
        strides[node] = radix[tree.parent[node]]
        radix[tree.parent[node]] *= radix[node] + int(tree.sites[node]) - 1
    if radix[0] >= 2**63:
        return None
    for node in range(1, nodes):
        strides[node] *= strides[tree.parent[node]]
    return np.array(strides)
