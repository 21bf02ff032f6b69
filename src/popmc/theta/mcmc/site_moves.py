"""Moves of κ, the GTR rates, the gamma shape and the sites' rate categories, given the tree."""

import math

from numpy.random import Generator

from popmc.jit import jit_inline_ir, jit_internal
from popmc.theta.mcmc.arithmetic import accept_proposal
from popmc.theta.mcmc.pruning import compute_log_likelihood
from popmc.theta.mcmc.site_history import compute_history_log_density, sample_event_rate
from popmc.theta.mcmc.site_parameters import (
    compute_log_parameter_prior,
    set_site_parameter,
    update_transition_tables,
)
from popmc.theta.mcmc.state import Partials, SiteModel, Tree
from popmc.theta.mcmc.tree import get_branch_length, get_root

MIN_STEP, MAX_STEP = 0.1, 3.0
"""A proposal's standard deviation is log-uniform on this range, which needs no tuning."""

MARGINAL_STEP_COUNT = 2


@jit_internal
def update_site_parameters(
    tree: Tree, model: SiteModel, partials: Partials, marginal: bool, rng: Generator
) -> None:
    """Take random-walk Metropolis steps in the logarithms of the sampled parameters.

    They are conditional on `model.history`, and the rate categories are drawn afterwards. If
    `marginal`, they use pruning instead, which mixes where most events are unobserved, and the
    history must be resampled next.
    """
    log_values, indices = model.parameters.log_values, model.parameters.sampled_indices
    tree_length = 0.0
    for node in range(get_root(tree)):
        tree_length += get_branch_length(tree, node)
    if len(indices):
        log_likelihood = _compute_log_likelihood(tree, model, partials, marginal, tree_length)
        for _ in range(MARGINAL_STEP_COUNT if marginal else 2 * len(indices)):
            index = indices[int(len(indices) * rng.random())]
            old_value = log_values[index]
            log_ratio = -log_likelihood - compute_log_parameter_prior(log_values, index)
            step = MIN_STEP * math.exp(math.log(MAX_STEP / MIN_STEP) * rng.random())
            set_site_parameter(model, index, old_value + step * rng.standard_normal())
            log_ratio += compute_log_parameter_prior(log_values, index)
            if log_ratio > -math.inf:
                proposed = _compute_log_likelihood(tree, model, partials, marginal, tree_length)
                if accept_proposal(log_ratio + proposed, rng):
                    log_likelihood = proposed
                    continue
            set_site_parameter(model, index, old_value)
        update_transition_tables(model)
    if not marginal:
        tree.event_rate[0] = sample_event_rate(model, tree_length, partials.scratch[0], rng)


@jit_inline_ir
def _compute_log_likelihood(
    tree: Tree, model: SiteModel, partials: Partials, marginal: bool, tree_length: float
) -> float:
    if not marginal:
        return compute_history_log_density(model, tree_length, partials.scratch[0])
    update_transition_tables(model)
    return compute_log_likelihood(tree, model, partials, 1.0)
