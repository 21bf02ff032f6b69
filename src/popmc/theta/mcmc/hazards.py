"""The waiting times as cumulative hazards, so that the demography can change with those fixed.

The interval with k lineages, length t_k and m_k events ends at T_k. Its hazard

    z_k = k(k−1)·∫ dt/θ(t) + kλ·t_k

increases with t_k. Given the event counts, the density of z is proportional to

    Π_k exp(−z_k − k(Λ − λ)·t_k) · t_k^m_k / (k − 1 + λ·θ(T_k)),

whose last factor comes from the Jacobian dz_k/dt_k. Two parametrisations complement each other:

- With λ = Λ (`includes_events`), z_k is nearly Gamma(m_k + 1) whatever the demography. Intervals
  with many events keep their length, and the others follow the demography.
- With λ = 0 the whole tree follows the demography, which moves θ much further on star-like trees.
  The events then keep only their branches: Π t_k^m_k becomes Π l_b^m_b over the branches, and the
  counts per interval must be drawn again before their next use.

To change the demography, call `compute_hazards` or `resample_hazards`, then
`compute_log_conditional` for each proposal, and `commit_times` directly after that of an accepted
one. A tree above `max_root_height` has no event counts, so its node times are held fixed instead.
"""

import math

from numpy.random import Generator

from popmc.arrays import Floats, Ints
from popmc.jit import TRUE, jit_inline, jit_internal
from popmc.theta.mcmc.arithmetic import accept_proposal, accumulate_log, copy_vector
from popmc.theta.mcmc.coalescent_prior import compute_log_tree_density
from popmc.theta.mcmc.intensity import RELATIVE_RATE, START_TIME, compute_intensity
from popmc.theta.mcmc.state import Demography, Tree
from popmc.theta.mcmc.tree import count_tips, is_augmented

NEWTON_TOLERANCE = 1e-4
"""On g times the last step. The remaining error in t is about g·step²/2."""

MAX_JOINT_INTERVALS = 100
"""A larger tree has about this many hazards redrawn at a time in half of its updates."""


@jit_internal
def compute_hazards(tree: Tree, demography: Demography, includes_events: bool) -> float:
    """Store the tree's hazards, and return `compute_log_conditional`."""
    n, times, previous_intensity = count_tips(tree), tree.sorted_times, 0.0
    event_rate = tree.event_rate[0] * includes_events
    for interval in range(n - 1):
        k, intensity = n - interval, compute_intensity(demography, times[interval + 1])
        coalescence = (k - 1) * (intensity - previous_intensity) / demography.theta
        events = event_rate * (times[interval + 1] - times[interval])
        tree.hazards[0, interval], previous_intensity = k * (coalescence + events), intensity
    return compute_log_conditional(tree, demography, includes_events)


@jit_internal
def resample_hazards(tree: Tree, demography: Demography, rng: Generator) -> float:
    """Propose hazards that include events from Gamma(m_k + 1); return `compute_log_conditional`.

    At constant size the proposal is the exact conditional distribution.
    """
    log_density = compute_hazards(tree, demography, TRUE)
    if not is_augmented(tree):
        return log_density
    n, hazards, proposal = count_tips(tree), tree.hazards[0], tree.hazards[1]
    fraction = 1.0 if n <= MAX_JOINT_INTERVALS or rng.random() < 0.5 else MAX_JOINT_INTERVALS / n
    log_hastings, product = 0.0, 1.0
    for interval in range(n - 1):
        count, proposal[interval] = tree.interval_event_counts[interval], hazards[interval]
        if fraction == 1 or rng.random() < fraction:
            proposal[interval] = rng.standard_gamma(count + 1.0)
            ratio = hazards[interval] / proposal[interval]
            log_hastings, product = accumulate_log(log_hastings, product, ratio, count)
    new_log_density = _solve_times(tree, demography, proposal, TRUE)
    if not accept_proposal(new_log_density - log_density + log_hastings + math.log(product), rng):
        return log_density
    copy_vector(proposal, hazards)
    commit_times(tree)
    return new_log_density


@jit_inline
def compute_log_conditional(tree: Tree, demography: Demography, includes_events: bool) -> float:
    """Return the terms of the tree's log density that depend on the demography, with z fixed."""
    if is_augmented(tree):
        return _solve_times(tree, demography, tree.hazards[0], includes_events)
    return compute_log_tree_density(tree, demography)


