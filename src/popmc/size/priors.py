"""The priors of the log-linear coefficients and of the population size N."""

import math
from dataclasses import dataclass

import numpy as np

from popmc.arrays import Floats
from popmc.errors import InputError
from popmc.size.models import ModelSpace

NORMAL_QUANTILE_975 = 1.959963984540054


@dataclass(frozen=True)
class TermScales:
    """Prior standard deviations. Any term with two or more factors has them as log odds ratios."""

    main_effect: float = 2.0
    """Of a list's coefficient under ±1 coding, and of a covariate's log level sizes."""
    list_interaction: float = 1.0
    covariate_interaction: float = 0.5
    """Of each level's deviation from the mean over levels."""
    shared_pairwise: float = 0.5
    shared_three_way: float = 0.1

    def get_scale(self, list_count: int, covariate_count: int) -> float:
        """Return the standard deviation of a term's coefficients, with lists coded ±1."""
        if list_count + covariate_count == 1:
            return self.main_effect
        if not list_count:
            return self.list_interaction
        scale = self.covariate_interaction if covariate_count else self.list_interaction
        return scale / 2**list_count


@dataclass(frozen=True)
class CoefficientPrior:
    """Normal(0, σ²I) for the coefficients of a `Design`."""

    variance: float = 0.0
    """σ², or 0 if σ² ~ InverseGamma(shape, scale)."""
    shape: float = 0.0
    scale: float = 0.0
    term_scales: TermScales | None = None
    """None gives every column mean square 1, no shared dependence and equally likely models."""


DEFAULT_PRIOR = "weakly-informative"
PRIORS = {
    DEFAULT_PRIOR: CoefficientPrior(variance=1.0, term_scales=TermScales()),
    "hierarchical": CoefficientPrior(shape=0.0005, scale=0.0005),
    "unit-information": CoefficientPrior(variance=1.0),
}


def compute_log_prior_odds(space: ModelSpace, prior: CoefficientPrior) -> Floats:
    """Return each term's log prior odds of inclusion, given a hierarchical model.

    With `term_scales`, k optional terms of three or more factors each have odds 1/k, so that a
    model has at most one on average. Every other term has odds 1.
    """
    is_penalised = ~space.forced & np.array([len(term) > 2 for term in space.terms])
    if prior.term_scales is None or not is_penalised.any():
        return np.zeros(len(space.terms))
    return -np.log(is_penalised.sum()) * is_penalised


def parse_prior_range(
    value: str | tuple[float, float], min_size: int, source: str
) -> tuple[float, float]:
    """Return the central 95% interval of a log-normal prior on N, from "LO:HI" or a pair."""
    try:
        lower, upper = map(float, value.split(":") if isinstance(value, str) else value)
    except (TypeError, ValueError):
        lower = upper = math.nan
    if not 0 < lower < upper < math.inf:
        raise InputError(f"`prior_range` is {value!r}. Give LO:HI with 0 < LO < HI, as 500:5000.")
    if upper <= min_size:
        raise InputError(
            f"`prior_range` ends at {upper:g}, but {source} already holds "
            f"{min_size:,} people. Give a range for the total, observed and unobserved."
        )
    return lower, upper


def compute_size_prior(prior_range: tuple[float, float] | None) -> tuple[float, float]:
    """Return the prior mean and precision of log N. Without a range both are 0: p(N) ∝ 1/N."""
    if prior_range is None:
        return 0.0, 0.0
    lower, upper = np.log(prior_range).tolist()
    return (lower + upper) / 2, (2 * NORMAL_QUANTILE_975 / (upper - lower)) ** 2
