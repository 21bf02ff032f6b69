"""The exact likelihood, by quadrature or recursion, for small problems."""

from functools import partial

import numpy as np

from popmc.arrays import Floats
from popmc.theta import exact
from popmc.theta.auto.exact import ExactSurface, is_exact_cheap
from popmc.theta.fit import MethodResult
from popmc.theta.locus import Locus
from popmc.theta.method import Estimate, Settings
from popmc.theta.methods.growth import fit_growth_by_locus
from popmc.theta.methods.per_locus import fit_each_locus
from popmc.theta.multistate.problem import EstimationProblem

_THETA_CHUNK_SIZE = 64
_LARGE_CONFIGURATION_COUNT = 1_000_000
"""A recursion over more configurations reports its progress more often."""


def fit_exact(problem: EstimationProblem) -> MethodResult:
    if problem.requested_theta is None:
        is_cheap = partial(is_exact_cheap, locus_count=len(problem.loci))
        problem.pilot_run.set_score_estimators(
            [ExactSurface(x) if is_cheap(x) else None for x in problem.loci]
        )
    return fit_each_locus(compute_exact_surface, problem)


def fit_exact_growth(problem: EstimationProblem) -> MethodResult:
    return fit_growth_by_locus(compute_exact_growth_surface, problem)


def compute_exact_growth_surface(
    locus: Locus, theta: Floats, growth: Floats, settings: Settings
) -> Estimate:
    """Return log L(θ, g) of two or three sequences at each point, by quadrature."""
    loglik = exact.log_likelihood(locus, theta, growth)
    settings.progress(1)
    return Estimate(loglik, np.zeros(len(theta)), reliable=np.isfinite(loglik))


def compute_exact_surface(locus: Locus, theta: Floats, settings: Settings) -> Estimate:
    """Return log L(θ) with no Monte Carlo error, unreliable only where it underflows to −∞."""
    is_large = locus.n > 3 and exact.count_configurations(locus) > _LARGE_CONFIGURATION_COUNT
    chunk_size = _THETA_CHUNK_SIZE // 8 if is_large else _THETA_CHUNK_SIZE
    loglik = np.empty(len(theta))
    for start in range(0, len(theta), chunk_size):
        chunk = slice(start, start + chunk_size)
        loglik[chunk] = exact.log_likelihood(locus, theta[chunk])
        settings.progress(min(1, chunk.stop / len(theta)))
    return Estimate(loglik, np.zeros(len(theta)), reliable=np.isfinite(loglik))
