"""The work of each job that writes a raw file. Each imports only the libraries that it uses."""

from pathlib import Path

from popmc.montecarlo.seeds import create_rng
from popmc.study.config.specs import Condition
from popmc.study.execution.jobs import DataJob, RunJob
from popmc.study.execution.provenance import create_provenance
from popmc.study.execution.storage import read_datasets, write_datasets, write_parquet
from popmc.study.problems import create_problem
from popmc.study.problems.base import Dataset


def simulate_dataset(condition: Condition, index: int) -> Dataset:
    """Return a condition's data set number `index`, which depends on no other data set.

    The stream does not depend on the factors. So a scenario's conditions have common random
    numbers, and a level gives the same data whichever others are listed.
    """
    rng = create_rng(condition.root_seed, "data", condition.scenario, index)
    return create_problem(condition).simulate_dataset(rng)


def simulate_batch(job: DataJob, path: str | Path) -> None:
    condition = job.condition
    datasets = {index: simulate_dataset(condition, index) for index in job.datasets}
    write_datasets(path, datasets, create_provenance(condition.design, condition.root_seed))


def run_batch(job: RunJob, data_path: str | Path, path: str | Path) -> None:
    from popmc.study.execution.runs import create_raw_table, run_replicates

    datasets = read_datasets(data_path)
    runs = [
        run
        for index in job.data.datasets
        for run in run_replicates(job.condition, job.method, datasets[index], index, job.seeds)
    ]
    provenance = create_provenance(job.dependencies, job.condition.root_seed)
    write_parquet(path, create_raw_table(runs), provenance)


def compute_truth_batch(job: RunJob, data_path: str | Path, path: str | Path) -> None:
    import pandas as pd
    import pyarrow as pa

    from popmc.study.problems.theta.truth import compute_true_surface

    datasets = read_datasets(data_path)
    surfaces = pd.concat(
        compute_true_surface(job.condition, datasets[index], index) for index in job.data.datasets
    )
    provenance = create_provenance(job.dependencies, job.condition.root_seed)
    write_parquet(path, pa.Table.from_pandas(surfaces, preserve_index=False), provenance)
