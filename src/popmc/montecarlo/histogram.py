"""Draws of one statistic, stored as a fine histogram for each batch of each chain.

If every importance weight is a smooth function of that statistic, a table of weights by bin gives
means, standard errors and tail shapes, in time and memory that do not grow with the draws.
"""

import numpy as np

from popmc.arrays import Floats
from popmc.montecarlo.batch_means import BatchSums
from popmc.montecarlo.diagnostics import compute_tail_length, estimate_pareto_k


class Histogram:
    """Counts in bins of equal width. Bins are added as the draws require."""

    def __init__(self, chain_count: int, bin_width: float) -> None:
        self.bin_width = bin_width
        self.batches = BatchSums(chain_count)
        self._first_bin = 0

    def add_draws(self, values: Floats, start: int | None = None) -> None:
        """Count `values` (chain, draw) as the draws from index `start`, by default the next."""
        bins = np.floor(values / self.bin_width).astype(int)
        sums = self.batches.sums
        if not sums.shape[2]:
            self._first_bin = bins.min()
        left_padding = max(0, self._first_bin - bins.min())
        right_padding = max(0, bins.max() + 1 - self._first_bin - sums.shape[2])
        if left_padding or right_padding:
            self.batches.sums = np.pad(sums, ((0, 0), (0, 0), (left_padding, right_padding)))
            self._first_bin -= left_padding
        start = self.batches.draw_count if start is None else start
        self.batches.add_sparse(start, bins - self._first_bin)

    @property
    def centres(self) -> Floats:
        return (self._first_bin + 0.5 + np.arange(self.batches.sums.shape[2])) * self.bin_width

    @property
    def counts(self) -> Floats:
        return self.batches.sums.sum(axis=(0, 1))

    def normalise_weights(self, log_weights: Floats) -> tuple[Floats, Floats]:
        """Return log Σw over the draws, and w/Σw, for `log_weights` of shape (bin, column)."""
        counts = self.counts
        log_weights = np.where(counts[:, None] > 0, log_weights, -np.inf)
        shift = log_weights.max(axis=0)
        weights = np.exp(log_weights - shift)
        total = counts @ weights
        return np.log(total) + shift, weights / total

    def compute_ess(self, weights: Floats) -> Floats:
        """Return Kish's ESS of normalised `weights`, divided by their autocorrelation time."""
        counts = self.counts
        square_sum = counts @ weights**2
        iid_variance = np.maximum(square_sum - 1 / counts.sum(), 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.fmin(1, iid_variance / self.batches.compute_variance(weights)) / square_sum

    def estimate_pareto_k(self, weights: Floats) -> Floats:
        """Return each column's tail shape, interpolating the weights linearly between bins."""
        counts = self.counts
        counts, weights, draw_count = counts[counts > 0], weights[counts > 0], int(counts.sum())
        ranks = np.arange(compute_tail_length(draw_count) + 1) + 0.5
        shapes = []
        for column in weights.T:
            order = np.argsort(-column)
            midranks = np.cumsum(counts[order]) - counts[order] / 2
            shapes.append(estimate_pareto_k(np.interp(ranks, midranks, column[order]), draw_count))
        return np.array(shapes)
