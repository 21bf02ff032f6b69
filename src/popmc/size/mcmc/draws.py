"""The stored draws of all chains, and their convergence diagnostics."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from popmc.arrays import Bools, Floats
from popmc.montecarlo import diagnostics

TARGET_ESS = 10_000
TARGET_RHAT = 1.01


@dataclass(frozen=True, eq=False)
class Draws:
    """The draws after warm-up. Each array has the leading axes (chain, draw)."""

    log_size: Floats
    models: Bools
    """(chain, draw, term)"""
    beta: Floats
    """(chain, draw, column), 0 for absent terms."""
    imputed: Floats
    """(chain, draw, censored cell): the true counts."""
    thin: int = field(kw_only=True)
    """Sweeps per stored draw."""

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        return self.log_size, self.models, self.beta, self.imputed

    @property
    def sweep_count(self) -> int:
        """In total over chains."""
        return self.log_size.size * self.thin

    @cached_property
    def ess(self) -> float:
        return diagnostics.compute_rank_ess(self.log_size)

    @cached_property
    def rhat(self) -> float:
        return diagnostics.compute_rhat(self.log_size)

    @property
    def converged(self) -> bool:
        return self.ess >= TARGET_ESS and self.rhat < TARGET_RHAT


def thin_draws(draws: Draws, max_count: int) -> Draws:
    """Return about `max_count` draws at most, evenly spaced and ending with each chain's last."""
    stride = math.ceil(draws.log_size.size / max_count)
    first = (draws.log_size.shape[1] - 1) % stride
    arrays = (array[:, first::stride] for array in draws.arrays)
    return Draws(*arrays, thin=stride * draws.thin)


def concatenate_draws(first: Draws, second: Draws) -> Draws:
    """Join consecutive draws of the same chains, which have the same thinning."""
    pairs = zip(first.arrays, second.arrays, strict=True)
    return Draws(*(np.concatenate(pair, axis=1) for pair in pairs), thin=first.thin)
