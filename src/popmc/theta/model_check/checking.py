"""The model check of a default run: test constant size, fit growth if needed, compare the fit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from popmc.montecarlo.seeds import derive_seed
from popmc.theta.fit import MethodResult
from popmc.theta.locus import FiniteLocus, Locus
from popmc.theta.method import Settings
from popmc.theta.methods.registry import DEFAULT_METHOD, METHODS
from popmc.theta.model_check.constant_size import run_constant_size_test
from popmc.theta.model_check.goodness_of_fit import compare_with_simulations
from popmc.theta.model_check.results import ConstantSizeTest, ModelCheck
from popmc.theta.model_check.subsample import MAX_SEQUENCES, MIN_SEQUENCES, select_checked_loci
from popmc.theta.multistate.problem import EstimationProblem

MIN_TEST_SECONDS, MAX_TEST_SECONDS = 1.1, 8.0
"""The test's CPU budget is most of the run's own time, within these bounds."""

_GROWTH_CPU_SECONDS = 45.0
"""The growth fit was not asked for, so it gets this budget or most of the run's own time."""
_MAX_COMPARED_SE = 1.0
"""A less precise growth fit may miss the maximum, so its simulations would prove nothing."""
_PILOT_DRAWS = 5000
"""Approximately the draws of a default run's pilot run and tuning, over all chains."""


def check_model(problem: EstimationProblem, fit: MethodResult) -> ModelCheck:
    """Check the model of `fit`, a default run's constant-size result for `problem`."""
    loci, theta = _prepare_loci(problem), fit.mle.value
    if not loci:
        return ModelCheck(skip_reason=f"that needs {MIN_SEQUENCES} sequences at a locus")
    if not theta or not fit.converged:
        reason = "the data do not vary" if theta == 0 else "there is no estimate of θ"
        return ModelCheck(skip_reason=reason)
    seed = derive_seed(problem.settings.seed, "model check")
    cpu_seconds = max(
        MIN_TEST_SECONDS, 0.7 * (_PILOT_DRAWS + (fit.draw_count or 0)) * fit.seconds_per_draw
    )
    test = run_constant_size_test(
        loci, theta, seed, problem.settings.threads, min(cpu_seconds, MAX_TEST_SECONDS)
    )
    is_subsample = sum(locus.n for locus in loci) < sum(locus.n for locus in problem.loci)
    check = ModelCheck(test, is_subsample=is_subsample)
    if not test.rejects:
        return replace(check, goodness_of_fit=compare_with_simulations(loci, theta, 0.0, seed))

    fit_growth = METHODS[DEFAULT_METHOD].fit_growth
    assert fit_growth is not None
    # The caller's `theta` and `theta0` are values of the constant-size θ.
    settings = replace(
        problem.settings, theta0=None, max_cpu_seconds=max(_GROWTH_CPU_SECONDS, cpu_seconds)
    )
    # The search for a grid has no budget, and would take minutes on more sequences.
    is_large = sum(locus.n for locus in problem.loci) > MAX_SEQUENCES
    fitted_loci = tuple(select_checked_loci(problem.loci)) if is_large else problem.loci
    growth_fit = fit_growth(EstimationProblem(fitted_loci, None, settings))
    check = replace(check, is_growth_subsample=is_large)
    if not growth_fit.details["largest_se_in_interval"] <= _MAX_COMPARED_SE:
        return replace(check, growth_fit=growth_fit)
    goodness_of_fit = compare_with_simulations(loci, *_select_best_point(growth_fit), seed)
    return replace(check, growth_fit=growth_fit, goodness_of_fit=goodness_of_fit)


def assess_constant_size(loci: Sequence[Locus], seed: int) -> ConstantSizeTest | None:
    """Return the test alone, with short chains; None if the data cannot be tested."""
    checked_loci, theta = fit_null_model(loci, seed)
    return run_constant_size_test(checked_loci, theta, seed) if checked_loci else None


def fit_null_model(loci: Sequence[Locus], seed: int) -> tuple[list[Locus], float]:
    """Return the loci to test (none if the data do not vary) and θ, both fitted by a pilot run."""
    problem = EstimationProblem(tuple(loci), None, Settings(seed))
    pilot_run = problem.pilot_run
    log_theta = pilot_run.find_mode(100, cutoff=1)
    return _prepare_loci(problem) if pilot_run.is_polymorphic else [], np.exp(log_theta)


def _prepare_loci(problem: EstimationProblem) -> list[Locus]:
    """Return the loci to check, with sampled site parameters fixed at their estimates."""
    loci = list(problem.loci)
    for index, locus in enumerate(loci):
        if isinstance(locus, FiniteLocus) and locus.model.sampled_parameters:
            loci[index] = replace(locus, model=problem.pilot_run.get_chains(index).estimate_model())
    return select_checked_loci(loci)


def _select_best_point(fit: MethodResult) -> tuple[float, float]:
    """Return the (θ, g) of the maximum or, if there is none, of the highest point."""
    assert fit.growth is not None and fit.growth_mle is not None
    if fit.mle.value is not None and fit.growth_mle.value is not None:
        return fit.mle.value, fit.growth_mle.value
    index = np.nanargmax(fit.estimate.loglik)
    return float(fit.theta[index]), float(fit.growth[index])
