"""Summaries of replicates, each with its Monte Carlo standard error (Morris et al. 2019).

Replicates that share a data set are not independent, so errors are cluster-robust: the residuals
of a cluster are summed first. With one replicate per cluster this is the usual sd/√n.
A NaN is a replicate that cannot be used; an infinity is a value like any other.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from popmc.arrays import Bools, Floats, Ints

Z_95 = 1.959963984540054


class Measure(NamedTuple):
    estimate: float
    mcse: float
    replicates: int
    binomial_interval: tuple[float, float] | None = None

    def get_interval(self) -> tuple[float, float]:
        """Return the 95% Monte Carlo interval, which is unbounded if the error is unknown."""
        if self.binomial_interval:
            return self.binomial_interval
        if not (math.isfinite(self.mcse) and math.isfinite(self.estimate)):
            return -math.inf, math.inf
        return self.estimate - Z_95 * self.mcse, self.estimate + Z_95 * self.mcse

    def add_error(self, error: float) -> "Measure":
        """Add in quadrature an error that all replicates share, such as the truth's."""
        return self._replace(mcse=math.hypot(self.mcse, error))


NamedMeasures = Iterator[tuple[str, Measure]]

MISSING = Measure(math.nan, math.nan, 0)


def estimate_mean(values: Floats, clusters: Ints) -> Measure:
    """Return the mean. Its error is NaN if there is one cluster, or if a value is infinite."""
    values, clusters = _drop_nan(values, clusters)
    if not values.size:
        return MISSING
    with np.errstate(invalid="ignore", over="ignore"):
        estimate = float(values.mean())
        residual_sums = np.bincount(clusters, values - estimate)
        cluster_count = np.count_nonzero(np.bincount(clusters))
        variance = (
            np.square(residual_sums).sum() * cluster_count / (cluster_count - 1)
            if cluster_count > 1
            else math.nan
        )
    return Measure(estimate, math.sqrt(variance) / values.size, values.size)


def estimate_proportion(events: Bools, mask: Bools, clusters: Ints) -> Measure:
    """Return the proportion of `events` among the replicates that `mask` selects.

    Its interval is Wilson's, for the number of independent replicates that has the same error. That
    is at least the number of clusters.
    """
    measure = estimate_mean(events[mask].astype(float), clusters[mask])
    if not measure.replicates:
        return measure
    count = float(np.count_nonzero(np.bincount(clusters[mask])))
    if measure.mcse > 0:
        effective_count = measure.estimate * (1 - measure.estimate) / measure.mcse**2
        count = min(max(effective_count, count), measure.replicates)
    return measure._replace(binomial_interval=compute_wilson_interval(measure.estimate, count))


def compute_wilson_interval(proportion: float, count: float) -> tuple[float, float]:
    """Return Wilson's (1927) 95% score interval for a proportion of `count` trials."""
    weight = Z_95**2 / count
    centre = (proportion + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * proportion * (1 - proportion) + weight**2 / 4) / (1 + weight)
    # Rounding must neither leave [0, 1] nor exclude a proportion of 0 or 1.
    return max(0, min(centre - margin, proportion)), min(1, max(centre + margin, proportion))


def estimate_root_mean_square(values: Floats, clusters: Ints) -> Measure:
    """Return √mean(x²), with its error by the delta method."""
    with np.errstate(over="ignore"):
        square = estimate_mean(np.square(values), clusters)
    root = math.sqrt(square.estimate)
    return Measure(root, square.mcse / (2 * root) if root else square.mcse, square.replicates)


def estimate_standard_deviation(values: Floats, clusters: Ints) -> Measure:
    """Return the sample standard deviation. Its error needs a fourth moment, not normality."""
    values, clusters = _drop_nan(values, clusters)
    if values.size < 2 or np.isinf(values).any():
        return MISSING
    bessel_factor = math.sqrt(values.size / (values.size - 1))
    return estimate_root_mean_square((values - values.mean()) * bessel_factor, clusters)


def estimate_variance_ratio(numerator: Floats, denominator: Floats, clusters: Ints) -> Measure:
    """Return the ratio of two paired samples' variances, with its error by the delta method."""
    is_pair = ~np.isnan(numerator + denominator)
    samples = np.array([numerator[is_pair], denominator[is_pair]])
    if not is_pair.any() or not np.ptp(samples, axis=1).all():
        return MISSING
    squares = np.square(samples - samples.mean(axis=1, keepdims=True))
    variances = squares.mean(axis=1)
    influence = estimate_mean(
        squares[0] / variances[0] - squares[1] / variances[1], clusters[is_pair]
    )
    ratio = float(variances[0] / variances[1])
    return Measure(ratio, ratio * influence.mcse, influence.replicates)


def estimate_quantile(values: Floats, clusters: Ints, level: float = 0.5) -> Measure:
    """Return a quantile, whose error comes from Woodruff's interval and so needs no moment."""
    values, clusters = _drop_nan(values, clusters)
    if not values.size:
        return MISSING
    sorted_values = np.sort(values)
    estimate = _interpolate_quantile(sorted_values, level)
    margin = Z_95 * estimate_mean((values <= estimate).astype(float), clusters).mcse
    if math.isnan(margin) or math.isinf(estimate):
        return Measure(estimate, math.nan, values.size)
    width = _interpolate_quantile(sorted_values, level + margin) - _interpolate_quantile(
        sorted_values, level - margin
    )
    return Measure(estimate, width / (2 * Z_95), values.size)


def _interpolate_quantile(sorted_values: Floats, level: float) -> float:
    """Return numpy's default quantile, except that numpy gives NaN next to an infinity."""
    position = min(max(level, 0), 1) * (sorted_values.size - 1)
    lower, upper = (
        float(sorted_values[math.floor(position)]),
        float(sorted_values[math.ceil(position)]),
    )
    if math.isinf(lower) or math.isinf(upper):
        return lower if math.isinf(lower) else upper
    return lower + (upper - lower) * (position % 1)


def _drop_nan(values: Floats, clusters: Ints) -> tuple[Floats, Ints]:
    is_number = ~np.isnan(values)
    return values[is_number], clusters[is_number]
