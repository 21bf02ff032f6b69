"""An initial tree that is close to the data, and compatible with them under infinite sites.

Two sequences share as many derived states as there are mutations above their common ancestor,
so average linkage on that count recovers a perfect phylogeny and tolerates recurrent mutation.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from popmc.arrays import Bools, Ints
from popmc.theta.locus import (
    FiniteLocus,
    InfiniteLocus,
    Locus,
    get_theta_factor,
    has_stepwise_states,
)
from popmc.theta.mcmc.allocation import allocate_tree, hash_clades
from popmc.theta.mcmc.kernels import assign_mutations
from popmc.theta.mcmc.state import Tree

MAX_COMPARISONS = 2_000_000
"""States read in search of one sequence's neighbours; a larger sample is thinned."""


def estimate_watterson_theta(locus: Locus, mutation_count: float | None = None) -> float:
    """Return Watterson's estimate of the θ that loci share, counting at least one mutation."""
    if mutation_count is None:
        mutation_count = float(_find_derived_states(locus)[1].sum())
    site_count = locus.sites if isinstance(locus, FiniteLocus) else 1
    harmonic_number = float(np.sum(1 / np.arange(1, locus.n)))
    return max(mutation_count, 1) / site_count / harmonic_number / get_theta_factor(locus)


class InitialTreeBuilder:
    """The clustering of a locus, from which any number of initial trees can be drawn."""

    def __init__(self, locus: Locus) -> None:
        self.locus = locus
        derived, weights = _find_derived_states(locus)
        self.mutation_count = float(weights.sum())
        """The minimum number of mutations that could explain the data, if each state arose once."""
        groups: dict[bytes, list[int]] = {}
        for tip, row in enumerate(np.packbits(derived, axis=1)):
            groups.setdefault(row.tobytes(), []).append(tip)
        self._groups = list(groups.values())
        distinct = derived[[group[0] for group in self._groups]].astype(np.float32)
        shared = (distinct * weights.astype(np.float32)) @ distinct.T
        self._depths = np.diagonal(shared).astype(float)
        self._clades = hash_clades(locus)
        self._merges = _cluster_by_average_linkage(shared)

    def sample_tree(self, theta: float, rng: Generator) -> Tree:
        """Return a tree with random ties and the expected waiting times at θ."""
        n, tree = self.locus.n, allocate_tree(self.locus)
        pairs, heights = self._join_clusters(rng)
        k = np.arange(n, 1, -1)
        tree.sorted_times[1:] = np.cumsum(theta / (k * (k - 1)))
        tree.time[n + np.argsort(heights[n:], kind="stable")] = tree.sorted_times[1:]
        tree.children[n:] = pairs
        tree.parent[tree.children[n:]] = np.arange(n, 2 * n - 1)[:, None]
        if isinstance(self.locus, InfiniteLocus):
            log_likelihood = assign_mutations(tree, self._clades)
            if log_likelihood == -np.inf:
                raise ValueError("the haplotypes do not fit one rooted tree")
        return tree

    def _join_clusters(self, rng: Generator) -> tuple[list[tuple[int, int]], list[float]]:
        """Return each inner node's children, and each node's height in mutations."""
        pairs: list[tuple[int, int]] = []
        heights = [0.0] * self.locus.n

        def add_parent(first: int, second: int, height: float) -> int:
            pairs.append((first, second))
            heights.append(max(height + rng.random(), heights[first], heights[second]))
            return len(heights) - 1

        roots = []
        for group in self._groups:
            queue = rng.permutation(group).tolist()
            for i in range(len(group) - 1):
                queue.append(add_parent(queue[2 * i], queue[2 * i + 1], 0))
            roots.append(queue[-1])
        depths = self._depths.copy()
        for survivor, absorbed, shared in self._merges:
            depths[survivor] = (depths[survivor] + depths[absorbed]) / 2
            roots[survivor] = add_parent(
                roots[survivor], roots[absorbed], depths[survivor] - shared
            )
        return pairs, heights