@jit_inline
def commit_times(tree: Tree) -> None:
    """Move the nodes to the times of the last `compute_log_conditional`, which was finite."""
    if is_augmented(tree):
        copy_vector(tree.saved_time, tree.sorted_times)
        for node in range(count_tips(tree), len(tree.time)):
            tree.time[node] = tree.sorted_times[tree.rank[node]]


@jit_inline
def _solve_times(
    tree: Tree, demography: Demography, hazards: Floats, includes_events: bool
) -> float:
    """Store the sorted times in `saved_time`; return the log density of z, without exp(−Σ z_k)."""
    # Passing the whole tree would cost more than solving a small one.
    counts, rate, height = tree.interval_event_counts, tree.event_rate[0], tree.max_root_height
    log_density = _solve_intervals(
        demography, hazards, counts, rate, rate * includes_events, height, tree.saved_time
    )
    if includes_events or log_density == -math.inf:
        return log_density
    return log_density + _sum_branch_logs(
        tree.parent, tree.rank, tree.event_counts, tree.saved_time
    )


@jit_internal
def _sum_branch_logs(parent: Ints, rank: Ints, event_counts: Ints, sorted_times: Floats) -> float:
    """Return Σ m_b·log l_b."""
    total, product = 0.0, 1.0
    for node in range(len(parent) - 1):
        if event_counts[node]:
            length = sorted_times[rank[parent[node]]] - sorted_times[rank[node]]
            total, product = accumulate_log(total, product, length, event_counts[node])
    return total + math.log(product)


@jit_internal
def _solve_intervals(
    demography: Demography,
    hazards: Floats,
    event_counts: Ints,
    total_rate: float,
    included_rate: float,
    max_root_height: float,
    times: Floats,
) -> float:
    n, epochs = len(hazards) + 1, demography.epochs
    times[0], relative_rate, epoch = 0.0, 1.0, 0
    log_numerator, numerator, log_denominator, denominator = 0.0, 1.0, 0.0, 1.0
    for interval in range(n - 1):
        k, start, hazard = n - interval, times[interval], hazards[interval]
        coalescence_rate, event_rate = k * (k - 1) / demography.theta, k * included_rate
        length = 0.0
        while epoch + 1 < len(epochs):
            remainder = epochs[epoch + 1, START_TIME] - start - length
            epoch_hazard = (coalescence_rate * relative_rate + event_rate) * remainder
            if hazard <= epoch_hazard:
                break
            hazard, length, epoch = hazard - epoch_hazard, length + remainder, epoch + 1
            relative_rate = epochs[epoch, RELATIVE_RATE]
        step, rate_factor = _invert_hazard(
            hazard, coalescence_rate * relative_rate, event_rate, demography.growth
        )
        length, relative_rate = length + step, relative_rate * rate_factor
        times[interval + 1] = start + length
        if not start + length <= max_root_height or length == math.inf:
            return -math.inf
        if included_rate == 0:
            log_numerator -= k * total_rate * length
            continue
        log_numerator, numerator = accumulate_log(
            log_numerator, numerator, length, event_counts[interval]
        )
        jacobian = k - 1 + included_rate * demography.theta / relative_rate
        log_denominator, denominator = accumulate_log(log_denominator, denominator, jacobian, 1)
    return log_numerator + math.log(numerator) - log_denominator - math.log(denominator)


@jit_inline
def _invert_hazard(hazard: float, a: float, b: float, growth: float) -> tuple[float, float]:
    """Solve a·(exp(g·t) − 1)/g + b·t = `hazard`. Returns t and exp(g·t).

    Newton's method starts from a series in g·t if that is small. Otherwise it starts above the
    root for g > 0, where the function is convex, and below it for g < 0, so it is monotone.
    """
    reciprocal = 1 / (a + b)
    time = hazard * reciprocal
    if growth == 0:
        return time, 1.0
    u, p = growth * time, a * reciprocal
    if b == 0:
        return (math.log1p(u) / growth, 1 + u) if u > -1 else (math.inf, 1.0)
    if abs(u) < 0.5:
        time *= 1 - u * p * (1 / 2 - u * (p / 2 - 1 / 6))
    elif u > 0:
        time = min(time, math.log1p(u / p) / growth)
    while True:
        excess = math.expm1(growth * time)
        factor = 1 + excess if excess > -0.5 else math.exp(growth * time)
        step = (a * excess / growth + b * time - hazard) / (a * factor + b)
        time, change = time - step, growth * step
        if not abs(change) > NEWTON_TOLERANCE * max(1, abs(growth * time) / 100):
            return time, factor * (1 - change * (1 - change / 2))
