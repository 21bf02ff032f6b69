from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from popmc.study.analysis import measures, performance


def make_independent(values):
    return np.array(values, float), np.arange(len(values))


def test_independent_replicates_get_the_usual_standard_error():
    assert measures.estimate_mean(*make_independent([1, 2, 6, np.nan]))[:3] == pytest.approx(
        (3, np.sqrt(7 / 3), 3)
    )


@pytest.mark.parametrize(
    "measure",
    [
        measures.estimate_mean,
        measures.estimate_root_mean_square,
        measures.estimate_standard_deviation,
        measures.estimate_quantile,
        partial(measures.estimate_quantile, level=0.9),
    ],
)
@pytest.mark.parametrize("seeds", [1, 5])
def test_monte_carlo_errors_match_the_spread_over_repeated_studies(measure, seeds):
    rng = np.random.default_rng(1)
    clusters = np.repeat(np.arange(200), seeds)
    studies = np.array(
        [
            measure(rng.normal(size=200)[clusters] + rng.normal(0, 0.3, clusters.size), clusters)
            for _ in range(500)
        ]
    )
    # The spread of 500 estimates is itself known to 1/√1000.
    assert studies[:, 1].mean() == pytest.approx(studies[:, 0].std(), rel=4 / np.sqrt(1000))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=30), st.floats(0, 1))
def test_quantiles_are_numpys(values, level):
    estimate = measures.estimate_quantile(*make_independent(values), level).estimate
    assert estimate == pytest.approx(np.quantile(values, level), abs=1e-6)


def test_an_infinite_error_is_counted_and_not_dropped():
    errors = make_independent([-np.inf, 1, 2])
    assert measures.estimate_mean(*errors).estimate == -np.inf
    assert measures.estimate_root_mean_square(*errors).estimate == np.inf
    assert measures.estimate_quantile(*errors).estimate == 1


def test_a_false_negative_rate_is_a_proportion_among_the_wrong_values():
    error, clusters = make_independent([0.1, 1, 1, 1, 1])
    errors = performance.Errors(error, np.full(5, 0.1), np.array([0, 0, 0, 0, 0.3]), error)
    diagnostics = performance.Diagnostics(
        ess=np.array([500, 500, 500, 5, 500]),
        pareto_k=np.array([0, np.nan, 0.9, 0.9, 0]),
        reliable=np.array([True, True, False, False, True]),
    )
    results = dict(performance.compute_false_negative_rates(errors, diagnostics, clusters))
    assert results["wrong"].estimate == 3 / 5  # the truth's own error excuses the last
    assert results["ess_passes_wrong"].estimate == 2 / 3
    assert results["both_pass_wrong"].estimate == results["wrong_if_reliable"].estimate == 1 / 3
