"""The compiled form of `theta.demography`: the tree's prior density under a `Demography`.

It is Π ρ(T_i) · exp(−S/θ) / θ^(n−1), where S is computed from the intensities I(T_i).

Constant size is the fast case. With m_k events while there are k lineages, and Λ events per unit of
branch length, its waiting times t_k are independent Gamma(m_k + 1, rate k(k−1)/θ + kΛ), so they can
be integrated out. `hazards` does the same work for any demography.
"""

import math

from numpy.random import Generator

from popmc.arrays import Floats
from popmc.jit import jit_inline, jit_internal
from popmc.theta.mcmc.arithmetic import accumulate_log
from popmc.theta.mcmc.intensity import (
    compute_intensity,
    compute_log_rate,
    invert_intensity,
    is_constant,
)
from popmc.theta.mcmc.state import Demography, LogThetaPrior, Tree
from popmc.theta.mcmc.time_buckets import index_times, sum_clipped_times, update_time
from popmc.theta.mcmc.tree import count_tips, is_augmented, set_bucket_edges


@jit_inline
def evaluate_prior(prior: LogThetaPrior, coordinate: float) -> tuple[float, float]:
    """Return the log θ at `coordinate`, and its log prior density."""
    if not prior.low <= coordinate <= prior.high:
        return coordinate, -math.inf
    if prior.spacing == 0:
        return coordinate, 0.0
    cell = min(int((coordinate - prior.low) / prior.spacing), len(prior.log_weight) - 1)
    return prior.low + (cell + 0.5) * prior.spacing, prior.log_weight[cell]


@jit_inline
def compute_sufficient_statistic(sorted_times: Floats) -> float:
    """Return S = Σ k(k−1)·t_k."""
    n, total = len(sorted_times), 0.0
    for i in range(1, n):
        total += 2 * (n - i) * sorted_times[i]
    return total


@jit_internal
def compute_log_tree_density(tree: Tree, demography: Demography) -> float:
    """Return the tree's log prior density, from `tree.sorted_times`."""
    n, total = count_tips(tree), 0.0
    for i in range(1, n):
        total += compute_log_rate(demography, tree.sorted_times[i])
        total -= (
            2 * (n - i) * compute_intensity(demography, tree.sorted_times[i]) / demography.theta
        )
    return total - (n - 1) * math.log(demography.theta)


@jit_internal
def index_intensities(tree: Tree, demography: Demography) -> None:
    """Prepare `tree.buckets` for a round of `compute_log_prior_ratio` and `set_node_time`."""
    n, edges = count_tips(tree), tree.buckets.edges
    set_bucket_edges(tree)
    for i in range(len(edges)):
        edges[i] = compute_intensity(demography, edges[i])
    for i in range(n - 1):
        tree.intensities[i] = compute_intensity(demography, tree.time[n + i])
    index_times(tree.buckets, tree.intensities)


@jit_inline
def set_node_time(tree: Tree, demography: Demography, node: int, time: float) -> None:
    tree.time[node], intensity = time, compute_intensity(demography, time)
    update_time(tree.buckets, tree.intensities, node - count_tips(tree), intensity)


@jit_inline
def compute_log_prior_ratio(tree: Tree, demography: Demography, node: int, time: float) -> float:
    """Return the change in the log density if `node` moved to `time`.

    Over inner nodes, S = 2·Σ_i I(T_i) + 2·Σ_{i<j} min(I(T_i), I(T_j)), which needs no sorting.
    """
    old, new = tree.intensities[node - count_tips(tree)], compute_intensity(demography, time)
    if new == math.inf:
        return -math.inf
    clipped = sum_clipped_times(tree.buckets, min(old, new), max(old, new))
    log_ratio = -(2 * (new - old + clipped) if new > old else -2 * clipped) / demography.theta
    if is_constant(demography):
        return log_ratio
    log_rate = compute_log_rate(demography, tree.time[node])
    return log_ratio + compute_log_rate(demography, time) - log_rate


@jit_inline
def sample_prior_times(tree: Tree, demography: Demography, rng: Generator) -> None:
    """Fill `tree.sorted_times` from the coalescent. Lineages that never coalesce get inf."""
    n, intensity = count_tips(tree), 0.0
    for k in range(n, 1, -1):
        intensity += demography.theta * rng.standard_exponential() / (k * (k - 1))
        tree.sorted_times[n - k + 1] = invert_intensity(demography, intensity)


