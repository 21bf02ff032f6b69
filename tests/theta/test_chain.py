"""The chain over genealogies, against answers that need no chain."""

import numpy as np
import pytest
from exact_cases import CYCLE, LOCI, ONE_WAY, make_allele_locus, make_dna_locus

from popmc.montecarlo.diagnostics import compute_mean_variance
from popmc.theta import exact, mutation
from popmc.theta.mcmc import allocation
from popmc.theta.mcmc.sampler import Chains, create_log_uniform_prior, fix_theta
from popmc.theta.mcmc.state import MAX_EVENTS_PER_SITE, LogThetaPrior

N = 7


def create_empty_locus(sites):
    return make_dna_locus(mutation.hky(5, [0.3, 0.2, 0.1, 0.4]), *["N" * sites] * N)


def sample_posterior(locus, prior, draws):
    chains = Chains(locus, seed=1)
    chains.warm_up(prior)
    chains.sample_draws(prior, 200)
    return chains.sample_draws(prior, draws)


def assert_mean(draws, expected, max_error):
    """Within four standard errors, which must be small enough for that to mean something."""
    error = np.sqrt(compute_mean_variance(np.asarray(draws, float)))
    assert error < max_error
    assert abs(np.mean(draws) - expected) < 4 * error


def assert_coalescent(draws):
    """S/θ is Gamma(n − 1), and the height is a sum of waiting_times at rates k(k−1)/2."""
    waiting_times = 2 / (np.arange(2, N + 1) * np.arange(1, N))
    height, statistic = (
        2 * draws.root_height / draws.theta,
        draws.sufficient_statistic / draws.theta,
    )
    assert_mean(height, waiting_times.sum(), 0.03)
    assert_mean((height - waiting_times.sum()) ** 2, np.sum(waiting_times**2), 0.08)
    assert_mean(statistic, N - 1, 0.06)
    assert_mean((statistic - (N - 1)) ** 2, N - 1, 0.25)
    assert_mean(draws.score, 0, 0.06)


@pytest.mark.parametrize(
    ("theta", "sites", "marginal_fraction_range"),
    [(0.01, 200, (0, 0)), (0.5, 2, (0, 0)), (25, 1, (0.2, 0.8)), (5000, 1, (0.99, 1))],
)
def test_with_no_data_the_chain_recovers_the_coalescent(theta, sites, marginal_fraction_range):
    locus = create_empty_locus(sites)
    draws = sample_posterior(locus, fix_theta(theta), 5000 if sites < 10 else 20_000)
    marginal_fraction = np.mean(draws.root_height * locus.model.rate > MAX_EVENTS_PER_SITE)
    assert marginal_fraction_range[0] <= marginal_fraction <= marginal_fraction_range[1]
    assert_coalescent(draws)


@pytest.mark.parametrize(("theta", "sites"), [(0.001, 200), (0.5, 2), (5000, 1)])
def test_with_no_data_tree_shapes_are_the_coalescents(theta, sites):
    """Times are redrawn exactly, which would hide a faulty change of shape from their tests."""
    chains, cherries = Chains(create_empty_locus(sites), seed=1), []
    chains.warm_up(fix_theta(theta))
    for _ in range(1000):
        chains.sample_draws(fix_theta(theta), 16)
        cherries.append([(tree.children[N:] < N).all(axis=1).sum() for tree in chains._trees])
    assert_mean(np.transpose(cherries), N / 3, 0.015)


@pytest.mark.parametrize("name", ["haplotypes.csv", "microsatellite.csv"])
def test_the_number_of_buckets_does_not_change_the_draws(name, monkeypatch):
    def sample_statistics():
        return Chains(LOCI[name], seed=1).sample_draws(fix_theta(3), 400).sufficient_statistic

    expected = sample_statistics()
    monkeypatch.setattr(allocation, "NODES_PER_BUCKET", 2)
    assert sample_statistics() == pytest.approx(expected, rel=1e-6)


def test_with_no_data_theta_keeps_its_log_uniform_prior():
    draws = sample_posterior(create_empty_locus(2), create_log_uniform_prior(1e-2, 1e4), 5000)
    uniform = np.log(draws.theta / 1e-2) / np.log(1e6)
    assert_mean(uniform, 1 / 2, 0.01)
    assert_mean((uniform - 1 / 2) ** 2, 1 / 12, 0.003)
    assert_coalescent(draws)


def test_with_no_data_grid_points_are_visited_in_proportion_to_their_weights():
    weights = np.array([0.1, 0.4, 0.2, 0.3])
    draws = sample_posterior(
        create_empty_locus(2), LogThetaPrior(-2.5, -0.5, 0.5, np.log(weights)), 4000
    )
    for log_theta, weight in zip([-2.25, -1.75, -1.25, -0.75], weights, strict=True):
        assert_mean(np.isclose(np.log(draws.theta), log_theta), weight, 0.01)


@pytest.mark.parametrize(
    ("locus", "theta"),
    [
        (LOCI["pair.fasta"], 0.002),
        (LOCI["triple.fasta"], 0.01),
        (LOCI["two_sites.fasta"], 0.3),
        (LOCI["two_sites.fasta"], 4),
        (LOCI["two_alleles.csv"], 0.5),
        (LOCI["microsatellite.csv"], 2),
        (LOCI["microsatellite.csv"], 30),
        (LOCI["haplotypes.csv"], 1),
        (LOCI["haplotypes.csv"], 16),
        (make_allele_locus(CYCLE, 0, 0, 0, 1, 1, 2), 1),
        (make_allele_locus(ONE_WAY, [0, 1], [0, 1], [2, 1], [2, 3], [0, 0]), 1),
        (make_dna_locus(mutation.jc69(), "AC" * 20, "AC" * 10 + "GT" * 10, "AT" * 20), 0.3),
    ],
)
def test_the_mean_score_is_the_slope_of_the_exact_log_likelihood(locus, theta):
    step = 1e-3
    below, above = exact.log_likelihood(locus, theta * np.exp([-step, step]))
    slope = (above - below) / (2 * step)
    draws = sample_posterior(locus, fix_theta(theta), 16_000)
    assert_mean(draws.score, slope, 0.04)
    assert_mean(draws.sufficient_statistic / theta - (locus.n - 1), slope, 0.06)
