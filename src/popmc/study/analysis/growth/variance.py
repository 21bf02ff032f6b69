"""The variance of driven weights over the (θ, g) plane, for one site that differs under JC69."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from popmc.arrays import Floats
from popmc.montecarlo.seeds import create_rng
from popmc.study.analysis.growth.driven import DrivenPairSampler
from popmc.theta import exact
from popmc.theta.demography import compute_log_growth_density
from popmc.theta.exact.pruning import compute_data_log_likelihood
from popmc.theta.locus import FiniteLocus
from popmc.theta.mutation import jc69
from popmc.theta.walls import has_infinite_growth_variance

COLUMNS = [
    *("theta0", "growth0", "theta", "growth", "predicted_infinite", "tail_fraction", "moment"),
    *("sample_moment", "median_error", "underestimates", "replicates"),
]

THETA0 = 1.0
THETA = THETA0 * 2.0 ** (np.arange(-8, 13) / 4)
GROWTH_OFFSETS = np.arange(-12, 13) / 4
"""The values of g − g0. The table also has g = `NEAR_FACTOR`·g0."""
NEAR_FACTOR = 0.99

RUN_COUNT, DRAW_COUNT = 400, 10_000

_LOCUS = FiniteLocus.from_codes(jc69(), np.array([[0], [1]]))
_MAX_TIME, _TIME_COUNT = 10.0, 5000
_MAX_EXPONENT = 600.0
"""The truncated integral ends at the time t where max(1, g0, g)·t is this."""


def build_variance_table(growth0: list[float], seed: int) -> pd.DataFrame:
    """Return a row per g0, θ and g.

    `moment` is the exact E[w²]/E[w]², and `tail_fraction` checks `predicted_infinite` without using
    it. Over `replicates` runs, `sample_moment` is the median sample value of the moment,
    `median_error` that of log L(θ, g)/L(θ0, g0), and `underestimates` the proportion below 0.
    """
    planes = [_tabulate_plane(float(value), seed) for value in sorted(set(growth0))]
    return pd.concat(planes)[COLUMNS] if planes else pd.DataFrame(columns=COLUMNS)


def _tabulate_plane(growth0: float, seed: int) -> pd.DataFrame:
    growth_axis = np.union1d(growth0 + GROWTH_OFFSETS, NEAR_FACTOR * growth0)
    theta, growth = (axis.ravel() for axis in np.meshgrid(THETA, growth_axis))
    sampler = DrivenPairSampler(theta, growth, _MAX_TIME, _TIME_COUNT)
    data_loglik = np.tile(compute_data_log_likelihood(_LOCUS, sampler.times), (RUN_COUNT, 1))
    rng = create_rng(seed, "growth variance", growth0)
    means, mean_squares = sampler.iter_moments(data_loglik, THETA0, growth0, DRAW_COUNT, rng)
    errors = np.log(means) - exact.log_likelihood(_LOCUS, theta, growth)
    errors += exact.log_likelihood(_LOCUS, np.array([THETA0]), growth0)
    tail_fractions = [_compute_tail_fractions(value, growth0) for value in growth_axis]
    columns = {
        "predicted_infinite": has_infinite_growth_variance(_LOCUS, theta, growth, THETA0, growth0),
        "tail_fraction": np.concatenate(tail_fractions),
        "moment": exact.scaled_moment(_LOCUS, theta, THETA0, growth=growth, growth0=growth0),
        "sample_moment": np.median(mean_squares / means**2, axis=0),
        "median_error": np.median(errors, axis=0),
        "underestimates": np.mean(errors < 0, axis=0),
    }
    key = {"theta0": THETA0, "growth0": growth0, "theta": theta, "growth": growth}
    return pd.DataFrame(key | columns).assign(replicates=RUN_COUNT)


def _compute_tail_fractions(growth: float, growth0: float) -> Floats:
    """Return for each θ the fraction of a truncated E[w²] from the second half of its times.

    It is near 0 if the integral converges, and at least ½ if it diverges.
    """
    times = np.linspace(0, _MAX_EXPONENT / max(1, growth, growth0), 2001)[1:, None]
    points = np.append(THETA, THETA0), np.append(np.full(len(THETA), growth), growth0)
    log_densities = compute_log_growth_density(times, *points)
    log_integrands = 2 * log_densities[:, :-1] - log_densities[:, -1:]
    log_integrands += compute_data_log_likelihood(_LOCUS, times)[:, None]
    return softmax(log_integrands, axis=0)[len(times) // 2 :].sum(axis=0)
