"""Each unlinked locus's own estimate of θ, and a test that the loci share one θ."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from popmc.arrays import Floats
from popmc.theta import exact
from popmc.theta.auto.exact import is_exact_cheap
from popmc.theta.locus import get_theta_factor
from popmc.theta.method import Settings
from popmc.theta.methods.registry import METHODS, Method
from popmc.theta.mle import MaximumLikelihoodEstimate, find_mle
from popmc.theta.multistate.pilot_run import PilotRun
from popmc.theta.multistate.problem import EstimationProblem

SIGNIFICANCE_LEVEL = 0.05
_RANGE_CUTOFF, _CURVE_SIZE = 2.3, 41

BARTLETT_FACTOR = 1.2
"""The mean likelihood-ratio statistic per locus is about this for pairs, and lower for more."""


@dataclass(frozen=True, eq=False)
class LocusComparison:
    """At constant size, with each locus's θ divided by its factors."""

    table: pd.DataFrame
    """A row per locus: `locus` (numbered from 1), `mle`, `lower`, `upper`."""
    p_value: float | None
    """None if there is no shared estimate to test."""

    def format_warnings(self) -> list[str]:
        if self.p_value is None or self.p_value > SIGNIFICANCE_LEVEL:
            return []
        return [
            f"The loci reject a shared θ (likelihood-ratio test, p = {self.p_value:.2g}), so its "
            "interval is too narrow. See loci.csv, and give known differences with --locus-scales "
            "or --locus-rates."
        ]


def compare_loci(
    problem: EstimationProblem, method: Method, shared_theta: float | None
) -> LocusComparison:
    """Fit each locus alone: exactly if `method` is exact or that is cheap, or by its pilot run."""

    def fit_locus(index: int) -> tuple[MaximumLikelihoodEstimate, float]:
        locus = problem.loci[index]
        if method.family == "exact" or is_exact_cheap(locus, len(problem.loci)):
            fit = METHODS["exact"].fit(
                EstimationProblem((locus,), None, Settings(problem.settings.seed))
            )
            shared = np.array([(shared_theta or 1) * get_theta_factor(locus)])
            return fit.mle, fit.estimate.loglik.max() - exact.log_likelihood(locus, shared)[0]
        return _fit_pilot_run(problem.pilot_run.select_locus(index), shared_theta)

    estimates, log_ratios = zip(*problem.pilot_run.map_loci(fit_locus), strict=True)
    rows = [(index + 1, *estimate) for index, estimate in enumerate(estimates)]
    table = pd.DataFrame(rows, columns=["locus", "mle", "lower", "upper"]).astype(
        {"mle": float, "lower": float, "upper": float}
    )
    return LocusComparison(table, compute_p_value(np.array(log_ratios)) if shared_theta else None)


def compute_p_value(log_ratios: Floats) -> float:
    """Return the p-value from each locus's maximum log L minus its log L at the shared estimate."""
    return float(chdtrc(len(log_ratios) - 1, 2 * log_ratios.sum() / BARTLETT_FACTOR))


def _fit_pilot_run(
    pilot_run: PilotRun, shared_theta: float | None
) -> tuple[MaximumLikelihoodEstimate, float]:
    """Return the estimate, and how far log L at `shared_theta` is below its maximum."""
    required = np.array([shared_theta]) if shared_theta else None
    log_theta = np.linspace(*pilot_run.find_range(required, _RANGE_CUTOFF), _CURVE_SIZE)
    loglik = pilot_run.compute_log_likelihood(log_theta)
    is_complete = pilot_run.is_surface_complete(log_theta, loglik)
    mle = find_mle(np.exp(log_theta), loglik, 0 * loglik, pilot_run.is_polymorphic, is_complete)
    return mle, loglik.max() - np.interp(np.log(shared_theta or 1), log_theta, loglik)
