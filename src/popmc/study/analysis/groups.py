"""The raw runs of one method with one set of settings, as arrays."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset

from popmc.arrays import Floats, Ints
from popmc.study.config.specs import Condition, MethodSettings, MethodSpec
from popmc.study.execution.runs import RAW_SCHEMA
from popmc.theta.methods.registry import METHODS

_SCALAR_COLUMNS = [field.name for field in RAW_SCHEMA if not pa.types.is_list(field.type)]


class RunGroup:
    """Runs that are summarised together. Arrays cover those that succeeded.

    Runs are sorted by data set and seed, so that no digit of a sum depends on the batch size.
    """

    def __init__(
        self,
        condition: Condition,
        method: MethodSpec,
        raw: pyarrow.dataset.Dataset,
        settings: MethodSettings,
    ) -> None:
        self.condition, self.method, self.settings, self._raw = condition, method, settings, raw
        theta0 = pc.field("theta0")
        self._filter = theta0.is_null() if settings.theta0 is None else theta0 == settings.theta0
        self._filter &= pc.field("round") == settings.round
        self._table = self._read_rows(pc.field("draws") == settings.draws)
        attempts = self._table.select(_SCALAR_COLUMNS).to_pandas(use_threads=False)
        if condition.history:
            attempts = attempts.assign(**self._split_history_columns())
        self.attempts = attempts.sort_values(["dataset", "seed"])
        """Every run, including those that failed."""
        self._succeeded = self.attempts.index[self.attempts["failure"].isna()].to_numpy()
        self.dataset = self.get_column("dataset").astype(int)
        self.seed = self.get_column("seed").astype(int)

    def __len__(self) -> int:
        return len(self._succeeded)

    @property
    def cluster_column(self) -> str:
        """The independent units: data sets, or seeds if there is one data set."""
        return "dataset" if self.condition.dataset_count > 1 else "seed"

    @property
    def clusters(self) -> Ints:
        return getattr(self, self.cluster_column)

    @property
    def has_surfaces(self) -> bool:
        return len(self) > 0 and self._table["loglik"].take(self._succeeded).null_count == 0

    def get_true_values(self) -> dict[str, float]:
        """Return the true value of each parameter that this method estimates."""
        fits_growth = self.condition.fit.growth == "auto" and self.method.name in METHODS
        values = self.condition.true_values
        return {name: values[name] for name in values if name != "growth" or fits_growth}

    def get_column(self, name: str) -> Floats:
        """Return a scalar column, with shape (run,)."""
        return self._table[name].cast(pa.float64()).to_numpy()[self._succeeded]

    def get_surface_column(self, name: str) -> Any:
        """Return a column of lists, with shape (run, θ)."""
        return self._stack_lists(self._table[name].take(self._succeeded))

    def read_exact_moments(self) -> Floats:
        """Return shape (data set, θ), in any order. Empty without a solver or past round 1."""
        if not (self.condition.surface and self.condition.surface.has_exact_moments):
            return np.empty((0, len(self.condition.grid)))
        return self._stack_lists(self._read_rows(pc.field("seed") == 0)["exact_moment"])

    def _split_history_columns(self) -> dict[str, Any]:
        """Return the scalar columns `PARAMETER_estimate`, `_lower` and `_upper` of each time."""
        return {
            f"{parameter}_{name}": pc.list_element(self._table[f"history_{name}"], index).to_numpy()
            for index, parameter in enumerate(self.condition.true_values)
            for name in ("estimate", "lower", "upper")
        }

    def _stack_lists(self, lists: pa.ChunkedArray) -> Any:
        return pc.list_flatten(lists).to_numpy().reshape(-1, len(self.condition.grid))

    def _read_rows(self, predicate: pc.Expression) -> pa.Table:
        """Read the rows of this θ0 and round that satisfy `predicate`."""
        return self._raw.to_table(filter=self._filter & predicate, use_threads=False)
