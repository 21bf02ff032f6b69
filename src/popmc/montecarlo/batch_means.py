"""Batch means: the Monte Carlo variance of sums over Markov chains, in constant memory."""

import numpy as np

from popmc.arrays import Bools, Floats, Ints
from popmc.montecarlo.diagnostics import compute_mean_variance

MAX_BATCH_COUNT = 128
"""Per chain. When all are full, adjacent batches merge and the batch size doubles."""


class BatchSums:
    """Sums over consecutive draws, with shape (chain, batch, column)."""

    def __init__(
        self, chain_count: int, column_count: int = 0, batch_count: int = MAX_BATCH_COUNT
    ) -> None:
        self.sums = np.zeros((chain_count, batch_count, column_count))
        self.draw_count = 0
        """Per chain."""
        self._batch_size = 1

    def add_sparse(self, start: int, columns: Ints, values: Floats | None = None) -> None:
        """Add `values` (by default 1) to `columns`. Both are (chain, draw), from draw `start`."""
        batches = self._assign_batches(start, columns.shape[1])
        chain_count, batch_count, column_count = self.sums.shape
        indices = (np.arange(chain_count)[:, None] * batch_count + batches) * column_count + columns
        np.add.at(self.sums.reshape(-1), indices.ravel(), 1.0 if values is None else values.ravel())

    def add_dense(self, values: Floats | Bools) -> None:
        """Add the next draws of every column, with shape (chain, draw, column)."""
        batches = self._assign_batches(self.draw_count, values.shape[1])
        batches, starts = np.unique(batches, return_index=True)
        self.sums[:, batches] += np.add.reduceat(values, starts, axis=1)

    @property
    def full_sums(self) -> Floats:
        """`sums` without the empty batches and the last, partial one."""
        return self.sums[:, : self.draw_count // self._batch_size]

    def compute_variance(self, coefficients: Floats | None = None) -> Floats:
        """Return the variance of each column's total, or of (column totals) @ `coefficients`."""
        sums = self.full_sums
        return self.compute_total_variance(sums if coefficients is None else sums @ coefficients)

    def compute_total_variance(self, sums: Floats) -> Floats:
        """Return the variance of each column's total, for a linear function of `full_sums`.

        It allows for autocorrelation between batches and for disagreement between chains.
        """
        chain_count, batch_count, _ = sums.shape
        variance = compute_mean_variance(np.moveaxis(sums, 2, 0)) * (chain_count * batch_count) ** 2
        return variance * self.draw_count / (batch_count * self._batch_size)

    def _assign_batches(self, start: int, draw_count: int) -> Ints:
        """Return the batch of each of `draw_count` draws from `start`, merging batches to fit."""
        self.draw_count = max(self.draw_count, start + draw_count)
        while self.draw_count > self.sums.shape[1] * self._batch_size:
            merged = self.sums[:, ::2] + self.sums[:, 1::2]
            self.sums = np.concatenate([merged, np.zeros_like(merged)], axis=1)
            self._batch_size *= 2
        return (start + np.arange(draw_count)) // self._batch_size
