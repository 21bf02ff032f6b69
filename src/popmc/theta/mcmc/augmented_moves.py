"""Moves that hold the number of events on each branch fixed.

With m_b events on a branch of length l_b and Λ events per unit of length, the tree's density is
its prior times exp(−Λ·Σ l_b) · Π l_b^m_b, whatever states the events produced. No move here takes
the root above `tree.max_root_height`.
"""

import math

from numpy.random import Generator

from popmc.jit import jit_internal
from popmc.theta.mcmc.arithmetic import accept_proposal, accumulate_log
from popmc.theta.mcmc.coalescent_prior import compute_log_theta_density, index_intensities
from popmc.theta.mcmc.local_move import apply_local_move, propose_local_move
from popmc.theta.mcmc.state import Demography, LogThetaPrior, Tree
from popmc.theta.mcmc.tree import count_tips, get_branch_length, get_root

SLICE_WIDTH = 3.0
"""In log θ."""


@jit_internal
def update_nodes(tree: Tree, demography: Demography, rng: Generator) -> None:
    """Move each inner node in time, and swap subtrees across its branch if that has no event."""
    index_intensities(tree, demography)
    for node in range(count_tips(tree), get_root(tree)):
        first, second, sibling, time, log_ratio = propose_local_move(
            tree, demography, node, tree.event_counts[node] == 0, rng
        )
        parent_time = tree.time[tree.parent[node]]
        log_ratio -= tree.event_rate[0] * (time - tree.time[node])
        product = 1.0
        for branch, length in (
            (first, time - tree.time[first]),
            (second, time - tree.time[second]),
            (sibling, parent_time - tree.time[sibling]),
            (node, parent_time - time),
        ):
            factor = length / get_branch_length(tree, branch)
            log_ratio, product = accumulate_log(
                log_ratio, product, factor, tree.event_counts[branch]
            )
        if product != 1:
            log_ratio += math.log(product)
        if accept_proposal(log_ratio, rng):
            apply_local_move(tree, demography, node, first, second, sibling, time)


@jit_internal
def resample_interval_event_counts(tree: Tree, rng: Generator) -> None:
    """Draw each event's time uniformly along its branch, and count the events by interval."""
    counts = tree.interval_event_counts
    for interval in range(len(counts)):
        counts[interval] = 0
    for node in range(get_root(tree)):
        first_interval = tree.rank[node]
        interval_count = tree.rank[tree.parent[node]] - first_interval
        if interval_count == 1:
            counts[first_interval] += tree.event_counts[node]
            continue
        for _ in range(tree.event_counts[node]):
            time = tree.time[node] + get_branch_length(tree, node) * rng.random()
            interval, remaining = first_interval, interval_count
            while remaining > 1:  # a branchless binary search
                half = remaining // 2
                interval += half * (tree.sorted_times[interval + half] <= time)
                remaining -= half
            counts[interval] += 1


@jit_internal
def resample_theta(
    tree: Tree, collapsed: bool, prior: LogThetaPrior, coordinate: float, rng: Generator
) -> float:
    """Return θ's coordinate after a slice-sampling update (Neal 2003).

    If `collapsed`, the waiting times are integrated out, and must be resampled next.
    """
    if prior.low == prior.high:
        return coordinate
    level = compute_log_theta_density(tree, collapsed, prior, coordinate)
    level -= rng.standard_exponential()
    left = coordinate - SLICE_WIDTH * rng.random()
    left, right = max(left, prior.low), min(left + SLICE_WIDTH, prior.high)
    while True:
        proposal = left + (right - left) * rng.random()
        if proposal == coordinate:
            return proposal
        if compute_log_theta_density(tree, collapsed, prior, proposal) >= level:
            return proposal
        if proposal < coordinate:
            left = proposal
        else:
            right = proposal
