"""The moves: reversible jumps between models, and two updates within a model.

Every proposal comes with a fresh N from its negative binomial given β. That density cancels from
the acceptance ratio, which leaves the posterior with the unobserved counts integrated out.
"""

import math

from numpy.random import Generator

from popmc.arrays import Bools, Floats, Ints
from popmc.jit import jit_inline, jit_internal
from popmc.size.mcmc.cache import LaplaceCache, get_cache_slot
from popmc.size.mcmc.density import (
    compute_gradient,
    compute_log_likelihood,
    compute_log_prior,
    compute_prior_precision,
    draw_log_size,
)
from popmc.size.mcmc.state import (
    LOG_DENSITY,
    LOG_SIZE,
    ChainState,
    Posterior,
    Workspace,
)
from popmc.size.mcmc.triangular import (
    compute_cholesky,
    compute_squared_norm,
    multiply_upper,
    solve_lower,
    solve_upper,
)

SWAP_PROBABILITY = 0.2
EXTRA_FLIP_PROBABILITY = 0.3
TRAJECTORY_LENGTH = 1.5
"""In standard deviations: about a quarter of an orbit, after which a normal draw is independent."""
MIN_PIVOT = 1e-7


@jit_internal
def accept_or_reject(
    posterior: Posterior,
    columns: Ints,
    log_proposal_ratio: float,
    state: ChainState,
    workspace: Workspace,
    rng: Generator,
) -> bool:
    """Move to `proposed_beta` with probability min(1, posterior ratio × proposal ratio)."""
    log_likelihood, log_odds = compute_log_likelihood(
        posterior, columns, state.proposed_beta, workspace
    )
    log_density = log_likelihood + compute_log_prior(posterior, state.proposed_beta, len(columns))
    threshold = state.values[LOG_DENSITY] - log_proposal_ratio - rng.standard_exponential()
    if not log_density > threshold:  # The weight of N is at most 1, so N need not be drawn.
        return False
    log_size, log_weight = draw_log_size(
        posterior, log_odds, state.proposed_imputed, workspace, rng
    )
    log_density += log_weight
    if not log_density > threshold:
        return False
    state.values[LOG_DENSITY], state.values[LOG_SIZE] = log_density, log_size
    for j in range(len(columns)):
        state.beta[j] = state.proposed_beta[j]
    for i in range(len(state.imputed)):
        state.imputed[i] = state.proposed_imputed[i]
    return True


@jit_inline
def choose_term(terms: Ints, rng: Generator) -> int:
    return terms[int(rng.random() * len(terms))]


@jit_internal
def propose_model(posterior: Posterior, model: Bools, new: Bools, rng: Generator) -> bool:
    """Swap one term for another, or flip one or more. False if that gives no hierarchical model.

    Both are symmetric: a swap leaves as many terms to pick from, in and out, as there were.
    """
    included_count = 0
    for term in posterior.optional:
        new[term] = model[term]
        included_count += model[term]
    term = choose_term(posterior.optional, rng)
    new[term] = not new[term]
    if rng.random() < SWAP_PROBABILITY:
        if included_count == 0 or included_count == len(posterior.optional):
            return False
        other = term
        while model[other] == model[term]:
            other = choose_term(posterior.optional, rng)
        new[other] = not new[other]
    else:
        while rng.random() < EXTRA_FLIP_PROBABILITY:
            term = choose_term(posterior.optional, rng)
            new[term] = not new[term]
    for pair in range(len(posterior.margins)):
        if new[posterior.margins[pair, 0]] and not new[posterior.margins[pair, 1]]:
            return False
    return True


