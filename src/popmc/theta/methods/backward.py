"""Equation 2 of Stephens (1999), with histories sampled backwards from the data.

`gt` is Griffiths and Tavaré (1994), `sd` Stephens and Donnelly (2000), and `huw` Hobolth,
Uyenoyama and Wiuf (2008). With a driving value, one set of histories serves every θ. Without one,
each θ drives its own run.
"""

from dataclasses import astuple, replace
from functools import lru_cache, partial

import numpy as np

from popmc.arrays import Bools, Floats
from popmc.montecarlo.options import scale_progress
from popmc.montecarlo.weights import MIN_ESS, WeightAccumulator, WeightSummary
from popmc.theta import backward, exact
from popmc.theta.exact.reliability import flag_reliable_points
from popmc.theta.fit import MethodResult
from popmc.theta.locus import InfiniteLocus, Locus, has_infinite_alleles
from popmc.theta.method import Estimate, Settings
from popmc.theta.methods.per_locus import fit_each_locus
from popmc.theta.multistate.problem import EstimationProblem

DEFAULT_DRAW_RANGE = 1_000, 100_000
DEFAULT_EVENT_COUNT = 20_000_000
"""The default number of draws has about this many events in total, within the range above."""

ESS_OVERESTIMATION_FACTOR = 100
"""The largest known ratio of observed to true effective sample size: `gt` on the Ward data."""

# Up to these numbers of configurations, an exact moment costs no more than the default draws.
_MAX_SITE_CONFIGURATIONS, _MAX_ALLELE_CONFIGURATIONS = 300_000, 25_000
_WEIGHT_CHUNK_SIZE = 1 << 20


def fit_backward(proposal: str, problem: EstimationProblem) -> MethodResult:
    return fit_each_locus(partial(estimate_backward_surface, proposal), problem)


def estimate_backward_surface(
    proposal: str, locus: Locus, theta: Floats, settings: Settings
) -> Estimate:
    """Return the log mean of P_θ(data, H)/Q(H) over histories H from the proposal Q."""
    draw_count = settings.draws or _choose_draw_count(locus, settings.theta0 or theta.max())
    if settings.theta0 is None:
        runs = [(theta[i : i + 1], theta[i]) for i in range(len(theta))]
    else:
        runs = [(theta, settings.theta0)]
    results = []
    for index, (targets, theta0) in enumerate(runs):
        run_settings = replace(
            settings, progress=scale_progress(settings.progress, index, len(runs))
        )
        summary = _sample_weights(locus, proposal, targets, theta0, draw_count, run_settings)
        reliable = _flag_reliable(locus, proposal, targets, theta0, draw_count, summary)
        results.append((*astuple(summary), reliable))
    loglik, se, ess, pareto_k, reliable = map(np.concatenate, zip(*results, strict=True))
    details = {"draws": draw_count, "theta0": settings.theta0}
    return Estimate(loglik, se, ess, pareto_k, reliable, details=details)


def _choose_draw_count(locus: Locus, theta0: float) -> int:
    if isinstance(locus, InfiniteLocus):
        mutation_count = locus.haplotypes.shape[1]
    else:
        mutation_count = theta0 * locus.sites * np.log(locus.n)
    return int(np.clip(DEFAULT_EVENT_COUNT / (locus.n + mutation_count), *DEFAULT_DRAW_RANGE))


def _sample_weights(
    locus: Locus, proposal: str, theta: Floats, theta0: float, draw_count: int, settings: Settings
) -> WeightSummary:
    weights = WeightAccumulator(len(theta), draw_count)
    chunk_size = 1 + _WEIGHT_CHUNK_SIZE // len(theta)
    for histories in backward.sample_histories(
        locus, proposal, theta0, draw_count, settings.seed, settings.threads
    ):
        for start in range(0, len(histories.log_base), chunk_size):
            chunk = backward.Histories(*(field[start : start + chunk_size] for field in histories))
            weights.add_block(backward.compute_log_weights(locus, chunk, theta))
        settings.progress(weights.draw_count / draw_count)
    return weights.compute_summary()


def _flag_reliable(
    locus: Locus,
    proposal: str,
    theta: Floats,
    theta0: float,
    draw_count: int,
    summary: WeightSummary,
) -> Bools:
    """Flag where the diagnostics pass and the variance is known to be finite and small enough."""
    passes = summary.passes_diagnostics
    if not passes.any() or (proposal == "sd" and has_infinite_alleles(locus)):  # constant weights
        return passes
    is_infinite_sites = isinstance(locus, InfiniteLocus)
    limit = _MAX_SITE_CONFIGURATIONS if is_infinite_sites else _MAX_ALLELE_CONFIGURATIONS
    if exact.count_configurations(locus) <= limit:
        moment = _compute_second_moment(locus, proposal, tuple(theta), theta0)
        return passes & flag_reliable_points(moment, summary.se, draw_count)
    if isinstance(locus, InfiniteLocus) or has_infinite_alleles(locus):
        # There are finitely many histories, so the variance is finite.
        return passes & (summary.ess >= ESS_OVERESTIMATION_FACTOR * MIN_ESS)
    is_optimal = proposal == "sd" and locus.sites == 1 and locus.model.is_parent_independent
    return passes & is_optimal & (theta == theta0)


@lru_cache(maxsize=1024)  # The study runs many seeds on one data set.
def _compute_second_moment(
    locus: Locus, proposal: str, theta: tuple[float, ...], theta0: float
) -> Floats:
    return exact.backward_second_moment(locus, proposal, np.array(theta), theta0)