def _cluster_by_average_linkage(similarity: NDArray[np.floating]) -> list[tuple[int, int, float]]:
    """Return merges (survivor, absorbed, similarity), children first, by nearest neighbours.

    It works in place: scipy's would copy the matrix twice and slow every start by its import.
    """
    np.fill_diagonal(similarity, -np.inf)
    merges: list[tuple[int, int, float]] = []
    chain = [0]
    while len(merges) < len(similarity) - 1:
        row = similarity[chain[-1]]
        nearest = int(row.argmax())
        if len(chain) == 1 or row[nearest] > row[chain[-2]]:
            chain.append(nearest)
            continue
        absorbed, survivor = chain.pop(), chain.pop()
        merges.append((survivor, absorbed, float(row[survivor])))
        similarity[survivor] = similarity[:, survivor] = (similarity[survivor] + row) / 2
        similarity[:, absorbed] = -np.inf
        chain = chain or [survivor]
    return merges


def _find_derived_states(locus: Locus) -> tuple[Bools, Ints]:
    """Return a (sequence, feature) matrix of states that the root lacks, and their site counts."""
    if isinstance(locus, InfiniteLocus):
        return locus.haplotypes, np.ones(locus.haplotypes.shape[1], int)
    states = _resolve_states(locus)
    if has_stepwise_states(locus):  # Each step away from the median is a feature.
        steps = states - np.median(states, axis=0).astype(int)
        features = [
            steps >= s if s > 0 else steps < s for s in range(steps.min() + 1, steps.max() + 1)
        ]
    else:
        ancestor = _find_midpoint(states, locus.repeats)
        observed = np.flatnonzero(np.bincount(states.ravel()))
        features = [(states == state) & (ancestor != state) for state in observed]
    columns, weights = [np.empty((locus.n, 0), bool)], [locus.repeats[:0]]
    for carriers in features:
        columns.append(carriers[:, carriers.any(axis=0)])
        weights.append(locus.repeats[carriers.any(axis=0)])
    return np.hstack(columns), np.concatenate(weights)


def _resolve_states(locus: FiniteLocus) -> Ints:
    """Return one state per code. A gap takes that of the nearest sequence with no gap there.

    Filling gaps with the commonest state instead would pull partial sequences out of their clades.
    """
    states = np.empty_like(locus.patterns)
    for pattern, codes in enumerate(locus.patterns.T):
        support = np.bincount(codes, minlength=len(locus.state_masks)) @ locus.state_masks
        states[:, pattern] = (locus.state_masks * support).argmax(axis=1)[codes]
    variable = np.flatnonzero((states != states[0]).any(axis=0))
    observed, weights = states[:, variable], locus.repeats[variable].astype(np.float32)
    gap = np.asarray(locus.state_masks.all(axis=1))[locus.patterns[:, variable]]
    for row in np.flatnonzero(gap.any(axis=1)):
        others = np.arange(0, locus.n, 1 + locus.n * len(variable) // MAX_COMPARISONS)
        shared = ~gap[others] & ~gap[row]
        distance = ((shared & (observed[others] != observed[row])) @ weights + 0.5) / (
            shared @ weights + 1
        )
        nearest, gaps = others[np.argsort(distance)], np.flatnonzero(gap[row])
        donors = nearest[gap[np.ix_(nearest, gaps)].argmin(axis=0)]
        states[row, variable[gaps]] = observed[donors, gaps]
    return states


def _find_midpoint(states: Ints, pattern_counts: Ints) -> Ints:
    """Return a sequence halfway between the two most distant: approximately the root."""
    first = states[((states != states[0]) @ pattern_counts).argmax()]
    second = states[((states != first) @ pattern_counts).argmax()]
    differ = np.flatnonzero(first != second)
    # Going from the first to the second, the first's rarest states change earliest.
    differ = differ[np.argsort((states[:, differ] == first[differ]).sum(axis=0), kind="stable")]
    switched = differ[np.cumsum(pattern_counts[differ]) <= pattern_counts[differ].sum() / 2]
    midpoint = first.copy()
    midpoint[switched] = second[switched]
    return midpoint
