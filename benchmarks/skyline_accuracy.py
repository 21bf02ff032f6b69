"""The coverage and error of `popmc skyline` on simulated histories, beside BEAST 2's skyline.

    python -m benchmarks.skyline_accuracy [tuning|confirmation] [--datasets N] [--loci N ...]

docs/skyline.md reports `tuning`; `confirmation` is kept for testing any prior chosen on it.
"reported" is the coverage of the band at the times that popmc reports.
The other measures use `TIME_COUNT` evenly spaced times from 0 to the true
root height, and "error" is the mean absolute error of the median log θ(t). BEAST's Bayesian skyline
takes one tree, so it runs at one locus only.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import beast
from benchmarks.process import print_table
from benchmarks.samples import Epochs, evaluate_log_theta, simulate_history_alignment, write_fasta
from popmc import skyline
from popmc.arrays import Floats
from popmc.montecarlo.diagnostics import compute_ess
from popmc.montecarlo.seeds import create_rng

BATTERIES: dict[str, dict[str, Epochs]] = {
    "tuning": {
        "constant": [(0, 0.01, 0)],
        "growing": [(0, 0.05, 300)],
        "declining": [(0, 0.002, -1000), (0.0023, 0.02, 0)],
        "bottleneck": [(0, 0.02, 0), (0.002, 0.002, 0), (0.0025, 0.02, 0)],
    },
    "confirmation": {
        "constant": [(0, 0.005, 0)],
        "growing": [(0, 0.1, 800)],
        "declining": [(0, 0.003, 0), (0.001, 0.015, 0)],
        "bottleneck": [(0, 0.03, 0), (0.0015, 0.003, 0), (0.003, 0.015, 0)],
    },
}
SAMPLE_SHAPES = {1: (30, 2000), 10: (12, 1000)}
"""By number of loci, the sequences and sites of each."""
MULTILOCUS_DRAWS = 4000
"""The first round of a default run, which can take several times longer."""
TIME_COUNT = 50
BEAST_STEPS, MIN_BEAST_ESS, MAX_BEAST_STEPS = 500_000, 200, 20_000_000


def measure_draws(log_theta: Floats, truth: Floats) -> dict[str, float]:
    """Compare the draws (time, ...) of log θ with `truth` (time,). Coverage is a percentage."""
    median, lower, upper = np.quantile(log_theta.reshape(len(truth), -1), [0.5, 0.025, 0.975], 1)
    return {
        "coverage": 100 * np.mean((lower <= truth) & (truth <= upper)),
        "error": np.abs(median - truth).mean(),
        "width": np.mean(upper - lower),
    }


def run_beast(fasta: Path, initial_theta: float, times: Floats, seed: int) -> tuple[Floats, float]:
    """Return log θ (time, draw) and its least ESS, from a chain that reaches `MIN_BEAST_ESS`."""
    steps, ess = BEAST_STEPS, 0.0
    while ess < MIN_BEAST_ESS and steps <= MAX_BEAST_STEPS:
        _, log_theta = beast.sample_skyline(fasta, initial_theta, times, steps, seed)
        ess = min(map(compute_ess, log_theta))
        steps = int(steps * 1.5 * MIN_BEAST_ESS / ess)
    return log_theta, ess


def measure_dataset(
    epochs: Epochs, locus_count: int, directory: Path, rng: np.random.Generator
) -> dict[str, Any]:
    paths = [directory / f"locus{index}.fasta" for index in range(locus_count)]
    root_height = 0.0
    for path in paths:
        states, height = simulate_history_alignment(epochs, *SAMPLE_SHAPES[locus_count], rng)
        write_fasta(path, states)
        root_height = max(root_height, height)
    times = root_height * (np.arange(TIME_COUNT) + 0.5) / TIME_COUNT
    truth, seed = evaluate_log_theta(epochs, times), int(rng.integers(1, 2**31))
    loci, draws = ("unlinked", MULTILOCUS_DRAWS) if locus_count > 1 else (None, None)
    result = skyline.estimate(paths, model="jc69", loci=loci, draws=draws, seed=seed, threads=1)
    sample = result.sample
    reported = measure_draws(sample.log_theta, evaluate_log_theta(epochs, sample.times))
    row = {"converged": 100 * result.converged, "reported": reported["coverage"]}
    row |= measure_draws(sample.evaluate_log_theta(times), truth)
    if locus_count == 1 and beast.is_installed():
        log_theta, ess = run_beast(paths[0], np.exp(sample.prior.log_theta_mean), times, seed)
        row |= {f"BEAST {name}": value for name, value in measure_draws(log_theta, truth).items()}
        row |= {"error − BEAST's": row["error"] - row["BEAST error"], "BEAST ESS": ess}
    return row


def summarise_datasets(rows: pd.DataFrame) -> dict[str, Any]:
    """Return each measure's mean and standard error, and the least of BEAST's ESS."""
    return {
        str(name): column.min()
        if "ESS" in str(name)
        else f"{column.mean():.3g} ± {column.sem():.2g}"
        for name, column in rows.items()
    }


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("battery", nargs="?", choices=BATTERIES, default="tuning")
    parser.add_argument("--datasets", type=int, default=10, help="per history")
    parser.add_argument("--loci", type=int, nargs="+", choices=SAMPLE_SHAPES, default=[1, 10])
    args = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as directory:
        for locus_count in args.loci:
            tables = {}
            for name, epochs in BATTERIES[args.battery].items():
                labels = args.battery, name, locus_count
                rngs = (create_rng(0, *labels, index) for index in range(args.datasets))
                rows = [measure_dataset(epochs, locus_count, Path(directory), rng) for rng in rngs]
                tables[name] = pd.DataFrame(rows)
            tables["all"] = pd.concat(tables.values())
            rows = [{"history": name} | summarise_datasets(table) for name, table in tables.items()]
            print_table(f"{args.battery} battery, {locus_count} loci", rows)


if __name__ == "__main__":
    main()
