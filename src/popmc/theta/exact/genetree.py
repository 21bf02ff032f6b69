"""Haplotypes under infinite sites as a rooted gene tree (Griffiths and Tavaré 1994).

A node is a set of sites with the same carriers. Backwards in time, two sequences at a node may
coalesce, and a sequence alone in its subtree may lose a site. With its last site gone, it moves
to the parent node.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from popmc.arrays import Floats, Ints
from popmc.theta.locus import InfiniteLocus


class GeneTree(NamedTuple):
    """One entry per node. Node 0 is the root, and a parent comes before its children."""

    parent: Ints
    sites: Ints
    """Mutations on the edge above the node."""
    counts: Ints
    """Sequences with exactly the node's haplotype."""
    carriers: Ints
    """Sequences at the node or below it."""


@lru_cache(maxsize=16)
def build_gene_tree(locus: InfiniteLocus) -> GeneTree:
    """Return the gene tree of a locus.

    Clades are added by decreasing size, so a clade's parent is the last node with its sequences.
    """
    packed, sites = np.unique(np.packbits(locus.haplotypes.T, axis=1), axis=0, return_counts=True)
    clades = np.unpackbits(packed, axis=1, count=locus.n).astype(bool)
    carriers = clades.sum(axis=1)
    order = np.argsort(-carriers, kind="stable")
    sequence_nodes = np.zeros(locus.n, np.int64)
    parent = np.zeros(len(order) + 1, np.int64)
    for node, clade in enumerate(order, start=1):
        parent[node] = sequence_nodes[clades[clade].argmax()]
        sequence_nodes[clades[clade]] = node
    counts = np.bincount(sequence_nodes, minlength=len(parent))
    return GeneTree(parent, np.append(0, sites[order]), counts, np.append(locus.n, carriers[order]))


def compute_huw_rates(n: int, theta: Floats) -> tuple[Floats, Floats]:
    """Return one site's contribution to the proposal rate of a carrier and of a non-carrier.

    These are p/d and (1−p)/(m−d) of Hobolth, Uyenoyama and Wiuf (2008), with shape (θ, m, d) for
    d carriers among m ≤ n lineages. p is the probability, given that site alone, that the most
    recent event involved a carrier.
    """
    carrier_rates, noncarrier_rates = np.zeros((2, len(theta), n + 1, n + 1))
    log_factorial = np.append(gammaln(np.arange(n) + 1), np.full(n, np.inf))  # 1/(−j)! is 0
    for m in range(2, n + 1):
        d, k = np.arange(1, m)[:, None], np.arange(2, m + 1)
        # C(m−d−1, k−2)/C(m−1, k−1): the probability that one of k ancestors has d descendants.
        log_size = log_factorial[m - d - 1] - log_factorial[m - d - k + 1]
        size = (k - 1) * np.exp(log_size + log_factorial[m - k] - log_factorial[m - 1])
        waiting = 1 / (k[:, None] - 1 + theta)
        latest = (size * (d - 1) / np.maximum(m - k, 1)) @ waiting
        latest[0] = waiting[-1]
        p = np.minimum(latest / (size @ waiting), 1)
        carrier_rates[:, m, 1:m], noncarrier_rates[:, m, 1:m] = (p / d).T, ((1 - p) / (m - d)).T
    return carrier_rates, noncarrier_rates
