"""The estimators that use the chain or the prior, against exact answers."""

from pathlib import Path

import numpy as np
import pandas as pd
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

from benchmarks import verify
from popmc.montecarlo.histogram import Histogram
from popmc.theta import Data, InfiniteLocus, Settings, estimate, exact, mutation, read
from popmc.theta.demography import compute_log_coalescent_density
from popmc.theta.methods.auto import fit_auto
from popmc.theta.methods.bridge import solve_mbar
from popmc.theta.multistate.problem import EstimationProblem

WOODMOUSE = Path(__file__).parents[2] / "examples" / "woodmouse.fasta"
MULTISTATE_METHODS = ["tempered", "bridge", "path", "posterior"]
CHEAP_CASES = ["pair.fasta", "triple.fasta", "haplotypes.csv"]


def assert_matches(result, expected, rows=slice(None), max_se=0.15):
    """These rows are reliable, and within four standard errors and the rounding of `expected`."""
    if result.reference_theta is not None:
        expected = expected - expected[result.theta == result.reference_theta]
    actual = result.surface.assign(expected=expected)[rows]
    assert actual["reliable"].all(), actual
    assert (actual["se"] < max_se).all(), actual
    assert ((actual["loglik"] - actual["expected"]).abs() <= 4 * actual["se"] + 1e-5).all(), actual


@pytest.mark.parametrize("name", LOCI)
@pytest.mark.parametrize("method", MULTISTATE_METHODS)
def test_multistate_methods_agree_with_the_reference_values(method, name):
    theta, expected = read_reference(name)
    draws = 100_000 if name in CHEAP_CASES else 60_000 if method in ("bridge", "path") else 20_000
    result = estimate(LOCI[name], method=method, theta=theta, draws=draws, seed=1, threads=1)
    # The posterior all but never visits a θ whose likelihood is tiny.
    assert_matches(
        result, expected, expected > expected.max() - (4 if method == "posterior" else np.inf)
    )


@pytest.mark.parametrize("name", LOCI)
@pytest.mark.parametrize("method", ["scaled", "unscaled"])
def test_driven_chains_agree_with_the_reference_values_next_to_their_driving_value(method, name):
    theta, expected = read_reference(name)
    for i in range(len(theta) - 1):
        # Midway between two values, the larger is below the threshold 2·θ0.
        pair, theta0 = theta[i : i + 2], np.sqrt(theta[i] * theta[i + 1])
        options = {"theta0": theta0, "draws": 20_000 if name in CHEAP_CASES else 4000, "threads": 1}
        result = estimate(LOCI[name], method=method, theta=pair, seed=i, **options)
        error = np.diff(result.surface["loglik"] - expected[i : i + 2])[0]
        assert abs(error) < 4 * result.surface["se"].max() < 0.5


@pytest.mark.parametrize("name", sorted(set(LOCI) - {"haplotypes.csv"}))
def test_naive_agrees_with_the_absolute_reference_values(name):
    theta, expected = read_reference(name)
    result = estimate(LOCI[name], method="naive", theta=theta, draws=10_000, seed=1, threads=1)
    assert result.reference_theta is None
    assert (np.abs(result.surface["loglik"] - expected) < 4 * result.surface["se"]).all()
    assert result.surface["se"].max() < 0.25


def test_naive_agrees_with_infinite_sites_values_only_where_a_random_tree_can_fit():
    locus, theta = (
        make_infinite_locus("1100", "1100", "1000", "0011", "0000"),
        np.array([1.0, 3, 9]),
    )
    result = estimate(locus, method="naive", theta=theta, draws=200_000, seed=1)
    assert (np.abs(result.surface["loglik"] - exact.log_likelihood(locus, theta))
            < 4 * result.surface["se"]).all()  # fmt: skip
    incompatible = estimate(LOCI["haplotypes.csv"], method="naive", theta=theta, draws=1000, seed=1)
    assert not incompatible.surface["reliable"].any()


