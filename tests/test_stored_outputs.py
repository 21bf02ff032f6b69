"""Configs and results of format version 1 still open, and new results keep their fields."""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from popmc import study, theta
from popmc.cli.main import main

EXAMPLES = Path(__file__).parents[1] / "examples"
STORED = Path(__file__).parent / "data" / "format_version_1"
COMMANDS = {
    "theta": [str(EXAMPLES / "haplotypes.csv"), "--method", "posterior", "--theta", "1:16:5"],
    "size": [str(EXAMPLES / "spina.csv"), "--prior", "unit-information"],
}
FIGURE_NAMES = (
    *("walls", "missing_data", "false_comfort", "one_driving_value", "methods", "coverage"),
    *("population_size", "bias", "zip"),
)


@pytest.fixture
def stored_copy(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


def run_command(command, output_directory):
    options = ["--draws", "4000", "--seed", "1", "--threads", "1", "--out", str(output_directory)]
    return main([command, *COMMANDS[command], *options])


def read_summary(directory):
    return json.loads((directory / "summary.json").read_bytes())


def read_columns(path):
    return set(pd.read_csv(path, sep="\t" if path.suffix == ".tsv" else ",").columns)


@pytest.mark.parametrize(
    ("command", "key", "error_key"), [("theta", "mle", None), ("size", "median", "median_se")]
)
def test_a_rerun_replaces_stored_results_and_keeps_every_field(
    stored_copy, command, key, error_key
):
    assert run_command(command, stored_copy / command) == 0
    stored, current = read_summary(STORED / command), read_summary(stored_copy / command)
    assert current["draws"] == 4000 != stored["draws"]
    assert current["format_version"] == 1
    # The changelog gives the upgrade step for the one field that moved.
    fields = {
        name.replace("data.constant_size_p", "constant_size_p")
        for name in pd.json_normalize(stored)
    }
    assert fields <= set(pd.json_normalize(current))
    # log θ has a posterior sd of 0.4 and 92 effective draws in the stored run.
    standard_error = stored[error_key] if error_key else stored[key] * 0.4 / np.sqrt(92)
    assert current[key] == pytest.approx(stored[key], abs=4 * standard_error)
    for path in (STORED / command).glob("*.[ct]sv"):
        assert read_columns(path) <= read_columns(stored_copy / command / path.name), path.name


@pytest.mark.parametrize(("command", "other_command"), [("theta", "size"), ("size", "theta")])
def test_stored_results_are_not_overwritten_by_another_command(stored_copy, command, other_command):
    assert run_command(other_command, stored_copy / command) == 2
    assert read_summary(stored_copy / command) == read_summary(STORED / command)


def test_a_stored_study_opens_with_every_row_and_column():
    result = study.StudyResult(STORED / "study" / "results")
    tables = result.tables
    for path in (result.out / "tables").glob("*.csv"):
        assert read_columns(path) <= set(tables[path.stem].columns)
        assert len(tables[path.stem]) == len(pd.read_csv(path))
    assert result.claims["verdict"].notna().all()


@pytest.mark.parametrize("name", FIGURE_NAMES)
def test_each_figure_is_drawn_from_a_stored_study(name):
    figure = study.StudyResult(STORED / "study" / "results").plot(name)
    assert figure.axes


def test_a_figure_that_a_stored_study_does_not_test_is_refused():
    with pytest.raises(ValueError, match="no scenario for figure 'wall'"):
        study.StudyResult(STORED / "study" / "results").plot("wall")


def test_a_stored_config_plans_its_jobs_over_its_stored_results(stored_copy, capfd):
    study.run(stored_copy / "study/config.yaml", stored_copy / "study/results", ["--dry-run"])
    plan = "".join(capfd.readouterr())
    for method in ("scaled", "sd", "mine", "averaged", "independence"):
        assert f"/{method}/" in plan


def test_a_stored_custom_estimator_agrees_with_the_exact_likelihood():
    estimator = runpy.run_path(str(STORED / "study" / "own_estimator.py"))["two_drivers"]
    locus = theta.InfiniteLocus(np.array([[1, 0], [1, 0], [0, 1], [0, 0]], bool))
    options = {"theta": [0.5, 1, 2, 4], "theta0": 1, "draws": 4000, "seed": 1}
    surface = theta.estimate(locus, method=estimator, **options).surface
    expected = theta.estimate(locus, method="exact", theta=options["theta"]).surface["loglik"]
    assert ((surface["loglik"] - expected).abs() <= 4 * surface["se"]).all()
