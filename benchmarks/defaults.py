"""CPU time and memory of `popmc theta` with default settings, on every kind of data.

    python -m benchmarks.defaults [--cases TEXT ...] [--seed N] [--baseline CHECKOUT]

The inputs are simulated from `--seed`. With `--baseline`, another checkout of popmc runs each input
directly afterwards. Times are of the whole process, on one thread.
"""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import samples
from benchmarks.process import EXAMPLES, print_table, run_popmc

Writer = Callable[[Path, int], Path]
"""From a directory and a seed to an input file."""


def _write_counts(counts: dict[object, int]) -> Writer:
    return lambda directory, _: samples.write_counts(directory, counts)


def _write_repeats(n: int, locus_count: int, linked: bool = False) -> Writer:
    return partial(samples.write_microsatellites, n=n, locus_count=locus_count, linked=linked)


def _write_alignment(n: int, sites: int, theta: float, **options: Any) -> Writer:
    return lambda directory, seed: samples.write_alignment(
        directory, n, sites, theta, seed, **options
    )


UNLINKED: dict[str, object] = {"loci": "unlinked"}
CASES: dict[str, tuple[Writer, dict[str, object]]] = {
    "labels under k-alleles": (
        _write_counts({"A": 31, "B": 9, "C": 1, "D": 12}),
        {"model": "k-alleles"},
    ),
    "microsatellite, 2 far alleles": (_write_counts({11: 1, 23: 1}), {}),
    "microsatellite, monomorphic": (_write_counts({14: 300}), {}),
    "microsatellite, two clusters": (
        _write_counts({9: 4, 10: 15, 11: 9, 33: 7, 34: 11, 36: 4}),
        {},
    ),
    "microsatellite, 50": (_write_repeats(50, 1), {}),
    "microsatellite, 500": (_write_repeats(500, 1), {}),
    "10 unlinked microsatellites × 50": (_write_repeats(50, 10), UNLINKED),
    "20 unlinked microsatellites × 200": (_write_repeats(200, 20), UNLINKED),
    "17 linked microsatellites × 100": (_write_repeats(100, 17, linked=True), {"loci": "linked"}),
    "2,000 sequences, one variable site": (
        samples.write_one_variable_site,
        {"model": "hky", "kappa": 4},
    ),
    "300 infinite-sites loci × 20": (partial(samples.write_ms, locus_count=300), UNLINKED),
    "1,000 infinite-sites loci × 20": (partial(samples.write_ms, locus_count=1000), UNLINKED),
    "woodmouse": (lambda *_: EXAMPLES / "woodmouse.fasta", {}),
    "100 × 1,000 bases": (_write_alignment(100, 1000, 0.005), {}),
    "100 × 1,000 bases, a tenth gaps": (_write_alignment(100, 1000, 0.005, gap_proportion=0.1), {}),
    "1,000 × 10,000 bases": (_write_alignment(1000, 10_000, 0.002), {}),
}


def measure_case(case: str, directory: Path, seed: int, baseline: Path | None) -> dict[str, Any]:
    write_input, options = CASES[case]
    run_case = partial(
        run_popmc, "theta", write_input(directory, seed), seed=seed, threads=1, **options
    )
    run, summary = run_case(directory / "results")
    row = {
        "data": case,
        "estimators": ", ".join(sorted(set(summary["estimators"]))),
        "growth fit": bool(summary["growth_fit"]),
        "CPU s": run.cpu_seconds,
        "MB": run.megabytes,
    }
    if baseline:
        other, other_summary = run_case(directory / "baseline", baseline)
        row |= {"baseline CPU s": other.cpu_seconds, "baseline MB": other.megabytes}
        row |= {"ratio": other.cpu_seconds / run.cpu_seconds}
        row |= {"θ": summary["mle"], "baseline θ": other_summary["mle"]}
    return row


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", nargs="+", default=[""], help="those whose name has this text")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--baseline", type=Path, help="a checkout whose kernels are compiled")
    args = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as name:
        for case in ("woodmouse", "microsatellite, monomorphic"):  # compiles
            measure_case(case, Path(name), args.seed, None)
        rows = [
            measure_case(case, Path(name), args.seed, args.baseline)
            for case in CASES
            if any(text in case for text in args.cases)
        ]
    print_table(f"Default runs of popmc theta, seed {args.seed}", rows)


if __name__ == "__main__":
    main()
