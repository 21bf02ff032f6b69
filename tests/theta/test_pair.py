import numpy as np
import pytest
from exact_cases import (
    LOCI,
    ONE_WAY,
    make_allele_locus,
    make_dna_locus,
    make_infinite_locus,
    read_reference,
)
from numpy.testing import assert_allclose
from scipy import integrate, linalg, stats

from popmc.montecarlo.seeds import create_rng
from popmc.theta import exact, mutation
from popmc.theta.exact import pair
from popmc.theta.exact.quadrature import propagate_partials
from popmc.theta.locus import FiniteLocus
from popmc.theta.method import Settings
from popmc.theta.methods.independent import estimate_independent_surface

ONE_SITE = make_dna_locus(mutation.jc69(), "A", "C")
INFINITE = make_infinite_locus("11100", "00011")


def compute_mismatch_probability(theta, time):
    """Return P(A and C | T) under JC69."""
    return -np.expm1(-4 * theta * time / 3) / 16


def test_transition_probabilities_match_the_matrix_exponential():
    times = np.array([0, 1e-3, 0.7, 5.5, 300.25])
    expected = [linalg.expm(time * (ONE_WAY.transition - np.eye(3))).T for time in times]
    assert_allclose(propagate_partials(ONE_WAY, times, np.eye(3)), expected, rtol=1e-11)


def test_one_site_has_its_closed_form_from_tiny_to_huge_theta():
    theta = np.geomspace(1e-30, 1e30, 13)
    expected = np.log(theta / (4 * (3 + 4 * theta)))
    assert_allclose(exact.log_likelihood(ONE_SITE, theta), expected, rtol=0, atol=1e-9)


def test_ten_million_sites_approach_infinite_sites():
    sites, theta = 10**7, np.array([0.01, 1, 30])
    repeats = np.array([sites - 5, 5])
    locus = FiniteLocus(mutation.jc69(), np.array([[0, 0], [0, 1]]), repeats, ONE_SITE.state_masks)
    actual, limit = (
        exact.log_likelihood(locus, theta / sites),
        exact.log_likelihood(INFINITE, theta),
    )
    assert_allclose(np.diff(actual), np.diff(limit), rtol=0, atol=2e-5)


@pytest.mark.parametrize("power", [2, 3])
def test_unscaled_moments_match_direct_integration(power):
    def integrate_raw_moment(theta, power):
        def compute_integrand(t):
            return (
                np.exp(-t)
                * compute_mismatch_probability(theta, t) ** power
                / compute_mismatch_probability(1, t) ** (power - 1)
            )

        return integrate.quad(compute_integrand, 0, np.inf, epsabs=0, epsrel=1e-11)[0]

    theta = np.array([0.01, 1, 30])
    expected = [
        integrate_raw_moment(t, power)
        * integrate_raw_moment(1, 1) ** (power - 1)
        / integrate_raw_moment(t, 1) ** power
        for t in theta
    ]
    assert_allclose(exact.unscaled_moment(ONE_SITE, theta, 1.0, power), expected, rtol=1e-8)


def test_scaled_moment_matches_the_reference():
    assert exact.scaled_moment(ONE_SITE, np.array([1.5]), 1.0) == pytest.approx(1.371, abs=5e-4)


@pytest.mark.parametrize("theta0", [1e-6, 1, 1e6])
def test_posterior_times_follow_their_distribution(theta0):
    rate = 4 * theta0 / 3

    def compute_cdf(t):
        return (-np.expm1(-t) * (1 + rate) + np.expm1(-(1 + rate) * t)) / rate

    times = pair.sample_posterior_times(ONE_SITE, theta0, 200_000, create_rng(1))
    assert stats.kstest(times, compute_cdf).pvalue > 1e-3


@pytest.mark.parametrize("missing", ["scaled", "unscaled"])
@pytest.mark.parametrize("theta0", [0.01, 0.012])
def test_independent_draws_match_the_reference_at_reliable_points(missing, theta0):
    theta, loglik = read_reference("pair.fasta")
    actual = estimate_independent_surface(
        missing, LOCI["pair.fasta"], theta, Settings(1, 50_000, theta0)
    )
    error = actual.loglik - (loglik - loglik[actual.reference])
    assert actual.reliable.sum() >= 2 and actual.se[actual.reference] == 0
    assert (np.abs(error) <= 4 * actual.se + 1e-6)[actual.reliable].all()


@pytest.mark.parametrize("missing", ["scaled", "unscaled"])
@pytest.mark.parametrize(
    "locus", [ONE_SITE, INFINITE, make_allele_locus(ONE_WAY, [0, 1, 3], [2, 1, 0])]
)
@pytest.mark.parametrize("theta0", [1.0, 0.9])
def test_errors_match_the_spread_over_seeds(missing, locus, theta0):
    theta, seeds = np.array([0.7, 1.0, 1.1]), 200
    truth = exact.log_likelihood(locus, theta)
    scores = []
    for seed in range(seeds):
        actual = estimate_independent_surface(missing, locus, theta, Settings(seed, 2000, theta0))
        assert actual.reference != 0
        scores.append((actual.loglik[0] - truth[0] + truth[actual.reference]) / actual.se[0])
    assert abs(np.mean(scores)) < 4 / np.sqrt(seeds)
    assert abs(np.std(scores) - 1) < 4 / np.sqrt(2 * seeds)


def test_scaled_weights_underestimate_past_the_threshold_as_in_the_reference():
    theta = np.array([1, 1.5, 2, 3, 5, 10])
    truth = exact.log_likelihood(ONE_SITE, theta)
    runs = [
        estimate_independent_surface("scaled", ONE_SITE, theta, Settings(seed, 10_000, 1.0))
        for seed in range(200)
    ]
    ratios = np.exp([run.loglik - truth + truth[0] for run in runs])[:, 1:]
    # The reference is a median of 200 runs too, so the proportion below it has twice the variance.
    below = (ratios < [1.000, 0.997, 0.983, 0.884, 0.679]).mean(axis=0)
    assert_allclose(below, 0.5, atol=4 * np.sqrt(2 * 0.25 / 200))
    assert not any(run.reliable[2:].any() for run in runs)


def test_an_unsampled_tail_is_unreliable_although_the_diagnostics_pass():
    theta = np.array([0.01, 0.02, 0.03])
    actual = estimate_independent_surface(
        "scaled", LOCI["pair.fasta"], theta, Settings(1, 10_000, 0.01)
    )
    assert (actual.pareto_k[1:] < 0.2).all() and (actual.ess > 5000).all()
    assert actual.reliable.tolist() == [True, False, False]
