"""The default method: its choice for each locus, and each estimator against another."""

from dataclasses import replace

import numpy as np
import pytest
from exact_cases import CYCLE, LOCI, make_allele_locus, read_reference
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.verify_cases import ESTIMATORS, create_two_clusters, simulate_data
from popmc.montecarlo import weights
from popmc.theta import Data, FiniteLocus, Settings, estimate, exact, mutation
from popmc.theta.auto import backward
from popmc.theta.auto.interpolation import compute_contrasts
from popmc.theta.exact import alleles, integration, linked
from popmc.theta.multistate import convergence
from popmc.theta.multistate.problem import EstimationProblem

MICROSATELLITE = simulate_data("stepwise", (30, 1, 4.0), 1, alleles=50).loci[0]
HAPLOTYPES = simulate_data("infinite-sites", (60, 1, 10.0), 1).loci[0]


def fit_surface(estimator, loci, theta, draws=None, seed=1):
    settings = Settings(seed, draws, theta0=theta[len(theta) // 2])
    return ESTIMATORS[estimator](EstimationProblem(tuple(loci), np.array(theta, float), settings))


def assert_matches(fit, expected, expected_se=0.0):
    difference = fit.estimate.loglik - expected + expected[fit.estimate.reference]
    assert fit.estimate.reliable.all() and fit.estimate.se.max() < 0.1
    assert (np.abs(difference) <= 4 * np.hypot(fit.estimate.se, expected_se) + 1e-4).all()


@pytest.mark.parametrize(
    ("locus", "expected"),
    [
        (LOCI["pair.fasta"], "exact"),
        (make_allele_locus(mutation.k_alleles(4), *[0] * 250, *[2] * 60, 3), "exact"),
        (make_allele_locus(mutation.stepwise(400), 190, 210), "exact"),
        (MICROSATELLITE, "sd"),
        (HAPLOTYPES, "collapsed"),
        (LOCI["two_sites.fasta"], "collapsed"),
    ],
)
def test_the_choice_follows_the_data_and_the_surface_is_relative(locus, expected):
    result = estimate(locus, draws=1000, seed=1)
    assert result.method == "auto" and result.summary()["estimators"] == [expected]
    assert f"auto ({expected})" in result.report()
    assert result.surface["loglik"][result.theta == result.reference_theta].tolist() == [0]


def test_a_grid_beyond_the_reach_of_histories_falls_back_to_the_chain():
    result = estimate(MICROSATELLITE, theta=[3, 1e5], draws=400, seed=1)
    assert result.summary()["estimators"] == ["collapsed"]


@pytest.mark.parametrize("name", LOCI)
def test_collapsed_tempering_agrees_with_the_reference_values(name):
    theta, expected = read_reference(name)
    assert_matches(fit_surface("collapsed", [LOCI[name]], theta, 20_000), expected)


@pytest.mark.parametrize(
    "locus", [LOCI["microsatellite.csv"], make_allele_locus(CYCLE, 0, 0, 0, 0, 1, 1)]
)
def test_interpolated_histories_agree_with_the_recursion(locus):
    theta = np.geomspace(0.6, 11, 7)
    fit = fit_surface("sd", [locus], theta, 100_000)
    assert fit.details["estimators"] == ["sd"]
    assert_matches(fit, exact.log_likelihood(locus, theta))


def test_histories_and_the_chain_agree_on_two_clusters_of_alleles():
    loci, theta = create_two_clusters(1).loci, [6, 12, 24]
    histories, chain = (fit_surface(name, loci, theta, 20_000) for name in ("auto", "collapsed"))
    assert histories.details["estimators"] == ["sd"]
    assert_matches(histories, chain.estimate.loglik, chain.estimate.se)


def test_loci_with_different_estimators_and_factors_add_up():
    loci = [
        replace(LOCI["two_alleles.csv"], size_factor=0.25),
        replace(make_allele_locus(mutation.stepwise(7), 2, 2, 2, 2, 3, 3, 3, 4), rate_factor=3.0),
        replace(LOCI["haplotypes.csv"], size_factor=8.0),
    ]
    theta = np.array([0.4, 0.7, 1.2])
    fit = fit_surface("auto", loci, theta, 20_000)
    assert fit.details["estimators"] == ["exact", "sd", "collapsed"]
    factors = zip(loci, (0.25, 3, 8), strict=True)
    assert_matches(fit, sum(exact.log_likelihood(x, factor * theta) for x, factor in factors))


def test_threads_over_loci_change_no_result():
    data = Data((MICROSATELLITE, LOCI["two_sites.fasta"], MICROSATELLITE))
    first, second = (estimate(data, draws=2000, seed=1, threads=count) for count in (1, 3))
    assert first.surface.equals(second.surface)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.integers(0, 4), min_size=3, max_size=7), st.floats(0.01, 50))
def test_the_dirichlet_formula_is_the_recursions_solution(codes, theta):
    frequencies = np.array([0.1, 0.2, 0.3, 0.4])
    locus = make_allele_locus(mutation.hky(1, frequencies), 0, *codes)
    assert exact.has_closed_form(locus)
    expected = alleles.compute_log_likelihood(locus, np.array([theta]))
    assert exact.log_likelihood(locus, np.array([theta])) == pytest.approx(expected, abs=1e-6)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 8), st.integers(0, 8), st.integers(1, 40), st.floats(0.01, 1e4))
def test_the_stepwise_formulas_are_the_inverse_matrix_and_the_integral(
    first, second, others, theta
):
    locus, grid = make_allele_locus(mutation.stepwise(9), first, second), np.array([theta])
    matrix = linked.compute_conditional_distribution(linked.build_type_model(locus), others, theta)
    table = linked.compute_stepwise_conditionals(9, others / grid)[0]
    assert table[abs(first - second)] + table[first + second + 1] == pytest.approx(
        matrix[first, second]
    )
    expected = integration.compute_log_likelihood(locus, grid, np.zeros(1))
    assert exact.log_likelihood(locus, grid) == pytest.approx(expected, abs=1e-6)


def test_interpolation_is_far_more_precise_than_any_run():
    nodes, log_theta = 0.4 * np.arange(-5, 14), np.linspace(-1, 4.3, 200)
    at_nodes, expected = (
        exact.log_likelihood(LOCI["haplotypes.csv"], np.exp(x)) for x in (nodes, log_theta)
    )
    assert compute_contrasts(nodes, log_theta, 70) @ at_nodes == pytest.approx(
        expected - expected[70], abs=1e-4
    )


def test_a_heavy_tail_that_the_probe_missed_sends_the_locus_to_the_chain(monkeypatch):
    monkeypatch.setattr(backward, "_MIN_TAIL_SHARE", 0)
    monkeypatch.setattr(weights, "estimate_pareto_k", lambda *_: 0.9)
    monkeypatch.setattr(convergence, "MAX_CPU_SECONDS", 0.5)
    fit = fit_surface("auto", [MICROSATELLITE], [2, 4, 8])
    assert fit.details["estimators"] == ["collapsed"]


def test_a_likelihood_that_underflows_on_the_grid_is_unreliable_there():
    result = estimate(make_allele_locus(mutation.stepwise(100), 10, 70), theta=[1e-6, 1, 1000])
    assert result.surface["reliable"].tolist() == [False, True, True]


def test_one_discordant_exact_locus_rejects_a_shared_theta(tmp_path):
    loci = [FiniteLocus.from_labels(np.arange(100) % count) for count in [3] * 29 + [30]]
    result = estimate(Data(tuple(loci)), draws=100, seed=1, out=tmp_path)
    assert result.summary()["shared_theta_p"] < 1e-6
