"""MCMC with θ under a log-uniform prior, as in Wilson and Balding (1998).

The likelihood is the posterior density over the prior density. The posterior density is estimated
by the mean of θ's conditional density given S, which has no smoothing bias.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import gammainc, gammaincc

from popmc.arrays import Floats
from popmc.limits import Limit
from popmc.montecarlo.diagnostics import compute_rank_ess, compute_rhat
from popmc.montecarlo.seeds import create_rng
from popmc.theta.fit import MethodResult, ParameterSummary, PosteriorSample
from popmc.theta.locus import Locus
from popmc.theta.mcmc.sampler import CHAIN_COUNT, Draws, create_log_uniform_prior
from popmc.theta.mcmc.site_model import count_site_parameters, name_site_parameters
from popmc.theta.method import Estimate
from popmc.theta.multistate.convergence import intersect_ranges, run_samplers
from popmc.theta.multistate.pilot_run import PilotRun, estimate_mutation_count
from popmc.theta.multistate.problem import EstimationProblem
from popmc.theta.multistate.reweighting import (
    MixtureSample,
    compute_log_theta_spacing,
    create_histogram,
)
from popmc.theta.trace import create_trace

PRIOR_CUTOFF = 12.0
"""The default prior extends a factor of 2 beyond where log L is this far below its maximum."""

BURN_IN_DRAWS = 200
MAX_RHAT = 1.05
TRACE_LIMIT = Limit(100_000_000, "values in a trace", "Ask for fewer draws, or use tempered.")

_MAX_DIAGNOSTIC_DRAWS = 50_000
"""Per chain. A longer trace is thinned for R-hat and truncated for the effective sample size."""


def fit_posterior(problem: EstimationProblem) -> MethodResult:
    """Return the surface, with the joint posterior of θ and the time to the common ancestor."""
    validate_trace_size(problem)
    settings, pilot_run = problem.settings, problem.pilot_run
    lower, upper = pilot_run.find_range(problem.theta, PRIOR_CUTOFF)
    bounds = settings.prior_range or (math.exp(lower) / 2, math.exp(upper) * 2)
    log_bounds = math.log(bounds[0]), math.log(bounds[1])
    log_theta_range = intersect_ranges(pilot_run.find_range(), log_bounds)
    sampler = PosteriorSampler(pilot_run, bounds, settings.seed)
    fit = run_samplers([sampler], problem, log_theta_range)

    draws = np.concatenate(sampler.blocks, axis=1)
    columns = name_locus_columns(problem.loci, draws[..., :1], draws[..., 1:])
    posterior = summarise_posterior({"theta": draws[..., 0]} | columns, bounds)
    warnings = _list_prior_warnings(pilot_run, bounds, is_default=settings.prior_range is None)
    return attach_posterior(replace(fit, warnings=tuple(warnings)), posterior)


def validate_trace_size(problem: EstimationProblem) -> None:
    """Raise `InputError` if the draws would not fit in memory."""
    width = 1 + sum(1 + count_site_parameters(locus) for locus in problem.loci)
    TRACE_LIMIT.check_count((problem.settings.draws or 0) * width, "`draws`")


def name_locus_columns(loci: Sequence[Locus], theta: Floats, draws: Floats) -> dict[str, Floats]:
    """Return the trace's columns for each locus, numbered if there are several loci.

    The last axis of `draws` holds every root height, then each locus's site parameters.
    """
    tmrca = 2 * draws[..., : len(loci)] / theta
    columns = {f"tmrca{i + 1 if len(loci) > 1 else ''}": tmrca[..., i] for i in range(len(loci))}
    return columns | name_site_columns(loci, draws[..., len(loci) :])


def name_site_columns(loci: Sequence[Locus], draws: Floats) -> dict[str, Floats]:
    """Return the trace's columns for the site parameters of each locus in turn."""
    columns: dict[str, Floats] = {}
    start = 0
    for index, locus in enumerate(loci):
        suffix, end = str(index + 1) * (len(loci) > 1), start + count_site_parameters(locus)
        values = name_site_parameters(locus, draws[..., start:end])
        columns |= {name + suffix: column for name, column in values.items()}
        start = end
    return columns


def summarise_posterior(
    columns: dict[str, Floats], prior_range: tuple[float, float]
) -> PosteriorSample:
    """Summarise each parameter's draws, of shape (chain, draw)."""
    summaries = {name: _summarise_parameter(draws) for name, draws in columns.items()}
    return PosteriorSample(prior_range, summaries, create_trace(columns))


def attach_posterior(fit: MethodResult, posterior: PosteriorSample) -> MethodResult:
    """Return `fit` with `posterior`, and with no reliable point if the chains disagree."""
    fit = replace(fit, posterior=posterior)
    if all(summary.rhat < MAX_RHAT for summary in posterior.parameters.values()):
        return fit
    return replace(
        fit,
        estimate=replace(fit.estimate, reliable=np.zeros(len(fit.theta), bool)),
        converged=False,
        warnings=(*fit.warnings, f"The chains disagree (R-hat over {MAX_RHAT}). Take more draws."),
    )


