"""Drawing the number of events on each branch, or the nodes' states, given the tree and the data.

Each site is sampled from the root down by inversion, with one uniform number that is rescaled as
it is used. "No event below this point" is always the first outcome, so subtrees and whole runs of
sites with no event are skipped in one step.
A state index is flat over (category, state, pattern).
"""

import math

from numpy.random import Generator

from popmc.arrays import Floats
from popmc.jit import jit_inline, jit_inline_ir, jit_internal, jit_vectorised
from popmc.theta.mcmc.arithmetic import copy_vector
from popmc.theta.mcmc.pruning import compute_partials
from popmc.theta.mcmc.site_history import (
    BASE_COUNT,
    clear_history,
    has_history,
    record_path,
    record_variable_site,
    sample_multinomial,
)
from popmc.theta.mcmc.state import Partials, SiteModel, Tree
from popmc.theta.mcmc.tree import count_tips, get_branch_length, get_root


@jit_internal
def resample_mutation_counts(
    tree: Tree, model: SiteModel, partials: Partials, rng: Generator
) -> None:
    """Replace `tree.event_counts` and `model.history` by a draw from their exact conditional."""
    compute_partials(tree, model, partials, 1.0)
    _compute_no_event_partials(tree, model, partials)
    for node in range(len(tree.time)):
        tree.event_counts[node] = 0
    clear_history(model.history)
    root, pattern_count = get_root(tree), len(partials.pattern_counts)
    prior, inside, no_event = model.root_distribution, partials.inside[root], partials.outside[root]
    for pattern in range(pattern_count):
        likelihood = no_event_likelihood = 0.0
        for i in range(pattern, len(prior), pattern_count):
            likelihood += prior[i] * inside[i]
            no_event_likelihood += prior[i] * no_event[i]
        hazard = math.log(likelihood / no_event_likelihood)
        no_event_site_count = partials.pattern_counts[pattern]
        remaining_sites = float(no_event_site_count)
        while hazard > 0:
            # The number of sites up to the next one with an event is geometric.
            remaining_sites -= (
                1 + rng.standard_exponential() // hazard if no_event_likelihood > 0 else 1
            )
            if remaining_sites < 0:
                break
            mass, index = (likelihood - no_event_likelihood) * rng.random(), pattern
            for i in range(pattern, len(prior), pattern_count):
                if mass >= 0 and prior[i] * (inside[i] - no_event[i]) > 0:
                    mass, index = mass - prior[i] * (inside[i] - no_event[i]), i
            partials.site_states[root] = index
            uniform = 1 - (1 - no_event[index] / inside[index]) * rng.random()
            _sample_site_events(tree, model, partials, uniform, rng)
            no_event_site_count -= 1
        if has_history(model) and no_event_site_count:
            _record_no_event_sites(model, partials, root, pattern, no_event_site_count, rng)


@jit_internal
def sample_node_states(tree: Tree, model: SiteModel, partials: Partials, rng: Generator) -> None:
    """Fill `partials.node_states` by an exact draw of every node's state at every site."""
    compute_partials(tree, model, partials, 1.0)
    root, pattern_count, site = get_root(tree), len(partials.pattern_counts), 0
    prior, inside, states = model.root_distribution, partials.inside, partials.node_states
    for pattern in range(pattern_count):
        likelihood = 0.0
        for i in range(pattern, len(prior), pattern_count):
            likelihood += prior[i] * inside[root, i]
        for _ in range(partials.pattern_counts[pattern]):
            mass = likelihood * rng.random()
            for i in range(pattern, len(prior), pattern_count):
                if mass >= 0 and prior[i] * inside[root, i] > 0:
                    mass, states[root, site] = mass - prior[i] * inside[root, i], i // pattern_count
            for node in tree.node_list[1:]:
                index = states[tree.parent[node], site] * pattern_count + pattern
                mean = model.rate[0] * get_branch_length(tree, node)
                mass = rng.random() * partials.branch_partials[node, index] * math.exp(mean)
                if mass >= inside[node, index]:
                    mass -= inside[node, index]
                    _, index = _invert_branch_series(
                        model, partials, inside[node], index, mean, mass
                    )
                states[node, site] = index // pattern_count
            site += 1


@jit_inline
def _compute_no_event_partials(tree: Tree, model: SiteModel, partials: Partials) -> None:
    """Store in `outside` the part of `branch_partials` with no event on or below the branch."""
    no_event, size = partials.outside, len(model.transition) * len(partials.pattern_counts)
    for i in range(len(tree.time) - 1, -1, -1):
        node = tree.node_list[i]
        mean = model.rate[0] * get_branch_length(tree, node) if i else 0.0
        for category in range(len(model.category_rates)):
            probability, start = math.exp(-mean * model.category_rates[category]), category * size
            out = no_event[node, start : start + size]
            if node < count_tips(tree):
                inside = partials.inside[node, start:]
                for j in range(size):
                    out[j] = probability * inside[j]
            else:
                first = no_event[tree.children[node, 0], start:]
                second = no_event[tree.children[node, 1], start:]
                _multiply_rows(probability, first, second, partials.scale_factors[node], out)


