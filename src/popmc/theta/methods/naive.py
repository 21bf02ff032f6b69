"""Equation 1 of Stephens (1999): the mean of P_θ(data | G) over genealogies from the prior."""

from popmc.arrays import Floats
from popmc.montecarlo.weights import WeightAccumulator
from popmc.theta.fit import MethodResult
from popmc.theta.locus import Locus, compute_log_likelihood_offset
from popmc.theta.mcmc.sampler import sample_prior_log_likelihoods
from popmc.theta.method import Estimate, Settings
from popmc.theta.methods.growth import fit_growth_by_locus
from popmc.theta.methods.per_locus import fit_each_locus
from popmc.theta.multistate.problem import EstimationProblem

DEFAULT_DRAWS = 20_000


def fit_naive(problem: EstimationProblem) -> MethodResult:
    return fit_each_locus(
        lambda locus, theta, settings: estimate_naive_surface(locus, theta, 0.0, settings), problem
    )


def fit_naive_growth(problem: EstimationProblem) -> MethodResult:
    return fit_growth_by_locus(estimate_naive_surface, problem)


def estimate_naive_surface(
    locus: Locus, theta: Floats, growth: Floats | float, settings: Settings
) -> Estimate:
    """Return the absolute log L(θ, g), from the same genealogies transformed to each point.

    It is −∞ if no sampled genealogy is compatible with the data.
    """
    draw_count = settings.draws or DEFAULT_DRAWS
    weights = WeightAccumulator(len(theta), draw_count)
    blocks = sample_prior_log_likelihoods(
        locus, theta, draw_count, settings.seed, settings.threads, growth
    )
    for block in blocks:
        weights.add_block(block)
        settings.progress(weights.draw_count / draw_count)
    summary = weights.compute_summary()
    return Estimate(
        summary.log_mean + compute_log_likelihood_offset(locus),
        summary.se,
        summary.ess,
        summary.pareto_k,
        summary.passes_diagnostics,
        details={"draws": draw_count},
    )
