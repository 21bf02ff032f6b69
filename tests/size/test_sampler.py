"""The chain against answers reached without it."""

import math
from itertools import chain, combinations, compress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.special import logsumexp
from size_reference import (
    build_dense_design,
    build_table,
    draw_importance_sample,
    matches_weighted_mean,
)

from popmc.montecarlo.diagnostics import compute_ess
from popmc.montecarlo.options import RunOptions
from popmc.size import best_by_bic, estimate
from popmc.size.mcmc import cache
from popmc.size.mcmc.sampler import sample_posterior
from popmc.size.models import build_model_space
from popmc.size.problem import LogLinearProblem, find_mode

SMALL = build_table([0, 21, 16, 9, 30, 4, 6, 3])
SPARSE = build_table([0, 25, 18, 5, 12, 0, 2, 0])
STRATIFIED = build_table([0, 0, 0, 20, 9, 4, 12, 11, 3, 10, 2, 4], g=("x", "y", "z"))
FOUR_LISTS = build_table([0, 90, 70, 12, 60, 9, 8, 14, 50, 11, 4, 2, 6, 1, 3, 2])
THREE_BY_THREE = build_table(
    np.c_[[0, 20, 14, 6, 9, 4, 2, 1], [0, 8, 16, 3, 0, 2, 5, 2], [0, 25, 6, 5, 14, 7, 1, 2]],
    g=("x", "y", "z"),
)
DEFAULT = "weakly-informative"


@pytest.mark.parametrize(
    ("table", "prior", "options"),
    [
        (SMALL, "hierarchical", {}),
        (SMALL, "unit-information", {}),
        (SMALL, "hierarchical", {"prior_range": (150, 220)}),
        (SPARSE, "hierarchical", {}),
        (STRATIFIED, "hierarchical", {}),
        (SPARSE, DEFAULT, {}),
        (FOUR_LISTS, DEFAULT, {"include": "A:B,A:C,B:C,A:D,B:D"}),
        (THREE_BY_THREE, DEFAULT, {"include": "B:C", "exclude": "C:g"}),
        (SMALL, "unit-information", {"censored": "A"}),
        (SMALL, DEFAULT, {"censored": "B", "prior_range": (150, 220)}),
        (THREE_BY_THREE, DEFAULT, {"censored": "C", "include": "A:B,A:C,A:g,B:g"}),
    ],
)
def test_chain_matches_model_by_model_integration(table, prior, options):
    result = estimate(table, prior=prior, draws=30_000, seed=1, threads=1, **options)
    rng, space = np.random.default_rng(1), result.problem.space
    models = np.array(list(space))
    draw_count, censored = 100_000 // len(models), options.get("censored")
    samples = [
        draw_importance_sample(
            table, list(compress(space.terms, model)), prior, rng, draw_count, censored
        )[:2]
        for model in models
    ]
    log_weights, size = map(np.concatenate, zip(*samples, strict=True))
    is_triple = np.array([len(term) == 3 for term in space.terms])
    log_weights -= np.repeat(models[:, is_triple].sum(axis=1), draw_count) * math.log(4)
    if prior_range := options.get("prior_range"):
        low, high = np.log(prior_range)
        log_weights += stats.norm.logpdf(np.log(size), (low + high) / 2, (high - low) / 3.92)
    weights = np.exp(log_weights - logsumexp(log_weights))

    for t in space.optional:
        assert matches_weighted_mean(
            np.repeat(models[:, t], draw_count), weights, result.sample.models[..., t]
        )
    for quantile in (result.median, *result.interval):
        assert matches_weighted_mean(
            size <= quantile, weights, np.exp(result.sample.log_size) < quantile + 0.5
        )


@pytest.mark.parametrize("prior", ["hierarchical", DEFAULT])
def test_traced_coefficients_are_those_of_sum_to_zero_coding(prior):
    result = estimate(STRATIFIED, prior=prior, include="A:g", fixed=True, draws=20_000, seed=1)
    terms, rng = result.problem.space.terms, np.random.default_rng(1)
    log_weights, _, beta = draw_importance_sample(STRATIFIED, terms, prior, rng, 50_000)
    weights = np.exp(log_weights - logsumexp(log_weights))
    names = ["A", "B", "g[x]", "g[y]", "A:g[x]", "A:g[y]"]
    for j, name in enumerate(names):
        assert matches_weighted_mean(
            beta[:, j], weights, result.trace[f"beta[{name}]"].to_numpy().reshape(4, -1)
        )


@pytest.mark.parametrize(
    ("prior", "variance"),
    [({"variance": 2.0}, 2.0), ({"shape": 4.0, "scale": 6.0}, 2.0)],
)
@pytest.mark.parametrize("max_order", [2, 3])
def test_without_a_likelihood_the_chain_recovers_the_prior(prior, variance, max_order):
    table = build_table(np.arange(16))
    space = build_model_space(table, max_order)
    posterior = LogLinearProblem(table, space, "hierarchical").posterior._replace(**prior)
    prior_only = posterior._replace(
        observed=0.0, totals=0 * posterior.totals, scatter=0 * posterior.scatter
    )
    draws = sample_posterior(prior_only, space, RunOptions(seed=1, draws=60_000))

    models = np.array(list(space))
    assert len(models) == {2: 64, 3: 113}[max_order]
    statistics = [(draws.models[..., t], models[:, t].mean()) for t in space.optional]
    sizes = models.sum(axis=1)
    statistics += [(draws.models.sum(axis=2) == k, np.mean(sizes == k)) for k in set(sizes)]
    for values, expected in [*statistics, (draws.beta[..., 0] ** 2, variance)]:
        assert abs(values.mean() - expected) < 4 * values.std() / math.sqrt(compute_ess(values))


