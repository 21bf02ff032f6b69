"""The likelihood of branches under the stepwise model, given the states at their ends."""

import math

from numpy.random import Generator

from popmc.arrays import Floats, Ints
from popmc.jit import jit_inline, jit_internal
from popmc.theta.mcmc.arithmetic import accumulate_log, sample_index
from popmc.theta.mcmc.state import Partials, SiteModel, Tree
from popmc.theta.mcmc.stepwise_transitions import (
    StepTable,
    compute_transition_probability,
    tabulate_steps,
)
from popmc.theta.mcmc.tree import get_branch_length, get_root


@jit_inline
def is_stepwise(model: SiteModel) -> bool:
    return model.ladder.state_count > 0


@jit_inline
def tabulate_branch(
    model: SiteModel, first: int, second: int, length: float, margin: int, buffer: Floats
) -> StepTable:
    """Return the table of a branch between two nodes, for `margin` more than their distance."""
    states, distance = model.ladder.states, 0
    for site in range(states.shape[1]):
        distance = max(distance, abs(states[first, site] - states[second, site]))
    mean = model.rate[0] * length
    return tabulate_steps(mean, distance + margin, model.ladder.state_count, buffer)


@jit_internal
def compute_stepwise_branch(
    model: SiteModel, partials: Partials, first: int, second: int, length: float
) -> float:
    """Return the log probability of one node's states given the other's."""
    table = tabulate_branch(model, first, second, length, 0, partials.branch_tables[0])
    states, total, product = model.ladder.states, 0.0, 1.0
    for site in range(states.shape[1]):
        value = compute_transition_probability(table, states[first, site], states[second, site])
        total, product = accumulate_log(total, product, value, 1)
    return total + math.log(product)


@jit_internal
def compute_state_log_likelihood(
    tree: Tree, model: SiteModel, partials: Partials, scale: float
) -> float:
    """Return log P(all states | tree) up to a constant, with every branch times `scale`."""
    total = 0.0
    for node in range(get_root(tree)):
        length = scale * get_branch_length(tree, node)
        total += compute_stepwise_branch(model, partials, node, tree.parent[node], length)
    return total


@jit_inline
def count_new_steps(own: Ints, bottom: Ints, top: Ints) -> int:
    """Count the steps from a node's states to the nearest between the ends of a branch."""
    count = 0
    for site in range(len(own)):
        low, high = min(bottom[site], top[site]), max(bottom[site], top[site])
        count += max(low - own[site], 0) + max(own[site] - high, 0)
    return count


@jit_internal
def sum_stepwise_junction(
    model: SiteModel,
    partials: Partials,
    node: int,
    neighbours: tuple[int, int, int],
    lengths: tuple[float, float, float],
    commit: bool,
    rng: Generator,
) -> float:
    """See `state_moves._sum_junction`. Only states near the neighbours' are candidates."""
    states, count, buffers = model.ladder.states, model.ladder.state_count, partials.branch_tables
    margin, spread, rate = _compute_margin(model, lengths), 0, model.rate[0]
    for site in range(states.shape[1]):
        low, high = _get_candidates(model, neighbours, site, margin)
        spread = max(spread, high - low)
    first = tabulate_steps(rate * lengths[0], spread, count, buffers[0])
    second = tabulate_steps(rate * lengths[1], spread, count, buffers[1])
    third = tabulate_steps(rate * lengths[2], spread, count, buffers[2])
    total, product = 0.0, 1.0
    for site in range(states.shape[1]):
        low, high = _get_candidates(model, neighbours, site, margin)
        weights, likelihood = buffers[3, : high - low + 1], 0.0
        for i in range(len(weights)):
            weights[i] = (
                compute_transition_probability(first, low + i, states[neighbours[0], site])
                * compute_transition_probability(second, low + i, states[neighbours[1], site])
                * compute_transition_probability(third, low + i, states[neighbours[2], site])
            )
            likelihood += weights[i]
        total, product = accumulate_log(total, product, likelihood, 1)
        if commit:
            states[node, site] = low + (sample_index(weights, rng) if high > low else 0)
    return total + math.log(product)


@jit_inline
def has_candidate_states(
    model: SiteModel,
    node: int,
    neighbours: tuple[int, int, int],
    lengths: tuple[float, float, float],
) -> bool:
    margin, states = _compute_margin(model, lengths), model.ladder.states[node]
    for site in range(len(states)):
        low, high = _get_candidates(model, neighbours, site, margin)
        if not low <= states[site] <= high:
            return False
    return True


@jit_inline
def _compute_margin(model: SiteModel, lengths: tuple[float, float, float]) -> int:
    """Return how far a node is likely to be outside the range of its neighbours' states."""
    mean = model.rate[0] * max(min(lengths), 0.0)
    return int(min(0.6 + 2 * math.sqrt(mean), model.ladder.state_count))


@jit_inline
def _get_candidates(
    model: SiteModel, neighbours: tuple[int, int, int], site: int, margin: int
) -> tuple[int, int]:
    states = model.ladder.states
    a, b, c = states[neighbours[0], site], states[neighbours[1], site], states[neighbours[2], site]
    return max(min(a, b, c) - margin, 0), min(max(a, b, c) + margin, model.ladder.state_count - 1)
