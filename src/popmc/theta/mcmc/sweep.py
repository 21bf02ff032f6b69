"""One sweep over a locus's genealogy, with the demography fixed."""

from numpy.random import Generator

from popmc.jit import FALSE, TRUE, jit_inline, jit_inline_ir, jit_internal
from popmc.theta.mcmc.augmented_moves import resample_interval_event_counts, update_nodes
from popmc.theta.mcmc.dna_states import sample_bases
from popmc.theta.mcmc.marginal_moves import update_nodes_by_traversal
from popmc.theta.mcmc.mutation_counts import resample_mutation_counts
from popmc.theta.mcmc.regraft import regraft_subtrees
from popmc.theta.mcmc.site_history import has_history
from popmc.theta.mcmc.site_moves import update_site_parameters
from popmc.theta.mcmc.state import Demography, Partials, Schedule, SiteModel, Tree
from popmc.theta.mcmc.state_moves import regraft_given_states, update_nodes_given_states
from popmc.theta.mcmc.stepwise_branches import is_stepwise
from popmc.theta.mcmc.stepwise_states import resample_states, resample_step_counts
from popmc.theta.mcmc.tree import is_augmented, rank_nodes

STATE_MOVE_ROUNDS = 2
"""For each draw of the bases, which costs about as much as they do."""


@jit_inline
def is_due(partials: Partials, period: int, sweep: int) -> bool:
    """Return whether a move that only applies to finite sites is made at index `sweep`."""
    return len(partials.pattern_counts) > 0 and sweep % period == 0


@jit_internal
def update_genealogy(
    tree: Tree,
    model: SiteModel,
    partials: Partials,
    demography: Demography,
    schedule: Schedule,
    sweep: int,
    rng: Generator,
) -> None:
    """Move the nodes one at a time, leaving the ranks and the event counts per interval current.

    The site parameters move too. The caller makes the moves of `schedule.scale_tree` first.
    """
    if is_stepwise(model):
        _update_stepwise(tree, model, partials, demography, schedule, sweep, rng)
    else:
        _update_by_pruning(tree, model, partials, demography, schedule, sweep, rng)
    if is_augmented(tree):
        update_nodes(tree, demography, rng)
    rank_nodes(tree)
    if is_augmented(tree):
        resample_interval_event_counts(tree, rng)


@jit_inline
def _is_recount_due(partials: Partials, schedule: Schedule, sweep: int) -> bool:
    """Every move that sums out the event counts is followed by a new draw of them."""
    return (
        is_due(partials, schedule.resample_counts, sweep)
        or is_due(partials, schedule.scale_tree, sweep)
        or is_due(partials, schedule.traversal, sweep)
        or (partials.node_states.size > 0 and is_due(partials, schedule.regraft, sweep))
    )


@jit_inline_ir
def _update_by_pruning(
    tree: Tree,
    model: SiteModel,
    partials: Partials,
    demography: Demography,
    schedule: Schedule,
    sweep: int,
    rng: Generator,
) -> None:
    if has_history(model) and is_due(partials, schedule.scale_tree, sweep):
        update_site_parameters(tree, model, partials, TRUE, rng)
    if is_due(partials, schedule.traversal, sweep):
        update_nodes_by_traversal(tree, model, partials, demography, rng)
    if partials.node_states.size > 0 and is_due(partials, schedule.regraft, sweep):
        if partials.branch_tables.size > 0:
            sample_bases(tree, model, partials, rng)
            for _ in range(STATE_MOVE_ROUNDS):
                regraft_given_states(tree, model, partials, rng)
                update_nodes_given_states(tree, model, partials, demography, rng)
        elif is_augmented(tree):
            regraft_subtrees(tree, model, partials, rng)
    if not is_augmented(tree):
        return
    recount = _is_recount_due(partials, schedule, sweep)
    if recount:
        resample_mutation_counts(tree, model, partials, rng)
    if has_history(model) and (recount or is_due(partials, schedule.site_parameters, sweep)):
        update_site_parameters(tree, model, partials, FALSE, rng)


@jit_inline_ir
def _update_stepwise(
    tree: Tree,
    model: SiteModel,
    partials: Partials,
    demography: Demography,
    schedule: Schedule,
    sweep: int,
    rng: Generator,
) -> None:
    if is_due(partials, schedule.regraft, sweep):
        regraft_given_states(tree, model, partials, rng)
    if is_due(partials, schedule.traversal, sweep):
        update_nodes_given_states(tree, model, partials, demography, rng)
    if _is_recount_due(partials, schedule, sweep):
        resample_states(tree, model, partials, rng)
        if is_augmented(tree):
            resample_step_counts(tree, model, partials, rng)
