"""Time `popmc size`, and the R package conting beside it if that is installed.

    python -m benchmarks.size [TABLE ...] [--draws N] [--iterations N]

Rates are rank-normalised effective draws of N per CPU second of the whole process, on one thread.
Every run has conting's prior.
"""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.process import EXAMPLES, Run, print_table, run_popmc, time_process
from popmc.montecarlo.diagnostics import compute_rank_ess
from popmc.size import read

HERE = Path(__file__).parent
TABLES = [EXAMPLES / "spina.csv"]


def has_conting() -> bool:
    if shutil.which("Rscript") is None:
        return False
    load = ["Rscript", "-e", "library(conting)"]
    return subprocess.run(load, capture_output=True, check=False).returncode == 0


def run_conting(path: Path, directory: Path, iterations: int, seed: int) -> tuple[Run, np.ndarray]:
    table = read(path)
    patterns, strata = np.indices(table.counts.shape).reshape(2, -1)
    factors = [patterns >> i & 1 for i in range(len(table.lists))]
    factors += list(table.stratum_levels[:, strata])
    cells = pd.DataFrame({f"x{i}": values for i, values in enumerate(factors)})
    cells["count"] = np.where(patterns > 0, table.counts.ravel(), np.nan)
    cells.to_csv(directory / "cells.csv", index=False, na_rep="NA")
    run = time_process("Rscript", HERE / "conting.R", directory / "cells.csv", iterations, seed)
    return run, np.array(run.output.split(), float)


def measure_table(table: Path, directory: Path, args: argparse.Namespace) -> dict[str, object]:
    default, summary = run_popmc("size", table, directory, prior="hierarchical", seed=args.seed)
    draws = args.draws or 10 * summary["draws"]
    long_run, long_summary = run_popmc(
        "size", table, directory, prior="hierarchical", seed=args.seed, draws=draws, threads=1
    )
    rate = long_summary["ess"] / long_run.cpu_seconds
    row = {
        "table": table.name,
        "default s": default.seconds,
        "default CPU s": default.cpu_seconds,
        "default MB": default.megabytes,
        "default rate": summary["ess"] / default.cpu_seconds,
        "long CPU s": long_run.cpu_seconds,
        "long rate": rate,
        "median": long_summary["median"],
    }
    if args.iterations:
        peer, sizes = run_conting(table, directory, args.iterations, args.seed)
        peer_rate = compute_rank_ess(sizes) / peer.cpu_seconds
        row |= {"conting CPU s": peer.cpu_seconds, "conting rate": peer_rate}
        row |= {"conting median": np.median(sizes), "ratio": rate / peer_rate}
    return row


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path, default=TABLES)
    parser.add_argument("--draws", type=int, help="of the long run (default: 10 × the default's)")
    parser.add_argument("--iterations", type=int, default=10_000, help="of conting; 0 skips it")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args(arguments)
    if args.iterations and not has_conting():
        print("conting is not installed (Debian: r-cran-conting), so it is left out.")
        args.iterations = 0
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_popmc("size", TABLES[0], Path(temporary_directory))  # Compiles outside the timings.
        rows = [measure_table(table, Path(temporary_directory), args) for table in args.tables]
    print_table("Effective draws of N per CPU second", rows)


if __name__ == "__main__":
    main()
