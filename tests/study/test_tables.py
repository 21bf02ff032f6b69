"""The study's stages, called in this process."""

import json
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from study.stages import declare_functions, run_study, select_rows

from popmc.study import resources
from popmc.study.execution.storage import write_atomically

ALLELES = {"model": "k-alleles", "n": 6, "theta": 1, "grid": [0.3, 1, 3], "draws": 400}
LISTS = {"model": "lists", "population": 300, "capture": [0.3] * 3, "draws": 400}

ESTIMATORS = """
import numpy as np
from popmc.theta import exact
from popmc.theta.method import Estimate

def too_high(locus, theta, settings):
    return Estimate(exact.log_likelihood(locus, theta) + 0.5, np.full(len(theta), 0.01))

def flaky(locus, theta, settings):
    if settings.seed % 2:
        raise ValueError("odd seed")
    return too_high(locus, theta, settings)

def broken(locus, theta, settings):
    return None

def peaks_at_twice_theta0(locus, theta, settings):
    return Estimate(-np.log(theta / (2 * settings.theta0)) ** 2, np.zeros(len(theta)))
"""


def run_stages(directory, scenarios, estimator_names=None, **top_level_keys):
    if estimator_names:
        (directory / "mine.py").write_text(ESTIMATORS)
        top_level_keys["estimators"] = declare_functions(*estimator_names)
    return run_study(directory, scenarios, **top_level_keys)


def test_numbers_depend_neither_on_batches_nor_on_what_else_is_in_the_study(tmp_path):
    alleles = ALLELES | {"datasets": 3, "seeds": 3, "examples": 4, "methods": ["gt", "tempered"]}
    lists = LISTS | {"datasets": 3, "methods": ["averaged", "best-bic"]}
    single = run_stages(tmp_path / "single", {"alleles": alleles, "lists": lists})
    more = {"other": alleles, "alleles": alleles | {"methods": ["gt", "sd", "tempered"]}}
    batched = run_stages(tmp_path / "batched", more | {"lists": lists}, batch=2)
    for name in ("performance", "surfaces", "truth", "runs"):
        common = batched[name].query("scenario != 'other'")
        common = common.query("method != 'sd'") if "method" in common else common
        assert len(common) > 0
        pd.testing.assert_frame_equal(common.reset_index(drop=True), single[name], check_exact=True)
    assert single["failures"].empty


def test_a_known_error_is_measured_absolutely_and_cancels_in_ratios(tmp_path):
    scenario = ALLELES | {"datasets": 2, "seeds": 2, "methods": ["exact"]}
    tables = run_stages(tmp_path, {"s": scenario}, estimator_names=["too_high"])
    for method, measure, expected in [
        ("too_high", "bias_log", 0.5),
        ("too_high", "bias_likelihood", np.expm1(0.5)),
        ("too_high", "relative_rmse", 0),
        ("too_high", "wrong", 1),
        ("exact", "rmse", 0),
        ("exact", "wrong", 0),
    ]:
        assert list(select_rows(tables, method, measure)["estimate"]) == pytest.approx(
            [expected] * 3
        )


def test_failed_replicates_are_counted_and_the_rest_go_on(tmp_path):
    scenario = ALLELES | {"seeds": 20, "methods": ["exact"]}
    tables = run_stages(tmp_path, {"s": scenario}, estimator_names=["flaky", "broken"])
    failures = tables["failures"].set_index("method")
    assert failures.loc["flaky", "message"] == "ValueError: odd seed"
    bias = select_rows(tables, "flaky", "bias_log")
    assert set(bias["failed"]) == {failures.loc["flaky", "count"]}
    assert set(bias["failed"] + bias["replicates"]) == {20}
    assert list(select_rows(tables, "broken", "failure")["estimate"]) == [1]


def test_each_round_is_driven_from_the_estimate_of_the_round_before(tmp_path):
    method = {"method": "peaks_at_twice_theta0", "rounds": 3}
    scenario = ALLELES | {"grid": [0.5, 1, 2, 4, 8, 16, 32], "truth": False, "methods": [method]}
    tables = run_stages(tmp_path, {"s": scenario}, estimator_names=[method["method"]])
    estimates = select_rows(tables, method["method"], "median_ratio")["estimate"]
    assert list(estimates) == pytest.approx([2, 4, 8], rel=0.02)


def test_beyond_the_solvers_truth_is_a_confirmed_long_run_whose_error_is_carried(tmp_path):
    dna = {"model": "jc69", "n": 12, "sites": 200, "theta": 0.02, "grid": [0.01, 0.02, 0.04]}
    dna |= {"draws": 20_000, "seeds": 4, "truth_draws": 4000, "methods": ["tempered"]}
    tables = run_stages(tmp_path, {"s": dna})
    truth = tables["truth"]
    assert set(truth["source"]) == {"auto"} and truth["confirmed"].all()
    assert list(truth["se"] > 0) == [True, False, True]
    bias = select_rows(tables, "tempered", "bias_log")
    assert np.all(bias["mcse"].to_numpy() >= truth["se"].to_numpy())
    assert np.all(bias["estimate"].abs() <= 4 * bias["mcse"])


def test_exact_moments_are_tabulated_with_the_observed_ones(tmp_path):
    pair = {"model": "jc69", "n": 2, "theta": 1, "segregating": 1, "grid": [1.5, 2]}
    pair |= {"draws": [100, 200], "moments": True, "methods": ["scaled-iid"]}
    moments = select_rows(run_stages(tmp_path, {"s": pair}), "scaled-iid", "exact_weight_moment")
    assert list(moments["estimate"]) == pytest.approx([1, 1.371, np.inf] * 2, abs=5e-4)


def test_the_example_estimator_is_unbiased_for_the_exact_likelihood(tmp_path):
    shutil.copy(resources.ROOT / "config" / "own_estimator.py", tmp_path)
    scenario = ALLELES | {"model": "infinite-sites", "segregating": 4, "seeds": 40}
    estimators = {"mine": {"file": "own_estimator.py", "function": "two_drivers"}}
    tables = run_stages(tmp_path, {"s": scenario | {"methods": ["exact"]}}, estimators=estimators)
    bias = select_rows(tables, "mine", "bias_likelihood")
    assert list(bias["replicates"]) == [40] * 3
    assert np.all(bias["estimate"].abs() < 4 * bias["mcse"])


def test_a_raw_file_records_its_settings_seed_and_versions(tmp_path):
    run_stages(tmp_path, {"s": ALLELES | {"methods": ["exact"]}})
    (path,) = tmp_path.glob("raw/s/runs/exact/*/*.parquet")
    record = json.loads(pq.read_metadata(path).metadata[b"popmc"])
    assert (record["format_version"], record["seed"]) == (1, 1)
    assert record["versions"]["numpy"] == np.__version__
    assert record["config"]["design"]["n"] == 6


def test_an_interrupted_write_leaves_the_old_file_intact(tmp_path):
    (tmp_path / "table.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), write_atomically(tmp_path / "table.csv") as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
