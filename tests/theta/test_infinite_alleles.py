import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from popmc.errors import InputError
from popmc.theta import backward, estimate, exact, walls
from popmc.theta.exact import alleles
from popmc.theta.locus import FiniteLocus, compute_log_likelihood_offset

THETA = np.array([1e-3, 0.5, 2, 40])


def make_locus(*counts):
    return FiniteLocus.from_labels(np.repeat(np.arange(len(counts)), counts))


def test_partitions_have_total_probability_one():
    labelings = itertools.product(range(5), repeat=5)
    partitions = {tuple(labels.index(label) for label in labels) for labels in labelings}
    loci = [FiniteLocus.from_labels(np.array(labels)) for labels in partitions]
    total = logsumexp([exact.log_likelihood(locus, THETA) for locus in loci], axis=0)
    assert len(loci) == 52
    assert_allclose(total, 0, atol=1e-12)


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(st.lists(st.integers(0, 3), min_size=2, max_size=7))
def test_the_finite_model_reproduces_ewens_formula(labels):
    locus = FiniteLocus.from_labels(np.array(labels))
    actual = alleles.compute_log_likelihood(locus, THETA) + compute_log_likelihood_offset(locus)
    assert_allclose(actual, exact.log_likelihood(locus, THETA), rtol=0, atol=1e-7)


def test_the_exact_estimate_equates_the_expected_and_observed_number_of_alleles():
    locus = make_locus(9000, 700, 200, 80, 10, 5, 2, 1, 1, 1)
    theta = estimate(locus, method="exact").mle
    assert np.sum(theta / (theta + np.arange(10_000))) == pytest.approx(10, rel=1e-3)


def test_linked_columns_are_haplotypes_with_theta_per_column():
    locus = FiniteLocus.from_labels(np.array([[1, 5], [1, 5], [1, 6], [2, 5], [2, 6], [-1, 5]]))
    expected = exact.log_likelihood(make_locus(2, 1, 1, 1), 2 * THETA)
    assert_allclose(exact.log_likelihood(locus, THETA), expected)
    with pytest.raises(InputError, match="Fewer than two"):
        FiniteLocus.from_labels(np.array([[0, -1], [-1, 0], [0, 0]]))


@pytest.mark.parametrize("method", ["naive", "gt", "sd", "tempered", "scaled", "unscaled"])
def test_methods_match_ewens_formula(method):
    locus = make_locus(3, 1, 1) if method in ("naive", "gt") else make_locus(14, 6, 3, 2, 1, 1, 1)
    theta = np.array([2, 2.5, 3])
    options = {"theta0": 2.5} if "scaled" in method else {}
    surface = estimate(locus, method=method, theta=theta, draws=20_000, seed=1, **options).surface
    error = surface["loglik"].to_numpy() - exact.log_likelihood(locus, theta)
    if method not in ("naive", "gt", "sd"):
        error -= error[surface["se"].argmin()]
    assert (np.abs(error) <= 4 * surface["se"] + 1e-9).all()
    assert surface["se"].max() < 0.05


@pytest.mark.parametrize("proposal", ["gt", "sd"])
def test_backward_weights_have_the_exact_second_moment(proposal):
    locus, theta = make_locus(3, 2, 2, 1), np.array([1.0, 4.0])
    blocks = backward.sample_histories(locus, proposal, 2.0, 100_000, seed=1)
    log_weights = np.vstack([backward.compute_log_weights(locus, block, theta) for block in blocks])
    squares = np.exp(2 * (log_weights - exact.log_likelihood(locus, theta)))
    error = squares.mean(axis=0) - exact.backward_second_moment(locus, proposal, theta, 2.0)
    assert (np.abs(error) < 4 * squares.std(axis=0) / np.sqrt(len(squares)) + 1e-9).all()


def test_unscaled_weights_have_a_threshold_only_if_an_allele_is_shared():
    theta = np.array([3.9, 4.1, 6])
    moments = exact.unscaled_moment(make_locus(2), theta, 9.0)
    assert_allclose(moments[::2], [np.inf, 7**2 / (10 * 4)], rtol=1e-3)
    assert not walls.has_infinite_variance("unscaled", make_locus(1, 1), theta, 9.0).any()


def test_distinct_alleles_give_only_a_lower_bound():
    locus = make_locus(*[1] * 12)
    result = estimate(locus, method="exact", seed=1)
    assert result.mle is None and result.interval[1] is None
    assert exact.log_likelihood(locus, result.interval[0]) == pytest.approx(-1.92, abs=0.05)


def test_the_surface_under_growth_matches_quadrature():
    locus = make_locus(2, 1)
    options = {"theta": [1, 3], "growth": [-0.5, 2], "draws": 10_000, "seed": 1}
    surface = estimate(locus, **options).surface
    error = surface["loglik"] - exact.log_likelihood(locus, surface["theta"], surface["growth"])
    error -= error[surface["se"].argmin()]
    assert (np.abs(error) <= 4 * surface["se"] + 1e-9).all()
    assert surface["se"].max() < 0.05


def test_a_default_run_uses_ewens_formula_and_checks_the_model():
    locus = make_locus(6, 3, 2, 1)
    result = estimate(locus, theta=[50, 60], seed=1, threads=1)
    assert (result.precise, list(result.theta)) == (True, [50, 60])
    assert result.summary()["estimators"] == ["exact"]
    assert result.mle == pytest.approx(estimate(locus, method="exact").mle, rel=0.005)
    assert result.constant_size_p > 0.05
