"""The default method's error beside the best other method's, at equal CPU time.

    python -m benchmarks.accuracy [RESULTS]

It reads a finished study. A method's error is its largest median absolute error over θ, times the
square root of a run's CPU seconds: the error after one second, if it falls at the usual rate.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.process import EXAMPLES, print_table
from popmc import study
from popmc.study.reporting.queries import (
    CELL_KEY,
    Tables,
    select_extreme_rows,
    select_surface_errors,
)
from popmc.theta.methods.registry import DEFAULT_METHOD


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", nargs="?", type=Path, default=EXAMPLES.parent / "results")
    tables = Tables(study.load(parser.parse_args(arguments).results).tables)
    timings = tables["timings"].astype(dict.fromkeys(CELL_KEY[2:], float))
    errors = select_surface_errors(tables).merge(timings[[*CELL_KEY, "cpu_seconds"]])
    errors = select_extreme_rows(errors, "estimate", ["condition", "method", "is_driven"])
    errors["timed"] = errors["estimate"] * np.sqrt(errors["cpu_seconds"])
    rows = []
    for condition, part in errors.sort_values("timed").groupby("condition"):
        is_default = part["method"] == DEFAULT_METHOD
        if is_default.any() and not is_default.all():
            default, best = part[is_default].iloc[0], part[~is_default].iloc[0]
            row = {
                "scenario": condition,
                "default": default["timed"],
                "CPU s": default["cpu_seconds"],
            }
            rows.append(row | {"best other": best["method"], "its error": best["timed"]})
    print_table("Error after one CPU second", rows)


if __name__ == "__main__":
    main()
