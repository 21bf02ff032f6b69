"""The model check's simulator, against exact probabilities and msprime."""

from dataclasses import replace

import msprime
import numpy as np
import pytest
from exact_cases import make_allele_locus, make_dna_locus, make_infinite_locus
from hypothesis import given, settings
from hypothesis import strategies as st

from popmc.theta import FiniteLocus, InfiniteLocus, exact, mutation
from popmc.theta.model_check.goodness_of_fit import compute_statistics
from popmc.theta.model_check.simulation import LocusSimulator

HKY = mutation.hky(6, np.array([0.4, 0.1, 0.2, 0.3]))


def simulate_loci(template, theta, growth, count):
    simulator, rng = LocusSimulator(template, theta, growth), np.random.default_rng(1)
    return [simulator.simulate_locus(rng) for _ in range(count)]


@pytest.mark.parametrize(
    ("model", "growth"),
    [(HKY, 0), (mutation.add_gamma_rates(HKY, 0.2), 0), (mutation.k_alleles(3), 4)],
)
def test_columns_have_their_exact_probabilities(model, growth):
    template = FiniteLocus.from_codes(model, np.zeros((3, 200), int))
    loci = simulate_loci(template, 1.5, growth, 500)
    for column in (0, 0, 0), (0, 0, 2), (2, 0, 0), (0, 1, 2):
        proportions = [(column == x.patterns.T).all(axis=1) @ x.repeats / x.sites for x in loci]
        loglik = exact.log_likelihood(make_allele_locus(model, *column), np.array([1.5]), growth)
        se = np.std(proportions) / np.sqrt(len(loci))
        assert abs(np.mean(proportions) - np.exp(loglik[0])) < 4 * se


def test_a_decline_is_conditioned_on_coalescence():
    theta, growth = np.array([2.0]), -0.8
    loci = simulate_loci(make_infinite_locus("", ""), theta[0], growth, 4000)
    joint = np.exp(exact.log_likelihood(make_infinite_locus("", ""), theta, growth))[0]
    coalescence_probability = -np.expm1(2 / (theta[0] * growth))
    is_identical = [not locus.is_polymorphic for locus in loci]
    se = np.std(is_identical) / np.sqrt(len(loci))
    assert abs(np.mean(is_identical) - joint / coalescence_probability) < 4 * se


def test_infinite_alleles_have_the_mean_number_of_ewens():
    template = FiniteLocus.from_labels(np.arange(20).reshape(10, 2))  # two linked columns
    counts = [compute_statistics(locus)[1] for locus in simulate_loci(template, 1.5, 0, 1000)]
    expected = np.sum(3 / (3 + np.arange(10)))
    assert abs(np.mean(counts) - expected) < 4 * np.std(counts) / np.sqrt(len(counts))


def test_infinite_sites_statistics_under_growth_are_those_of_msprime():
    n, theta, growth = 12, 20, 0.5
    actual = simulate_loci(InfiniteLocus(np.zeros((n, 0), bool)), theta, growth, 1000)
    demography = msprime.Demography.isolated_model([theta / 2], growth_rate=[growth])
    ancestries = msprime.sim_ancestry(
        n, ploidy=1, demography=demography, num_replicates=600, random_seed=1
    )
    mutated = (
        msprime.sim_mutations(trees, 1, model="binary", discrete_genome=False, random_seed=seed)
        for seed, trees in enumerate(ancestries, 2)
    )
    expected = [InfiniteLocus(np.array(trees.genotype_matrix().T, bool)) for trees in mutated]
    tables = [np.array([compute_statistics(x)[:5] for x in loci]) for loci in (actual, expected)]
    se = np.sqrt(sum(table.var(axis=0) / len(table) for table in tables))
    assert (np.abs(tables[0].mean(axis=0) - tables[1].mean(axis=0)) < 4 * se).all()


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 2**32), st.integers(3, 9), st.integers(1, 40), st.floats(1e-4, 5))
def test_a_simulation_keeps_the_size_and_missing_data_of_its_template(seed, n, sites, theta):
    template = FiniteLocus.from_codes(HKY, np.random.default_rng(seed).integers(5, size=(n, sites)))
    (locus,) = simulate_loci(template, theta, 0, 1)
    assert (locus.n, locus.sites) == (n, sites)
    assert list((locus.patterns == 4) @ locus.repeats) == list(
        (template.patterns == 4) @ template.repeats
    )
    assert len(np.unique(locus.patterns, axis=1).T) == len(locus.repeats)


def test_statistics_ignore_missing_bases_and_count_each_minor_allele():
    locus = make_dna_locus(HKY, "AAAAC", "AACAC", "ANCGT", "ANAGG", "NAAAC")
    assert list(compute_statistics(locus)[:5]) == [3, 4, 2, 2, 0]
    doubled = replace(locus, repeats=2 * locus.repeats)
    assert list(compute_statistics(doubled)[:5]) == [6, 4, 4, 4, 0]
