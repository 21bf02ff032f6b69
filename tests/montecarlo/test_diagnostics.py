import numpy as np
import pytest
from arviz_stats.base import array_stats as arviz
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from popmc.montecarlo import diagnostics

AXES = {"chain_axis": 0, "draw_axis": 1}


def simulate_ar1(rho, shape, seed=0):
    """Return a stationary AR(1) process with unit innovations."""
    noise = np.random.default_rng(seed).standard_normal(shape)
    noise[..., 0] /= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], noise)


@pytest.mark.parametrize("rho", [-0.3, 0, 0.5, 0.9])
def test_autocorrelation_time_of_an_ar1_process_is_its_theoretical_one(rho):
    times = diagnostics.compute_autocorrelation_time(simulate_ar1(rho, (40, 4, 4000)))
    # Geyer's rule stops at the first negative pair, which biases it by a few percent.
    assert times.mean() == pytest.approx((1 + rho) / (1 - rho), rel=0.05)


def test_the_error_of_a_correlated_mean_covers_95_percent():
    draws = simulate_ar1(0.8, (1000, 4, 500))
    z = draws.mean(axis=(1, 2)) / np.sqrt(diagnostics.compute_mean_variance(draws))
    assert np.mean(np.abs(z) < 1.96) == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / 1000))


@pytest.mark.parametrize("rho", [0, 0.6, 0.95])
@pytest.mark.parametrize("shift", [0, 1])
def test_effective_sizes_and_rhat_agree_with_arviz(rho, shift):
    draws = np.exp(0.2 * (simulate_ar1(rho, (4, 2000)) + shift * np.arange(4)[:, None]))
    mean, bulk = (arviz.ess(draws, method=method, **AXES) for method in ("mean", "bulk"))
    assert diagnostics.compute_ess(draws) == pytest.approx(mean, rel=0.02)
    assert diagnostics.compute_rank_ess(draws) == pytest.approx(bulk, rel=0.02)
    assert diagnostics.compute_rhat(draws) == pytest.approx(arviz.rhat(draws, **AXES), abs=1e-4)


def test_rhat_detects_chains_that_differ_in_scale_alone():
    draws = simulate_ar1(0, (4, 1000))
    assert diagnostics.compute_rhat(draws) < 1.01
    assert diagnostics.compute_rhat(draws * [[1], [1], [1], [4]]) > 1.1


def test_constant_chains_at_different_values_have_at_most_one_effective_draw_per_half():
    draws = np.repeat(np.arange(4.0)[:, None], 500, axis=1)
    assert diagnostics.compute_rhat(draws) == np.inf
    assert diagnostics.compute_ess(draws) <= 8


def test_constant_draws_have_no_error_and_no_tail():
    draws = np.full((4, 100), 0.1)
    assert diagnostics.compute_ess(draws) == 400
    assert diagnostics.compute_mean_variance(draws) < 1e-30
    assert np.isnan(diagnostics.estimate_pareto_k(draws))


@pytest.mark.parametrize("shape", [0.2, 0.5, 0.9])
def test_pareto_shape_recovers_a_known_tail_and_agrees_with_arviz(shape):
    weights = np.random.default_rng(1).random(100_000) ** -shape
    pareto_k = diagnostics.estimate_pareto_k(weights)
    error = (1 + shape) / np.sqrt(diagnostics.compute_tail_length(len(weights)))
    assert pareto_k == pytest.approx(shape, abs=4 * error)
    expected = arviz.pareto_khat(weights[None], r_eff=1, tail="right", **AXES)
    assert pareto_k == pytest.approx(expected, abs=0.01)


def test_bounded_weights_have_a_negative_shape():
    assert diagnostics.estimate_pareto_k(np.random.default_rng(2).random(10_000)) < 0


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 2**32), st.integers(30, 300), st.floats(1e-6, 1e6), st.floats(-100, 100))
def test_diagnostics_do_not_depend_on_units(seed, length, scale, shift):
    draws = np.exp(simulate_ar1(0.5, (3, length), seed))
    for diagnostic in (diagnostics.compute_ess, diagnostics.estimate_pareto_k):
        assert diagnostic(scale * (draws + shift)) == pytest.approx(
            diagnostic(draws), rel=1e-6, abs=1e-6
        )
    assert diagnostics.compute_rank_ess(draws**3) == diagnostics.compute_rank_ess(draws)
