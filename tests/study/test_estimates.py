"""The measures of estimates and intervals, against the formulas that rsimsum's `simsum` uses."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from popmc.study.analysis.estimates import (
    compute_estimate_measures,
    estimate_relative_precision,
    tabulate_estimates,
)
from popmc.study.analysis.measures import estimate_proportion


def make_runs(estimate, lower, upper, truth=2.0, has_interval=True):
    columns = {"estimate": estimate, "lower": lower, "upper": upper, "has_interval": has_interval}
    raw = pd.DataFrame({"dataset": range(len(estimate)), "seed": 0, "failure": None} | columns)
    return next(tabulate_estimates(raw, {"theta": truth}))


def compute_measures(runs):
    return {name: one for name, one in compute_estimate_measures(runs, "dataset") if one.replicates}


def test_measures_and_their_errors_agree_with_rsimsum():
    count, truth = 20_000, 10.0
    first, noise = np.random.default_rng(1).normal(size=(2, count))
    values, other_values = truth + 0.7 + first, truth + first + 0.8 * noise
    runs = make_runs(values, values - 1.7, values + 1.7, truth)
    actual = compute_measures(runs)
    reference = make_runs(other_values, np.nan, np.nan, truth)
    actual["relative_precision"] = estimate_relative_precision(runs, reference, "dataset")

    sd, squares = values.std(ddof=1), (values - truth) ** 2
    rmse, mse_error = np.sqrt(squares.mean()), squares.std(ddof=1) / np.sqrt(count)
    coverage, centred = (np.mean(abs(values - centre) <= 1.7) for centre in (truth, values.mean()))
    ratio, rho = other_values.var() / values.var(), np.corrcoef(values, other_values)[0, 1]
    identical = {
        "bias": (values.mean() - truth, sd / np.sqrt(count)),
        "relative_bias": (values.mean() / truth - 1, sd / truth / np.sqrt(count)),
        "estimate_rmse": (rmse, mse_error / (2 * rmse)),
        "relative_estimate_rmse": (rmse / truth, mse_error / (2 * rmse * truth)),
        "coverage": (coverage, np.sqrt(coverage * (1 - coverage) / count)),
        "bias_eliminated_coverage": (centred, np.sqrt(centred * (1 - centred) / count)),
    }
    # rsimsum's errors of these assume normality. Ours use fourth moments, known here to about 1%.
    asymptotic = {
        "estimate_se": (sd, sd / np.sqrt(2 * (count - 1))),
        "relative_precision": (
            100 * (ratio - 1),
            200 * ratio * np.sqrt((1 - rho**2) / (count - 1)),
        ),
    }
    for name, (estimate, mcse) in (identical | asymptotic).items():
        assert actual[name].estimate == pytest.approx(estimate, rel=1e-9), name
        tolerance = 1 / count if name in identical else 0.04
        assert actual[name].mcse == pytest.approx(mcse, rel=tolerance), name


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.booleans(), min_size=1, max_size=40))
def test_a_proportion_of_independent_replicates_has_wilsons_interval(events):
    events = np.array(events)
    measure = estimate_proportion(events, np.ones_like(events), np.arange(len(events)))
    expected = binomtest(int(events.sum()), len(events)).proportion_ci(method="wilson")
    assert measure.get_interval() == pytest.approx(tuple(expected), abs=1e-9)


def test_seeds_that_repeat_their_data_sets_outcome_do_not_narrow_the_interval():
    events, clusters = np.repeat(np.arange(10) < 7, 50), np.repeat(np.arange(10), 50)
    measure = estimate_proportion(events, np.ones_like(events), clusters)
    expected = binomtest(7, 10).proportion_ci(method="wilson")
    assert measure.get_interval() == pytest.approx(tuple(expected))


def test_a_coverage_of_ten_in_ten_has_a_binomial_interval_and_a_positive_error():
    coverage = compute_measures(make_runs(np.full(10, 2.0), 1, 3))["coverage"]
    assert coverage.get_interval() == pytest.approx((0.7225, 1), abs=1e-4)
    assert coverage.mcse == pytest.approx(0.0708, abs=1e-4)


def test_a_missing_end_is_open_and_a_missing_maximum_counts_in_the_median():
    estimate = [1, 3, np.inf, np.inf, np.inf]
    actual = compute_measures(make_runs(estimate, [0.5, 2.5, 1, 3, 3], [3, 4, *[np.nan] * 3]))
    assert actual["coverage"].estimate == 2 / 5
    assert actual["no_estimate"].estimate == actual["open_interval"].estimate == 3 / 5
    assert actual["median_ratio"].estimate == np.inf
    assert actual["median_ratio"].get_interval() == (-np.inf, np.inf)
    assert (actual["relative_bias"].estimate, actual["relative_bias"].replicates) == (0, 2)


def test_estimates_of_zero_count_in_the_bias_and_no_interval_gives_no_coverage():
    actual = compute_measures(make_runs([0.0, 4.0], np.nan, np.nan, has_interval=False))
    assert actual["relative_bias"].estimate == 0
    assert not {"coverage", "bias_eliminated_coverage", "interval_width"} & actual.keys()


def test_an_unknown_truth_leaves_the_mean_and_the_spread():
    actual = compute_measures(make_runs([1.0, 3.0], 0.5, 4, truth=np.nan))
    assert (actual["mean_estimate"].estimate, actual["estimate_se"].estimate) == (2, np.sqrt(2))
    assert not {"coverage", "bias", "median_ratio"} & actual.keys()
