from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from exact_cases import DATA, LOCI, ONE_WAY, make_allele_locus, make_dna_locus, make_infinite_locus
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from popmc.errors import InputError
from popmc.theta import backward, estimate, exact, mutation, walls
from popmc.theta.exact import integration
from popmc.theta.exact.pruning import compute_data_log_likelihood
from popmc.theta.locus import FiniteLocus

ONE_SITE = make_dna_locus(mutation.jc69(), "A", "C")
FINITE_TRIPLE = make_allele_locus(mutation.k_alleles(2), 0, 0, 1)
INFINITE_PAIR, INFINITE_TRIPLE = make_infinite_locus("1", "0"), make_infinite_locus("1", "1", "0")


def add_gamma_rates(locus, shape):
    medians = stats.gamma.ppf(np.arange(1, 8, 2) / 8, shape)
    return replace(locus, model=replace(locus.model, category_rates=medians / medians.mean()))


def compute_log_density(node_times, theta, growth):
    """Return log P(H) from the coalescence rates k(k−1)/θ(t), with no code of popmc's."""
    times = np.pad(node_times, ((0, 0), (1, 0)))
    hazards = np.diff(np.expm1(growth * times) / growth if growth else times) / theta
    k = np.arange(times.shape[1], 1, -1)
    return (np.log(2 / theta) + growth * node_times - k * (k - 1) * hazards).sum(axis=1)


@pytest.mark.parametrize("has_gamma_rates", [False, True])
def test_likelihoods_match_the_reference(has_gamma_rates):
    rows = pd.read_csv(DATA / "growth.csv")
    rows = rows[rows["options"].str.contains("gamma") == has_gamma_rates]
    locus = add_gamma_rates(LOCI["triple.fasta"], 0.2) if has_gamma_rates else LOCI["triple.fasta"]
    actual = exact.log_likelihood(locus, rows["theta"], rows["growth"])
    assert len(rows) == 16
    assert_allclose(actual, rows["loglik"], rtol=0, atol=1e-6)


@pytest.mark.parametrize("n", [2, 3])
def test_without_data_the_likelihood_is_the_probability_of_coalescing(n):
    locus = make_allele_locus(ONE_WAY, *[ONE_WAY.states] * n)
    theta, growth = np.array([[1e-3], [1], [1e3]]), np.array([-1e4, -1, -1e-3, 1e-3, 1e6])
    survival = np.where(growth < 0, np.exp(-2 / (theta * np.abs(growth))), 0)
    expected = 1 - survival if n == 2 else (1 - survival) ** 2 * (1 + survival / 2)
    assert_allclose(exact.log_likelihood(locus, theta, growth), np.log(expected), atol=1e-7)


@settings(derandomize=True, deadline=None, max_examples=15, database=None)
@given(st.lists(st.integers(0, 30), min_size=4, max_size=4), st.integers(2, 3))
def test_infinite_sites_quadrature_matches_the_recursion(site_counts, n):
    branches = np.array([[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 0]])[:n, : 2 * n - 2]
    columns = np.repeat(branches, site_counts[: 2 * n - 2], axis=1)
    locus = make_infinite_locus(*("".join(map(str, row)) for row in columns))
    theta = np.array([0.01, 3, 500])
    actual = integration.compute_log_likelihood(locus, theta, np.zeros(3))
    assert_allclose(actual, exact.log_likelihood(locus, theta), rtol=0, atol=1e-7)


def test_identical_alleles_match_their_closed_form_under_growth():
    """E[exp(−2T)] = x·exp(x)·E_{2/g}(x) with x = 2/(θ·g), here at g = 1."""
    x = np.array([0.1, 2])
    for locus in FiniteLocus.from_labels(np.zeros(2, int)), make_infinite_locus("", ""):
        actual = exact.log_likelihood(locus, 2 / x, 1.0)
        assert_allclose(actual, np.log(x * special.expn(2, x)) + x, atol=1e-8)


def test_rate_categories_of_one_site_rescale_theta_and_growth():
    locus, theta = add_gamma_rates(ONE_SITE, 0.5), np.array([0.3, 4])
    parts = [exact.log_likelihood(ONE_SITE, theta * r, 2 / r) for r in locus.model.category_rates]
    expected = special.logsumexp(parts, axis=0) - np.log(4)
    assert_allclose(exact.log_likelihood(locus, theta, 2.0), expected, atol=1e-8)


