"""The compiled chain over the size history and the genealogies of all loci."""

import math

import numpy as np
from numpy.random import Generator

from popmc.arrays import Floats
from popmc.jit import jit_cached, jit_inline_ir
from popmc.skyline.history import HistoryPrior, compute_log_prior, convert_history
from popmc.skyline.proposals import copy_epochs, propose_history, stretch_epochs
from popmc.theta.mcmc.arithmetic import accept_proposal
from popmc.theta.mcmc.joint_moves import (
    JointState,
    commit_all_times,
    prepare_demography_moves,
    record_loci,
    scale_all_times,
    sum_log_conditionals,
    sum_tree_log_likelihoods,
)
from popmc.theta.mcmc.state import LocusState, Tree

MOVES_PER_PARAMETRISATION = 14
SCALING_STEP = 0.1
"""In log time. Data that need the move leave the trees' scale about this uncertain."""


@jit_cached
def run_history_chain(
    loci: list[LocusState],
    trees: list[Tree],
    size_factors: Floats,
    prior: HistoryPrior,
    initial_history: Floats,
    first_sweep: int,
    scaling_period: int,
    rng: Generator,
    histories: Floats,
    locus_columns: Floats,
) -> None:
    """Make a sweep for each row of `histories` (draw, epoch, 2) and of `locus_columns`.

    Rows of `histories` past a draw's last epoch are left as they are. Each sweep updates the
    genealogies, and then the history with the hazards fixed, in both of their parametrisations.
    Every locus must draw new event counts at the multiples of `scaling_period`, unless it is 0.
    """
    state, max_epoch_count = JointState(loci, trees, size_factors), prior.max_change_count + 1
    history, proposal = np.empty((max_epoch_count, 2)), np.empty((max_epoch_count, 2))
    buffer, count = np.empty((max_epoch_count, 3)), len(initial_history)
    copy_epochs(initial_history, history)
    log_prior = compute_log_prior(prior, initial_history)
    for draw in range(len(histories)):
        if scaling_period and (first_sweep + draw) % scaling_period == 0:
            log_prior = _scale_history_and_trees(
                state, prior, history[:count], proposal[:count], rng
            )
        for parametrisation in range(2):
            includes_events, sweep = parametrisation == 0, first_sweep + draw
            demography = convert_history(prior, history[:count], buffer)
            log_density = prepare_demography_moves(state, demography, includes_events, sweep, rng)
            for _ in range(MOVES_PER_PARAMETRISATION):
                new_count, log_ratio = propose_history(prior, history[:count], proposal, rng)
                if not log_ratio > -math.inf:
                    continue
                demography = convert_history(prior, proposal[:new_count], buffer)
                new_log_density = sum_log_conditionals(state, demography, includes_events)
                new_log_prior = compute_log_prior(prior, proposal[:new_count])
                log_ratio += new_log_density + new_log_prior - log_density - log_prior
                if accept_proposal(log_ratio, rng):
                    commit_all_times(state)
                    history, proposal, count = proposal, history, new_count
                    log_density, log_prior = new_log_density, new_log_prior
        copy_epochs(history[:count], histories[draw])
        record_loci(state, locus_columns[draw])


@jit_inline_ir
def _scale_history_and_trees(
    state: JointState, prior: HistoryPrior, history: Floats, proposal: Floats, rng: Generator
) -> float:
    """Scale every time and θ by one factor, so the trees' density cancels. Returns the log prior.

    The event counts are summed out, since on divergent data they pin the trees' length.
    """
    copy_epochs(history, proposal)
    log_scale = SCALING_STEP * rng.standard_normal()
    log_ratio = stretch_epochs(prior, proposal, 0, len(history) - 1, log_scale)
    log_ratio += compute_log_prior(prior, proposal) - compute_log_prior(prior, history)
    for sign, scale in ((1.0, math.exp(log_scale)), (-1.0, 1.0)):
        log_ratio += sign * sum_tree_log_likelihoods(state, scale)
    if accept_proposal(log_ratio, rng):
        copy_epochs(proposal, history)
        scale_all_times(state, math.exp(log_scale))
    return compute_log_prior(prior, history)