GTR = mutation.gtr([1, 4, 0.5, 1.5, 6, 1], [0.3, 0.2, 0.1, 0.4])
OTHER_MODELS = {
    "gtr with ambiguity": [
        make_dna_locus(GTR, "ACGTAACCRT-A" * 3, "ACGTAGCTGTCA" * 3, "ATGTAGCYNTCC" * 3)
    ],
    "periodic matrix": [make_allele_locus(CYCLE, 0, 0, 0, 0, 1, 1)],
    "one-way matrix": [make_allele_locus(ONE_WAY, [0, 1], [0, 1], [2, 1], [0, 0])],
    "linked stepwise": [make_allele_locus(mutation.stepwise(4), [0, 1], [0, 1], [1, 3], [1, 2])],
    "unlinked": [
        make_infinite_locus("110", "100", "001", "000"),
        make_infinite_locus("10", "10", "01"),
    ],
}


@pytest.mark.parametrize("name", OTHER_MODELS)
@pytest.mark.parametrize("method", [*MULTISTATE_METHODS, "auto", "unscaled", "naive"])
def test_other_models_and_unlinked_loci_agree_with_the_exact_solver(method, name):
    data, theta = Data(tuple(OTHER_MODELS[name])), np.array([0.5, 0.7, 1])
    expected = sum(exact.log_likelihood(locus, theta) for locus in data.loci)
    result = estimate(data, method=method, theta=theta, theta0=0.7, draws=12_000, seed=1, threads=1)
    assert_matches(result, expected, max_se=0.08)


def test_woodmouse_matches_beast_and_lamarc():
    result = fit_auto(EstimationProblem(read(WOODMOUSE, model="jc69").loci, None, Settings(seed=1)))
    assert result.converged
    # An error of 0.03 in log L moves the maximum or an end by under 1%.
    assert result.mle == pytest.approx((0.0427, 0.0243, 0.080), rel=0.015)
    inside = result.surface["loglik"] > -1.92
    assert result.surface["se"][inside].max() < 0.03
    assert result.surface["reliable"].all()


def test_a_concentrated_sufficient_statistic_spans_several_bins():
    locus = InfiniteLocus(np.tile([[True], [False]], 50_000))
    theta = np.array([1e4, 5e4])
    result = estimate(locus, method="tempered", theta=theta, draws=2000, seed=1, threads=1)
    expected = exact.log_likelihood(locus, theta)
    assert result.surface["se"][0] > 0
    assert abs(np.diff(result.surface["loglik"] - expected)[0]) < 4 * result.surface["se"][0]


@pytest.mark.parametrize("estimator", ["tempered", "collapsed"])
def test_chains_return_from_a_likelihood_plateau(estimator):
    locus = make_allele_locus(mutation.k_alleles(4), *[0] * 8, *[2] * 6, 3)
    theta = np.array([0.2, 1, 2, 5, 20])
    expected = exact.log_likelihood(locus, theta)
    for seed in range(3):
        rows = verify.ESTIMATORS[estimator](
            EstimationProblem((locus,), theta, Settings(seed, 4000, 2))
        ).surface
        assert (np.abs(rows["loglik"] - expected + expected[2]) <= 4 * rows["se"]).all()


def test_bridge_agrees_with_pymbar_on_values_and_errors():
    import pymbar

    rng, coalescence_count, draw_count = np.random.default_rng(1), 5, 2000
    log_theta, errors = np.linspace(-1, 1, 6), []
    # An error from batch means is itself noisy, so it is averaged over data sets.
    for _ in range(20):
        # The posterior of S when P(data | S) is S³·exp(−S): independent draws, by grid point.
        statistics = rng.gamma(
            coalescence_count + 3,
            1 / (1 + np.exp(-log_theta))[:, None],
            (len(log_theta), draw_count),
        )
        histogram = Histogram(4, 0.002)
        for draws in statistics:
            histogram.add_draws(np.log(draws).reshape(4, -1), 0)
        sample, _ = solve_mbar(histogram, coalescence_count, log_theta, np.zeros(6))
        actual = sample.estimate_surface(log_theta, 0, fit_tails=False)
        errors.append(actual.se)
    energies = -compute_log_coalescent_density(statistics.ravel(), coalescence_count, log_theta).T
    expected = pymbar.MBAR(energies, [draw_count] * 6).compute_free_energy_differences()
    assert actual.loglik == pytest.approx(-expected["Delta_f"][0], abs=2e-4)
    assert np.mean(errors, axis=0) == pytest.approx(expected["dDelta_f"][0], rel=0.08, abs=1e-6)


