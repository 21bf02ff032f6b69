"""Compiled loops of the simulator.

Tips are numbered in the planar order of the tree, so the descendants of a branch are a range.
"""

import numpy as np

from popmc.arrays import Floats, Ints
from popmc.jit import jit_cached


@jit_cached
def build_branches(times: Floats, gaps: Ints, tip_ranges: Ints, lengths: Floats) -> None:
    """Fill `tip_ranges` (branch, 2) and `lengths`, with each branch before its ancestors.

    At `times[i]` the clades on both sides of the gap after tip `gaps[i]` coalesce. A uniformly
    random order of the gaps gives the ranked tree shapes of Kingman's coalescent.
    """
    n = len(times) + 1
    # Both are valid at the first and last tip of each current clade.
    opposite_tip, clade_time = np.arange(n), np.zeros(n)
    for i in range(n - 1):
        boundary = gaps[i] + 1
        first, last = opposite_tip[boundary - 1], opposite_tip[boundary]
        tip_ranges[2 * i, 0], tip_ranges[2 * i, 1] = first, boundary
        tip_ranges[2 * i + 1, 0], tip_ranges[2 * i + 1, 1] = boundary, last + 1
        lengths[2 * i] = times[i] - clade_time[first]
        lengths[2 * i + 1] = times[i] - clade_time[last]
        opposite_tip[first], opposite_tip[last] = last, first
        clade_time[first] = clade_time[last] = times[i]


@jit_cached
def apply_events(
    states: Ints, sites: Ints, tip_ranges: Ints, cumulative_transition: Floats, uniforms: Floats
) -> None:
    """Apply mutation events, ancestors first, to `states` (site, tip), which holds the root's."""
    last_state = len(cumulative_transition) - 1
    for event in range(len(sites)):
        site, start, stop = sites[event], tip_ranges[event, 0], tip_ranges[event, 1]
        parent, child = states[site, start], 0
        while child < last_state and cumulative_transition[parent, child] <= uniforms[event]:
            child += 1
        for tip in range(start, stop):
            states[site, tip] = child
