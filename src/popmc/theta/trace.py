"""The table of a chain's draws, which Tracer and ArviZ can read."""

from pathlib import Path

import numpy as np
import pandas as pd

from popmc.arrays import Floats


def create_trace(columns: dict[str, Floats]) -> pd.DataFrame:
    """Return a row per draw, one chain after another, from `columns` of shape (chain, draw)."""
    chain_count, draw_count = next(iter(columns.values())).shape
    trace = pd.DataFrame({name: draws.ravel() for name, draws in columns.items()})
    trace.insert(0, "state", np.arange(len(trace)))
    trace["chain"] = np.repeat(np.arange(chain_count), draw_count)
    return trace


def write_trace(trace: pd.DataFrame, path: Path) -> None:
    """Write with Arrow: pandas takes longer to write a row than the chain takes to sample it."""
    import pyarrow.csv

    trace = trace.astype({name: np.float32 for name in trace.select_dtypes(float)})
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t")
    with path.open("wb") as file:
        file.write(("\t".join(trace.columns) + "\n").encode())
        pyarrow.csv.write_csv(pyarrow.Table.from_pandas(trace, nthreads=1), file, options)
