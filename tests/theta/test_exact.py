import itertools
import math

import numpy as np
import pytest
from exact_cases import (
    CYCLE,
    LOCI,
    ONE_WAY,
    make_allele_locus,
    make_dna_locus,
    make_infinite_locus,
    read_reference,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import gammaln, logsumexp

from popmc.errors import InputError
from popmc.theta import exact, mutation
from popmc.theta.exact import alleles as allele_recursion
from popmc.theta.exact import integration, sites
from popmc.theta.locus import FiniteLocus, InfiniteLocus
from popmc.theta.method import Settings
from popmc.theta.methods.exact import compute_exact_surface

WIDE_GRID = np.array([1e-7, 1e-3, 0.3, 2, 50, 1e5])
HKY = mutation.hky(4, [0.1, 0.2, 0.3, 0.4])


@st.composite
def draw_infinite_locus(draw):
    """Draw haplotypes that descend from one ancestor by splits and mutations."""
    rows = np.zeros((2, 0), bool)
    for splits, index in draw(st.lists(st.tuples(st.booleans(), st.integers(0, 9)), max_size=12)):
        is_selected = np.arange(len(rows)) == index % len(rows)
        rows = (
            np.vstack([rows, rows[is_selected]]) if splits else np.column_stack([rows, is_selected])
        )
    return InfiniteLocus(rows)


def solve_recursion_directly(rows, theta):
    """Return the likelihood of Ethier and Griffiths for a list of sets of sites, without layers."""
    n, total = len(rows), 0.0
    if n == 1:
        return 1.0
    for row in set(rows):
        others = list(rows)
        others.remove(row)
        if row in others:
            total += rows.count(row) * others.count(row) * solve_recursion_directly(others, theta)
        elif private := row.difference(*others):
            total += theta * solve_recursion_directly([*others, row - {min(private)}], theta)
    return total / (n * (n - 1 + theta))


@pytest.mark.parametrize("name", LOCI)
def test_exact_method_matches_the_reference_likelihoods(name):
    theta, loglik = read_reference(name)
    actual = compute_exact_surface(LOCI[name], theta, Settings(seed=0))
    assert_allclose(actual.loglik, loglik, rtol=0, atol=6e-7)
    assert actual.reliable.all() and not actual.se.any() and actual.reference is None


@pytest.mark.parametrize(
    ("proposal", "moments", "divergent_theta"),
    [("gt", [2.1385, 1.0990, 1.1541, 2.5690], 4), ("sd", [1.5604, 1, 1.5976, 9.0561], 2.5)],
)
def test_backward_moments_match_the_reference(proposal, moments, divergent_theta):
    theta = np.array([0.5, 1, 1.5, 2, divergent_theta, 1000])
    actual = exact.backward_second_moment(LOCI["two_alleles.csv"], proposal, theta, 1.0)
    assert_allclose(actual, [*moments, np.inf, np.inf], rtol=0, atol=6e-5)


@pytest.mark.parametrize("counts", [(7, 3), (1500, 1200), (3, 0, 2, 1, 1)])
def test_k_alleles_follow_wrights_formula_from_tiny_to_huge_theta(counts):
    k, theta = len(counts), WIDE_GRID if sum(counts) < 100 else np.array([0.5, 3])
    concentration = theta / (k - 1)
    expected = sum(np.log(concentration + i) for count in counts for i in range(count))
    expected -= sum(np.log(k * concentration + i) for i in range(sum(counts)))
    locus = make_allele_locus(mutation.k_alleles(k), *np.repeat(range(k), counts))
    assert_allclose(exact.log_likelihood(locus, theta), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("model", [CYCLE, ONE_WAY, HKY, mutation.stepwise(5)])
def test_quadrature_and_recursion_agree_with_gaps_and_without_reversibility(model):
    rows = [0, 2], [2, model.states], [1, 2]
    for locus in make_allele_locus(model, *rows[:2]), make_allele_locus(model, *rows):
        recursion = allele_recursion.compute_log_likelihood(locus, WIDE_GRID)
        assert_allclose(
            integration.compute_log_likelihood(locus, WIDE_GRID, 0 * WIDE_GRID),
            recursion,
            rtol=0,
            atol=1e-7,
        )


def test_far_apart_repeats_keep_their_relative_accuracy():
    locus = make_allele_locus(mutation.stepwise(40), 5, 12, 30)
    theta = np.array([1e-4, 0.1, 10])
    recursion = allele_recursion.compute_log_likelihood(locus, theta)
    assert recursion[0] < -200
    assert_allclose(
        integration.compute_log_likelihood(locus, theta, 0 * theta), recursion, rtol=0, atol=1e-7
    )


def test_a_third_sequence_of_gaps_does_not_change_the_likelihood_of_a_long_pair():
    patterns, repeats = np.array([[0, 0, 1], [0, 2, 1], [4, 4, 4]]), np.array([6e4, 500, 4e4], int)
    state_masks = make_allele_locus(HKY, 0).state_masks
    three, two = (FiniteLocus(HKY, patterns[:n], repeats, state_masks) for n in (3, 2))
    theta = np.array([1e-5, 0.005, 1])
    actual = exact.log_likelihood(three, theta)
    assert_allclose(actual, exact.log_likelihood(two, theta), rtol=0, atol=1e-6)


@pytest.mark.parametrize("model", [CYCLE, ONE_WAY])
def test_ordered_samples_have_total_probability_one(model):
    samples = itertools.product(range(3), repeat=4)
    actual = [
        exact.log_likelihood(make_allele_locus(model, *sample), WIDE_GRID[1:-1])
        for sample in samples
    ]
    assert_allclose(logsumexp(actual, axis=0), 0, atol=1e-8)


def test_ambiguity_codes_sum_over_their_bases():
    theta = np.array([0.2, 3])
    parts = [
        exact.log_likelihood(make_dna_locus(HKY, "A", "C", *bases), theta)
        for bases in itertools.product("AG", "AG", "CT")
    ]
    actual = exact.log_likelihood(make_dna_locus(HKY, *"ACRRY-"), theta)
    assert_allclose(actual, logsumexp(parts, axis=0), rtol=0, atol=1e-8)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(draw_infinite_locus(), st.floats(0.01, 50))
def test_layers_agree_with_the_direct_recursion_and_with_their_count(locus, theta):
    if locus.n > 7:
        locus = InfiniteLocus(locus.haplotypes[:7, locus.haplotypes[:7].any(axis=0)])
    rows = [frozenset(np.flatnonzero(row)) for row in locus.haplotypes]
    actual = exact.log_likelihood(locus, np.array([theta]))[0]
    assert actual == pytest.approx(math.log(solve_recursion_directly(rows, theta)), abs=1e-10)
    enumerated_count = 1 + sum(len(layer.counts) for layer in sites._iter_layers(locus))
    assert exact.count_configurations(locus) == enumerated_count


def test_identical_haplotypes_have_no_mutation_before_their_ancestor():
    expected = gammaln(30) - sum(np.log(k + WIDE_GRID) for k in range(1, 30))
    assert_allclose(
        exact.log_likelihood(make_infinite_locus(*[""] * 30), WIDE_GRID), expected, atol=1e-10
    )


@pytest.mark.parametrize(
    ("locus", "reason"),
    [
        (make_dna_locus(HKY, *["ACGT" * 250] * 4), "possible types"),
        (make_allele_locus(mutation.stepwise(60), *range(20)), "configurations"),
        (InfiniteLocus(np.eye(80, dtype=bool)), "configurations"),
        (InfiniteLocus(np.eye(3, dtype=bool).repeat(3000, axis=1)), "configurations"),
        (make_dna_locus(HKY, *["AN", "CN", "GN", "NA", "NC", "NG", "NT", "TN"]), "missing"),
    ],
)
def test_large_problems_are_refused_with_the_cause(locus, reason):
    assert reason in exact.refusal(locus)
    with pytest.raises(InputError, match=reason):
        exact.log_likelihood(locus, np.ones(1))


def test_ten_repeats_on_twenty_alleles_are_supported():
    repeats = 8, 11, 11, 11, 11, 12, 12, 12, 12, 13
    assert exact.refusal(make_allele_locus(mutation.stepwise(20), *repeats)) is None
