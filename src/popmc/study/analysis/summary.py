"""From raw runs to the study's tables. Only one group's surfaces are in memory at a time."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.dataset

from popmc.study.analysis.design import add_factor_columns, describe_conditions, list_factors
from popmc.study.analysis.estimates import (
    compute_estimate_measures,
    compute_history_measures,
    estimate_relative_precision,
    tabulate_estimates,
)
from popmc.study.analysis.groups import RunGroup
from popmc.study.analysis.layout import COLUMNS, RUN_COLUMNS
from popmc.study.analysis.measures import (
    Measure,
    NamedMeasures,
    estimate_proportion,
    estimate_quantile,
)
from popmc.study.analysis.surfaces import EstimatedSurfaces, TrueSurfaces
from popmc.study.analysis.tables import write_runs, write_table
from popmc.study.analysis.user_measures import apply_user_measure
from popmc.study.config.specs import Condition, UserFunction
from popmc.study.execution.plan import Plan
from popmc.study.execution.provenance import compute_code_digest, create_provenance
from popmc.study.execution.storage import write_text

Row = dict[str, Any]


def summarise_study(plan: Plan, output_directory: Path = Path()) -> dict[str, pd.DataFrame]:
    """Return the tables in `COLUMNS`, and `runs`, from the raw files of `plan`."""
    truth_files, run_files = defaultdict(list), defaultdict(list)
    for job in plan.truth_jobs:
        truth_files[job.condition.label].append(output_directory / job.path)
    for job in plan.run_jobs:
        run_files[job.condition.label, job.method.name].append(output_directory / job.path)

    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    scenarios = describe_conditions(plan.study)
    levels = scenarios.set_index("condition")[list_factors(scenarios)].to_dict("index")
    for condition in plan.study.conditions:
        label = condition.label
        summary = _ConditionSummary(
            condition, levels[label], truth_files[label], plan.study.measures
        )
        for method in condition.methods:
            raw = pyarrow.dataset.dataset(run_files[label, method.name])
            for settings in method.list_settings():
                summary.add_group(RunGroup(condition, method, raw, settings))
        for name, table in summary.list_tables():
            parts[name].append(table)

    tables = {}
    for name, columns in (COLUMNS | {"runs": RUN_COLUMNS}).items():
        table = pd.concat(parts.pop(name, [pd.DataFrame(columns=columns)]), ignore_index=True)
        tables[name] = add_factor_columns(table[columns], scenarios)
    return tables | {"scenarios": scenarios}


def write_summary(plan: Plan, output_directory: Path) -> None:
    """Write the tables and provenance.json into `output_directory`."""
    tables = summarise_study(plan, output_directory)
    provenance = create_provenance(plan.study.config, plan.study.config["seed"])
    provenance["code"] = compute_code_digest("tables")
    write_runs(output_directory / "tables/runs.parquet", tables.pop("runs"), provenance)
    for name, table in tables.items():
        write_table(output_directory / f"tables/{name}.csv", table)
    text = json.dumps(provenance, indent=2, ensure_ascii=False)
    write_text(output_directory / "provenance.json", text + "\n")


class _ConditionSummary:
    """Collects the rows that one condition adds to each table."""

    def __init__(
        self,
        condition: Condition,
        levels: Row,
        truth_files: list[Path],
        measures: dict[str, UserFunction],
    ) -> None:
        self.condition, self.levels, self.user_measures = condition, levels, measures
        self.key: Row = {"scenario": condition.scenario, "condition": condition.label}
        self.rows: dict[str, list[Row]] = defaultdict(list)
        self.runs: list[pd.DataFrame] = []
        self.reference_runs: dict[str, pd.DataFrame] = {}
        """By parameter, the first group's runs, with which precision is compared."""
        self.truth = None
        if truth_files:
            table = pd.concat(map(pd.read_parquet, truth_files))
            self.rows["truth"] = table.assign(**self.key).to_dict("records")
            self.truth = TrueSurfaces(table, len(condition.grid))

    def list_tables(self) -> Iterator[tuple[str, pd.DataFrame]]:
        yield "runs", pd.concat(self.runs)
        yield from ((name, pd.DataFrame(rows)) for name, rows in self.rows.items() if rows)

    def add_group(self, group: RunGroup) -> None:
        key = self.key | {"method": group.method.name, **group.settings._asdict()}
        key["theta0"] = group.settings.theta0 or np.nan
        seconds = group.attempts["cpu_seconds"].fillna(0)
        # The median, because a job's first run also loads the compiled code.
        timing = {"cpu_seconds": seconds.median(), "total_cpu_seconds": seconds.sum()}
        self.rows["timings"].append(key | {"runs": len(seconds)} | timing)
        failures = group.attempts["failure"].dropna()
        for message, count in sorted(Counter(failures).items()):
            self.rows["failures"].append(key | {"message": message, "count": count})

        measure_key = key | {"failed": len(failures), "theta": np.nan}
        estimates = list(tabulate_estimates(group.attempts, group.get_true_values()))
        for runs in estimates:
            self.runs.append(runs := runs.assign(**key))
            parameter_key = measure_key | {"parameter": runs["parameter"].iloc[0]}
            self._add_measures(parameter_key, self._compute_estimate_measures(group, runs))
        if self.condition.history:
            pooled = compute_history_measures(pd.concat(estimates), group.cluster_column)
            self._add_measures(measure_key | {"parameter": "history"}, pooled)
        if group.has_surfaces and self.condition.surface:
            surfaces = EstimatedSurfaces(group, self.condition.surface, self.truth)
            for point, theta in enumerate(self.condition.grid):
                point_key = measure_key | {"parameter": "theta", "theta": theta}
                self._add_measures(point_key, surfaces.compute_measures(point))
            self.rows["surfaces"] += [key | row for row in surfaces.list_examples()]

    def _compute_estimate_measures(self, group: RunGroup, runs: pd.DataFrame) -> NamedMeasures:
        cluster_column = group.cluster_column
        yield from compute_estimate_measures(runs, cluster_column)
        reference = self.reference_runs.setdefault(runs["parameter"].iloc[0], runs)
        yield "relative_precision", estimate_relative_precision(runs, reference, cluster_column)
        yield "median_rhat", estimate_quantile(group.get_column("rhat"), group.clusters)
        rejects = group.get_column("rejects_constant_size")
        yield "rejection", estimate_proportion(rejects == 1, ~np.isnan(rejects), group.clusters)
        for name, function in self.user_measures.items():
            with_factors = runs.assign(**self.levels)
            yield name, apply_user_measure(name, function, with_factors, cluster_column)

    def _add_measures(self, key: Row, measures: NamedMeasures) -> None:
        self.rows["performance"] += [
            key | _format_measure(name, measure) for name, measure in measures if measure.replicates
        ]


def _format_measure(name: str, measure: Measure) -> Row:
    lower, upper = measure.get_interval()
    row = {"measure": name, "estimate": measure.estimate, "mcse": measure.mcse}
    return row | {"mc_lower": lower, "mc_upper": upper, "replicates": measure.replicates}
