"""Run time and memory: commands, compilation, scaling, threads, every method, readers, a study.

python -m benchmarks.interfaces [commands compilation scaling threads methods reading study]
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from Bio import AlignIO

from benchmarks.process import EXAMPLES, Run, print_table, run_popmc, time_process
from benchmarks.samples import write_alignment, write_microsatellites
from popmc.montecarlo.seeds import create_rng
from popmc.study.problems.theta.models import create_mutation_model
from popmc.study.problems.theta.simulation import simulate_locus
from popmc.theta import FiniteLocus, InfiniteLocus, Locus, estimate, read
from popmc.theta.methods.registry import METHODS

Rows = list[dict[str, Any]]

ROOT = EXAMPLES.parent
WOODMOUSE = EXAMPLES / "woodmouse.fasta"
GTR = {"rates": [1, 4, 1, 2, 6, 1], "frequencies": [0.3, 0.2, 0.1, 0.4]}
DESIGNS: list[dict[str, Any]] = [
    {"model": "jc69", "n": 2, "sites": 1000, "theta": 0.01},
    {"model": "jc69", "n": 100, "sites": 2000, "theta": 0.01},
    {"model": "hky", "n": 100, "sites": 2000, "theta": 0.01, "kappa": 5, **GTR},
    {"model": "gtr", "n": 100, "sites": 2000, "theta": 0.01, **GTR},
    {"model": "k-alleles", "n": 10, "sites": 1, "theta": 2, "alleles": 4},
    {"model": "k-alleles", "n": 100, "sites": 1, "theta": 2, "alleles": 20},
    {"model": "stepwise", "n": 7, "sites": 1, "theta": 4, "alleles": 8},
    {"model": "stepwise", "n": 60, "sites": 5, "theta": 8, "alleles": 40},
    {"model": "infinite-sites", "n": 12, "theta": 3},
    {"model": "infinite-sites", "n": 200, "theta": 10},
]


def _create_cost_row(label: str, run: Run) -> dict[str, Any]:
    return {"job": label, "s": run.seconds, "CPU s": run.cpu_seconds, "MB": run.megabytes}


def measure_commands(directory: Path) -> Rows:
    """Each command with default settings, on all cores, at a usual size and ten times it."""
    rows = [_create_cost_row("--help", time_process(sys.executable, "-m", "popmc", "--help"))]
    small, large = (write_alignment(directory, 50 * k, 500 * k, 0.005, 1) for k in (1, 10))
    jobs: list[tuple[str, Path, dict[str, Any]]] = [
        ("theta", WOODMOUSE, {}),
        ("theta", EXAMPLES / "microsatellites.csv", {"loci": "linked"}),
        ("theta", small, {"growth": "auto"}),
        ("theta", large, {"growth": "auto"}),
        ("skyline", WOODMOUSE, {}),
        ("skyline", small, {}),
        ("skyline", large, {}),
        ("size", EXAMPLES / "spina.csv", {}),
    ]
    for command, data, options in jobs:
        run, _ = run_popmc(command, data, directory / command, seed=1, **options)
        rows.append(
            _create_cost_row(" ".join([command, data.name, *map(" ".join, options.items())]), run)
        )
    return rows


def measure_compilation(directory: Path) -> Rows:
    """Each command's first run, with nothing compiled."""
    rows = []
    for command, data in (
        ("theta", WOODMOUSE),
        ("skyline", WOODMOUSE),
        ("size", EXAMPLES / "spina.csv"),
    ):
        arguments = ["-m", "popmc", command, data, "--seed", 1, "--out", directory / command]
        empty_cache = {"NUMBA_CACHE_DIR": str(directory / f"{command}-cache")}
        rows.append(
            _create_cost_row(command, time_process(sys.executable, *arguments, env=empty_cache))
        )
    return rows