def test_scaled_is_unreliable_past_its_threshold_even_where_diagnostics_pass():
    theta = [0.008, 0.01, 0.012, 0.02, 0.04]
    rows = estimate(LOCI["pair.fasta"], method="scaled", theta=theta, theta0=0.01, seed=1).surface
    assert (rows["ess"] > 1000).all() and rows["pareto_k"].max() < 0.5
    assert list(rows["reliable"]) == [True, True, True, False, False]


def test_unscaled_is_unreliable_below_the_infinite_sites_threshold():
    locus, theta = make_infinite_locus("1" * 30, "0" * 30), [4, 4.5, 8, 10]
    rows = estimate(locus, method="unscaled", theta=theta, theta0=10, seed=1).surface
    assert list(rows["reliable"]) == [False, False, True, True]


@pytest.mark.parametrize("method", [*MULTISTATE_METHODS, "scaled", "unscaled", "naive"])
def test_threads_change_no_result_and_seeds_do(method):
    def estimate_surface(seed, threads):
        options = {"method": method, "theta": [2, 4], "draws": 8000}
        return estimate(LOCI["two_sites.fasta"], seed=seed, threads=threads, **options).surface

    first = estimate_surface(1, 1)
    assert first.equals(estimate_surface(1, 2))
    assert not first.equals(estimate_surface(2, 2))


@pytest.mark.parametrize("method", [*MULTISTATE_METHODS, "scaled", "unscaled", "naive"])
def test_one_draw_gives_an_unreliable_surface(method):
    result = estimate(LOCI["triple.fasta"], method=method, draws=1, seed=1)
    assert result.precise and not result.surface["reliable"].any()
    assert "unreliable" in result.report()


def test_the_default_methods_standard_errors_are_calibrated():
    """The quick form of `make verify`: many cheap data sets, and a few of every model."""
    runs = [verify.run_small_sample("collapsed, infinite-sites", 0, i) for i in range(50)]
    cases = [case for case, (_, draws, _) in verify.SMALL_CASES.items() if draws is None]
    runs += [verify.run_small_sample(case, 0, 3 + 5 * i) for case in cases for i in range(4)]
    evaluation = verify.evaluate_coverage(runs)
    assert evaluation["passed"] and evaluation["reliable"] > 0.95, evaluation


@pytest.mark.parametrize(("covered", "far"), [(0.92, 0), (0.98, 0), (0.95, 0.015)])
def test_verification_fails_errors_that_are_too_small_or_too_large(covered, far):
    assert verify.evaluate_coverage([verify.CoverageRun(0.95, 1, 0, True, 0)] * 8000)["passed"]
    assert not verify.evaluate_coverage([verify.CoverageRun(covered, 1, far, True, 0)] * 8000)[
        "passed"
    ]


@pytest.mark.parametrize(("se", "passes"), [(1, True), (0.7, False), (1.6, False)])
def test_verification_fails_seeds_that_spread_more_or_less_than_their_errors(se, passes):
    low, high = (
        pd.DataFrame({"loglik": values / values.std(ddof=1), "se": 1, "seconds": 0})
        for values in np.random.default_rng(1).normal(size=(2, verify.SEED_COUNT))
    )
    assert verify.evaluate_spread(low, high.assign(se=se))["passed"] == passes
