"""The bias of the estimate of g from unlinked pairs: the exact maximum's, and Monte Carlo error.

The maximum is at g = ∞ with positive probability, so the estimate has a mean only on a bounded
range of g. Programs bound it too.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from popmc.arrays import Floats, Ints
from popmc.montecarlo.seeds import create_rng
from popmc.study.analysis.growth.driven import DrivenPairSampler
from popmc.study.analysis.measures import estimate_mean
from popmc.theta import exact
from popmc.theta.demography import compute_intensity, invert_intensity
from popmc.theta.exact.pruning import compute_data_log_likelihood
from popmc.theta.locus import InfiniteLocus

COLUMNS = [
    *("theta", "growth", "loci", "component", "growth0"),
    *("estimate", "mcse", "mc_lower", "mc_upper", "replicates"),
]

TRUE_THETA, TRUE_GROWTH = 40.0, 0.5
"""Under infinite sites. A pair differs at about eight sites."""
GROWTH_GRID = TRUE_GROWTH * np.linspace(-0.5, 8, 69)
DRIVING_GROWTH = TRUE_GROWTH * np.array([0, 1, 3])

DATASET_COUNT, DRAW_COUNT = 400, 100

_TRUE_MEDIAN_TIME = invert_intensity(np.array(TRUE_THETA * np.log(2) / 2), TRUE_GROWTH)
_MEDIAN_TIMES = _TRUE_MEDIAN_TIME * np.geomspace(0.4, 2, 25)
"""With g these index θ, along the likelihood's ridge."""
_MAX_TIME, _TIME_COUNT = 25.0, 250


def build_bias_table(loci: list[int], seed: int, draw_count: int = DRAW_COUNT) -> pd.DataFrame:
    """Return mean errors, relative to the true g, for each number of loci.

    The component "exact" is the exact maximum minus the truth. "monte_carlo" is the maximum of a
    surface driven from `growth0` minus the exact maximum, on the same data.
    """
    rows = _iter_rows(np.unique(loci), seed, draw_count) if loci else ()
    return pd.DataFrame(rows, columns=COLUMNS)


def _iter_rows(locus_counts: Ints, seed: int, draw_count: int) -> Iterator[dict[str, Any]]:
    rng = create_rng(seed, "growth bias")
    intensities = rng.exponential(TRUE_THETA / 2, (locus_counts[-1], DATASET_COUNT)).T
    differences = rng.poisson(2 * invert_intensity(intensities, TRUE_GROWTH))
    growth, median_time = (a.ravel() for a in np.meshgrid(GROWTH_GRID, _MEDIAN_TIMES))
    theta = _compute_theta(median_time, growth)
    sampler = DrivenPairSampler(theta, growth, _MAX_TIME, _TIME_COUNT)
    # Up to a constant, a pair's likelihood depends only on its number of differences.
    pairs = [InfiniteLocus(np.tile([[True], [False]], s)) for s in range(differences.max() + 1)]
    exact_loglik = np.array([exact.log_likelihood(pair, theta, growth) for pair in pairs])
    data_loglik = np.array([compute_data_log_likelihood(pair, sampler.times) for pair in pairs])

    def find_maxima(loglik: Floats) -> Floats:
        """Return the estimate of g from the first loci, for each of `locus_counts`."""
        return growth[np.cumsum(loglik, axis=0)[locus_counts - 1].argmax(axis=1)]

    exact_maxima = np.array([find_maxima(exact_loglik[dataset]) for dataset in differences])
    yield from _summarise_errors(exact_maxima - TRUE_GROWTH, locus_counts, "exact", np.nan)
    for growth0 in DRIVING_GROWTH:
        driving = float(_compute_theta(_TRUE_MEDIAN_TIME, growth0)), growth0
        maxima = []
        for dataset in differences:
            means = next(sampler.iter_moments(data_loglik[dataset], *driving, draw_count, rng))
            maxima.append(find_maxima(np.log(np.maximum(means, 1e-300))))
        yield from _summarise_errors(maxima - exact_maxima, locus_counts, "monte_carlo", growth0)


def _compute_theta(median_time: Floats, growth: Floats) -> Floats:
    """Return the θ at which half of all pairs have coalesced by `median_time`."""
    return 2 * compute_intensity(median_time, growth) / np.log(2)


def _summarise_errors(
    errors: Floats, locus_counts: Ints, component: str, growth0: float
) -> Iterator[dict[str, Any]]:
    key = {"theta": TRUE_THETA, "growth": TRUE_GROWTH, "component": component, "growth0": growth0}
    for locus_count, column in zip(locus_counts, errors.T, strict=True):
        mean = estimate_mean(column / TRUE_GROWTH, np.arange(len(column)))
        lower, upper = mean.get_interval()
        row = {"loci": locus_count, "mc_lower": lower, "mc_upper": upper}
        yield key | row | {name: getattr(mean, name) for name in ("estimate", "mcse", "replicates")}
