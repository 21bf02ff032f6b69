"""Simulated input files."""

from pathlib import Path
from typing import Any

import msprime
import numpy as np

from popmc.arrays import Floats, Ints
from popmc.montecarlo.seeds import create_rng
from popmc.study.problems.theta.simulation import simulate_locus

Epochs = list[tuple[float, float, float]]
"""Each epoch's start time, its θ at that time and its growth rate g, in mutation units."""

MODELS: dict[str, dict[str, Any]] = {
    "jc69": {"model": "jc69"},
    "hky+g": {"model": "hky", "kappa": 8, "frequencies": [0.3, 0.2, 0.2, 0.3], "gamma_shape": 0.3},
}


def write_alignment(
    directory: Path,
    n: int,
    sites: int,
    theta: float,
    seed: int,
    model: str = "jc69",
    gap_proportion: float = 0,
) -> Path:
    """Simulate n sequences under one of `MODELS` and return their FASTA file."""
    design = MODELS[model] | {"n": n, "sites": sites, "theta": theta}
    path = directory / f"{n}x{sites}-{theta}-{seed}.fasta"
    rng = create_rng(seed, "benchmark")
    states = simulate_locus(design, rng)
    if gap_proportion:
        states[rng.random(states.shape) < gap_proportion] = 4
    write_fasta(path, states)
    return path


def write_fasta(path: Path, states: Ints) -> None:
    """Write a (sequence, site) matrix in which 0 to 3 are A, C, G and T, and 4 is a gap."""
    bases = np.frombuffer(b"ACGT-", np.uint8)[states]
    path.write_text("".join(f">s{i}\n{row.tobytes().decode()}\n" for i, row in enumerate(bases)))


def write_one_variable_site(directory: Path, seed: int) -> Path:
    """Write 2,000 sequences of 500 sites, of which a random minority have one transition."""
    rng, path = create_rng(seed, "benchmark"), directory / "one_site.fasta"
    states = np.tile(rng.integers(4, size=500), (2000, 1))
    states[: rng.integers(1, 1000), 0] ^= 2
    write_fasta(path, states)
    return path


def write_counts(directory: Path, counts: dict[object, int]) -> Path:
    path = directory / "counts.csv"
    path.write_text("allele,count\n" + "".join(f"{a},{count}\n" for a, count in counts.items()))
    return path


def write_microsatellites(
    directory: Path, seed: int, n: int, locus_count: int, linked: bool
) -> Path:
    """Simulate repeat counts at θ = 5, and write them with a column per locus."""
    rng, path = create_rng(seed, "benchmark"), directory / "microsatellites.csv"
    design = {
        "model": "stepwise",
        "alleles": 200,
        "n": n,
        "theta": 5,
        "sites": locus_count if linked else 1,
    }
    states = np.hstack([simulate_locus(design, rng) for _ in range(1 if linked else locus_count)])
    header = ",".join(f"D{index + 1}S10" for index in range(locus_count))
    np.savetxt(path, 12 + states - states.min(axis=0), "%d", ",", header=header, comments="")
    return path


def write_ms(directory: Path, seed: int, locus_count: int) -> Path:
    """Simulate loci of 20 sequences under infinite sites at θ = 5, in the output format of ms."""
    rng, path = create_rng(seed, "benchmark"), directory / "loci.ms"
    lines = [f"ms 20 {locus_count} -t 5", "1 2 3"]
    for _ in range(locus_count):
        haplotypes = simulate_locus({"model": "infinite-sites", "n": 20, "theta": 5}, rng)
        positions = " ".join(f"{x:.5f}" for x in np.linspace(0.01, 0.99, haplotypes.shape[1]))
        lines += ["", "//", f"segsites: {haplotypes.shape[1]}"]
        if haplotypes.size:
            lines += [f"positions: {positions}", *("".join(map(str, row)) for row in haplotypes)]
    path.write_text("\n".join(lines) + "\n")
    return path


def evaluate_log_theta(epochs: Epochs, times: Floats) -> Floats:
    starts, thetas, growths = np.transpose(epochs)
    index = np.searchsorted(starts, times, side="right") - 1
    return np.log(thetas[index]) - growths[index] * (times - starts[index])


def simulate_history_alignment(
    epochs: Epochs, n: int, site_count: int, rng: np.random.Generator
) -> tuple[Ints, float]:
    """Return the (sequence, site) states that msprime gives under JC69, and the root height."""
    demography = msprime.Demography.isolated_model([1])
    for start, theta, growth in epochs:
        demography.add_population_parameters_change(
            start, initial_size=theta / 2, growth_rate=growth
        )
    ancestry_seed, mutation_seed = rng.integers(1, 2**32, size=2)
    trees = msprime.sim_ancestry(
        n, demography=demography, ploidy=1, sequence_length=site_count, random_seed=ancestry_seed
    )
    trees = msprime.sim_mutations(trees, 1, model="jc69", random_seed=mutation_seed)
    states = np.tile(rng.integers(4, size=site_count), (n, 1))
    states[:, trees.sites_position.astype(int)] = trees.genotype_matrix(alleles=tuple("ACGT")).T
    return states, trees.max_root_time
