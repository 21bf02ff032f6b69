"""What config/full.yaml costs, without running it: python -m benchmarks.full_study.

`plan` times Snakemake's dry run. `summary` runs the summary step on generated raw files of the
full size. `hours` runs one replicate of every method in every scenario, and extrapolates.
"""

import argparse
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa

from popmc.study import resources
from popmc.study.config.parsing import read_study
from popmc.study.config.specs import Condition
from popmc.study.execution.plan import Plan, plan_study
from popmc.study.execution.storage import write_parquet
from popmc.study.problems.base import Dataset, RunResult

CONFIG = resources.ROOT / "config" / "full.yaml"
TIMED_DRAWS = 5000
"""The draws of a reference run that are timed."""
TRUTH_ROW = {
    "loglik": 0.0,
    "se": 0.0,
    "absolute": True,
    "source": "",
    "check_z": 0.0,
    "confirmed": True,
}


def time_plan(plan: Plan, out: Path) -> None:
    command = ["popmc", "study", "--configfile", str(CONFIG), "--out", str(out), "--dry-run"]
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", *command], check=True, capture_output=True)
    seconds = time.perf_counter() - start
    runs = sum(job.run_count for job in plan.run_jobs)
    print(f"plan: {runs:,} runs in {len(plan.jobs_by_path):,} jobs, planned in {seconds:.0f} s")


def measure_summary(plan: Plan, out: Path) -> None:
    # Each stage has a fresh process, so that the summary's peak memory is its own.
    for stage in (_generate_raw, _summarise):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(stage, (plan, out))


def extrapolate_hours(plan: Plan, out: Path) -> None:
    from popmc.study.execution.batches import simulate_dataset
    from popmc.study.execution.precompile import compile_samplers, list_sampler_families
    from popmc.study.execution.runs import run_replicates

    families = (list_sampler_families(job.condition, job.method) for job in plan.run_jobs)
    for family in set().union(*families):
        compile_samplers(family)
    total_seconds = 0.0
    for condition in plan.study.conditions:
        dataset = simulate_dataset(condition, 0)
        seconds, max_usage = _extrapolate_truth_seconds(condition, dataset), 0.0
        for method in condition.methods:
            runs = run_replicates(condition, method, dataset, 0, range(1, 2))
            replicate_seconds = sum(run.cpu_seconds or 0 for run in runs)
            jobs = [job for job in plan.run_jobs if job.method is method]
            seconds += replicate_seconds * sum(job.replicate_count for job in jobs)
            usage = replicate_seconds * jobs[0].replicate_count / (60 * jobs[0].minutes)
            max_usage = max(max_usage, usage)
        print(
            f"hours: {condition.scenario:24} {seconds / 3600:6.2f}, {max_usage:4.0%} of a request"
        )
        total_seconds += seconds
    print(f"hours: {total_seconds / 3600:.0f} in all")


def _extrapolate_truth_seconds(condition: Condition, dataset: Dataset) -> float:
    from popmc.study.problems.theta.truth import compute_true_surface

    if not (condition.surface and condition.surface.truth_draws):
        return 0.0
    start = time.process_time()
    shortened = replace(condition, surface=replace(condition.surface, truth_draws=TIMED_DRAWS))
    is_exact = compute_true_surface(shortened, dataset, 0)["absolute"].all()
    factor = 1 if is_exact else condition.surface.truth_draws / TIMED_DRAWS
    return (time.process_time() - start) * factor * condition.dataset_count


def _generate_raw(plan: Plan, out: Path) -> None:
    from popmc.study.execution.runs import Run, create_raw_table

    rng = np.random.default_rng(0)
    for job in plan.truth_jobs:
        rows = [
            {"dataset": dataset, "theta": theta} | TRUTH_ROW
            for dataset, theta in product(job.data.datasets, job.condition.grid)
        ]
        write_parquet(out / job.path, pa.Table.from_pylist(rows), {})
    for job in plan.run_jobs:
        runs = []
        for key in product(job.data.datasets, job.seeds, job.method.list_settings()):
            lower, estimate, upper = np.sort(rng.random(3))
            surface = {}
            if job.condition.surface:
                values = rng.random((4, len(job.condition.grid)))
                surface = dict(zip(("loglik", "se", "ess", "pareto_k"), values, strict=True))
                surface["reliable"] = surface["pareto_k"] < 0.5
            runs.append(Run(*key, RunResult(estimate, lower, upper, **surface), cpu_seconds=0.1))
        write_parquet(out / job.path, create_raw_table(runs), {})


def _summarise(plan: Plan, out: Path) -> None:
    from popmc.study.analysis.summary import summarise_study

    runs = summarise_study(plan, out)["timings"]["runs"].sum()
    size = sum((out / path).stat().st_size for path in plan.raw_tables) / 1e9
    usage = resource.getrusage(resource.RUSAGE_SELF)
    print(
        f"summary: {runs:,} runs in {size:.1f} GB of Parquet, {time.process_time():.0f} CPU s, "
        f"peak memory {usage.ru_maxrss / 1e3:.0f} MB",
        flush=True,
    )


def main() -> None:
    parts = {"plan": time_plan, "summary": measure_summary, "hours": extrapolate_hours}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    for name in [only] if only else parts:
        with tempfile.TemporaryDirectory() as out:
            parts[name](plan_study(read_study(CONFIG), Path(out)), Path(out))


if __name__ == "__main__":
    main()
