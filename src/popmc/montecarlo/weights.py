"""Means of importance weights and their diagnostics, in memory that does not grow with draws.

Log weights arrive in blocks, with one column per target. The accumulator stores the sums of w and
w², the largest weights (for the Pareto shape) and, for Markov chains, batch sums.
"""

from dataclasses import dataclass

import numpy as np

from popmc.arrays import Bools, Floats
from popmc.montecarlo.batch_means import BatchSums
from popmc.montecarlo.diagnostics import compute_tail_length, estimate_pareto_k

MIN_ESS = 200
MAX_PARETO_K = 0.5
"""From this shape on the fitted tail has infinite variance, so no standard error is valid."""


@dataclass(frozen=True, eq=False)
class WeightSummary:
    """One value per column."""

    log_mean: Floats
    se: Floats
    """Of `log_mean`, by the delta method."""
    ess: Floats
    """Kish's (Σw)²/Σw², divided by the weights' autocorrelation time."""
    pareto_k: Floats

    @property
    def passes_diagnostics(self) -> Bools:
        """Necessary but not sufficient: diagnostics cannot detect a tail that was not sampled."""
        return (self.ess >= MIN_ESS) & ~(self.pareto_k >= MAX_PARETO_K)


class WeightAccumulator:
    """Running sums of weights. Without `chain_count`, draws are i.i.d.

    The fitted tail grows with the draws, up to `draw_count` per chain.
    """

    def __init__(self, column_count: int, draw_count: int, chain_count: int | None = None) -> None:
        self._chain_count = chain_count or 1
        self._batches = BatchSums(chain_count, column_count) if chain_count else None
        self._max_fitted_count = draw_count * self._chain_count
        self._tail_length = compute_tail_length(self._max_fitted_count) + 1
        self.draw_count = 0
        """Added so far, per chain."""
        self._shift = np.full(column_count, -np.finfo(float).max)
        self._sums, self._square_sums = np.zeros((2, column_count))
        self._largest = np.empty((column_count, 0))

    def add_block(self, log_weights: Floats) -> None:
        """Add the next draws, with shape (draw, column) or (chain, draw, column)."""
        logs = np.ascontiguousarray(np.moveaxis(np.array(log_weights, ndmin=3, copy=None), 2, 0))
        shift = np.maximum(self._shift, logs.max(axis=(1, 2)))
        with np.errstate(over="ignore"):
            rescale = np.exp(self._shift - shift)
            weights = np.exp(logs - shift[:, None, None])
        if self._batches:
            self._batches.sums *= rescale
            self._batches.add_dense(np.moveaxis(weights, 0, 2))
        flat = weights.reshape(len(weights), -1)
        self._sums = self._sums * rescale + flat.sum(axis=1)
        self._square_sums = self._square_sums * rescale**2 + np.einsum("ij,ij->i", flat, flat)
        candidates = np.hstack([self._largest * rescale[:, None], flat])
        length = min(self._tail_length, candidates.shape[1])
        self._largest = np.partition(candidates, -length, axis=1)[:, -length:].copy()
        self._shift = shift
        self.draw_count += logs.shape[2]

    def compute_summary(self) -> WeightSummary:
        """Summarise the weights so far. A column of zeros has `log_mean` −∞ and `ess` 0."""
        count = self.draw_count * self._chain_count
        mean = self._sums / count
        with np.errstate(divide="ignore", invalid="ignore"):
            second_moment = self._square_sums / count / mean**2
            variance = np.maximum(second_moment - 1, 0) / (count - 1)
            ess = count / second_moment
            if self._batches:
                chain_variance = self._batches.compute_variance() / self._sums**2
                ess = ess * np.fmin(1, np.where(variance > 1e-20, variance / chain_variance, 1))
                variance = chain_variance
            log_mean = np.log(mean) + self._shift
        fitted_count = min(count, self._max_fitted_count)
        pareto_k = np.array([estimate_pareto_k(largest, fitted_count) for largest in self._largest])
        return WeightSummary(log_mean, np.sqrt(variance), np.nan_to_num(ess), pareto_k)

    def compute_largest_share(self) -> Floats:
        """Return the largest weight's share of Σw²."""
        return self._largest.max(axis=1) ** 2 / self._square_sums

    def compute_relative_se(self, reference: int) -> Floats:
        """Return, for chains, the standard error of `log_mean − log_mean[reference]`."""
        assert self._batches
        with np.errstate(divide="ignore", invalid="ignore"):
            sums = self._batches.full_sums / self._sums
            return np.sqrt(self._batches.compute_total_variance(sums - sums[..., [reference]]))
