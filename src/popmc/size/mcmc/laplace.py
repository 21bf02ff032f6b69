"""The Laplace approximation of a model's posterior, by Newton's method.

The prior keeps its centre finite where a model has no maximum-likelihood estimate.
"""

import math

from popmc.arrays import Floats, Ints
from popmc.jit import jit_cached, jit_inline, jit_internal
from popmc.size.mcmc.density import (
    approximate_size_prior,
    compute_gradient,
    compute_information,
    compute_log_likelihood,
    compute_prior_precision,
)
from popmc.size.mcmc.state import Posterior, Workspace
from popmc.size.mcmc.triangular import (
    compute_cholesky,
    compute_squared_norm,
    solve_lower,
    solve_upper,
)

MAXIMUM_TOLERANCE = 1e-6
MAX_NEWTON_STEPS = 60
MAX_STEP_HALVINGS = 40


@jit_internal
def run_newton(
    posterior: Posterior,
    columns: Ints,
    beta: Floats,
    factor: Floats,
    tolerance: float,
    workspace: Workspace,
) -> float:
    """Set `beta` to the mode and `factor` to its precision's; return log L before the last step.

    It stops after a step whose squared length, in standard deviations, is under `tolerance`.
    An unknown σ² is re-estimated at each step from |β|² plus the variances, since |β|² alone
    could collapse into the prior's narrow spike at 0.
    """
    d, direction = len(columns), workspace.direction
    for j in range(d):
        beta[j], direction[j] = posterior.start[columns[j]], 0.0
    variances, precision = d / (posterior.observed + 1), 0.0
    objective, log_likelihood, log_odds = -math.inf, 0.0, 0.0
    for _ in range(MAX_NEWTON_STEPS):
        for _ in range(MAX_STEP_HALVINGS):
            log_likelihood, log_odds = compute_log_likelihood(posterior, columns, beta, workspace)
            penalty = compute_penalty(posterior, beta, d, precision, log_odds)
            if log_likelihood - penalty >= objective:
                break
            for j in range(d):
                direction[j] /= 2
                beta[j] -= direction[j]
        precision = compute_prior_precision(posterior, compute_squared_norm(beta, d) + variances, d)
        objective = log_likelihood - compute_penalty(posterior, beta, d, precision, log_odds)

        compute_gradient(posterior, columns, log_odds, workspace)
        compute_information(posterior, columns, log_odds, workspace)
        for j in range(d):
            workspace.matrix[j, j] += precision
            direction[j] = workspace.gradient[j] - precision * beta[j]
        compute_cholesky(workspace.matrix, d, factor, 0.0)
        solve_lower(factor, d, direction)
        decrement = compute_squared_norm(direction, d)
        solve_upper(factor, d, direction)
        variances = 0.0
        for j in range(d):
            beta[j] += direction[j]
            variances += 1 / factor[j, j] ** 2
        if decrement < tolerance:
            break
    return log_likelihood


@jit_inline
def compute_penalty(
    posterior: Posterior, beta: Floats, d: int, precision: float, log_odds: float
) -> float:
    """Minus the log of the priors on β and N, with σ² held at 1/precision."""
    size_precision, residual = approximate_size_prior(posterior, log_odds)
    return (precision * compute_squared_norm(beta, d) + size_precision * residual**2) / 2


@jit_cached
def maximise_posterior(
    posterior: Posterior, columns: Ints, beta: Floats, factor: Floats, workspace: Workspace
) -> float:
    """Set `beta` to the mode of the model with these columns, and return log L there."""
    return run_newton(posterior, columns, beta, factor, MAXIMUM_TOLERANCE, workspace)
