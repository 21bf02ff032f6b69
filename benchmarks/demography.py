"""Effective samples per CPU second under growth and under a size history, beside BEAST 2.

    python -m benchmarks.demography [--analyses growth skyline] [--sizes NxSITES ...] [--seed N]

Under growth the quantity is g, with the same priors in both programs. For the skyline it is the
present log θ, beside the Bayesian skyline with five groups. Both programs run on one thread.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import beast
from benchmarks.process import print_table, run_popmc
from benchmarks.samples import write_alignment
from popmc.montecarlo.diagnostics import compute_ess
from popmc.theta.mcmc.sampler import CHAIN_COUNT

THETA, GROWTH_RANGE = 0.01, (-100, 2000)
_ANALYSES: dict[str, tuple[str, dict[str, object]]] = {
    "growth": ("theta", {"method": "posterior", "growth_range": "{}:{}".format(*GROWTH_RANGE)}),
    "skyline": ("skyline", {}),
}


def measure_sampling_rates(
    analysis: str, fasta: Path, n: int, args: argparse.Namespace
) -> dict[str, Any]:
    command, options = _ANALYSES[analysis]
    output_directory, is_growth = fasta.with_name(f"{fasta.stem}-{analysis}"), analysis == "growth"
    options = options | {"model": "jc69", "threads": 1, "seed": args.seed}
    run_popmc(command, fasta, output_directory, draws=100, **options)  # compiles
    draw_count = int(args.length_factor * 1e7 / n)
    run, _ = run_popmc(command, fasta, output_directory, draws=draw_count, **options)
    trace = pd.read_csv(output_directory / "trace.tsv", sep="\t")
    draws = np.asarray(trace["growth"] if is_growth else np.log(trace["theta"]))
    rate = compute_ess(draws.reshape(CHAIN_COUNT, -1)) / run.cpu_seconds
    row = {"CPU s": run.cpu_seconds, "rate": rate, "mean": draws.mean()}
    if beast.is_installed():
        settings = beast.Analysis(
            THETA,
            growth_range=GROWTH_RANGE if is_growth else None,
            skyline=not is_growth,
            joint_scaling=n < 100,
        )
        peer, columns = beast.sample_posterior(
            fasta, settings, int(args.length_factor * 1e6), args.seed
        )
        peer_draws = columns["growth"] if is_growth else np.log(columns["theta"])
        peer_ess = compute_ess(peer_draws)
        row |= {"BEAST CPU s": peer.cpu_seconds, "BEAST ESS": peer_ess}
        row |= {"BEAST mean": peer_draws.mean(), "ratio": rate * peer.cpu_seconds / peer_ess}
    return row


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--analyses", nargs="+", choices=_ANALYSES, default=list(_ANALYSES))
    parser.add_argument("--sizes", nargs="+", default=["50x1000", "200x2000"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--length-factor", type=float, default=1, help="scales both chain lengths")
    args = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as name:
        for analysis in args.analyses:
            rows = []
            for size in args.sizes:
                n, sites = map(int, size.split("x"))
                fasta = write_alignment(Path(name), n, sites, THETA, args.seed)
                rows.append({"data": size} | measure_sampling_rates(analysis, fasta, n, args))
            print_table(f"{analysis}, seed {args.seed}", rows)


if __name__ == "__main__":
    main()
