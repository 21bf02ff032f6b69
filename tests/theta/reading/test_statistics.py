"""What reading estimates by the way, against tskit and msprime."""

import msprime
import numpy as np
import pandas as pd
import pytest

from popmc.theta.reading import read


def simulate_trees(n, theta, seed):
    trees = msprime.sim_ancestry(n, ploidy=1, random_seed=seed)
    return msprime.sim_mutations(trees, theta / 2, discrete_genome=False, random_seed=seed)


def read_details(trees, tmp_path):
    trees.dump(tmp_path / "sample.trees")
    return read(tmp_path / "sample.trees").details


def test_the_estimates_and_d_are_those_of_tskit(tmp_path):
    trees = simulate_trees(20, 8, seed=1)
    actual = read_details(trees, tmp_path)
    assert actual["watterson"] == pytest.approx(trees.num_sites / np.sum(1 / np.arange(1, 20)))
    assert actual["tajima"] == pytest.approx(trees.diversity())
    assert actual["tajima_d"] == pytest.approx(trees.Tajimas_D())


@pytest.mark.parametrize("theta", [0.01, 0.1])
def test_kappa_rates_and_frequencies_recover_those_simulated(theta):
    frequencies, sites = np.array([0.3, 0.2, 0.1, 0.4]), 40_000
    model = msprime.HKY(8, equilibrium_frequencies=frequencies)
    trees = msprime.sim_ancestry(20, ploidy=1, sequence_length=sites, random_seed=1)
    trees = msprime.sim_mutations(trees, theta / 2, model=model, random_seed=1)
    root = "".join(np.random.default_rng(1).choice(list("ACGT"), sites, p=frequencies))
    frame = pd.DataFrame({"sequence": list(trees.alignments(reference_sequence=root))})
    actual = read(frame).details
    transversions = actual["variable_sites"] * 0.24 / (0.24 + 8 * 0.11)
    assert abs(np.log(actual["kappa"] / 8)) < 4 * np.sqrt(1.3 / transversions)
    assert actual["frequencies"] == pytest.approx(frequencies, abs=4 * np.sqrt(0.25 / sites))
    rates = np.array(read(frame, model="gtr").details["rates"])
    rarest = transversions * 0.02 / 0.24
    assert np.abs(np.log(rates / [1, 8, 1, 1, 8, 1])).max() < 4 * np.sqrt(1.5 / rarest)