@jit_internal
def jump_model(
    posterior: Posterior,
    state: ChainState,
    cache: LaplaceCache,
    workspace: Workspace,
    rng: Generator,
) -> None:
    """Green's reversible jump from (m, β) to (m', β'), where m' is `state.proposed_model`.

    β is put in standard units, z = L_m'(β − centre_m), by its model's normal approximation. The
    entries u' of dropped terms leave z, standard normal entries u enter it for added terms, and the
    new model's approximation turns z into β'. Models are proposed symmetrically, so the move is
    accepted with probability min(1, A), where

        A = π(m', β' | y) / π(m, β | y)  ×  q(u') / q(u)  ×  |∂(β', u') / ∂(β, u)|

    and the Jacobian is |L_m| / |L_m'|.
    """
    z, z_by_column = state.z, state.z_by_column
    old = get_cache_slot(posterior, state.model, cache, workspace)
    d, log_jacobian = cache.dimension[old], cache.log_determinant[old]
    for j in range(d):
        z[j] = state.beta[j] - cache.centre[old, j]
    multiply_upper(cache.factor[old], d, z)
    log_q_dropped = 0.0
    for j, column in enumerate(cache.columns[old][:d]):
        z_by_column[column] = z[j]
        if not state.proposed_model[posterior.column_terms[column]]:
            log_q_dropped += compute_normal_log_density(z[j])

    new = get_cache_slot(posterior, state.proposed_model, cache, workspace)
    d, log_jacobian = cache.dimension[new], log_jacobian - cache.log_determinant[new]
    columns = cache.columns[new][:d]
    log_q_added = 0.0
    for j, column in enumerate(columns):
        if state.model[posterior.column_terms[column]]:
            z[j] = z_by_column[column]
        else:
            z[j] = rng.standard_normal()
            log_q_added += compute_normal_log_density(z[j])
    solve_upper(cache.factor[new], d, z)
    for j in range(d):
        state.proposed_beta[j] = cache.centre[new, j] + z[j]

    log_ratio = log_q_dropped - log_q_added + log_jacobian
    for term in posterior.optional:
        change = int(state.proposed_model[term]) - int(state.model[term])
        log_ratio += change * posterior.log_prior_odds[term]
    if accept_or_reject(posterior, columns, log_ratio, state, workspace, rng):
        for term in posterior.optional:
            state.model[term] = state.proposed_model[term]


@jit_inline
def compute_normal_log_density(z: float) -> float:
    return -(z * z + math.log(2 * math.pi)) / 2


@jit_internal
def update_hmc(
    posterior: Posterior,
    columns: Ints,
    factor: Floats,
    state: ChainState,
    workspace: Workspace,
    rng: Generator,
) -> None:
    """Hamiltonian Monte Carlo in standard units.

    The step size is random: long steps suit a normal posterior, and short ones a sparse table.
    """
    d, beta, momentum, change = len(columns), state.proposed_beta, state.z, workspace.direction
    step_size = 1.5 * d**-0.25 * math.exp(-2 * rng.random() ** 2)
    step_count = math.ceil(TRAJECTORY_LENGTH / step_size)
    for j in range(d):
        beta[j], momentum[j] = state.beta[j], rng.standard_normal()
    energy = compute_squared_norm(momentum, d) / 2
    for leapfrog_index in range(step_count + 1):
        _, log_odds = compute_log_likelihood(posterior, columns, beta, workspace)
        compute_gradient(posterior, columns, log_odds, workspace)
        precision = compute_prior_precision(posterior, compute_squared_norm(beta, d), d)
        for j in range(d):
            change[j] = workspace.gradient[j] - precision * beta[j]
        solve_lower(factor, d, change)
        momentum_step_size = step_size if 0 < leapfrog_index < step_count else step_size / 2
        for j in range(d):
            momentum[j] += momentum_step_size * change[j]
            change[j] = step_size * momentum[j]
        if leapfrog_index < step_count:
            solve_upper(factor, d, change)
            for j in range(d):
                beta[j] += change[j]
    accept_or_reject(
        posterior, columns, energy - compute_squared_norm(momentum, d) / 2, state, workspace, rng
    )


@jit_internal
def scale_null_space(
    posterior: Posterior, columns: Ints, state: ChainState, workspace: Workspace, rng: Generator
) -> None:
    """Rescale β in the directions that change empty cells only, if there are any.

    The likelihood levels off along them, so the posterior has the prior's tail, which is too heavy
    for a fixed step size. They are the null space of the occupied cells' scatter.
    """
    d, beta, factor = len(columns), state.proposed_beta, workspace.matrix
    for j in range(d):
        beta[j] = state.beta[j]
        for k in range(j + 1):
            factor[j, k] = posterior.scatter[columns[j], columns[k]]
    compute_cholesky(factor, d, factor, MIN_PIVOT)
    multiply_upper(factor, d, beta)
    log_scale, direction_count = rng.standard_normal(), 0
    for j in range(d):
        if factor[j, j] < 0:
            beta[j] *= math.exp(log_scale)
            direction_count += 1
    if direction_count:
        solve_upper(factor, d, beta)
        accept_or_reject(posterior, columns, direction_count * log_scale, state, workspace, rng)
