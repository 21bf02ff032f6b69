import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

from popmc.montecarlo.batch_means import MAX_BATCH_COUNT, BatchSums
from popmc.montecarlo.diagnostics import estimate_pareto_k
from popmc.montecarlo.histogram import Histogram
from popmc.montecarlo.weights import WeightAccumulator

property_settings = settings(derandomize=True, deadline=None, max_examples=40)
seeds = st.integers(0, 2**32)


def split_blocks(array, size, axis):
    return np.split(array, np.arange(size, array.shape[axis], size), axis)


def simulate_repeated_draws(rng, chains, length, run_length):
    """Return normal draws, each repeated `run_length` times: their autocorrelation time."""
    return np.repeat(rng.standard_normal((chains, length // run_length)), run_length, axis=1)


@property_settings
@given(seeds, st.integers(2, 500), st.integers(1, 200), st.floats(-1e4, 1e4))
def test_running_sums_equal_those_of_all_weights_at_once(seed, draws, block, offset):
    logs = np.random.default_rng(seed).normal(size=(draws, 3)) * [0.1, 1, 5]
    accumulator = WeightAccumulator(3, draws)
    for chunk in split_blocks(logs + offset, block, 0):
        accumulator.add_block(chunk)
    summary, weights = accumulator.compute_summary(), np.exp(logs)
    assert summary.log_mean - offset == pytest.approx(np.log(weights.mean(axis=0)), abs=1e-9)
    se = weights.std(axis=0, ddof=1) / np.sqrt(draws) / weights.mean(axis=0)
    assert summary.se == pytest.approx(se, rel=1e-5)
    assert summary.ess == pytest.approx(weights.sum(axis=0) ** 2 / (weights**2).sum(axis=0))
    shapes = [estimate_pareto_k(column) for column in weights.T]
    assert summary.pareto_k == pytest.approx(shapes, abs=1e-5, nan_ok=True)


def test_zero_weights_fail_diagnostics_and_constant_ones_are_exact():
    accumulator = WeightAccumulator(2, 1000)
    accumulator.add_block(np.tile([-np.inf, -3.0], (1000, 1)))
    summary = accumulator.compute_summary()
    assert list(summary.log_mean) == [-np.inf, -3]
    assert list(summary.ess) == [0, 1000]
    assert summary.se[1] == 0
    assert list(summary.passes_diagnostics) == [False, True]


def test_weights_with_infinite_variance_fail_diagnostics_despite_a_large_ess():
    accumulator = WeightAccumulator(2, 100_000)
    accumulator.add_block(np.random.default_rng(0).exponential(size=(100_000, 1)) * [0.2, 0.65])
    summary = accumulator.compute_summary()
    assert summary.ess.min() > 200
    assert list(summary.passes_diagnostics) == [True, False]


def test_errors_of_chains_allow_for_autocorrelation_and_for_shared_draws():
    run_length, length, slopes = 20, 20_000, np.array([0.3, 0.4])
    draws = simulate_repeated_draws(np.random.default_rng(0), 4, length, run_length)
    accumulator = WeightAccumulator(2, length, chain_count=4)
    for chunk in split_blocks(draws[..., None] * slopes, 777, 1):
        accumulator.add_block(chunk)
    count, covariance = 4 * length / run_length, np.expm1(np.outer(slopes, slopes))
    # 312 batch means give a standard error to within about 6%.
    assert accumulator.compute_summary().se == pytest.approx(
        np.sqrt(np.diag(covariance) / count), rel=0.15
    )
    assert accumulator.compute_summary().ess == pytest.approx(count * np.exp(-(slopes**2)), rel=0.3)
    contrast = np.sqrt([1, -1] @ covariance @ [1, -1] / count)
    assert accumulator.compute_relative_se(0) == pytest.approx([0, contrast], rel=0.15)


@property_settings
@given(seeds, st.integers(1, 700), st.integers(1, 300), st.floats(0.01, 2))
def test_a_growing_histogram_equals_numpys(seed, length, block, width):
    values = np.random.default_rng(seed).normal(size=(2, length)).cumsum(axis=1) / 5
    histogram = Histogram(2, width)
    for chunk in split_blocks(values, block, 1):
        histogram.add_draws(chunk)
    edges = np.append(histogram.centres - width / 2, histogram.centres[-1] + width / 2)
    assert histogram.counts.sum() == values.size
    assert list(histogram.counts) == list(np.histogram(values, edges)[0])


def test_full_batches_merge_with_their_neighbours_in_time():
    values = np.random.default_rng(0).random((2, 4 * MAX_BATCH_COUNT))
    batches = BatchSums(2, 1)
    for chunk in split_blocks(values, 37, 1):
        batches.add_sparse(batches.draw_count, np.zeros(chunk.shape, int), chunk)
    assert batches.sums[..., 0] == pytest.approx(values.reshape(2, -1, 4).sum(axis=2))


def test_a_histogram_gives_the_mean_error_size_and_tail_of_the_draws_themselves():
    run_length, slope = 10, 0.5
    draws = simulate_repeated_draws(np.random.default_rng(0), 4, 30_000, run_length)
    histogram = Histogram(4, 0.01)
    histogram.add_draws(draws)
    log_sum, weights = histogram.normalise_weights(slope * histogram.centres[:, None])
    count = draws.size / run_length
    assert log_sum == pytest.approx(logsumexp(slope * draws), abs=1e-4)
    se = np.sqrt(histogram.batches.compute_variance(weights))
    assert se == pytest.approx(np.sqrt(np.expm1(slope**2) / count), rel=0.2)
    assert histogram.compute_ess(weights) == pytest.approx(count * np.exp(-(slope**2)), rel=0.4)
    shape = estimate_pareto_k(np.exp(slope * draws))
    assert histogram.estimate_pareto_k(weights) == pytest.approx(shape, abs=0.05)
