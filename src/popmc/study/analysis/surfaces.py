"""A group's estimated log-likelihood surfaces, and their errors against the true ones."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from popmc.arrays import Floats, Ints
from popmc.study.analysis import performance
from popmc.study.analysis.groups import RunGroup
from popmc.study.analysis.measures import Measure, NamedMeasures, estimate_quantile
from popmc.study.config.specs import SurfaceSpec


class TrueSurfaces:
    """A condition's true surfaces, as (data set, θ) arrays."""

    def __init__(self, table: pd.DataFrame, point_count: int) -> None:
        self.loglik = table["loglik"].to_numpy(float).reshape(-1, point_count)
        self.se = table["se"].to_numpy(float).reshape(-1, point_count)
        self.is_absolute = table["absolute"].to_numpy(bool)[::point_count]


class EstimatedSurfaces:
    """A group's surfaces, as (run, θ) arrays. `point` is always an index into the grid."""

    def __init__(self, runs: RunGroup, spec: SurfaceSpec, truth: TrueSurfaces | None) -> None:
        self.runs, self.spec, self.truth = runs, spec, truth
        self.loglik, self.se, self.ess, self.pareto_k, self.reliable = map(
            runs.get_surface_column, ("loglik", "se", "ess", "pareto_k", "reliable")
        )
        self.run_reference = runs.get_column("reference")
        self.exact_moments = runs.read_exact_moments()

    def compute_measures(self, point: int) -> NamedMeasures:
        diagnostics, clusters = self._get_diagnostics(point), self.runs.clusters
        draws = self.runs.settings.draws
        yield from performance.compute_diagnostic_measures(diagnostics, draws, clusters)
        if self.truth is not None:
            errors = self._compute_errors(self.truth, point)
            has_one_dataset = self.runs.condition.dataset_count == 1
            shared_error = float(errors.truth_se.mean()) if has_one_dataset else 0.0
            yield from performance.compute_error_measures(errors, clusters, shared_error)
            yield from performance.compute_false_negative_rates(errors, diagnostics, clusters)
        yield "exact_weight_moment", _summarise_exact_values(self.exact_moments[:, point])

    def list_examples(self) -> Iterator[dict[str, Any]]:
        """Yield the first `example_count` runs in full, as rows of the surfaces table."""
        if not self.spec.example_count:
            return
        errors = np.full(self.loglik.shape, np.nan)
        if self.truth:
            for point in range(len(self.spec.grid)):
                errors[:, point] = self._compute_errors(self.truth, point).error
        with np.errstate(invalid="ignore"):
            columns = {"truth": self.loglik - errors, "error": errors}
        for name in ("loglik", "se", "ess", "pareto_k", "reliable"):
            columns[name] = getattr(self, name)
        for run in range(min(len(self.runs), self.spec.example_count)):
            for point, theta in enumerate(self.spec.grid):
                key = {"dataset": self.runs.dataset[run], "seed": self.runs.seed[run]}
                values = {name: column[run, point] for name, column in columns.items()}
                yield key | {"theta": theta} | values

    def _get_diagnostics(self, point: int) -> performance.Diagnostics:
        return performance.Diagnostics(
            self.ess[:, point], self.pareto_k[:, point], self.reliable[:, point]
        )

    def _compute_errors(self, truth: TrueSurfaces, point: int) -> performance.Errors:
        """Return errors of log L where run and truth are both absolute, or else of a log ratio."""
        dataset = self.runs.dataset
        common = np.full(len(dataset), self.spec.grid.index(self.spec.reference))
        is_absolute = np.isnan(self.run_reference)
        reference = np.where(is_absolute, common, self.run_reference).astype(int)
        is_direct = is_absolute & truth.is_absolute[dataset]
        # The two values in a ratio have an unknown correlation. Their errors are added as if
        # independent, which is exact when one of them is a reference.
        ratio_se = np.hypot(self.se[:, point], self.se[np.arange(len(dataset)), reference])
        truth_se = np.hypot(truth.se[dataset, point], truth.se[dataset, reference])
        error = self.loglik[:, point] - truth.loglik[dataset, point]
        return performance.Errors(
            error=np.where(is_direct, error, self._compute_ratio_error(truth, point, reference)),
            se=np.where(is_direct, self.se[:, point], np.where(reference == point, 0, ratio_se)),
            truth_se=np.where(reference == point, 0, truth_se),
            relative_error=self._compute_ratio_error(truth, point, common),
        )

    def _compute_ratio_error(self, truth: TrueSurfaces, point: int, reference: Ints) -> Floats:
        dataset = self.runs.dataset
        at_reference = self.loglik[np.arange(len(dataset)), reference]
        with np.errstate(invalid="ignore"):
            ratio = np.where(np.isinf(at_reference), np.inf, self.loglik[:, point] - at_reference)
        return ratio - (truth.loglik[dataset, point] - truth.loglik[dataset, reference])


def _summarise_exact_values(values: Floats) -> Measure:
    """Return the median over data sets. That of one data set has no Monte Carlo error."""
    measure = estimate_quantile(values, np.arange(len(values)))
    return measure._replace(mcse=0.0) if measure.replicates == 1 else measure