def test_heavy_tail_of_lists_that_never_overlap_matches_quadrature():
    # In polar coordinates the prior is nearly flat in log |β|, so that a grid reaches its tail.
    radius = np.exp(np.linspace(-6, math.log(1e6), 700))[:, None]
    slant = np.sinh(np.linspace(-17, 17, 1400))[None, :] * 1e-7
    angle = 1.25 * np.pi + 2 * np.arctan(slant)
    a, b = radius * np.cos(angle), radius * np.sin(angle)
    seen = logsumexp([a - b, b - a, a + b], axis=0)
    log_weights = 10 * (a - b) - 70 * seen - 1.0005 * np.log(0.0005 + radius**2 / 2)
    weights = np.exp(log_weights - log_weights.max()) * radius**2 * np.gradient(angle, axis=1)

    beta = estimate(
        build_table([0, 40, 30, 0]), prior="hierarchical", draws=200_000, seed=1
    ).sample.beta
    for edge in radius[[260, 300, 380], 0] * math.sqrt(radius[1, 0] / radius[0, 0]):
        beyond = np.linalg.norm(beta, axis=2) > edge
        exact = weights[radius[:, 0] > edge].sum() / weights.sum()
        assert abs(beyond.mean() - exact) < 4 * beyond.std() / math.sqrt(compute_ess(beyond))


@pytest.mark.parametrize("table", [FOUR_LISTS, THREE_BY_THREE])
def test_draws_do_not_depend_on_threads_or_on_what_the_cache_holds(monkeypatch, table):
    expected = estimate(table, draws=2_000, seed=3, threads=1).sample
    monkeypatch.setattr(cache, "CACHE_BYTES", 15_000)
    small_cache = estimate(table, draws=2_000, seed=3, threads=2).sample
    np.testing.assert_array_equal(expected.beta, small_cache.beta)
    np.testing.assert_array_equal(expected.log_size, small_cache.log_size)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(0, 60), min_size=21, max_size=21).filter(any))
def test_fast_transform_gives_the_mode_of_the_plain_likelihood(counts):
    table = build_table([0, 0, 0, *counts], g=("x", "y", "z"))
    problem = LogLinearProblem(table, build_model_space(table), "unit-information")
    beta, log_likelihood = find_mode(problem.posterior, np.ones(len(problem.space.terms), bool))
    coded = beta @ problem.design.conversion
    x = build_dense_design(table, problem.space.terms)
    log_p = x[3:] @ coded - logsumexp(x[3:] @ coded)
    gradient = (counts - sum(counts) * np.exp(log_p)) @ x[3:] - x.T @ x @ coded / len(x)
    assert log_likelihood == pytest.approx(counts @ log_p, abs=0.01)
    assert np.abs(gradient).max() < 1e-3


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.lists(st.integers(0, 80), min_size=7, max_size=7).filter(lambda y: sum(y) > 20))
def test_best_by_bic_matches_poisson_regression(counts):
    table, y = build_table([0, *counts]), np.array(counts)

    def compute_bic(pairs):
        x = np.c_[np.ones(7), build_dense_design(table, [(0,), (1,), (2,), *pairs])[1:]]
        fit = optimize.minimize(
            lambda b: np.exp(x @ b).sum() - y @ x @ b,
            np.zeros(x.shape[1]),
            jac=lambda b: (np.exp(x @ b) - y) @ x,
        )
        return 2 * fit.fun + x.shape[1] * math.log(y.sum())

    pairs = list(combinations(range(3), 2))
    minimum = min(map(compute_bic, chain.from_iterable(combinations(pairs, k) for k in range(4))))
    selected = [("ABC".index(name[0]), "ABC".index(name[2])) for name in best_by_bic(table)]
    assert compute_bic(selected) == pytest.approx(minimum, abs=0.02)


def test_best_by_bic_finds_a_strong_interaction_among_too_many_models_to_list():
    on = np.arange(64)[:, None] >> np.arange(6) & 1
    counts = np.rint(5000 * np.exp(-on.sum(axis=1) + on[:, 1] * on[:, 4])).astype(int)
    counts[0] = 0
    assert best_by_bic(build_table(counts)) == ("B:E",)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(1, 60), min_size=21, max_size=21), st.sampled_from([None, "B"]))
def test_mode_maximises_the_poisson_posterior_with_shared_terms_and_censoring(counts, censored):
    table = build_table([0, 0, 0, *counts], g=("x", "y", "z"))
    space = build_model_space(table, shared_dependence=True)
    problem = LogLinearProblem(table, space, DEFAULT, censored=censored)
    beta, _ = find_mode(problem.posterior, np.ones(len(space.terms), bool))
    x, y = problem.design.compute_rows(np.arange(3, 24)), np.array(counts)
    is_censored = np.isin(np.arange(3, 24), problem.censored_cells)

    def compute_score(intercept):
        means, masses = np.exp(intercept + x @ beta), np.arange(1, 61)[:, None] <= y
        masses = masses * stats.poisson.pmf(np.arange(1, 61)[:, None], means)
        return np.where(is_censored, np.arange(1, 61) @ masses / masses.sum(axis=0), y) - means

    intercept = optimize.brentq(lambda value: compute_score(value).sum(), -2, 4.5)
    assert compute_score(intercept) @ x == pytest.approx(beta, abs=1e-3)
