"""Studies with factors, observed data and users' functions, from the config to the tables."""

import json
import shutil
from functools import cache
from pathlib import Path

import msprime
import numpy as np
import pandas as pd
import pytest
from study.stages import declare_functions, parse_scenarios, run_study, select_rows

from popmc import study, theta
from popmc.errors import InputError
from popmc.study import resources
from popmc.study.analysis.tables import read_table, write_runs
from popmc.study.config import reserved
from popmc.study.problems.theta.moment_methods import run_moment_method

EXAMPLES = resources.ROOT / "examples"
STORED = Path(__file__).parents[1] / "data" / "format_version_1" / "study" / "results"
DNA = {"model": "jc69", "n": 5, "theta": 0.02, "sites": 100, "datasets": 4, "draws": 200}
LISTS = {"model": "lists", "population": 5000, "capture": [0.4, 0.4], "datasets": 4, "draws": 200}

USER_CODE = """
import numpy as np

def my_watterson(locus, theta, settings):
    matrix = locus.matrix
    variable = (matrix != matrix[0]).any(axis=0)
    matrix[:] = 0
    locus.patterns[:] = 0
    return variable.mean() / (1 / np.arange(1, locus.n)).sum()

def fixed_interval(locus, theta, settings):
    return 0.02, 0.01, None

def misordered(locus, theta, settings):
    return 0.1, 0.3, 0.2

def petersen(table, settings):
    _, first, second, both = table.counts[:, 0]
    return (first + both) * (second + both) / both

def singletons(design, rng):
    states = np.zeros((design["n"], design["sites"]), int)
    states[0, : design["variable"]] = rng.integers(1, 4)
    return states

def flat_counts(design, rng):
    return np.full(4, design["population"] // 4)

def squared_error(runs):
    return (runs["estimate"] - runs["truth"]) ** 2

def sample_size(runs):
    return runs["n"].iloc[0], 0.5
"""


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "mine.py").write_text(USER_CODE)
    return tmp_path


def test_factors_are_columns_of_every_table_and_runs_has_a_row_per_run(directory):
    sweep = DNA | {"n": [2, 3], "theta": [0.01, 0.02], "datasets": 2, "truth": True, "examples": 1}
    scenarios = {"s": sweep | {"methods": ["scaled", "watterson"]}}
    scenarios["l"] = LISTS | {"interactions": {"A:B": [0, 1]}, "methods": ["independence"]}
    tables = run_study(directory, scenarios)
    for name, table in tables.items():
        theta_column = "true_theta" if name in ("performance", "truth", "surfaces") else "theta"
        assert {"n", theta_column, "A:B"} <= set(table.columns), name
        assert set(table.columns) - {"A:B"} <= reserved.COLUMNS
    assert set(tables["performance"]["measure"]) <= reserved.MEASURES

    write_runs(directory / "runs.parquet", tables["runs"], {})
    runs = read_table(directory / "runs.parquet")
    swept, lists = runs[runs["scenario"] == "s"], runs[runs["scenario"] == "l"]
    assert swept.groupby(["n", "theta", "method"]).size().tolist() == [2] * 8
    assert swept["truth"].equals(swept["theta"]) and runs["failure"].isna().all()
    assert lists.groupby(["parameter", "truth", "A:B"]).size().to_dict() == {
        ("population", 5000, level): 4 for level in (0, 1)
    }
    assert ((runs["lower"] <= runs["estimate"]) & (runs["estimate"] <= runs["upper"])).all()


def test_a_level_gives_the_numbers_of_the_scenario_without_factors(directory):
    scenario = DNA | {"methods": ["tempered"]}
    plain = run_study(directory / "plain", {"s": scenario})["runs"]
    swept = run_study(directory / "swept", {"s": scenario | {"n": [3, 5]}})["runs"]
    assert swept.query("n == 5")["estimate"].tolist() == plain["estimate"].tolist()