class PosteriorSampler:
    """Chains with one θ for all loci."""

    def __init__(self, pilot_run: PilotRun, bounds: tuple[float, float], seed: int) -> None:
        self._chains, self._bounds = pilot_run.chains, bounds
        self._coalescence_count = sum(locus.n - 1 for locus in pilot_run.loci)
        self.seconds_per_draw = sum(chains.seconds_per_draw for chains in self._chains)
        self._rng = create_rng(seed, "posterior")
        initial_log_theta = self._rng.uniform(*pilot_run.find_range(cutoff=2), CHAIN_COUNT)
        self._theta = np.exp(initial_log_theta).clip(*bounds)
        scores = pilot_run.interpolate_scores(np.array(pilot_run.find_range()))
        self._histogram = create_histogram(
            compute_log_theta_spacing(self._coalescence_count + scores.max(initial=0)),
            sum(map(estimate_mutation_count, self._chains)),
        )
        self.blocks: list[Floats] = []
        """(chain, draw, parameter): θ, the loci's root heights, and their site parameters."""
        for chains in self._chains:
            chains.reset_theta(self._theta.max())
        for _ in self._iter_blocks(BURN_IN_DRAWS):
            pass

    def sample_blocks(self, draw_count: int) -> Iterator[int]:
        for theta, sufficient_statistic, locus_values in self._iter_blocks(draw_count):
            self._histogram.add_draws(np.log(sufficient_statistic))
            self.blocks.append(np.dstack([theta, locus_values]))
            yield theta.shape[1]

    def estimate_surface(self, log_theta: Floats, reference: int, fit_tails: bool) -> Estimate:
        """Reweight by P_θ(H) / ∫ P_θ'(H) dθ'/θ', which is unbounded outside the prior's range."""
        log_statistic, shape = self._histogram.centres, self._coalescence_count
        lower, upper = (np.exp(log_statistic) / bound for bound in self._bounds[::-1])
        # The Gamma(shape) probability of (lower, upper), from the tail that avoids cancellation.
        probability = np.where(
            lower > shape,
            gammaincc(shape, lower) - gammaincc(shape, upper),
            gammainc(shape, upper) - gammainc(shape, lower),
        )
        log_mixture = np.log(np.maximum(probability, 1e-300)) - shape * log_statistic
        sample = MixtureSample(self._histogram, shape, log_mixture)
        estimate = sample.estimate_surface(log_theta, reference, fit_tails)
        assert estimate.reliable is not None
        min_log_theta, max_log_theta = np.log(self._bounds) + np.array([-1e-9, 1e-9])
        in_support = (log_theta >= min_log_theta) & (log_theta <= max_log_theta)
        return replace(estimate, reliable=estimate.reliable & in_support & in_support[reference])

    def _iter_blocks(self, draw_count: int) -> Iterator[tuple[Floats, Floats, Floats]]:
        """Yield θ, S summed over the loci, and the values that `name_locus_columns` takes."""
        if len(self._chains) == 1:
            prior = create_log_uniform_prior(*self._bounds)
            for block in self._chains[0].iter_blocks(prior, draw_count):
                yield block.theta, block.sufficient_statistic, _stack_locus_values([block])
            return
        for _ in range(draw_count):
            draws = [chains.advance_chains(self._theta) for chains in self._chains]
            statistic = np.sum([draw.sufficient_statistic for draw in draws], axis=0)
            # θ given S is inverse gamma; a proposal outside the prior's range is rejected.
            gamma = self._rng.standard_gamma(self._coalescence_count, CHAIN_COUNT)
            proposal = statistic[:, 0] / gamma
            self._theta = np.where(proposal == proposal.clip(*self._bounds), proposal, self._theta)
            yield self._theta[:, None], statistic, _stack_locus_values(draws)


def _stack_locus_values(loci: list[Draws]) -> Floats:
    return np.dstack([d.root_height for d in loci] + [d.site_parameters for d in loci])


def _summarise_parameter(draws: Floats) -> ParameterSummary:
    length_ratio = draws.shape[1] / _MAX_DIAGNOSTIC_DRAWS
    lower, median, upper = np.quantile(draws, [0.025, 0.5, 0.975])
    return ParameterSummary(
        mean=draws.mean(),
        median=median,
        interval=[lower, upper],
        ess=compute_rank_ess(draws[:, :_MAX_DIAGNOSTIC_DRAWS]) * max(1, length_ratio),
        rhat=compute_rhat(draws[:, :: math.ceil(length_ratio)]),
    )


def _list_prior_warnings(
    pilot_run: PilotRun, bounds: tuple[float, float], is_default: bool
) -> list[str]:
    """Return a warning for each bound of the prior at which the posterior is not negligible."""
    loglik = pilot_run.compute_log_likelihood(np.log(np.geomspace(*bounds, 1000)))
    cutoff = loglik.max() - (PRIOR_CUTOFF - 2 if is_default else 5)
    reason = " The likelihood levels off, so no bound is too wide to matter." * is_default
    return [
        f"The posterior depends on the prior's {side} bound, {bound:.3g}.{reason}"
        for side, bound, value in zip(("lower", "upper"), bounds, loglik[[0, -1]], strict=True)
        if value > cutoff
    ]
