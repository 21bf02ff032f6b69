"""The compiled entry points: run the constant-size chain, and draw trees from the prior."""

import math

import numpy as np
from numpy.random import Generator

from popmc.arrays import Floats, Ints
from popmc.jit import jit_cached, jit_inline_ir, jit_internal
from popmc.theta.mcmc.arithmetic import copy_vector
from popmc.theta.mcmc.augmented_moves import resample_theta
from popmc.theta.mcmc.coalescent_prior import (
    can_collapse,
    compute_growth_score,
    compute_log_theta_density,
    compute_score,
    compute_sufficient_statistic,
    evaluate_prior,
    resample_waiting_times,
    sample_prior_times,
)
from popmc.theta.mcmc.intensity import invert_intensity
from popmc.theta.mcmc.marginal_moves import resample_times_from_prior, scale_tree
from popmc.theta.mcmc.pruning import compute_log_likelihood
from popmc.theta.mcmc.state import Demography, LogThetaPrior, Partials, Schedule, SiteModel, Tree
from popmc.theta.mcmc.sweep import is_due, update_genealogy
from popmc.theta.mcmc.tree import (
    compute_total_branch_length,
    count_tips,
    get_branch_length,
    get_root,
    is_augmented,
    list_preorder,
    set_children,
)

STATISTIC_COUNT = 5
"""The leading columns of `run_chain`'s output."""


@jit_inline_ir
def run_sweep(
    tree: Tree,
    model: SiteModel,
    partials: Partials,
    prior: LogThetaPrior,
    coordinate: float,
    schedule: Schedule,
    sweep: int,
    no_epochs: Floats,
    rng: Generator,
) -> float:
    """Make the moves that are due at index `sweep`. Returns θ's new coordinate."""
    theta = math.exp(evaluate_prior(prior, coordinate)[0])
    if is_due(partials, schedule.scale_tree, sweep):
        demography = Demography(theta, 0.0, no_epochs)
        log_likelihood = resample_times_from_prior(tree, model, partials, demography, rng)
        coordinate = scale_tree(tree, model, partials, prior, coordinate, log_likelihood, rng)
        theta = math.exp(evaluate_prior(prior, coordinate)[0])
    update_genealogy(tree, model, partials, Demography(theta, 0.0, no_epochs), schedule, sweep, rng)
    augmented = is_augmented(tree)
    proposal = resample_theta(tree, augmented, prior, coordinate, rng)
    new_theta = math.exp(evaluate_prior(prior, proposal)[0])
    return proposal if not augmented or resample_waiting_times(tree, new_theta, rng) else coordinate


@jit_cached
def run_chain(
    tree: Tree,
    model: SiteModel,
    partials: Partials,
    prior: LogThetaPrior,
    coordinate: float,
    schedule: Schedule,
    first_sweep: int,
    scale_factors: Floats,
    rng: Generator,
    out: Floats,
) -> float:
    """Fill each row of `out` with the fields of `sampler.Draws`; return θ's coordinate.

    The last columns take log P(data | tree) with the tree scaled by each of `scale_factors`, up to
    a term that does not depend on the factor. If there are none, they take the log conditional
    density of each cell of `prior`, up to a term per draw.
    """
    no_epochs, log_values = np.empty((0, 3)), model.parameters.log_values
    parameters_end = STATISTIC_COUNT + len(log_values)
    for draw in range(len(out)):
        coordinate = run_sweep(
            tree, model, partials, prior, coordinate, schedule, first_sweep + draw, no_epochs, rng
        )
        theta, collapsed = math.exp(evaluate_prior(prior, coordinate)[0]), can_collapse(tree)
        out[draw, 0], out[draw, 1] = theta, compute_sufficient_statistic(tree.sorted_times)
        out[draw, 2], out[draw, 3] = (
            tree.time[get_root(tree)],
            compute_score(tree, collapsed, theta),
        )
        out[draw, 4] = compute_growth_score(tree, collapsed, theta)
        copy_vector(log_values, out[draw, STATISTIC_COUNT:parameters_end])
        log_densities = out[draw, parameters_end:]
        if len(scale_factors):
            _compute_scaled_log_likelihoods(tree, model, partials, scale_factors, log_densities)
            continue
        for cell in range(len(log_densities)):
            centre = prior.low + (cell + 0.5) * prior.spacing
            log_densities[cell] = compute_log_theta_density(tree, collapsed, prior, centre)
    return coordinate


