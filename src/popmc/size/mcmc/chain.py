"""One chain: a sweep of the moves, and the kernel that stores its draws."""

import math

from numpy.random import Generator

from popmc.arrays import Bools, Floats
from popmc.jit import jit_cached, jit_inline, jit_internal
from popmc.size.mcmc.cache import LaplaceCache, get_cache_slot
from popmc.size.mcmc.moves import (
    accept_or_reject,
    jump_model,
    propose_model,
    scale_null_space,
    update_hmc,
)
from popmc.size.mcmc.state import (
    LOG_DENSITY,
    LOG_SIZE,
    ChainState,
    Posterior,
    Workspace,
)

JUMPS_PER_ROUND = 5
MAX_ROUNDS = 10


def count_rounds(term_count: int) -> int:
    """Return the rounds per sweep that give about one jump to each of `term_count` terms."""
    return min(max(1, term_count // JUMPS_PER_ROUND), MAX_ROUNDS)


@jit_internal
def run_sweep(
    posterior: Posterior,
    state: ChainState,
    cache: LaplaceCache,
    workspace: Workspace,
    rng: Generator,
) -> None:
    """Run rounds of jumps between models, each followed by the moves within a model."""
    for _ in range(posterior.round_count):
        for _ in range(min(len(posterior.optional), JUMPS_PER_ROUND)):
            if propose_model(posterior, state.model, state.proposed_model, rng):
                jump_model(posterior, state, cache, workspace, rng)
        slot = get_cache_slot(posterior, state.model, cache, workspace)
        columns = cache.columns[slot][: cache.dimension[slot]]
        update_hmc(posterior, columns, cache.factor[slot], state, workspace, rng)
        if posterior.variance == 0:
            scale_null_space(posterior, columns, state, workspace, rng)


@jit_cached
def advance_chain(
    posterior: Posterior,
    thin: int,
    sweep_count: int,
    work: float,
    state: ChainState,
    cache: LaplaceCache,
    workspace: Workspace,
    rng: Generator,
    log_size: Floats,
    models: Bools,
    beta: Floats,
    imputed: Floats,
) -> int:
    """Fill the zeroed draws with every `thin`-th sweep, resuming after `sweep_count` sweeps.

    Returns the new sweep count, early if `work` is exceeded. Absent terms stay 0.
    """
    work_limit = workspace.work[0] + work
    while sweep_count < thin * len(log_size) and workspace.work[0] < work_limit:
        if state.values[LOG_DENSITY] == -math.inf:
            initialise_chain(posterior, state, cache, workspace, rng)
        run_sweep(posterior, state, cache, workspace, rng)
        sweep_count += 1
        if sweep_count % thin == 0:
            row = sweep_count // thin - 1
            log_size[row] = state.values[LOG_SIZE]
            record_draw(posterior, state, models[row], beta[row], imputed[row])
    return sweep_count


@jit_internal
def initialise_chain(
    posterior: Posterior,
    state: ChainState,
    cache: LaplaceCache,
    workspace: Workspace,
    rng: Generator,
) -> None:
    """Start at the centre of the chain's first model."""
    slot = get_cache_slot(posterior, state.model, cache, workspace)
    columns = cache.columns[slot][: cache.dimension[slot]]
    for j in range(len(columns)):
        state.proposed_beta[j] = cache.centre[slot, j]
    accept_or_reject(posterior, columns, 0.0, state, workspace, rng)


@jit_inline
def record_draw(
    posterior: Posterior, state: ChainState, model: Bools, beta: Floats, imputed: Floats
) -> None:
    j = 0
    for column, term in enumerate(posterior.column_terms):
        if state.model[term]:
            model[term], beta[column] = True, state.beta[j]
            j += 1
    for i in range(len(imputed)):
        imputed[i] = state.imputed[i]
