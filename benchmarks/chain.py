"""Effective samples of log θ per CPU second of the whole process, beside BEAST 2.

    python -m benchmarks.chain [--model NAME] [--theta X] [--seed N] [--sizes NxSITES ...]

Both run on one thread, and both traces go through the same ESS estimator.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import beast
from benchmarks.process import EXAMPLES, print_table, run_popmc
from benchmarks.samples import MODELS, write_alignment
from popmc.arrays import Floats
from popmc.montecarlo.diagnostics import compute_ess
from popmc.theta import estimate, read
from popmc.theta.mcmc.sampler import CHAIN_COUNT

SIZES = ["10x500", "50x1000", "200x2000"]
SPREAD_SEED_COUNT = 100


def measure_sampling_rates(fasta: Path, n: int, args: argparse.Namespace) -> dict[str, Any]:
    output_directory = fasta.with_suffix("")
    draws = int(args.length_factor * 1e7 / n)
    options = {"model": args.model, "method": "posterior", "threads": 1, "seed": args.seed}
    run, _ = run_popmc("theta", fasta, output_directory, draws=draws, **options)
    log_theta = _get_log_theta(pd.read_csv(output_directory / "trace.tsv", sep="\t"))
    rate = compute_ess(log_theta) / run.cpu_seconds
    row = {"CPU s": run.cpu_seconds, "rate": rate, "mean θ": np.exp(log_theta).mean()}
    if args.spread:
        row["spread / stated"] = compute_spread_ratio(fasta, args.model)
    if beast.is_installed():
        steps = int(args.length_factor * 1e6)
        analysis = beast.Analysis(args.theta, hky_gamma=args.model == "hky+g")
        peer, peer_draws = beast.sample_posterior(fasta, analysis, steps, args.seed)
        peer_log_theta = np.log(peer_draws["theta"])
        peer_rate = compute_ess(peer_log_theta) / peer.cpu_seconds
        error = np.sqrt(
            sum(draws.var() / compute_ess(draws) for draws in (log_theta, peer_log_theta))
        )
        row |= {"BEAST CPU s": peer.cpu_seconds, "BEAST rate": peer_rate, "ratio": rate / peer_rate}
        row["z of means"] = (log_theta.mean() - peer_log_theta.mean()) / error
    return row


def compute_spread_ratio(fasta: Path, model: str) -> float:
    """Return the standard deviation of mean log θ across seeds, divided by its ESS-based value."""
    data, means, variances = read(fasta, model=model), [], []
    for seed in range(SPREAD_SEED_COUNT):
        trace = estimate(data, method="posterior", draws=4000, seed=seed).trace
        log_theta = _get_log_theta(trace)
        means.append(log_theta.mean())
        variances.append(log_theta.var() / compute_ess(log_theta))
    return float(np.std(means, ddof=1) / np.sqrt(np.mean(variances)))


def _get_log_theta(trace: Any) -> Floats:
    return np.log(trace["theta"].to_numpy()).reshape(CHAIN_COUNT, -1)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=MODELS, default="jc69")
    parser.add_argument("--theta", type=float, default=0.01)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sizes", nargs="+", default=SIZES)
    parser.add_argument("--length-factor", type=float, default=1, help="scales both chain lengths")
    parser.add_argument("--spread", action="store_true", help="check the ESS across seeds")
    args = parser.parse_args(arguments)
    rows = []
    with tempfile.TemporaryDirectory() as name:
        run_popmc("theta", EXAMPLES / "woodmouse.fasta", Path(name))  # compiles
        for size in args.sizes:
            n, sites = map(int, size.split("x"))
            fasta = write_alignment(Path(name), n, sites, args.theta, args.seed, args.model)
            rows.append({"data": size} | measure_sampling_rates(fasta, n, args))
    missing = "" if beast.is_installed() else f" ({beast.PROGRAM} is not installed)"
    print_table(f"log θ under {args.model} at θ = {args.theta}, seed {args.seed}{missing}", rows)


if __name__ == "__main__":
    main()
