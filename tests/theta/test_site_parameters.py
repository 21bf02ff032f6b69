"""Gamma rates and sampled DNA parameters in the chain, against answers that need no chain."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from exact_cases import make_dna_locus
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from popmc.montecarlo.diagnostics import compute_mean_variance
from popmc.theta import estimate, mutation, read
from popmc.theta.gamma_rates import compute_category_rates
from popmc.theta.mcmc.sampler import Chains, create_log_uniform_prior, fix_theta
from popmc.theta.mcmc.schedule import Scheduler
from popmc.theta.mcmc.site_model import build_site_model, fix_site_parameters, name_site_parameters
from popmc.theta.mcmc.state import Schedule

DATA = Path(__file__).parents[1] / "data"
WOODMOUSE = Path(__file__).parents[2] / "examples" / "woodmouse.fasta"
FREQUENCIES = np.array([0.35, 0.15, 0.1, 0.4])
NEVER = 10**9
SCHEDULES = {
    "history": Schedule(2, NEVER, NEVER, NEVER, 1),
    "marginal": Schedule(1, 1, 1, 1, 1),
}
TRIPLE = (
    "AAAAAAAAAATTTTTTTTTTCCCCGGGAGTCTAATCN-R",
    "AAAAAAAAAATTTTTTTTTTCCCCGGGGACTCAGATNAA",
    "AAAAAAAAAATTTTTTTTTTCCCCGGGAGTTCGCCANGN",
)


def create_model(name):
    model = mutation.jc69() if name.startswith("jc69") else mutation.hky(3, FREQUENCIES)
    sampled = {"jc69": (), "hky": ("kappa",), "gtr": ("rates",)}[name.removesuffix("+g")]
    if name.endswith("+g"):
        model, sampled = mutation.add_gamma_rates(model, 1.0), (*sampled, "gamma_shape")
    return replace(model, sampled_parameters=sampled)


def sample_log_parameters(locus, prior, draw_count):
    """Return the draws, and the logarithms of the site parameters by name."""
    chains = Chains(locus, seed=1)
    chains.warm_up(prior)
    chains.sample_draws(prior, 200)
    draws = chains.sample_draws(prior, draw_count)
    parameters = name_site_parameters(locus, draws.site_parameters)
    return draws, {name: np.log(values) for name, values in parameters.items()}


def assert_mean(draws, expected, max_error, reference_error=0.0):
    error = np.sqrt(compute_mean_variance(draws) + reference_error**2)
    assert error < max_error
    assert abs(draws.mean() - expected) < 4 * error


def integrate_triple(name, locus, theta, seed):
    """Return posterior means by quasi-Monte Carlo over the prior, with eigendecompositions."""
    uniform = stats.qmc.Sobol(9, seed=seed).random(2048)
    first = -theta / 6 * np.log(uniform[:, 0])
    root = first - theta / 2 * np.log(uniform[:, 1])
    means = {"root_height": root}
    rates, normal = np.ones((len(root), 1)), stats.norm.ppf(uniform[:, 3:])
    if name.endswith("+g"):
        shape = 0.05 - np.log(uniform[:, 2])
        rates = stats.gamma.ppf([0.125, 0.375, 0.625, 0.875], shape[:, None])
        rates, means["gamma_shape"] = rates / rates.mean(axis=1, keepdims=True), np.log(shape)
    is_transition = np.array([0, 1, 0, 0, 1, 0])
    log_exchange = np.zeros((len(root), 6))
    if name.startswith("hky"):
        means["kappa"] = 1 + 1.25 * normal[:, 0]
        log_exchange = np.outer(means["kappa"], is_transition)
    if name.startswith("gtr"):
        log_exchange = is_transition + 1.25 / np.sqrt(2) * normal
        for index, pair in enumerate(["ac", "ag", "at", "cg", "ct"]):
            means[f"rate_{pair}"] = log_exchange[:, index] - log_exchange[:, 5]

    pi, exchange = locus.model.stationary, np.zeros((len(root), 4, 4))
    exchange[(slice(None), *np.triu_indices(4, 1))] = np.exp(log_exchange)
    exchange += exchange.transpose(0, 2, 1)
    exit_rates = exchange @ pi
    symmetric = exchange * np.sqrt(np.outer(pi, pi)) - exit_rates[..., None] * np.eye(4)
    values, vectors = np.linalg.eigh(symmetric / (exit_rates @ pi)[:, None, None])

    def compute_transitions(length):
        decay = np.exp((length[:, None] * rates)[..., None, None] * values[:, None, None])
        matrix = vectors[:, None] * decay @ vectors[:, None].swapaxes(2, 3)
        return matrix * np.sqrt(pi / pi[:, None])

    # By reversibility, the tree can be rooted at the first coalescence.
    tips = locus.state_masks[locus.patterns].transpose(0, 2, 1).astype(float)
    near, far = (
        [matrix @ tip for tip in tips]
        for matrix in map(compute_transitions, (first, 2 * root - first))
    )
    weights = sum(
        np.prod((pi @ (far[i] * near[i - 1] * near[i - 2])).mean(axis=1) ** locus.repeats, axis=1)
        for i in range(3)
    )
    return {key: np.average(value, weights=weights) for key, value in means.items()}


@given(st.floats(0.01, 1e6))
def test_category_rates_are_increasing_with_mean_one(shape):
    rates = compute_category_rates(shape)
    assert rates[0] > 0 and (np.diff(rates) > 0).all()
    assert rates.mean() == pytest.approx(1)


def test_category_rates_of_shape_one_are_the_exponential_medians():
    medians = -np.log([7 / 8, 5 / 8, 3 / 8, 1 / 8])
    assert compute_category_rates(1.0) == pytest.approx(medians / medians.mean())


@pytest.mark.parametrize("name", ["jc69+g", "hky", "gtr+g"])
def test_a_chains_tables_are_those_of_its_current_parameters(name):
    model = create_model(name)
    locus = make_dna_locus(replace(model, rate=3 * model.rate), *TRIPLE)
    chains = Chains(locus, seed=1)
    chains.sample_draws(fix_theta(0.1), 50)
    for state in chains.share_states(1):
        actual = state.model
        fixed = fix_site_parameters(locus.model, actual.parameters.log_values)
        expected = build_site_model(replace(locus, model=fixed))
        assert fixed.substitution_rate == pytest.approx(3)
        assert actual.category_rates == pytest.approx(expected.category_rates, rel=1e-4)
        for field in ("rate", "transition", "powers"):
            assert getattr(actual, field) == pytest.approx(getattr(expected, field), abs=1e-12)
        squares = actual.squared_transitions[:, :4]
        assert squares == pytest.approx(expected.squared_transitions[:, :4], abs=1e-12)


@pytest.mark.parametrize(
    ("name", "theta", "sites", "schedule"),
    [
        ("hky+g", 0.3, 6, "history"),
        ("gtr+g", 0.3, 6, "history"),
        ("hky+g", 5000, 1, "marginal"),
        ("gtr+g", 5000, 1, "marginal"),
    ],
)
def test_with_no_data_the_chain_recovers_the_priors(name, theta, sites, schedule, monkeypatch):
    """At θ = 5,000 no tree is augmented, so only the marginal moves act."""
    monkeypatch.setattr(Scheduler, "choose_schedule", lambda *_: SCHEDULES[schedule])
    locus = make_dna_locus(create_model(name), *["N" * sites] * 3)
    draw_count = 9000 if (name, schedule) == ("gtr+g", "marginal") else 6000
    draws, parameters = sample_log_parameters(locus, fix_theta(theta), draw_count)
    assert_mean(2 * draws.root_height / theta, 4 / 3, 0.03)
    shape = np.exp(parameters.pop("gamma_shape"))
    assert_mean(shape, 1.05, 0.04)
    assert_mean(1.0 * (shape < 0.2), -np.expm1(-0.15), 0.015)
    for key, values in parameters.items():
        deviations = values - (key in ("kappa", "rate_ag", "rate_ct"))
        assert_mean(deviations, 0, 0.06)
        assert_mean(deviations**2, 1.25**2, 0.1)


@pytest.mark.parametrize("name", ["jc69+g", "hky", "hky+g", "gtr+g"])
def test_the_posterior_of_a_triple_matches_quadrature(name, monkeypatch):
    locus, theta = make_dna_locus(create_model(name), *TRIPLE), 0.5
    replicates = pd.DataFrame([integrate_triple(name, locus, theta, seed) for seed in range(10)])
    for schedule in SCHEDULES.values():
        monkeypatch.setattr(Scheduler, "choose_schedule", lambda *_, schedule=schedule: schedule)
        draws, parameters = sample_log_parameters(locus, fix_theta(theta), 5000)
        for key, values in (parameters | {"root_height": draws.root_height}).items():
            assert_mean(values, replicates[key].mean(), 0.07 * values.std(), replicates[key].sem())


def test_a_fixed_shape_gives_the_reference_likelihoods():
    """By a separate program's quadrature."""
    theta = [0.02, 0.05, 0.1, 0.2]
    expected = np.array([-457.779436, -457.104943, -457.531807, -458.408594])
    options = {"gamma_shape": 0.2, "kappa": 5, "frequencies": [0.3, 0.2, 0.1, 0.4]}
    result = estimate(DATA / "triple.fasta", theta=theta, draws=200_000, seed=1, **options)
    surface = result.surface
    errors = surface["loglik"] - (expected - expected[theta.index(result.reference_theta)])
    assert surface["se"].max() < 0.008
    assert (errors.abs() <= 4 * surface["se"]).all()


def test_the_woodmouse_posterior_matches_beast():
    """BEAST 2.7.3's posterior means and their Monte Carlo errors, under the same priors."""
    (locus,) = read(WOODMOUSE).loci
    draws, parameters = sample_log_parameters(locus, create_log_uniform_prior(1e-3, 1), 10_000)
    assert_mean(np.log(draws.theta), -3.072, 0.004, 0.002)
    assert_mean(np.exp(parameters["kappa"]), 20.8, 0.3, 0.1)
    assert_mean(np.exp(parameters["gamma_shape"]), 0.124, 0.003, 0.001)
