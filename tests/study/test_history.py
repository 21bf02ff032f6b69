"""Scenarios with `times`: their true θ(t), their tables, and their claims and figure."""

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid, trapezoid
from study.ideal import create_empty_tables, replace_performance
from study.stages import parse_scenarios, run_study, select_rows

from popmc.errors import InputError
from popmc.study.execution.batches import simulate_dataset
from popmc.study.reporting import catalog, plots
from popmc.study.reporting.claims import CLAIMS

METHODS = ["skyline", "constant", "exponential"]
HISTORY = {"model": "infinite-sites", "n": 10, "theta": 20, "times": [0, 0.5, 2]}
HISTORY |= {"growth_range": [0, 2], "draws": 200, "datasets": 2, "methods": METHODS}
EPOCHS = [{"start_size": 200, "end_time": 400}, {"start_size": 1000}]
EXPANSION = {"time_units": "generations", "demes": [{"name": "A", "epochs": EPOCHS}]}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    scenarios = {
        "expansion": HISTORY | {"demography": EXPANSION},
        "monomorphic": HISTORY | {"theta": 1e-6, "methods": ["skyline"]},
    }
    return create_empty_tables() | run_study(tmp_path_factory.mktemp("history"), scenarios)


@pytest.mark.parametrize("keys", [{"growth": 0.3}, {"demography": EXPANSION}])
def test_the_true_history_predicts_the_simulated_pairwise_differences(keys):
    times = np.linspace(0.01, 4, 50) ** 2
    (condition,) = parse_scenarios(
        {"pair": HISTORY | keys | {"n": 2, "times": times.tolist()}}
    ).conditions
    rates = 2 / np.array(list(condition.true_values.values()))
    expected = 2 * trapezoid(np.exp(-cumulative_trapezoid(rates, times, initial=0)), times)
    counts = [simulate_dataset(condition, index)[0].shape[1] for index in range(300)]
    assert np.mean(counts) == pytest.approx(expected, abs=4 * np.std(counts) / np.sqrt(300))


def test_runs_have_a_row_per_time_which_the_history_measures_pool(tables):
    runs = tables["runs"].query("scenario == 'expansion'")
    assert set(runs["parameter"]) == {"theta(0)", "theta(0.5)", "theta(2)"}
    distinct_counts = runs.query("dataset == 0").groupby("method")["estimate"].nunique()
    assert distinct_counts.to_dict() == {"skyline": 3, "constant": 1, "exponential": 3}
    for method, part in runs.groupby("method"):
        pooled = select_rows(tables, method, "rmse_log_ratio").query("parameter == 'history'")
        expected = np.sqrt(np.mean(np.log(part["estimate"] / part["truth"]) ** 2))
        assert pooled["estimate"].tolist() == pytest.approx([expected])


def test_the_only_figure_has_each_method_and_counts_failed_runs(tables):
    assert catalog.list_figures(tables.design, {}) == ["size_history"]
    legend = plots.draw_figure("size_history", tables, {}, {}).legends[0]
    assert set(METHODS) <= {text.get_text() for text in legend.texts}
    assert legend.get_title().get_text().startswith("2 runs failed")


@pytest.mark.parametrize(
    ("claim", "method", "supporting", "contradicting"),
    [
        ("constant_size_misses_history", "constant", 0.2, 0.99),
        ("skyline_reduces_error", "skyline", 0.2, 0.99),
        ("skyline_covers_better", "exponential", 0.2, 0.99),
        ("skyline_covers", "skyline", 0.99, 0.2),
    ],
)
def test_a_verdict_follows_the_measurements(tables, claim, method, supporting, contradicting):
    tables = tables | {"scenarios": tables["scenarios"].assign(datasets=1000)}
    tables = replace_performance(tables, "failed == 0", estimate=0.5, mcse=0.01, replicates=1000)
    for value, verdict in ((supporting, "supported"), (contradicting, "contradicted")):
        changed = replace_performance(tables, f"method == '{method}'", estimate=value)
        assert CLAIMS[claim].evaluate(changed)["verdict"] == verdict


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"methods": ["tempered"]}, "unknown method 'tempered'"),
        ({"methods": [{"method": "skyline", "rounds": 2}]}, "`rounds` do not apply"),
        ({"growth_range": [2, 0]}, "growth_range: give the lower bound"),
        ({"growth_range": None}, "'growth_range' is a required"),
        ({"fit": {"growth": "auto"}}, "fit.growth: with `times`"),
        ({"grid": [1, 2]}, "grid: does not apply"),
        ({"times": None}, "growth_range: applies only"),
    ],
)
def test_a_bad_scenario_is_refused_by_its_key(keys, message):
    scenario = {name: value for name, value in (HISTORY | keys).items() if value is not None}
    with pytest.raises(InputError, match=message):
        parse_scenarios({"mine": scenario})
