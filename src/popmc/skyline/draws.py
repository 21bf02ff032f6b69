"""Draws of the size history, and what is computed from them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from popmc.arrays import Floats, Ints
from popmc.montecarlo.diagnostics import compute_rank_ess, compute_rhat
from popmc.skyline.history import LOG_THETA, POSITION, HistoryPrior

TIME_COUNT = 61
MAX_SUMMARY_DRAWS = 10_000
"""Per chain. Longer runs are thinned for the band and its diagnostics."""


@dataclass(frozen=True, eq=False)
class HistoryDraws:
    """Each array starts with the axes (chain, draw)."""

    prior: HistoryPrior
    locus_count: int
    histories: NDArray[np.floating]
    """(chain, draw, epoch, 2), with inf past a draw's last epoch."""
    locus_columns: Floats
    """Every root height, then each locus's site parameters."""

    @cached_property
    def change_counts(self) -> Ints:
        return np.isfinite(self.histories[..., 1:, POSITION]).sum(axis=-1)

    @cached_property
    def change_times(self) -> Floats:
        """(chain, draw, change), with inf past a draw's last change."""
        positions = self.histories[..., 1:, POSITION].astype(float)
        return self.prior.time_scale * np.expm1(positions * self.prior.log_span)

    @cached_property
    def root_heights(self) -> Floats:
        """The time to the common ancestor of the locus in which it is longest."""
        return self.locus_columns[..., : self.locus_count].max(axis=-1)

    @cached_property
    def times(self) -> Floats:
        """From 0 to the median of `root_heights`, evenly spaced in position."""
        scale = min(self.prior.time_scale, np.median(self.root_heights) / 10)
        log_span = np.log1p(np.median(self.root_heights) / scale)
        return scale * np.expm1(np.linspace(0, log_span, TIME_COUNT))

    @cached_property
    def log_theta(self) -> Floats:
        """(time, chain, thinned draw) at `times`."""
        return self.evaluate_log_theta(self.times)

    @cached_property
    def ess(self) -> float:
        """The smallest effective sample size of θ(t) over `times`."""
        return min(map(compute_rank_ess, self.log_theta))

    @cached_property
    def rhat(self) -> float:
        """The largest R-hat of θ(t) over `times`."""
        return max(map(compute_rhat, self.log_theta))

    def evaluate_log_theta(self, times: Floats) -> Floats:
        """Return log θ(t) with shape (time, chain, thinned draw)."""
        stride = math.ceil(self.histories.shape[1] / MAX_SUMMARY_DRAWS)
        levels, changes = self.histories[:, ::stride, :, LOG_THETA], self.change_times[:, ::stride]
        epochs = ((changes <= time).sum(axis=-1, keepdims=True) for time in times)
        return np.array([np.take_along_axis(levels, e, axis=-1)[..., 0] for e in epochs], float)


def concatenate_draws(blocks: list[HistoryDraws]) -> HistoryDraws:
    epoch_count = max(block.histories.shape[2] for block in blocks)
    histories = [
        np.pad(
            block.histories,
            ((0, 0), (0, 0), (0, epoch_count - block.histories.shape[2]), (0, 0)),
            constant_values=np.inf,
        )
        for block in blocks
    ]
    columns = np.concatenate([block.locus_columns for block in blocks], axis=1)
    return HistoryDraws(blocks[0].prior, blocks[0].locus_count, np.hstack(histories), columns)
