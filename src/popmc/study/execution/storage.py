"""A job's files, which are written atomically and carry their provenance."""

import atexit
import gc
import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np

from popmc.study.problems.base import Dataset

if TYPE_CHECKING:
    import pyarrow as pa


def start_job(log_path: str) -> None:
    """Redirect this process's stdout and stderr to its rule's log."""
    # Imports leave a million long-lived objects. Scanning them for garbage, now and at exit,
    # costs a job more than its I/O does.
    gc.freeze()
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    with open(log_path, "w") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())


@contextmanager
def write_atomically(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path, which is renamed to `path` if the block completes."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{uuid4().hex}.partial")
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


def write_parquet(path: str | Path, table: "pa.Table", provenance: dict[str, Any]) -> None:
    """Write `table`, with `provenance` as JSON under the metadata key "popmc"."""
    import pyarrow.parquet as pq

    table = table.replace_schema_metadata({"popmc": json.dumps(provenance)})
    with write_atomically(path) as temporary_path:
        pq.write_table(table, temporary_path, write_page_checksum=True)


def write_datasets(
    path: str | Path, datasets: dict[int, Dataset], provenance: dict[str, Any]
) -> None:
    """Write an .npz file whose arrays are named DATASET.LOCUS."""
    arrays: dict[str, Any] = {
        f"{dataset_index}.{locus_index}": array
        for dataset_index, dataset in datasets.items()
        for locus_index, array in enumerate(dataset)
    }
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez_compressed(file, provenance=json.dumps(provenance), **arrays)


def read_datasets(path: str | Path) -> dict[int, Dataset]:
    """Return the data sets by index. One without arrays is empty."""
    datasets: dict[int, Dataset] = defaultdict(list)
    with np.load(path) as arrays:
        for name in arrays:
            if name != "provenance":
                datasets[int(name.split(".")[0])].append(arrays[name])
    return datasets
