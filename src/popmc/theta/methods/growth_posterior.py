"""MCMC with θ under a log-uniform prior, and the growth rate g fixed or under a uniform prior."""

import math
from dataclasses import replace

import numpy as np

from popmc.arrays import Floats
from popmc.errors import InputError
from popmc.montecarlo.diagnostics import compute_ess
from popmc.montecarlo.stopping import ConvergenceStatus, run_until_converged
from popmc.theta.fit import MethodResult
from popmc.theta.growth.space import tune_continuous_prior
from popmc.theta.mcmc.growth_kernel import GrowthPrior
from popmc.theta.mcmc.growth_sampler import GrowthChains
from popmc.theta.mcmc.sampler import CHAIN_COUNT
from popmc.theta.method import Settings
from popmc.theta.methods.growth import GrowthProblem, run_tempering
from popmc.theta.methods.posterior import (
    attach_posterior,
    name_locus_columns,
    summarise_posterior,
    validate_trace_size,
)
from popmc.theta.multistate.convergence import MAX_CPU_SECONDS
from popmc.theta.multistate.problem import EstimationProblem

TARGET_ESS = 4000
"""Of log θ and of g, in a run without `draws`."""

_INITIAL_DRAWS = 1000
_MAX_SURFACE_DRAWS = 5000


def fit_posterior_growth(problem: EstimationProblem) -> MethodResult:
    """Return the posterior, with the likelihood surface from a separate run of tempering."""
    settings, requested = problem.settings, problem.requested_growth
    if settings.growth_range:
        growth_range = np.array(settings.growth_range)
    elif requested is not None and len(requested) == 1:
        growth_range = np.repeat(requested, 2)
    else:
        raise InputError(
            '`method="posterior"` needs a prior on g. Give `growth_range=LO:HI`, or fix g with '
            "one value of `growth`."
        )
    validate_trace_size(problem)
    growth_problem = GrowthProblem(problem)
    chains = growth_problem.chains
    log_theta_range = None if settings.prior_range is None else np.log(settings.prior_range)
    prior, _ = tune_continuous_prior(
        chains, growth_problem.space, growth_range, log_theta_range, is_uniform_in_growth=True
    )
    draws = sample_posterior(chains, prior, settings)
    warnings = _list_prior_warnings(draws, prior, growth_range)

    theta = np.exp(draws[..., :1])
    columns = {"theta": theta[..., 0]}
    if settings.growth_range:
        columns["growth"] = draws[..., 1]
    draws[..., 2 : 2 + len(problem.loci)] /= [locus.size_factor for locus in problem.loci]
    columns |= name_locus_columns(problem.loci, theta, draws[..., 2:])
    prior_range = settings.prior_range or tuple(np.exp(prior.bounds[0]))
    posterior = summarise_posterior(columns, prior_range)

    surface_draws = settings.draws and min(max(settings.draws // 10, 500), _MAX_SURFACE_DRAWS)
    fit = run_tempering(growth_problem, replace(settings, draws=surface_draws))
    is_converged = None
    if settings.draws is None:
        is_converged = fit.converged and _compute_min_ess(draws) >= TARGET_ESS
    fit = replace(fit, draw_count=theta.size, converged=is_converged, warnings=warnings)
    return attach_posterior(fit, replace(posterior, growth_range=settings.growth_range))


def sample_posterior(chains: GrowthChains, prior: GrowthPrior, settings: Settings) -> Floats:
    """Return draws (chain, draw, column) of log θ, g, the root heights, the site parameters."""
    blocks: list[Floats] = []

    def count_draws() -> int:
        return sum(block.shape[1] for block in blocks)

    def sample_until(total: int) -> None:
        for block in chains.iter_blocks(prior, total - count_draws()):
            blocks.append(np.dstack([block.parameters, block.loci]))
            settings.progress(count_draws() / total)

    def check_convergence() -> ConvergenceStatus:
        parameters = np.concatenate([block[..., :2] for block in blocks], axis=1)
        factor = TARGET_ESS / _compute_min_ess(parameters)
        seconds = CHAIN_COUNT * count_draws() * chains.seconds_per_sweep
        return ConvergenceStatus(factor <= 1, 1.15 * factor, MAX_CPU_SECONDS / seconds)

    sample_until(math.ceil(settings.draws / CHAIN_COUNT) if settings.draws else _INITIAL_DRAWS)
    if not settings.draws:
        run_until_converged(
            check_convergence, lambda factor: sample_until(math.ceil(factor * count_draws())), 8
        )
    return np.concatenate(blocks, axis=1)


def _compute_min_ess(draws: Floats) -> float:
    return min(compute_ess(draws[..., column]) for column in range(2))


def _list_prior_warnings(
    draws: Floats, prior: GrowthPrior, growth_range: Floats
) -> tuple[str, ...]:
    """Return a warning for each bound where the posterior is at least a tenth as dense as usual."""
    warnings = []
    for name, values, bounds, transform in (
        ("θ", draws[..., 0], prior.bounds[0], np.exp),
        ("g", draws[..., 1], growth_range, float),
    ):
        for side, bound in zip(("lower", "upper"), bounds, strict=True):
            if np.ptp(bounds) and np.mean(np.abs(values - bound) < 0.1 * values.std()) > 0.004:
                warnings.append(
                    f"The posterior depends on the prior's {side} bound on {name}, "
                    f"{transform(bound):.3g}."
                )
    return tuple(warnings)
