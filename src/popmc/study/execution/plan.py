"""The jobs of a study, and the files that they write.

A raw file's path holds a digest of all that its numbers depend on (settings, sources, package
versions) and the ranges of data sets and seeds inside it:

    raw/SCENARIO/data/DIGEST/0-50.npz
    raw/SCENARIO/truth/DIGEST/0-50.parquet
    raw/SCENARIO/runs/METHOD/DIGEST/0-50.0-20.parquet

So an existing file is up to date whatever Snakemake's metadata say, and a change needs new files.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from popmc.study.config.specs import Condition, MethodSpec, Study
from popmc.study.execution.jobs import DataJob, RunJob, get_data_dependencies, get_run_dependencies
from popmc.study.execution.provenance import compute_digest
from popmc.study.problems import create_problem

MAX_BATCH_STATES = 200_000_000
"""A batch of data sets is in memory at once, so large ones get batches smaller than `batch`."""


@dataclass(frozen=True)
class Plan:
    """Every job that a study needs, completed or not. Conditions may share a job's file."""

    study: Study
    data_jobs: tuple[DataJob, ...]
    truth_jobs: tuple[RunJob, ...]
    run_jobs: tuple[RunJob, ...]

    @cached_property
    def jobs_by_path(self) -> dict[str, Any]:
        jobs: list[DataJob | RunJob] = [*self.data_jobs, *self.truth_jobs, *self.run_jobs]
        return {job.path: job for job in jobs}

    @property
    def raw_tables(self) -> list[str]:
        return list(dict.fromkeys(job.path for job in self.truth_jobs + self.run_jobs))


def plan_study(study: Study, output_directory: Path = Path()) -> Plan:
    """Plan around the batches already in `output_directory`, so that only new replicates run."""
    data_jobs: list[DataJob] = []
    truth_jobs: list[RunJob] = []
    run_jobs: list[RunJob] = []
    for condition in study.conditions:
        batches = list(_plan_data_jobs(condition, output_directory))
        data_jobs += batches
        truth_jobs += _plan_truth_jobs(condition, batches)
        for method in condition.methods:
            run_jobs += _plan_run_jobs(condition, method, batches, output_directory)
    return Plan(study, tuple(data_jobs), tuple(truth_jobs), tuple(run_jobs))


def restrict_plan(plan: Plan, keys: Collection[tuple[str, str]]) -> Plan:
    """Return the part of `plan` for the pairs of a condition's label and a method in `keys`."""
    labels = {label for label, _ in keys}
    conditions = tuple(
        replace(one, methods=tuple(m for m in one.methods if (one.label, m.name) in keys))
        for one in plan.study.conditions
        if one.label in labels
    )
    return Plan(
        replace(plan.study, conditions=conditions),
        tuple(job for job in plan.data_jobs if job.condition.label in labels),
        tuple(job for job in plan.truth_jobs if job.condition.label in labels),
        tuple(job for job in plan.run_jobs if (job.condition.label, job.method.name) in keys),
    )


def partition_range(total: int, max_size: int, completed: list[range]) -> list[range]:
    """Split range(total) into parts of at most `max_size`, reusing any `completed` that fit."""
    stops = {
        part.start: part.stop
        for part in sorted(completed, key=len)
        if part.start < part.stop <= total
    }
    parts = []
    start = 0
    while start < total:
        later_starts = (index for index in stops if index > start)
        stop = stops.get(start) or min(total, start + max_size, *later_starts)
        parts.append(range(start, stop))
        start = stop
    return parts


def _plan_data_jobs(condition: Condition, output_directory: Path) -> Iterator[DataJob]:
    directory = f"raw/{condition.scenario}/data/{compute_digest(get_data_dependencies(condition))}"
    completed = [_parse_range(path.stem) for path in (output_directory / directory).glob("*-*.npz")]
    max_size = max(1, MAX_BATCH_STATES // create_problem(condition).count_states())
    batch_size = min(condition.batch_size, max_size)
    for datasets in partition_range(condition.dataset_count, batch_size, completed):
        yield DataJob(condition, datasets, f"{directory}/{_format_range(datasets)}.npz")


def _plan_truth_jobs(condition: Condition, batches: list[DataJob]) -> Iterator[RunJob]:
    if not (condition.surface and condition.surface.truth_draws):
        return
    method = MethodSpec("auto", (condition.surface.truth_draws,), seed_count=1)
    digest = compute_digest(get_run_dependencies(condition, method))
    for batch in batches:
        path = f"raw/{condition.scenario}/truth/{digest}/{_format_range(batch.datasets)}.parquet"
        yield RunJob(condition, method, batch, range(1), path)


def _plan_run_jobs(
    condition: Condition, method: MethodSpec, batches: list[DataJob], output_directory: Path
) -> Iterator[RunJob]:
    digest = compute_digest(get_run_dependencies(condition, method))
    directory = f"raw/{condition.scenario}/runs/{method.name}/{digest}"
    completed: dict[str, list[range]] = {}
    for file in (output_directory / directory).glob("*-*.*-*.parquet"):
        datasets, seed_range = file.stem.split(".")
        completed.setdefault(datasets, []).append(_parse_range(seed_range))
    for batch in batches:
        datasets = _format_range(batch.datasets)
        max_size = max(1, condition.batch_size // len(batch.datasets))
        for seeds in partition_range(method.seed_count, max_size, completed.get(datasets, [])):
            path = f"{directory}/{datasets}.{_format_range(seeds)}.parquet"
            yield RunJob(condition, method, batch, seeds, path)


def _format_range(indices: range) -> str:
    return f"{indices.start}-{indices.stop}"


def _parse_range(text: str) -> range:
    return range(*map(int, text.split("-")))