def measure_scaling(directory: Path) -> Rows:
    """Ten times each size in turn, at a fixed draw count on one thread."""
    base, rows = {"n": 200, "sites": 2000, "points": 40, "draws": 10_000}, []
    for scaled_dimension in (None, *base):
        job = {name: size * (10 if name == scaled_dimension else 1) for name, size in base.items()}
        fasta = write_alignment(directory, job["n"], job["sites"], 0.005, 1)
        options = {"theta": f"0.003:0.008:{job['points']}", "draws": job["draws"]}
        run, _ = run_popmc("theta", fasta, directory / "theta", threads=1, seed=1, **options)
        rows.append(
            _create_cost_row(f"10 × {scaled_dimension}" if scaled_dimension else str(base), run)
        )
    return rows


def measure_threads(directory: Path) -> Rows:
    """Two threads against one."""
    jobs = [
        ("theta", write_alignment(directory, 200, 2000, 0.01, 1), 150_000),
        ("theta", write_microsatellites(directory, 1, 50, 20, linked=False), 50_000),
        ("size", EXAMPLES / "scotpwid.csv", 100_000),
    ]
    rows = []
    for command, data, draws in jobs:
        options = {"loci": "unlinked"} if data.name == "microsatellites.csv" else {}
        (one, first), (two, second) = (
            run_popmc(
                command, data, directory / command, draws=draws, seed=1, threads=count, **options
            )
            for count in (1, 2)
        )
        gain = {"speed-up": one.seconds / two.seconds, "same result": first == second}
        rows.append(
            {"job": f"{command} {data.name}", "1 thread s": one.seconds, "2 threads s": two.seconds}
            | gain
        )
    return rows


def measure_methods(directory: Path) -> Rows:
    """CPU seconds from Python of 4,000 draws for 9 values of θ, for each applicable method."""
    rows = []
    for design in DESIGNS:
        locus, theta = _simulate_design(design), design["theta"]
        row = {"data": f"{design['model']} {design['n']} × {design.get('sites', '∞')}"}
        for name, method in METHODS.items():
            row[name] = ""
            if not method.get_unsupported_reason(locus):
                grid = f"{theta / 3}:{theta * 3}:9"
                times = []
                for draws in (16, 4000):  # the first loads the kernels
                    start = time.process_time()
                    estimate(locus, method=name, theta=grid, draws=draws, seed=1, threads=1)
                    times.append(time.process_time() - start)
                row[name] = f"{times[1]:.2g}"
        rows.append(row)
    return rows


def _simulate_design(design: dict[str, Any]) -> Locus:
    states = simulate_locus(design, create_rng(1, "benchmark"))
    if design["model"] == "infinite-sites":
        return InfiniteLocus(states > 0)
    return FiniteLocus.from_codes(create_mutation_model(design), states)


def measure_reading(directory: Path) -> Rows:
    """CPU seconds to read sequences of 10,000 sites, in each alignment format."""
    rows = []
    for sequence_count in (100, 1000):
        fasta = write_alignment(directory, sequence_count, 10_000, 0.002, 1)
        row: dict[str, Any] = {"sequences": sequence_count}
        for name in ("fasta", "phylip", "clustal", "nexus"):
            path = directory / f"alignment.{name}"
            AlignIO.convert(fasta, "fasta", path, name, "DNA")
            start = time.process_time()
            read(path)
            row[name] = time.process_time() - start
        rows.append(row)
    return rows


def measure_study(directory: Path) -> Rows:
    """The smallest workflow on two cores. MB is that of the largest job."""
    options = ["--configfile", ROOT / "config" / "smoke.yaml", "--out", directory / "smoke"]
    command = [sys.executable, "-m", "popmc", "study", *options, "--cores", 2, "--quiet"]
    return [_create_cost_row("study smoke.yaml", time_process(*command))]


PARTS = {
    "commands": measure_commands,
    "compilation": measure_compilation,
    "scaling": measure_scaling,
    "threads": measure_threads,
    "methods": measure_methods,
    "reading": measure_reading,
    "study": measure_study,
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    with tempfile.TemporaryDirectory() as name:
        run_popmc("theta", WOODMOUSE, Path(name, "theta"))  # compiles
        run_popmc("skyline", WOODMOUSE, Path(name, "skyline"), draws=100)
        run_popmc("size", EXAMPLES / "spina.csv", Path(name, "size"))
        for part in parser.parse_args(arguments).parts:
            print_table(str(PARTS[part].__doc__), PARTS[part](Path(name)))


if __name__ == "__main__":
    main()
