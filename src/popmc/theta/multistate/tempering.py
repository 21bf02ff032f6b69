"""What every kind of simulated tempering shares: tuning the weights, and counting the visits."""

import numpy as np

from popmc.arrays import Floats
from popmc.montecarlo.batch_means import MAX_BATCH_COUNT, BatchSums
from popmc.theta.mcmc.sampler import CHAIN_COUNT

FLATNESS_TOLERANCE = 1.2
"""Tuning ends when each point's log visit frequency is within this of its target."""
MAX_LOG_WEIGHT_STEP = 3.0


def compute_weight_correction(log_visits: Floats) -> tuple[Floats, bool]:
    """Return what to subtract from the log weights to level `log_visits`, and if they are flat."""
    excess = np.maximum(log_visits - log_visits.max(), -MAX_LOG_WEIGHT_STEP)
    excess -= np.median(excess)
    is_flat = bool(np.abs(excess).max() < FLATNESS_TOLERANCE)
    # A small correction is mostly Monte Carlo error, so it is halved.
    return excess * (0.5 if is_flat else 1), is_flat


class ExpectedVisits:
    """Sums over draws of each point's conditional probability (Carlson et al. 2016).

    A point with prior weight π_j has L_j proportional to its sum over π_j.
    """

    def __init__(self, point_count: int, batch_count: int = MAX_BATCH_COUNT) -> None:
        self._sums = BatchSums(CHAIN_COUNT, point_count, batch_count)
        self._square_sums = np.zeros(point_count)

    def add_block(self, probabilities: Floats) -> None:
        """Add the next draws, with shape (chain, draw, point)."""
        self._sums.add_dense(probabilities)
        self._square_sums += np.einsum("cdp,cdp->p", probabilities, probabilities)

    @property
    def draw_count(self) -> int:
        """Per chain."""
        return self._sums.draw_count

    @property
    def totals(self) -> Floats:
        return np.maximum(self._sums.sums.sum(axis=(0, 1)), 1e-150)

    def compute_se(self, contrasts: Floats) -> Floats:
        """Return the standard errors of `contrasts` (row, point) times the log totals."""
        return np.sqrt(self._sums.compute_variance((contrasts / self.totals).T))

    def compute_ess(self) -> Floats:
        """Return Kish's effective sample size at each point, over its autocorrelation time."""
        totals = self.totals
        kish_ess = totals**2 / np.maximum(self._square_sums, 1e-300)
        with np.errstate(divide="ignore", invalid="ignore"):
            iid_variance = np.maximum(1 / kish_ess - 1 / (CHAIN_COUNT * self.draw_count), 0)
            efficiency = np.fmin(1, iid_variance * totals**2 / self._sums.compute_variance())
        return np.where(iid_variance > 1e-15, efficiency, 1) * kish_ess
