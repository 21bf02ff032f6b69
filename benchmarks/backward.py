"""Time the backward samplers, the independent draws and the exact solvers.

    python -m benchmarks.backward [HAPLOTYPES.csv] [--draws N] [--theta X] [--large]

Particles are counted per CPU second of a whole `popmc theta` process, on one thread. With no file,
the data are simulated in the shape of Ward et al. (1991): 55 sequences and 18 segregating sites.
"""

import argparse
import itertools
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msprime
import numpy as np

from benchmarks.process import run_popmc
from popmc.theta import estimate, exact, mutation
from popmc.theta.locus import FiniteLocus, InfiniteLocus, Locus
from popmc.theta.reading import read

SMALL = Path(__file__).parent.parent / "tests" / "data"


def simulate_haplotypes(n: int, sites: int) -> InfiniteLocus:
    """Return the haplotypes of the first seed that gives `sites` segregating sites."""
    theta = sites / np.sum(1 / np.arange(1, n))
    for seed in itertools.count(1):
        tree = msprime.sim_ancestry(n, ploidy=1, random_seed=seed)
        tree = msprime.sim_mutations(tree, theta / 2, discrete_genome=False, random_seed=seed)
        if tree.num_sites == sites:
            break
    return InfiniteLocus(tree.genotype_matrix().T > 0)


def write_haplotypes(locus: InfiniteLocus, path: Path) -> Path:
    counts = Counter("".join(map(str, row.astype(int))) for row in locus.haplotypes)
    path.write_text("haplotype,count\n" + "".join(f"{h},{c}\n" for h, c in counts.items()))
    return path


def measure_cpu_seconds(data: Path, output_directory: Path, **options: object) -> float:
    """Return the CPU seconds of one `popmc theta`."""
    return run_popmc("theta", data, output_directory, threads=1, model="infinite-sites", **options)[
        0
    ].cpu_seconds


def time_particles(data: Path | None, theta: float, draws: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        data = data or write_haplotypes(simulate_haplotypes(55, 18), directory / "simulated.csv")
        measure_cpu_seconds(
            data, directory / "out", method="gt", theta=theta, draws=100
        )  # compiles
        print(f"{data.name}, θ = {theta:g}, {draws:,} particles, whole process")
        for method in ("gt", "sd", "huw"):
            seconds = measure_cpu_seconds(
                data, directory / "out", method=method, theta=theta, draws=draws
            )
            print(f"  {method:4} {draws / seconds:12,.0f} per CPU s")


def time_small_problems(large: bool) -> None:
    grid = np.geomspace(0.25, 16, 32)
    pair, triple, sites = (
        read(SMALL / f"{name}.fasta", model="jc69").loci[0]
        for name in ("pair", "triple", "two_sites")
    )
    repeats = read(SMALL / "microsatellite.csv", model="stepwise", alleles="10:16").loci[0]
    problems: list[tuple[str, Locus, np.ndarray]] = [
        ("2 sequences × 1,000 sites", pair, grid / 100),
        ("3 sequences × 300 sites", triple, grid / 100),
        ("5 sequences × 2 sites", sites, grid),
        ("7 repeats on 7 alleles", repeats, grid),
        ("20 haplotypes × 14 sites", simulate_haplotypes(20, 14), grid),
        ("20 haplotypes × 36 sites", simulate_haplotypes(20, 36), grid),
    ]
    if large:
        codes = np.array([[8, 11, 11, 11, 11, 12, 12, 12, 12, 13]]).T
        wide = FiniteLocus.from_codes(mutation.stepwise(20), codes)
        problems.append(("10 repeats on 20 alleles", wide, np.array([10.0])))
    exact.log_likelihood(repeats, grid[:1])  # compiles
    print("exact, in process")
    for label, locus, theta in problems:
        start = time.thread_time()
        exact.log_likelihood(locus, theta)
        seconds, size = time.thread_time() - start, exact.count_configurations(locus)
        solver = f"{size:,.0f} configurations" if locus.n > 3 else "quadrature"
        print(f"  {label}, {len(theta)} θ, {solver}: {seconds:.3f} CPU s")
    print(f"100,000 draws for {len(grid)} θ, in process")
    for method, locus, scale in (
        ("scaled-iid", pair, 0.01),
        ("unscaled-iid", pair, 0.01),
        ("gt", repeats, 1),
        ("sd", repeats, 1),
    ):
        run = partial(estimate, locus, method=method, theta=grid * scale, theta0=2 * scale)
        run(draws=100, seed=0, threads=1)
        start = time.thread_time()
        run(draws=100_000, seed=1, threads=1)
        print(f"  {method:12} {time.thread_time() - start:.2f} CPU s")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--draws", type=int, default=1_000_000)
    parser.add_argument("--theta", type=float, default=4.8)
    parser.add_argument("--large", action="store_true", help="add 30 million configurations")
    arguments = parser.parse_args(argv)
    time_particles(arguments.data, arguments.theta, arguments.draws)
    time_small_problems(arguments.large)


if __name__ == "__main__":
    main()
