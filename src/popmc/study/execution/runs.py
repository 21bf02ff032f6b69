"""The replicates of one method on one data set, and the raw table that stores them."""

import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from popmc.arrays import Floats
from popmc.montecarlo.seeds import derive_seed
from popmc.study.config.specs import Condition, MethodSettings, MethodSpec
from popmc.study.problems import create_problem
from popmc.study.problems.base import Dataset, Runner, RunResult

RAW_SCHEMA = pa.schema(
    dict.fromkeys(("dataset", "seed", "draws", "round", "reference"), pa.int64())
    | dict.fromkeys(("theta0", "cpu_seconds", "estimate", "lower", "upper", "rhat"), pa.float64())
    | dict.fromkeys(("growth_estimate", "growth_lower", "growth_upper"), pa.float64())
    | dict.fromkeys(("history_estimate", "history_lower", "history_upper"), pa.list_(pa.float64()))
    | {"rejects_constant_size": pa.bool_()}
    | dict.fromkeys(("loglik", "se", "ess", "pareto_k", "exact_moment"), pa.list_(pa.float64()))
    | {"failure": pa.string(), "has_interval": pa.bool_(), "reliable": pa.list_(pa.bool_())}
)
"""The columns of a raw table, which are part of the stored format."""


@dataclass
class Run:
    """One row of a raw table. A run that raises is a row too, with an empty `result`."""

    dataset: int
    seed: int
    settings: MethodSettings
    result: RunResult = field(default_factory=RunResult)
    failure: str | None = None
    cpu_seconds: float | None = None
    exact_moment: Floats | None = None


def run_replicates(
    condition: Condition, method: MethodSpec, dataset: Dataset, index: int, seeds: range
) -> Iterator[Run]:
    """Run `method` with each of its settings and each of `seeds`, on data set number `index`."""
    problem = create_problem(condition)
    runner = problem.create_runner(method, dataset)
    has_moments = condition.surface and condition.surface.has_exact_moments
    for seed in seeds:
        for settings in method.list_settings():
            if settings.round == 1:
                theta0, failure = settings.theta0, None
            run = Run(index, seed, settings, failure=failure)
            if failure is None:
                labels = map(str, (condition.scenario, index, method.name, seed, *settings))
                _execute_run(runner, run, theta0, derive_seed(condition.root_seed, "run", *labels))
            if run.failure is not None:
                failure = run.failure
            elif method.round_count > 1:
                grid = condition.grid
                theta0 = float(np.clip(run.result.estimate or 0, grid[0], grid[-1]))
            # The moment is a property of the data set and θ0, so only their first run stores it.
            if has_moments and (seed, settings.draws, settings.round) == (0, method.draws[0], 1):
                run.exact_moment = problem.compute_weight_moment(method, dataset, settings.theta0)
            yield run


def create_raw_table(runs: list[Run]) -> pa.Table:
    rows = [vars(run) | run.settings._asdict() | vars(run.result) for run in runs]
    return pa.Table.from_pylist(rows, RAW_SCHEMA)


def _execute_run(runner: Runner, run: Run, theta0: float | None, seed: int) -> None:
    """Fill in `run.cpu_seconds`, and `run.result` or `run.failure`."""
    start = time.process_time()
    try:
        run.result = runner(theta0, run.settings.draws, seed)
    except MemoryError:
        raise  # not the method's failure: the job is retried with more memory
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        run.failure = " ".join(f"{type(error).__name__}: {error}".split())
    run.cpu_seconds = time.process_time() - start
