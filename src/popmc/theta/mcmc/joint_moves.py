"""The operations of `sweep` and `hazards` over unlinked loci that share one demography.

These index typed lists, which needs reference counting, so each is inlined into its kernel.
"""

from typing import NamedTuple

from numpy.random import Generator

from popmc.arrays import Floats
from popmc.jit import jit_inline_ir
from popmc.theta.mcmc.arithmetic import copy_vector
from popmc.theta.mcmc.hazards import (
    commit_times,
    compute_hazards,
    compute_log_conditional,
    resample_hazards,
)
from popmc.theta.mcmc.marginal_moves import compute_tree_log_likelihood, resample_times_from_prior
from popmc.theta.mcmc.state import Demography, LocusState, Tree
from popmc.theta.mcmc.sweep import is_due, update_genealogy


class JointState(NamedTuple):
    """One chain's genealogies."""

    loci: list[LocusState]
    trees: list[Tree]
    """Those of `loci`, which are cheaper to index alone."""
    size_factors: Floats
    """(locus,): its θ(t) over the shared θ(t)."""


@jit_inline_ir
def prepare_demography_moves(
    state: JointState, demography: Demography, includes_events: bool, sweep: int, rng: Generator
) -> float:
    """Store each tree's hazards and return `sum_log_conditionals`.

    If the hazards include events, every genealogy is updated first.
    """
    total = 0.0
    for index in range(len(state.size_factors)):
        scaled = _scale_demography(demography, state.size_factors[index])
        if includes_events:
            total += _update_locus(state.loci[index], scaled, sweep, rng)
        else:
            total += compute_hazards(state.trees[index], scaled, includes_events)
    return total


@jit_inline_ir
def sum_log_conditionals(state: JointState, demography: Demography, includes_events: bool) -> float:
    """Return the log density of the stored hazards under `demography`, up to a constant."""
    total = 0.0
    for index, tree in enumerate(state.trees):
        scaled = _scale_demography(demography, state.size_factors[index])
        total += compute_log_conditional(tree, scaled, includes_events)
    return total


@jit_inline_ir
def commit_all_times(state: JointState) -> None:
    """Move the nodes to the times of the last `sum_log_conditionals`."""
    for tree in state.trees:
        commit_times(tree)


@jit_inline_ir
def sum_tree_log_likelihoods(state: JointState, scale: float) -> float:
    """Return log P(data | trees), with the event counts summed out and branches times `scale`."""
    total = 0.0
    for locus in state.loci:
        total += compute_tree_log_likelihood(locus.tree, locus.model, locus.partials, scale)
    return total


@jit_inline_ir
def scale_all_times(state: JointState, scale: float) -> None:
    for tree in state.trees:
        for node in range(len(tree.time)):
            tree.time[node] *= scale


@jit_inline_ir
def record_loci(state: JointState, out: Floats) -> None:
    """Fill `out` with every root height, then each locus's `SiteParameters.log_values`."""
    start = len(state.size_factors)
    for index, locus in enumerate(state.loci):
        out[index], log_values = locus.tree.time[-1], locus.model.parameters.log_values
        copy_vector(log_values, out[start : start + len(log_values)])
        start += len(log_values)


@jit_inline_ir
def _update_locus(locus: LocusState, demography: Demography, sweep: int, rng: Generator) -> float:
    """Make a whole sweep under any demography. Returns `hazards.compute_log_conditional`."""
    tree, model, partials, schedule = locus
    if is_due(partials, schedule.scale_tree, sweep):
        resample_times_from_prior(tree, model, partials, demography, rng)
    update_genealogy(tree, model, partials, demography, schedule, sweep, rng)
    return resample_hazards(tree, demography, rng)


@jit_inline_ir
def _scale_demography(demography: Demography, factor: float) -> Demography:
    return Demography(factor * demography.theta, demography.growth, demography.epochs)
