"""An incomplete contingency table: how many people are on each combination of lists."""

from dataclasses import dataclass, field

import numpy as np

from popmc.arrays import Ints


@dataclass(frozen=True, eq=False)
class ListTable:
    """Counts by pattern of lists and by stratum, a stratum being one level of each covariate."""

    lists: tuple[str, ...]
    counts: Ints
    """(pattern, stratum). Bit i of a pattern is set on list i. Row 0 is unobserved, and is 0."""
    covariates: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each covariate's levels. The last covariate varies fastest over strata."""
    source: str = "table"
    notes: tuple[str, ...] = ()
    """The assumptions made by the reader."""

    @property
    def observed(self) -> int:
        return int(self.counts.sum())

    @property
    def factors(self) -> tuple[str, ...]:
        return (*self.lists, *self.covariates)

    @property
    def stratum_levels(self) -> Ints:
        """(covariate, stratum): the index of each covariate's level."""
        shape = [len(levels) for levels in self.covariates.values()]
        return np.indices(shape).reshape(len(shape), self.counts.shape[1])

    @property
    def overlap_count(self) -> int:
        """The number of people on more than one list."""
        return int(self.counts[np.bitwise_count(np.arange(len(self.counts))) > 1].sum())

    @property
    def list_sizes(self) -> Ints:
        return self.counts.sum(axis=1) @ list_memberships(len(self.lists))


def list_memberships(list_count: int) -> Ints:
    """Return 1 where a pattern is on a list and 0 elsewhere, with shape (pattern, list)."""
    return np.arange(2**list_count)[:, None] >> np.arange(list_count) & 1
