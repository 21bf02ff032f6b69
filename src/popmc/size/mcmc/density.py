"""The posterior density of a model's coefficients, and its derivatives.

With η = Xβ, the observed cells are multinomial with probabilities ∝ exp(η), so

    log L(β) = β'X'y − n · log Σ_observed exp(η).

The other cells are latent: those on no list, and any that are censored.
"""

import math

from numpy.random import Generator

from popmc.arrays import Floats, Ints
from popmc.jit import jit_inline, jit_internal
from popmc.size.mcmc.censoring import impute_censored_cells, profile_censored_cells
from popmc.size.mcmc.poisson import draw_poisson
from popmc.size.mcmc.state import Posterior, Workspace
from popmc.size.mcmc.transforms import compute_moments, multiply_design, multiply_transpose
from popmc.size.mcmc.triangular import compute_squared_norm

MAX_COEFFICIENT_NORM = 1e6
"""The prior is cut off at this |β|, past which rounding would swamp the likelihood."""
MAX_LOG_POISSON_MEAN = 30.0
"""Past this log mean, a Poisson count equals its mean to six digits."""


@jit_inline
def apply_softmax(values: Floats) -> float:
    """Convert log weights to probabilities in place, and return the log of their sum."""
    maximum = -math.inf
    for value in values:
        maximum = max(maximum, value)
    total = 0.0
    for i in range(len(values)):
        values[i] = math.exp(values[i] - maximum)
        total += values[i]
    inverse = 1 / total
    for i in range(len(values)):
        values[i] *= inverse
    return maximum + math.log(total)


@jit_internal
def compute_log_likelihood(
    posterior: Posterior, columns: Ints, beta: Floats, workspace: Workspace
) -> tuple[float, float]:
    """Return log L(β) and the log odds of the latent cells; store the cell probabilities."""
    cells, d = workspace.cells, len(columns)
    multiply_design(posterior, columns, beta, cells)
    for i, cell in enumerate(posterior.latent_cells):
        workspace.latent[i], cells[cell] = cells[cell], -math.inf
    log_observed = apply_softmax(cells)
    log_odds = apply_softmax(workspace.latent) - log_observed
    log_likelihood = -posterior.observed * log_observed
    for j, column in enumerate(columns):
        log_likelihood += beta[j] * posterior.totals[column]
    if len(posterior.upper_bounds):
        log_likelihood += profile_censored_cells(posterior, log_odds, workspace)
    workspace.work[0] += 100 + 15 * len(cells) + d * (d + 2 * posterior.stratum_count)
    return log_likelihood, log_odds


@jit_inline
def compute_log_prior(posterior: Posterior, beta: Floats, d: int) -> float:
    """Normal(0, σ²I), or the multivariate t that remains when σ² is integrated out."""
    squared_norm = compute_squared_norm(beta, d)
    if not squared_norm < MAX_COEFFICIENT_NORM**2:
        return -math.inf
    if posterior.variance > 0:
        log_constant = d * math.log(2 * math.pi * posterior.variance)
        return -(squared_norm / posterior.variance + log_constant) / 2
    shape = posterior.shape + d / 2
    # Factors that are the same in every model are left out.
    return (
        math.lgamma(shape)
        - shape * math.log(posterior.scale + squared_norm / 2)
        - d / 2 * math.log(2 * math.pi)
    )


@jit_inline
def compute_prior_precision(posterior: Posterior, squared_norm: float, d: int) -> float:
    """E[1/σ²] given |β|², so that the gradient of `compute_log_prior` is −β times this."""
    if posterior.variance > 0:
        return 1 / posterior.variance
    return (posterior.shape + d / 2) / (posterior.scale + squared_norm / 2)