@jit_cached
def sample_prior(
    tree: Tree,
    model: SiteModel,
    partials: Partials,
    clades: tuple[Ints, Ints, Ints],
    theta: Floats,
    growth: Floats,
    rng: Generator,
    out: Floats,
) -> None:
    """Fill `out` (draw, point) with log P(data | tree), for trees from the coalescent.

    Point i is (`theta[i]`, `growth[i]`). One tree at θ = 1 is transformed to every point.
    """
    n, no_epochs = count_tips(tree), np.empty((0, 3))
    for draw in range(len(out)):
        _simulate_tree(tree, Demography(1.0, 0.0, no_epochs), rng)
        copy_vector(tree.time, tree.saved_time)
        first = 0
        while first < len(theta):
            # Consecutive points with the same g·θ differ only by a scale factor.
            end, product = first + 1, growth[first] * theta[first]
            while end < len(theta) and growth[end] * theta[end] == product:
                end += 1
            demography, row = Demography(1.0, product, no_epochs), out[draw, first:end]
            for node in range(n, 2 * n - 1):
                time = invert_intensity(demography, tree.saved_time[node])
                tree.time[node] = tree.sorted_times[node - n + 1] = time
            constant = 0.0 if tree.time[get_root(tree)] < math.inf else -math.inf
            if constant == 0 and not len(partials.pattern_counts):
                constant = _assign_to_clades(tree, clades)
            if constant > -math.inf:
                _compute_scaled_log_likelihoods(tree, model, partials, theta[first:end], row)
            for i in range(len(row)):
                row[i] = row[i] + constant if constant > -math.inf else constant
            first = end


@jit_cached
def assign_mutations(tree: Tree, clades: tuple[Ints, Ints, Ints]) -> float:
    """Map infinite-sites data onto a tree. Returns −∞ if the tree lacks one of their clades."""
    return _assign_to_clades(tree, clades)


@jit_internal
def _compute_scaled_log_likelihoods(
    tree: Tree, model: SiteModel, partials: Partials, scale_factors: Floats, out: Floats
) -> None:
    if len(partials.pattern_counts):
        for i in range(len(scale_factors)):
            out[i] = compute_log_likelihood(tree, model, partials, scale_factors[i])
        return
    event_count, length = 0, compute_total_branch_length(tree.sorted_times)
    for node in range(get_root(tree)):
        event_count += tree.event_counts[node]
    for i in range(len(scale_factors)):
        out[i] = event_count * math.log(scale_factors[i]) - scale_factors[i] * length


@jit_internal
def _simulate_tree(tree: Tree, demography: Demography, rng: Generator) -> None:
    """Draw a coalescent tree whose inner nodes are numbered in order of time."""
    n, lineages = count_tips(tree), tree.node_list
    for tip in range(n):
        lineages[tip] = tip
    sample_prior_times(tree, demography, rng)
    for k in range(n, 1, -1):
        node = 2 * n - k
        tree.time[node] = tree.sorted_times[n - k + 1]
        i = int(k * rng.random())
        first, lineages[i] = lineages[i], lineages[k - 1]
        j = int((k - 1) * rng.random())
        set_children(tree, node, first, lineages[j])
        lineages[j] = node


@jit_internal
def _assign_to_clades(tree: Tree, clades: tuple[Ints, Ints, Ints]) -> float:
    """Set `tree.event_counts` from the sites' carriers; return Σ log(l^m / m!) over branches.

    A clade's hash is the XOR of its tips' random keys. `clades` holds a key for each node (those
    of inner nodes are scratch space), the sorted hashes of the data's clades, and the site counts.
    """
    keys, hashes, site_counts = clades
    list_preorder(tree.children, tree.node_list)
    total, match_count = 0.0, 0
    for i in range(get_root(tree), 0, -1):
        node = tree.node_list[i]
        if node >= count_tips(tree):
            keys[node] = keys[tree.children[node, 0]] ^ keys[tree.children[node, 1]]
        index = np.searchsorted(hashes, keys[node])
        tree.event_counts[node] = 0
        if index < len(hashes) and hashes[index] == keys[node]:
            count = tree.event_counts[node] = site_counts[index]
            total += count * math.log(get_branch_length(tree, node)) - math.lgamma(count + 1)
            match_count += 1
    return total if match_count == len(hashes) else -math.inf
