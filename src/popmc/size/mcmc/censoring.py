"""Censored cells, whose recorded count y is an upper bound on the true count t.

Each contributes P(1 ≤ t ≤ y), where t is Poisson with mean μ. Here μ = Λ·r, where r is the cell's
probability relative to the uncensored cells and Λ is the total mean of those n counts. The flat
prior on the intercept makes Λ ~ Gamma(n) before the censored cells are accounted for.

Λ is proposed as `scale`·G with G ~ Gamma(n), where n·`scale` maximises the density of log Λ given
β. That density's maximum is the profile likelihood of β, which the other moves use.
"""

import math

from numpy.random import Generator

from popmc.arrays import Floats
from popmc.jit import jit_inline, jit_internal
from popmc.size.mcmc.poisson import compute_truncated_poisson, draw_truncated_poisson
from popmc.size.mcmc.state import Posterior, Workspace

MAX_NEWTON_STEPS = 30
NEWTON_TOLERANCE = 1e-10


@jit_inline
def compute_cell_mean(
    posterior: Posterior, index: int, log_total: float, workspace: Workspace
) -> float:
    """Return μ of censored cell `index`, given the log of the total mean of the latent cells."""
    return math.exp(log_total) * workspace.latent[posterior.stratum_count + index]


@jit_internal
def profile_censored_cells(posterior: Posterior, log_odds: float, workspace: Workspace) -> float:
    """Maximise over Λ, and return the censored cells' term of the profile log-likelihood.

    Sets `workspace.scale` and `workspace.curvature`, and replaces `workspace.cells` by the weights
    whose mean of x gives the profile's gradient.
    """
    n, cells, log_scale = posterior.observed, workspace.cells, 0.0
    log_probability = scale = 0.0
    for _ in range(MAX_NEWTON_STEPS):
        scale = math.exp(log_scale)
        log_probability, slope, curvature = 0.0, n * (1 - scale), n * scale
        for i, bound in enumerate(posterior.upper_bounds):
            mean = compute_cell_mean(posterior, i, math.log(n * scale) + log_odds, workspace)
            cell_log_probability, cell_slope, cell_curvature = compute_truncated_poisson(
                mean, bound
            )
            log_probability += cell_log_probability
            slope += cell_slope
            curvature += cell_curvature
            cells[posterior.latent_cells[posterior.stratum_count + i]] = -cell_slope / (n * scale)
            workspace.curvature[i] = cell_curvature / n
            workspace.work[0] += 100 + 5 * math.sqrt(bound)
        if not slope**2 > NEWTON_TOLERANCE * curvature:
            break
        log_scale += min(max(slope / curvature, -1.0), 1.0)
    for i in range(len(cells)):
        cells[i] *= scale
    workspace.scale[0] = scale
    return n * (math.log(scale) + 1 - scale) + log_probability


@jit_internal
def impute_censored_cells(
    posterior: Posterior,
    gamma: float,
    log_odds: float,
    counts: Floats,
    workspace: Workspace,
    rng: Generator,
) -> float:
    """Draw the true `counts` given G = `gamma`, and return the log weight of G relative to G = n.

    The weight is at most 1, because P(1 ≤ t ≤ y) is log-concave in μ.
    """
    n, scale = posterior.observed, workspace.scale[0]
    log_weight = (gamma - n) * (1 - scale)
    for i, bound in enumerate(posterior.upper_bounds):
        mode = compute_cell_mean(posterior, i, math.log(n * scale) + log_odds, workspace)
        mean = mode * gamma / n
        log_weight += compute_truncated_poisson(mean, bound)[0]
        log_weight -= compute_truncated_poisson(mode, bound)[0]
        counts[i] = draw_truncated_poisson(mean, bound, rng)
    return log_weight
