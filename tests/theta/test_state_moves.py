"""The moves given the nodes' states, against answers that need no chain or only its other moves."""

import numpy as np
import pytest
from exact_cases import LOCI, make_allele_locus, make_dna_locus
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.stats import poisson

from popmc.jit import jit_cached, jit_internal
from popmc.montecarlo.diagnostics import compute_mean_variance
from popmc.theta import exact, mutation
from popmc.theta.mcmc import schedule, site_model
from popmc.theta.mcmc.sampler import Chains, fix_theta
from popmc.theta.mcmc.state import Schedule
from popmc.theta.mcmc.stepwise_transitions import (
    compute_table_length,
    compute_transition_probability,
    sample_event_count,
    tabulate_steps,
)

N = 7
ROTATION = mutation.from_matrix(
    0.8 * np.roll(np.eye(4), 1, axis=1) + 0.2 * np.roll(np.eye(4), 2, 1)
)
GAMMA_HKY = mutation.add_gamma_rates(mutation.hky(5, [0.3, 0.2, 0.1, 0.4]), 0.5)


@jit_cached
def evaluate_branch(*arguments):
    return _evaluate_branch(*arguments)


@jit_internal  # A kernel may not receive the table.
def _evaluate_branch(state_count, first, second, mean, buffer, uniforms, counts):
    table = tabulate_steps(mean, abs(first - second), state_count, buffer)
    for i in range(len(uniforms)):
        counts[i] = sample_event_count(table, first, second, mean, np.exp(-mean), uniforms[i])
    return compute_transition_probability(table, first, second)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(2, 14), st.integers(0, 13), st.integers(0, 13), st.floats(-5, 6))
def test_a_stepwise_branch_has_the_probabilities_of_the_matrix_powers(
    state_count, first, second, log_mean
):
    first, second = first % state_count, second % state_count
    mean = min(float(np.exp(log_mean)), 4.0 * state_count**2)
    rows = [np.eye(state_count)[first]]
    for _ in range(int(mean + 10 * mean**0.5 + 30)):
        rows.append(rows[-1] @ mutation.stepwise(state_count).transition)
    joint = poisson.pmf(np.arange(len(rows)), mean) * np.array(rows)[:, second]

    uniforms, counts = (np.arange(20_000) + 0.5) / 20_000, np.zeros(20_000, int)
    buffer = np.zeros(compute_table_length(state_count))
    probability = evaluate_branch(state_count, first, second, mean, buffer, uniforms, counts)
    assert probability == pytest.approx(joint.sum(), rel=1e-6)
    frequencies = np.bincount(counts, minlength=len(rows)) / len(counts)
    assert frequencies == pytest.approx(joint / joint.sum(), abs=0.003)


def test_a_very_long_stepwise_branch_forgets_its_state():
    rate_matrix = mutation.stepwise(9).transition - np.eye(9)
    for mean in (300.0, 1e9):
        buffer = np.zeros(compute_table_length(9))
        probability = evaluate_branch(9, 0, 8, mean, buffer, np.empty(0), np.empty(0, int))
        assert probability == pytest.approx(expm(mean * rate_matrix)[0, 8], rel=1e-6)


@pytest.fixture
def frequent_state_moves(monkeypatch):
    """Make the moves at every sweep, and on data of any size."""
    monkeypatch.setattr(site_model, "MIN_LADDER_STATES", 0)
    monkeypatch.setattr(site_model, "MAX_REGRAFT_SITES", 0)
    monkeypatch.setattr(site_model, "MIN_VARIABLE_PROPORTION", -1)

    def choose_schedule(scheduler, *_):
        return Schedule(1, 64, 1 if scheduler._is_stepwise else 10**9, 1, 1)

    monkeypatch.setattr(schedule.Scheduler, "choose_schedule", choose_schedule)


def start_chains(locus, theta):
    chains = Chains(locus, seed=1)
    chains.warm_up(fix_theta(theta))
    chains.sample_draws(fix_theta(theta), 100)
    return chains


def assert_mean(draws, expected, max_error):
    error = np.sqrt(compute_mean_variance(np.asarray(draws, float)))
    assert error < max_error
    assert abs(np.mean(draws) - expected) < 4 * error


@pytest.mark.parametrize(
    ("locus", "theta"),
    [
        (make_allele_locus(mutation.stepwise(12), 0, 0, 1, 9, 11), 0.5),
        (make_allele_locus(mutation.stepwise(12), 0, 0, 1, 9, 11), 60),
        (make_allele_locus(mutation.stepwise(4), [0, 1], [0, 4], [1, 3], [4, 2], [3, 3]), 2),
        (make_allele_locus(mutation.stepwise(60), 5, 30, 52), 700),
        (LOCI["two_sites.fasta"], 0.7),
        (make_allele_locus(ROTATION, [0, 1], [0, 1], [2, 1], [1, 3], [0, 0]), 0.7),
    ],
)
def test_the_mean_score_is_the_slope_of_the_exact_log_likelihood(
    locus, theta, frequent_state_moves
):
    below, above = exact.log_likelihood(locus, theta * np.exp([-1e-3, 1e-3]))
    draws = start_chains(locus, theta).sample_draws(fix_theta(theta), 8000)
    assert_mean(draws.score, (above - below) / 2e-3, 0.06)


@pytest.mark.parametrize(
    ("locus", "theta"),
    [
        (make_allele_locus(mutation.stepwise(9), *[[9] * 3] * N), 3),
        (make_dna_locus(GAMMA_HKY, *["N" * 12] * N), 0.5),
    ],
)
def test_with_no_data_the_trees_are_the_coalescents(locus, theta, frequent_state_moves):
    chains, cherries, heights = start_chains(locus, theta), [], []
    for _ in range(1500):
        heights.append(chains.sample_draws(fix_theta(theta), 3).root_height.mean(axis=1))
        cherries.append([(tree.children[N:] < N).all(axis=1).sum() for tree in chains._trees])
    assert_mean(np.transpose(cherries), N / 3, 0.012)
    assert_mean(np.transpose(heights) / theta, 1 - 1 / N, 0.02)


def test_with_rate_categories_the_moves_agree_with_the_chain_without_them(request, monkeypatch):
    locus = make_dna_locus(
        GAMMA_HKY, "AACCGTAC", "AACTGTAT", "GACTATAT", "GTCCATAC", "GTTCGTAT", "ATTCGNAC"
    )

    def sample_scores():
        return start_chains(locus, 0.4).sample_draws(fix_theta(0.4), 4000).score

    monkeypatch.setattr(site_model, "MIN_VARIABLE_PROPORTION", 2)
    expected = sample_scores()
    request.getfixturevalue("frequent_state_moves")
    assert_mean(sample_scores() - expected, 0, 0.06)


def test_states_stay_on_the_ladder_when_every_probability_underflows():
    chains = start_chains(make_allele_locus(mutation.stepwise(100), 0, 0, 0, 99, 99, 99), 1e-9)
    assert chains.sample_draws(fix_theta(1e-9), 200).score.min() > 98  # the steps that are needed
    assert all(0 <= m.ladder.states.min() <= m.ladder.states.max() < 100 for m in chains._models)
