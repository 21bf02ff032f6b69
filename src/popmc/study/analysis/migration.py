"""Opening a study that was stored before tables had conditions, and before runs.parquet."""

from pathlib import Path

import numpy as np
import pandas as pd

from popmc.study.analysis.estimates import tabulate_estimates
from popmc.study.analysis.layout import COLUMNS, GROUP_COLUMNS, RUN_COLUMNS
from popmc.study.analysis.measures import Measure, compute_wilson_interval

_SETTINGS = ["theta0", "draws", "round"]
_RAW_COLUMNS = [
    "dataset",
    "seed",
    *_SETTINGS,
    "failure",
    "cpu_seconds",
    "estimate",
    "lower",
    "upper",
]


def migrate_tables(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Return `tables` with the columns that they lack. Each scenario is one condition."""
    tables = {
        name: table.assign(condition=table["scenario"]) if name in COLUMNS else table
        for name, table in tables.items()
    }
    scenarios, performance = tables["scenarios"], tables["performance"]
    names = scenarios["scenario"]
    with_moments = performance.loc[performance["measure"] == "exact_weight_moment", "scenario"]
    example_counts = tables["surfaces"].groupby([*GROUP_COLUMNS, "theta"], dropna=False).size()
    tables["scenarios"] = scenarios.assign(
        misspecified=False,
        test_constant_size=False,
        has_truth=names.isin(tables["truth"]["scenario"]),
        moments=names.isin(with_moments),
        examples=names.map(example_counts.groupby("scenario").max()).fillna(0).astype(int),
    )
    measures = performance[["measure", "estimate", "mcse", "replicates"]].itertuples(index=False)
    lower, upper = np.reshape([_compute_interval(*row) for row in measures], (-1, 2)).T
    parameters = dict(zip(names, scenarios["model"].map(_get_parameter), strict=True))
    tables["performance"] = performance.assign(
        parameter=performance["scenario"].map(parameters), mc_lower=lower, mc_upper=upper
    )
    return tables | {name: tables[name].reindex(columns=COLUMNS[name]) for name in COLUMNS}


def rebuild_runs(tables: dict[str, pd.DataFrame], raw_directory: Path) -> pd.DataFrame | None:
    """Return the table `runs` behind the migrated `tables`, or None if raw files are missing."""
    scenarios, parts = tables["scenarios"].set_index("scenario"), []
    for (name, method), groups in tables["timings"].groupby(["scenario", "method"], sort=False):
        scenario = scenarios.loc[name]
        raw = _find_raw_runs(raw_directory / name / "runs" / method, groups, scenario["datasets"])
        if raw is None:
            return None
        true_values = {_get_parameter(scenario["model"]): scenario["true_value"]}
        (runs,) = tabulate_estimates(raw.assign(has_interval=True), true_values)
        parts.append(runs.join(raw[_SETTINGS]).assign(scenario=name, condition=name, method=method))
    return pd.concat(parts, ignore_index=True)[RUN_COLUMNS]


def _find_raw_runs(
    directory: Path, groups: pd.DataFrame, dataset_count: int
) -> pd.DataFrame | None:
    """Return the runs that a method's rows of timings.csv summarise.

    `directory` has a subdirectory for each config and version of the code that has run there, and
    the tables do not name the current one. Its total CPU time, which they hold, identifies it.
    """
    run_count, seconds = groups["runs"].sum(), groups["total_cpu_seconds"].sum()
    seed_count = groups["runs"].iloc[0] // dataset_count
    candidates = []
    for subdirectory in sorted({file.parent for file in directory.glob("*/*.parquet")}):
        files = sorted(subdirectory.glob("*.parquet"))
        raw = pd.concat(pd.read_parquet(file, columns=_RAW_COLUMNS) for file in files)
        raw = raw[(raw["dataset"] < dataset_count) & (raw["seed"] < seed_count)]
        raw = raw.drop_duplicates(key := [*_SETTINGS, "dataset", "seed"])
        if len(raw) == run_count:
            candidates.append(raw.sort_values(key, ignore_index=True))
    return min(candidates, key=lambda raw: abs(raw["cpu_seconds"].sum() - seconds), default=None)


def _compute_interval(name: str, estimate: float, mcse: float, count: int) -> tuple[float, float]:
    if name == "coverage":
        return compute_wilson_interval(estimate, count)
    return Measure(estimate, mcse, count).get_interval()


def _get_parameter(model: str) -> str:
    return "population" if model == "lists" else "theta"
