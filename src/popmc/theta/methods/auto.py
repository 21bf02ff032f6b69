"""The default method: for each locus, the estimator that is most accurate per second.

The choice depends on the data and the requested θ, never on a clock.
"""

from dataclasses import replace

import numpy as np

from popmc.montecarlo.seeds import derive_seed
from popmc.theta.auto.backward import (
    BackwardProbe,
    BackwardSampler,
    supports_backward,
)
from popmc.theta.auto.collapsed import CollapsedSampler
from popmc.theta.auto.exact import ExactSurface, is_exact_cheap
from popmc.theta.auto.interpolation import list_steps
from popmc.theta.fit import MethodResult
from popmc.theta.locus import FiniteLocus, Locus
from popmc.theta.mle import LOG_LIKELIHOOD_CUTOFF
from popmc.theta.multistate.convergence import run_samplers
from popmc.theta.multistate.problem import EstimationProblem

ESTIMATORS = ExactSurface.name, BackwardSampler.name, CollapsedSampler.name
"""In order of preference. The last applies to every locus."""


def fit_auto(problem: EstimationProblem, estimators: tuple[str, ...] = ESTIMATORS) -> MethodResult:
    """Return the surface. Checks against exact answers leave "exact" out of `estimators`."""
    pilot_run, settings = problem.pilot_run, problem.settings
    score_estimators = [
        _find_score_estimator(locus, len(problem.loci), estimators) for locus in problem.loci
    ]
    pilot_run.set_score_estimators(score_estimators)
    log_theta_range = pilot_run.find_range(problem.theta)
    steps = list_steps(log_theta_range)
    interval = np.linspace(*pilot_run.find_range(cutoff=LOG_LIKELIHOOD_CUTOFF), 20)
    target_log_theta = np.append(pilot_run.find_mode(100), interval)

    def create_sampler(index: int) -> ExactSurface | BackwardSampler | CollapsedSampler:
        score_estimator = score_estimators[index]
        if isinstance(score_estimator, ExactSurface):
            return score_estimator
        if score_estimator and score_estimator.supports_steps(steps):
            seed = derive_seed(settings.seed, "locus", index)
            locus_settings = replace(settings, seed=seed, threads=pilot_run.threads_per_locus)
            return BackwardSampler(score_estimator, steps, target_log_theta, locus_settings)
        return CollapsedSampler(pilot_run, index, log_theta_range, settings.draws)

    samplers = pilot_run.map_loci(create_sampler)
    fit = run_samplers(samplers, problem, log_theta_range)
    failed = [
        i for i, s in enumerate(samplers) if isinstance(s, BackwardSampler) and s.has_heavy_tail
    ]
    if failed and not fit.converged and not settings.draws:  # The probes missed the weights' tails.
        for index in failed:
            score_estimators[index] = None
        samplers = pilot_run.map_loci(create_sampler)
        fit = run_samplers(samplers, problem, log_theta_range)
    names = [sampler.name for sampler in samplers]
    if set(names) == {ExactSurface.name}:
        fit = replace(fit, estimate=replace(fit.estimate, ess=None))
    return replace(fit, details=fit.details | {"estimators": names})


def _find_score_estimator(
    locus: Locus, locus_count: int, estimators: tuple[str, ...]
) -> ExactSurface | BackwardProbe | None:
    """Return what may replace the chain for `locus`."""
    if ExactSurface.name in estimators and is_exact_cheap(locus, locus_count):
        return ExactSurface(locus)
    if BackwardSampler.name in estimators and supports_backward(locus):
        assert isinstance(locus, FiniteLocus)
        return BackwardProbe(locus)
    return None