def test_unsupported_samples_are_refused():
    with pytest.raises(InputError, match="2 or 3 sequences"):
        exact.log_likelihood(LOCI["two_alleles.csv"], np.ones(1), 1.0)
    locus = add_gamma_rates(LOCI["two_sites.fasta"], 0.5)
    assert "rate varies" in exact.refusal(locus)
    assert "rate varies" in backward.get_unsupported_reason("sd", locus)


@pytest.mark.parametrize(
    ("theta", "growth", "growth0"), [(3, 2, 1), (1.5, 1, 1), (3, 1, 0), (1, -2, 0), (2, -1, -1.5)]
)
def test_moments_match_direct_integration(theta, growth, growth0):
    def integrate_raw_moment(power):
        def compute_integrand(time):
            times = np.array([[time]])
            target, driving = (
                compute_log_density(times, *p) for p in ((theta, growth), (1, growth0))
            )
            return np.exp(power * target + (1 - power) * driving)[0] * -np.expm1(-8 * time / 3)

        return integrate.quad(compute_integrand, 0, 90, points=[1, 3, 9], epsabs=0, epsrel=1e-9)[0]

    expected = integrate_raw_moment(2) * integrate_raw_moment(0) / integrate_raw_moment(1) ** 2
    actual = exact.scaled_moment(ONE_SITE, np.array([theta]), 1.0, 2, growth, growth0)
    assert_allclose(actual, expected, rtol=1e-7)


@pytest.mark.parametrize("locus", [ONE_SITE, FINITE_TRIPLE, INFINITE_PAIR, INFINITE_TRIPLE])
@pytest.mark.parametrize("growth0", [-5.0, 0.0, 1.0])
def test_truncated_integrals_diverge_where_the_theory_says(locus, growth0):
    """Up to a waiting time of 200, a divergent integral has much of its mass beyond 100."""
    theta0, theta = 0.3, np.array([0.17, 0.51, 0.94, 2.7, 7.3])[:, None]
    growth = np.array([-9.1, -5, -4.2, -2.9, -1.1, -0.3, 0, 0.8, 1, 1.3])

    axes = np.meshgrid(*[np.geomspace(1e-3, 200, 60)] * (locus.n - 1))
    waits = np.stack(axes, axis=-1).reshape(-1, locus.n - 1)
    times, is_short = np.cumsum(waits, axis=1), waits.max(axis=1) < 100
    log_base = compute_data_log_likelihood(locus, waits) + np.log(waits).sum(axis=1)
    log_base -= compute_log_density(times, theta0, growth0)

    def compute_tail_fraction(*point):
        log_terms = log_base + 2 * compute_log_density(times, *point)
        return special.softmax(log_terms)[~is_short].sum()

    diverges = np.vectorize(compute_tail_fraction)(theta, growth) > 0.1
    predicted = walls.has_infinite_growth_variance(locus, theta, growth, theta0, growth0)
    assert (diverges == predicted).all()
    assert predicted.any() and not predicted.all()


@pytest.mark.parametrize("locus", [LOCI["two_alleles.csv"], LOCI["haplotypes.csv"]])
def test_growth_thresholds_reduce_to_those_of_constant_size(locus):
    theta = np.append(np.geomspace(0.1, 100, 50), 6.0)
    actual = walls.has_infinite_growth_variance(locus, theta, 1e-17, 3.0, 0.0)
    assert (actual == walls.has_infinite_variance("scaled", locus, theta, 3.0)).all()


def test_decline_has_infinite_variance_down_to_a_threshold_that_grows_with_n():
    locus = LOCI["two_alleles.csv"]
    growth = -locus.n / (2 * 3.0) * np.array([1.001, 1, 1e-6, 0, -1e-6])
    actual = walls.has_infinite_growth_variance(locus, 1.0, growth, 3.0, 0.0)
    assert actual.tolist() == [False, True, True, False, False]


def test_profile_intervals_of_a_small_sample_use_the_corrected_cutoff():
    locus = make_infinite_locus(
        *("".join(d * 30 for d in row) for row in ("1000011", "0100011", "0011100"))
    )
    result = estimate(locus, method="exact", growth="auto", seed=1)
    upper_growth = result.fit.growth_mle.upper
    profile = exact.log_likelihood(locus, np.geomspace(1, 1e12, 400), upper_growth).max()
    assert result.surface["loglik"].max() - profile == pytest.approx(1.92 * 2.7, abs=0.15)