@jit_inline
def draw_log_size(
    posterior: Posterior, log_odds: float, imputed: Floats, workspace: Workspace, rng: Generator
) -> tuple[float, float]:
    """Draw N and the `imputed` counts given β. Follows `compute_log_likelihood`.

    Returns log N and the draw's log importance weight, which is at most 0. The unobserved count is
    Poisson with a gamma mean, which without censoring is NegativeBinomial(n, 1 − p0).
    """
    gamma = rng.standard_gamma(posterior.observed)
    log_mean, listed_count, log_weight = math.log(gamma) + log_odds, posterior.observed, 0.0
    if len(imputed):
        log_weight = impute_censored_cells(posterior, gamma, log_odds, imputed, workspace, rng)
        unobserved_proportion = 0.0
        for g in range(posterior.stratum_count):
            unobserved_proportion += workspace.latent[g]
        log_mean += math.log(workspace.scale[0] * unobserved_proportion)
        for count in imputed:
            listed_count += count
    if log_mean < MAX_LOG_POISSON_MEAN:
        log_size = math.log(listed_count + draw_poisson(math.exp(log_mean), rng))
    else:
        log_size = log_mean + math.log1p(listed_count * math.exp(-log_mean))
    if posterior.size_precision > 0:  # The draw assumes p(N) ∝ 1/N, so the weight is N·p(N).
        log_weight -= posterior.size_precision * (log_size - posterior.size_centre) ** 2 / 2
    return log_size, log_weight


@jit_inline
def approximate_size_prior(posterior: Posterior, log_odds: float) -> tuple[float, float]:
    """Approximate the log prior of N as −precision · residual²/2; return those two values.

    The residual is log E[N | β] minus the prior mean of log N. Only proposals use this.
    """
    if posterior.size_precision == 0:
        return 0.0, 0.0
    log_ratio = max(log_odds, 0.0) + math.log1p(math.exp(-abs(log_odds)))
    residual = math.log(posterior.observed) + log_ratio - posterior.size_centre
    return 1 / (1 / posterior.size_precision + 1 / posterior.observed), residual


@jit_internal
def compute_gradient(
    posterior: Posterior, columns: Ints, log_odds: float, workspace: Workspace
) -> None:
    """Set `workspace.gradient` for log L and the prior of N. Follows `compute_log_likelihood`."""
    buffer, means, size_gradient = workspace.buffer, workspace.means, workspace.log_size_gradient
    for i in range(len(buffer)):
        buffer[i] = workspace.cells[i]
    multiply_transpose(posterior, columns, buffer, means)
    for j, column in enumerate(columns):
        workspace.gradient[j] = posterior.totals[column] - posterior.observed * means[j]
    if posterior.size_precision == 0:
        return
    for i in range(len(buffer)):
        buffer[i] = 0.0
    for i, cell in enumerate(posterior.latent_cells):
        buffer[cell] = workspace.latent[i]
    multiply_transpose(posterior, columns, buffer, size_gradient)
    precision, residual = approximate_size_prior(posterior, log_odds)
    for j in range(len(columns)):
        size_gradient[j] = (size_gradient[j] - means[j]) / (1 + math.exp(-log_odds))
        workspace.gradient[j] -= precision * residual * size_gradient[j]


@jit_internal
def compute_information(
    posterior: Posterior, columns: Ints, log_odds: float, workspace: Workspace
) -> None:
    """Set the lower triangle of `workspace.matrix` to n·Cov(x) plus the size prior's curvature.

    Follows `compute_gradient`.
    """
    d, means, size_gradient = len(columns), workspace.means, workspace.log_size_gradient
    total_weight = workspace.scale[0]
    for i, curvature in enumerate(workspace.curvature):
        workspace.cells[posterior.latent_cells[posterior.stratum_count + i]] = curvature
        total_weight += curvature
    compute_moments(posterior, columns, workspace)
    precision, _ = approximate_size_prior(posterior, log_odds)
    for j in range(d):
        row, mean, size_term = workspace.matrix[j], means[j] / total_weight, size_gradient[j]
        for k in range(j + 1):
            covariance = row[k] - mean * means[k]
            row[k] = posterior.observed * covariance + precision * size_term * size_gradient[k]
    workspace.work[0] += d * d * (3 + posterior.stratum_count / 2 + d / 8)
