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
from numpy.testing import assert_allclose, assert_array_equal

from popmc.errors import InputError
from popmc.theta import backward, exact, mutation
from popmc.theta.exact.genetree import compute_huw_rates
from popmc.theta.locus import InfiniteLocus
from popmc.theta.method import Settings
from popmc.theta.methods.backward import estimate_backward_surface
from popmc.theta.methods.registry import METHODS

HKY = mutation.hky(4, [0.1, 0.2, 0.3, 0.4])
NESTED = make_infinite_locus("11000", "11000", "10100", "10000", "00011", "00000")
REPEATS = make_allele_locus(mutation.stepwise(20), 8, 11, 11, 11, 11, 12, 12, 12, 12, 13)


def list_supported_cases(loci):
    return [
        pytest.param(key, proposal, id=f"{proposal}-{number}")
        for number, (key, locus) in enumerate(loci)
        for proposal in backward.PROPOSALS
        if backward.get_unsupported_reason(proposal, locus) is None
    ]


@pytest.mark.parametrize(("name", "proposal"), list_supported_cases(LOCI.items()))
def test_samplers_match_the_reference_likelihoods(name, proposal):
    theta, loglik = read_reference(name)
    actual = estimate_backward_surface(proposal, LOCI[name], theta, Settings(seed=1, draws=40_000))
    assert (np.abs(actual.loglik - loglik) <= 4 * actual.se + 1e-6).all()


def test_sd_matches_the_repeats_of_stephens_and_donnelly():
    actual = estimate_backward_surface(
        "sd", REPEATS, np.array([10.0]), Settings(seed=1, draws=100_000)
    )
    assert abs(actual.loglik[0] + 19.742081) < 4 * actual.se[0] < 0.1


SMALL_LOCI = [
    NESTED,
    make_infinite_locus("110", "001"),
    make_infinite_locus("", "", ""),
    make_allele_locus(CYCLE, 0, 0, 1, 2),
    make_allele_locus(ONE_WAY, 0, 2, 1, 2, 3),
    make_dna_locus(HKY, "AC", "AC", "GC"),
]


@pytest.mark.parametrize(
    ("locus", "proposal"), list_supported_cases(zip(SMALL_LOCI, SMALL_LOCI, strict=True))
)
def test_driven_weights_have_the_solvers_mean_and_second_moment(locus, proposal):
    theta, draws = np.array([0.3, 0.5, 0.6]), 200_000
    blocks = backward.sample_histories(locus, proposal, 0.5, draws, seed=1)
    log_weights = np.vstack([backward.compute_log_weights(locus, block, theta) for block in blocks])
    weights = np.exp(log_weights - exact.log_likelihood(locus, theta))
    assert len(weights) == draws
    for power, expected in (1, 1), (2, exact.backward_second_moment(locus, proposal, theta, 0.5)):
        values = weights**power
        error = np.abs(values.mean(axis=0) - expected)
        assert (error < 4 * values.std(axis=0) / np.sqrt(draws) + 1e-7).all()


def test_huw_shares_match_a_case_worked_by_hand():
    """m = 4 and θ = 1: z = (1/6, 1/9) for d = 2, and (1/6, 2/9, 1/4) for d = 1."""
    carrier_rates, noncarrier_rates = (
        table[0, 4, 1:4] for table in compute_huw_rates(4, np.ones(1))
    )
    p = np.array([9 / 23, 7 / 10, 1])
    assert_allclose(carrier_rates, p / [1, 2, 3])
    assert_allclose(noncarrier_rates, (1 - p) / [3, 2, 1], atol=1e-15)


@pytest.mark.parametrize(
    "model", [mutation.k_alleles(12), mutation.from_matrix(np.tile([0.2, 0.3, 0.5], (3, 1)))]
)
def test_sd_weights_are_constant_under_parent_independent_mutation(model):
    locus, theta = make_allele_locus(model, *[0, 0, 1, 2] * 5), np.array([2.5])
    (histories,) = backward.sample_histories(locus, "sd", 2.5, 1000, seed=1)
    assert np.ptp(backward.compute_log_weights(locus, histories, theta)) < 1e-10
    assert estimate_backward_surface("sd", locus, theta, Settings(1, 1000)).reliable.all()


@pytest.mark.parametrize(("locus", "theta0"), [(NESTED, None), (REPEATS, 300.0)])
def test_threads_and_the_rest_of_the_grid_do_not_change_a_row(locus, theta0):
    theta = np.array([1.0, 200.0])
    one, three = (
        estimate_backward_surface("gt", locus, theta, Settings(1, 17_000, theta0, threads))
        for threads in (1, 3)
    )
    assert_array_equal([one.loglik, one.se], [three.loglik, three.se])
    single_point = estimate_backward_surface("gt", locus, theta[1:], Settings(1, 17_000, theta0))
    assert_allclose(single_point.loglik, one.loglik[1:], rtol=1e-12)


def test_rows_past_the_variance_threshold_are_unreliable():
    theta = np.array([0.8, 1, 2.5, 4])
    actual = estimate_backward_surface(
        "sd", LOCI["two_alleles.csv"], theta, Settings(1, 100_000, 1.0)
    )
    assert actual.reliable.tolist() == [True, True, False, False]


def test_an_overestimated_ess_is_not_reliable():
    locus, theta = LOCI["haplotypes.csv"], np.array([1.0])
    draws = int(150 * exact.backward_second_moment(locus, "sd", theta)[0])
    runs = [
        estimate_backward_surface("sd", locus, theta, Settings(seed, draws)) for seed in range(20)
    ]
    assert any(run.ess[0] > 200 for run in runs)
    assert not any(run.reliable[0] for run in runs)


def test_without_a_solver_a_variance_that_may_be_infinite_is_unreliable():
    actual = estimate_backward_surface("sd", REPEATS, np.array([1.0]), Settings(1, 20_000))
    assert actual.ess[0] > 1000 and not actual.reliable[0]


@pytest.mark.parametrize(
    ("name", "locus", "reason"),
    [
        ("huw", REPEATS, "infinite sites"),
        ("huw", InfiniteLocus(np.eye(1001, 1, dtype=bool)), "at most"),
        ("gt", LOCI["pair.fasta"], "possible types"),
        ("sd", make_dna_locus(HKY, "AC", "A-", "GC"), "missing"),
        ("sd", make_dna_locus(HKY, *["ACGTA"] * 30), "tables"),
    ],
)
def test_data_that_do_not_fit_are_refused(name, locus, reason):
    assert reason in METHODS[name].get_unsupported_reason(locus)
    with pytest.raises(InputError, match=reason):
        estimate_backward_surface(name, locus, np.ones(1), Settings(seed=1))


def test_a_history_over_the_work_limit_is_refused():
    with pytest.raises(InputError, match="millions of mutations"):
        estimate_backward_surface("gt", LOCI["two_alleles.csv"], np.array([1e12]), Settings(1, 10))