def test_an_estimator_may_return_a_number_or_an_interval_and_may_overwrite_its_data(directory):
    estimators = declare_functions("my_watterson", "fixed_interval", "misordered")
    scenario = DNA | {"loci": [1, 2], "seeds": 2, "methods": ["watterson"]}
    tables = run_study(directory, {"s": scenario}, estimators=estimators)
    runs = tables["runs"].set_index("method")
    assert list(runs.loc["my_watterson", "estimate"]) == pytest.approx(
        list(runs.loc["watterson", "estimate"])
    )
    assert runs.loc["my_watterson", ["lower", "upper"]].isna().all(axis=None)
    assert select_rows(tables, "my_watterson", "coverage").empty
    assert set(runs.loc["fixed_interval"].query("loci == 1")["upper"]) == {np.inf}
    assert set(tables["failures"]["method"]) == {"misordered"}
    assert tables["performance"]["theta"].isna().all()


def test_lists_take_a_users_estimator_and_simulator_which_theta_scenarios_ignore(directory):
    simulator = declare_functions("flat_counts")["flat_counts"]
    scenarios = {
        "l": LISTS | {"simulator": simulator, "methods": ["petersen"]},
        "s": DNA | {"methods": ["tajima"]},
    }
    runs = run_study(directory, scenarios, estimators=declare_functions("petersen"))["runs"]
    assert runs.query("method == 'petersen'")["estimate"].tolist() == [5000] * 4


def test_a_simulators_parameters_are_factors(directory):
    simulator = declare_functions("singletons")["singletons"]
    scenario = DNA | {"simulator": simulator, "parameters": {"variable": [5, 10]}}
    runs = run_study(directory, {"s": scenario | {"methods": ["tajima"]}})["runs"]
    assert list(runs["estimate"]) == pytest.approx(list(runs["variable"] * (2 / 5) / 100))


def test_a_simulator_with_the_wrong_shape_is_named(directory):
    simulator = declare_functions("singletons")["singletons"]
    scenario = LISTS | {"simulator": simulator, "methods": ["averaged"]}
    (directory / "mine.py").write_text("def singletons(design, rng): return [1, 2, 3]")
    with pytest.raises(InputError, match=r"scenarios.s.simulator: .* shape \(3,\)"):
        run_study(directory, {"s": scenario})


def test_a_users_measure_is_averaged_over_runs_or_gives_its_own_error(directory):
    scenarios = {"s": DNA | {"n": [4], "methods": ["tajima"]}}
    measures = declare_functions("squared_error", "sample_size")
    rows = run_study(directory, scenarios, measures=measures)["performance"].set_index("measure")
    rmse, mse = (rows.loc[name] for name in ("estimate_rmse", "squared_error"))
    assert mse["estimate"] == pytest.approx(rmse["estimate"] ** 2)
    assert mse["mcse"] == pytest.approx(2 * rmse["estimate"] * rmse["mcse"])
    assert rows.loc["sample_size", ["estimate", "mcse"]].tolist() == [4, 0.5]
    with pytest.raises(InputError, match=r"measures\.bias: one of popmc's"):
        parse_scenarios(scenarios, directory, measures={"bias": measures["sample_size"]})


def test_observed_data_are_analysed_over_seeds_as_the_commands_read_them(directory):
    mice = {"data": str(EXAMPLES / "woodmouse.fasta"), "methods": ["watterson", "scaled"]}
    spina = {"model": "lists", "data": str(EXAMPLES / "spina.csv"), "methods": ["independence"]}
    shared = {"seeds": 3, "draws": 400}
    tables = run_study(directory, {"mice": mice | shared | {"truth": False}, "l": spina | shared})
    runs = tables["runs"].set_index("method")
    expected = theta.read(mice["data"]).details["watterson"]
    assert list(runs.loc["watterson", "estimate"]) == pytest.approx([expected] * 3)
    assert runs.loc["scaled", "estimate"].nunique() == 3
    assert runs["failure"].isna().all() and runs["truth"].isna().all()
    assert len(select_rows(tables, "scaled", "estimate_se")) == 1
    assert select_rows(tables, "scaled", "coverage").empty