@jit_internal
def resample_waiting_times(tree: Tree, theta: float, rng: Generator) -> bool:
    """Draw the waiting times given the event counts; reject a root above `max_root_height`."""
    n, times = count_tips(tree), tree.sorted_times
    for interval in range(n - 1):
        k, event_count = n - interval, tree.interval_event_counts[interval]
        gamma = rng.standard_gamma(event_count + 1.0) if event_count else rng.standard_exponential()
        times[interval + 1] = times[interval] + gamma / (k * ((k - 1) / theta + tree.event_rate[0]))
    accepted = times[n - 1] <= tree.max_root_height
    for node in range(n, 2 * n - 1):
        if accepted:
            tree.time[node] = times[tree.rank[node]]
        else:
            times[tree.rank[node]] = tree.time[node]
    return accepted


@jit_internal
def compute_log_theta_density(
    tree: Tree, collapsed: bool, prior: LogThetaPrior, coordinate: float
) -> float:
    """Return the log conditional density of θ's coordinate, up to a constant.

    It is conditional on the tree or, if `collapsed`, on the event counts per interval.
    """
    log_theta, log_prior = evaluate_prior(prior, coordinate)
    theta, n = math.exp(log_theta), count_tips(tree)
    if not collapsed:
        statistic = compute_sufficient_statistic(tree.sorted_times)
        return log_prior - (n - 1) * log_theta - statistic / theta
    # Each interval contributes θ^m / (k − 1 + Λθ)^(m + 1).
    total, product, event_count = 0.0, 1.0, 0
    for interval in range(n - 1):
        count = tree.interval_event_counts[interval]
        event_count += count
        rate = n - interval - 1 + tree.event_rate[0] * theta
        total, product = accumulate_log(total, product, rate, count + 1)
    return log_prior + event_count * log_theta - total - math.log(product)


@jit_inline
def can_collapse(tree: Tree) -> bool:
    """Return whether means over the waiting times, given the event counts, have a closed form.

    The closed forms ignore `max_root_height`. A Chernoff bound, which holds at every θ, shows
    whether the counts make a higher root negligible: under 1e-6.
    """
    if tree.max_root_height == math.inf or not is_augmented(tree):
        return is_augmented(tree)
    n, height_in_events = count_tips(tree), 0.0
    for interval in range(n - 1):
        height_in_events += (tree.interval_event_counts[interval] + 1) / (n - interval)
    return tree.event_rate[0] * tree.max_root_height - math.log(4) * height_in_events > 14


@jit_inline
def compute_score(tree: Tree, collapsed: bool, theta: float) -> float:
    """Return S/θ − (n−1), whose posterior mean is d log L / d log θ.

    If `collapsed`, return its mean over the waiting times, given the event counts per interval.
    """
    n = count_tips(tree)
    if not collapsed:
        return compute_sufficient_statistic(tree.sorted_times) / theta - (n - 1)
    total = 0.0
    for interval in range(n - 1):
        k, shape = n - interval, tree.interval_event_counts[interval] + 1
        total += shape * (k - 1) / (k - 1 + tree.event_rate[0] * theta)
    return total - (n - 1)


@jit_inline
def compute_growth_score(tree: Tree, collapsed: bool, theta: float) -> float:
    """Return the score for ε at 0 if k lineages had θ·exp(−ε/√k), with θ at its maximum.

    It is Σ (1 − e_k/ē)/√k, where e_k = k(k−1)·t_k: positive if the oldest intervals are short, as
    under growth. If `collapsed`, t_k is replaced by its mean given the interval's event count.
    """
    n, times = count_tips(tree), tree.sorted_times
    total, weight_sum, weighted_total = 0.0, 0.0, 0.0
    for interval in range(n - 1):
        k, length = n - interval, times[interval + 1] - times[interval]
        if collapsed:
            rate = k * ((k - 1) / theta + tree.event_rate[0])
            length = (tree.interval_event_counts[interval] + 1) / rate
        statistic, weight = k * (k - 1) * length, 1 / math.sqrt(k)
        total += statistic
        weight_sum += weight
        weighted_total += weight * statistic
    return weight_sum - (n - 1) * weighted_total / total