@jit_inline_ir
def _record_no_event_sites(
    model: SiteModel, partials: Partials, root: int, pattern: int, site_count: int, rng: Generator
) -> None:
    """Draw the bases of a pattern's sites that have no event. Only gaps leave a choice."""
    weights, pattern_count = partials.scratch[0, :BASE_COUNT], len(partials.pattern_counts)
    for base in range(BASE_COUNT):
        weights[base] = 0.0
        first = base * pattern_count + pattern
        for i in range(first, len(model.root_distribution), BASE_COUNT * pattern_count):
            weights[base] += model.root_distribution[i] * partials.outside[root, i]
    sample_multinomial(site_count, weights, rng)
    for base in range(BASE_COUNT):
        model.history.invariant_counts[base] += int(weights[base])


@jit_vectorised
def _multiply_rows(
    factor: float, first: Floats, second: Floats, scale_factors: Floats, out: Floats
) -> None:
    for start in range(0, len(out), len(scale_factors)):
        x, y, row = first[start:], second[start:], out[start:]
        for p in range(len(scale_factors)):
            row[p] = factor * x[p] * y[p] / scale_factors[p]


@jit_inline_ir
def _sample_site_events(
    tree: Tree, model: SiteModel, partials: Partials, uniform: float, rng: Generator
) -> None:
    """Add one site's events to `tree.event_counts` and the history, given the root's state."""
    stack, root, no_event = tree.node_list, get_root(tree), partials.outside
    stack[0], stack[1], size = tree.children[root, 0], tree.children[root, 1], 2
    pattern_count = len(partials.pattern_counts)
    category, root_index = divmod(partials.site_states[root], len(model.transition) * pattern_count)
    offset, rate = partials.site_states[root] - root_index, model.category_rates[category]
    branch_count, site_event_count, is_variable = 0, 0, False
    while size:
        size -= 1
        node = stack[size]
        index = partials.site_states[tree.parent[node]]
        mass = uniform * partials.branch_partials[node, index]
        if mass < no_event[node, index]:
            uniform = mass / no_event[node, index]
            continue
        mean = rate * model.rate[0] * get_branch_length(tree, node)
        no_event_probability = math.exp(-mean)
        unchanged_mass = no_event_probability * partials.inside[node, index]
        if mass < unchanged_mass:
            uniform = mass / unchanged_mass
        else:
            mass = (mass - unchanged_mass) / no_event_probability
            inside, start = partials.inside[node, offset:], index - offset
            event_count, end = _invert_branch_series(model, partials, inside, start, mean, mass)
            partials.site_events[branch_count, 0] = node
            partials.site_events[branch_count, 1] = event_count
            branch_count, site_event_count = branch_count + 1, site_event_count + event_count
            if has_history(model):
                bases = start // pattern_count, end // pattern_count
                is_variable |= record_path(model, bases, event_count, partials.scratch[0], rng)
            index, uniform = offset + end, rng.random()
        if node >= count_tips(tree):
            partials.site_states[node] = index
            stack[size], stack[size + 1] = tree.children[node, 0], tree.children[node, 1]
            size += 2
    if has_history(model) and not is_variable:
        base = root_index // pattern_count
        model.history.invariant_counts[base] += 1
        model.history.transition_counts[base, base] -= site_event_count
        return
    record_variable_site(model.history, site_event_count)
    for i in range(branch_count):
        tree.event_counts[partials.site_events[i, 0]] += partials.site_events[i, 1]


@jit_inline
def _invert_branch_series(
    model: SiteModel, partials: Partials, inside: Floats, index: int, mean: float, mass: float
) -> tuple[int, int]:
    """Invert Σ_k≥1 Σ_b mean^k/k! · P^k[a, b] · inside[b] at `mass`, within one category.

    `index` is the state index of a. Returns k and the state index of b.
    """
    state_count, pattern_count = len(model.transition), len(partials.pattern_counts)
    pattern = index % pattern_count
    row, previous_row = partials.scratch[0, :state_count], partials.scratch[1, :state_count]
    copy_vector(model.transition[index // pattern_count], row)
    weight, largest_term, mode = 1.0, 0.0, (1, index)
    for event_count in range(1, len(partials.poisson_weights) + int(3 * mean)):
        weight *= mean / event_count
        for b in range(state_count):
            term = weight * row[b] * inside[b * pattern_count + pattern]
            mass -= term
            if term > 0 and mass <= 0:
                return event_count, b * pattern_count + pattern
            if term > largest_term:
                largest_term, mode = term, (event_count, b * pattern_count + pattern)
            previous_row[b], row[b] = row[b], 0.0
        for a in range(state_count):
            if previous_row[a] > 0:
                for b in range(state_count):
                    row[b] += previous_row[a] * model.transition[a, b]
    return mode  # Rounding left `mass` above the series' sum.