def test_a_fit_replaces_the_simulated_model(directory):
    pair = {"model": "hky", "kappa": 50, "n": 2, "theta": 0.5, "sites": 400, "truth": False}
    fits = [
        {},
        {"model": "hky", "kappa": 50, "frequencies": [0.3, 0.2, 0.2, 0.3]},
        {"model": "jc69"},
    ]
    runs = run_study(directory, {"s": pair | {"fit": fits, "methods": ["exact"]}})["runs"]
    simulated, same, jc69 = runs["estimate"]
    assert same == pytest.approx(simulated) and jc69 < simulated


def test_a_fit_of_growth_adds_a_row_for_that_parameter(directory):
    scenario = DNA | {"n": 10, "sites": 1000, "growth": 200, "datasets": 2, "draws": 2000}
    scenario |= {"fit": {"growth": [None, 200, "auto"]}, "methods": ["tempered", "tajima"]}
    tables = run_study(directory, {"s": scenario})
    runs = tables["runs"]
    assert runs["failure"].isna().all()
    growth = runs[runs["parameter"] == "growth"]
    assert (
        growth[["fit", "method", "truth"]].values.tolist() == [["growth=auto", "tempered", 200]] * 2
    )
    assert (growth["lower"] < growth["upper"]).all()
    estimates = runs.query("method == 'tempered' and parameter == 'theta'").set_index("fit")[
        "estimate"
    ]
    assert (estimates["default"].to_numpy() < estimates["growth=200"].to_numpy()).all()
    assert "growth" in set(select_rows(tables, "tempered", "coverage")["parameter"])


@pytest.mark.parametrize("method", ["watterson", "tajima"])
def test_moment_methods_are_unbiased_and_cover_under_the_standard_model(method):
    results = [run_moment_method(method, data) for data in simulate_standard_samples()]
    estimates = np.array([result.estimate for result in results])
    assert abs(estimates.mean() - 6) < 4 * estimates.std() / np.sqrt(len(results))
    coverage = np.mean([result.lower <= 6 <= result.upper for result in results])
    assert abs(coverage - 0.95) < 4 * np.sqrt(0.95 * 0.05 / len(results))


@cache
def simulate_standard_samples():
    """Return 1,000 samples of 12 sequences at θ = 6."""
    genealogies = msprime.sim_ancestry(12, ploidy=1, num_replicates=1000, random_seed=1)
    mutated = (
        msprime.sim_mutations(tree, 3, model="binary", discrete_genome=False, random_seed=seed)
        for seed, tree in enumerate(genealogies, 1)
    )
    return [theta.Data((theta.InfiniteLocus(one.genotype_matrix().T > 0),)) for one in mutated]


def test_a_version_1_study_loads_with_the_runs_behind_its_tables(tmp_path):
    directory = shutil.copytree(STORED, tmp_path / "results")
    (current,) = directory.glob("raw/lists/runs/averaged/*/*.parquet")
    superseded = pd.read_parquet(current).assign(estimate=1.0, cpu_seconds=9.0)
    for digest in ("000", "fff"):
        (current.parents[1] / digest).mkdir()
        superseded.to_parquet(current.parents[1] / digest / current.name)

    result = study.load(directory)
    runs, tables = result.runs, result.tables
    assert len(runs) == tables["timings"]["runs"].sum()
    for method in ("averaged", "mine"):
        ratios = runs.query("method == @method").eval("estimate / truth")
        stored = select_rows(tables, method, "median_ratio")["estimate"].item()
        assert ratios.median() == pytest.approx(stored)

    shutil.rmtree(directory / "raw")
    assert len(result.claims) > 0
    with pytest.raises(InputError, match="Run the study again"):
        _ = result.runs


def test_load_refuses_a_directory_without_a_study_or_from_a_later_release(tmp_path):
    with pytest.raises(InputError, match="finished study"):
        study.load(tmp_path)
    (tmp_path / "provenance.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="later release"):
        study.load(tmp_path)
