"""`popmc size` and `popmc.size.estimate`, as users call them."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from popmc.cli.main import main
from popmc.errors import InputError
from popmc.size import ListTable, estimate, read
from popmc.size.mcmc import sampler
from popmc.size.models import build_model_space

ROOT = Path(__file__).parents[2]
SPINA = ROOT / "examples" / "spina.csv"
SCOTLAND = ROOT / "examples" / "scotpwid.csv"


def build_table(*counts):
    return ListTable(tuple("ABCDEFGHIJ"[: len(counts).bit_length() - 1]), np.c_[list(counts)])


@pytest.fixture(scope="module")
def spina():
    return estimate(SPINA, prior="hierarchical", seed=1)


@pytest.mark.parametrize(
    ("path", "prior", "quantiles", "errors", "terms"),
    [
        # By importance sampling in each model, with code that shares nothing with popmc.
        (SPINA, "hierarchical", [725, 682.9, 795.1], [0.1] * 3, {"S1:S2": 0.271, "S2:eth": 0.027}),
        (SPINA, "unit-information", [725, 683, 796.1], [0.1] * 3, {"S1:S2": 0.28, "S1:eth": 0.261}),
        (SCOTLAND, "hierarchical", [31044, 25122, 39057], [40, 37, 77], {"S1:Region": 0.476}),
    ],
)
def test_default_run_converges_to_the_reference(path, prior, quantiles, errors, terms):
    result = estimate(path, prior=prior, seed=1)
    assert result.ess >= 10_000
    assert result.rhat < 1.01
    differences = np.subtract([result.median, *result.interval], quantiles)
    assert np.all(np.abs(differences) < 4 * np.hypot(result.se, errors))
    probabilities = result.terms.set_index("term")["probability"]
    assert probabilities[list(terms)].to_dict() == pytest.approx(terms, abs=0.03)


def test_stated_errors_match_the_spread_over_seeds():
    table = build_table(0, 2100, 1600, 420, 3000, 640, 560, 150)
    runs = [estimate(table, draws=4_000, seed=seed, threads=1) for seed in range(60)]
    values = np.array([[run.median, run.terms["probability"][0]] for run in runs])
    errors = np.array([[run.se[0], run.terms["se"][0]] for run in runs])
    ratios = values.std(axis=0, ddof=1) / np.sqrt((errors**2).mean(axis=0))
    assert np.all(np.abs(np.log(ratios)) < 4 / np.sqrt(2 * len(runs)))


def test_a_models_own_estimate_is_that_of_fitting_it_alone(spina):
    assert spina.models["probability"].sum() == pytest.approx(1)
    for row in spina.models.head(3).itertuples():
        alone = estimate(SPINA, prior="hierarchical", include=row.model, fixed=True, seed=2)
        assert row.median == pytest.approx(alone.median, abs=3)


def test_level_totals_are_proportional_to_counts_without_covariate_interactions():
    counts = np.outer([0, 900, 600, 300], [1, 3])
    result = estimate(ListTable(("A", "B"), counts, {"g": ("x", "y")}), max_order=1, seed=1)
    assert result.median == pytest.approx(4 * 1200 * 900 / 300, rel=0.005)  # Lincoln–Petersen
    assert result.levels["median"].tolist() == pytest.approx([3600, 10800], rel=0.01)
    assert "Two lists allow only independence" in result.report()


def test_predictive_check_rejects_only_the_model_that_misses_an_interaction(spina):
    assert spina.check.p_value > 0.05
    assert not spina.warnings
    assert "fit the table poorly" in estimate(SPINA, max_order=1, seed=1).report()


def test_report_says_when_the_leading_models_disagree():
    result = estimate(build_table(0, 40, 30, 6, 20, 0, 0, 0), prior="hierarchical", seed=1)
    assert result.converged
    assert "The leading models disagree" in result.report()


@pytest.mark.parametrize("prior", ["weakly-informative", "hierarchical"])
def test_lists_that_never_overlap_converge_and_say_what_the_data_cannot_give(tmp_path, prior):
    result = estimate(build_table(0, 40, 30, 0, 20, 0, 0, 0), prior=prior, seed=1, out=tmp_path)
    assert result.converged
    assert "only a lower bound" in result.report()


def test_ten_lists_recover_a_known_size():
    patterns = (np.random.default_rng(1).random((3000, 10)) < 0.1) @ (1 << np.arange(10))
    counts = np.bincount(patterns, minlength=1024)
    result = estimate(build_table(0, *counts[1:]), draws=200, seed=1)
    assert abs(result.median - 3000) < np.ptp(result.interval)


def test_include_forces_margins_and_exclude_removes_containing_terms():
    space = build_model_space(read(SPINA), 3, include="eth:S2:S1", exclude=["S1:S3"])
    assert space.list_interactions(space.forced) == ("S1:S2", "S1:eth", "S2:eth", "S1:S2:eth")
    assert [space.names[t] for t in space.optional] == ["S2:S3", "S3:eth", "S2:S3:eth"]
    assert len(list(space)) == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"include": "S1:S2:S3"}, "holds every list"),
        ({"include": "S1:S9"}, "'S9' is not a list or covariate"),
        ({"include": "S1:S2:eth", "exclude": "S1:S2"}, "`exclude` names"),
        ({"exclude": "S1"}, "main effects"),
        ({"max_order": 0}, "`max_order`"),
        ({"prior": "flat"}, "Choose from weakly-informative, hierarchical, unit-information"),
        ({"censored": "eth"}, "`censored`: 'eth' is not a list"),
        ({"prior_range": "900:800"}, "LO < HI"),
        ({"prior_range": (100, 600)}, "already holds 621"),
        ({"draws": 10**10}, "limit"),
        ({"draws": 0}, "`draws`: expected an integer"),
        ({"seed": 1.5}, "`seed`: expected an integer"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        estimate(SPINA, **options)


def test_too_large_a_model_is_refused():
    with pytest.raises(InputError, match="limit of 300 coefficients"):
        estimate(build_table(*range(1024)), max_order=9)


def test_long_runs_are_thinned_to_bound_memory(monkeypatch):
    monkeypatch.setattr(sampler, "MAX_STORED_DRAWS", 30_000)
    result = estimate(build_table(0, 40, 30, 6, 20, 0, 0, 0), prior="hierarchical", seed=1)
    assert result.converged
    assert result.sample.log_size.size <= 30_000 < result.draws


def test_a_run_that_cannot_converge_exits_3_and_gives_no_number(tmp_path, monkeypatch, capsys):
    command = ["size", str(SPINA), "--prior", "hierarchical", "--seed", "1", "--out", str(tmp_path)]
    assert main(command) == 0
    assert "median 725" in capsys.readouterr().out
    monkeypatch.setattr(sampler, "MAX_WORK", 1e6)
    assert main(command) == 3
    assert "median" not in capsys.readouterr().out
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["median"], summary["interval"]) == (None, [None, None])
    assert not (tmp_path / "models.csv").exists()


@pytest.mark.parametrize("draws", ["1", "500"])
def test_a_short_run_on_request_exits_0_and_is_flagged(tmp_path, capsys, draws):
    assert main(["size", str(SPINA), "--draws", draws, "--seed", "1", "--out", str(tmp_path)]) == 0
    assert "Not converged" in capsys.readouterr().out
    assert json.loads((tmp_path / "summary.json").read_text())["converged"] is False


def test_results_never_overwrite_the_table(tmp_path):
    table = tmp_path / "terms.csv"
    table.write_bytes(SPINA.read_bytes())
    assert main(["size", str(table), "--out", str(tmp_path)]) == 2
    assert table.read_bytes() == SPINA.read_bytes()


def test_names_stay_text_in_tables_and_the_plot(tmp_path):
    table = pd.read_csv(SPINA).rename(columns={"S2": r"=$\bad{$", "S3": "N"})
    estimate(table.replace("other", "@x"), draws=2_000, seed=1, out=tmp_path)
    for path in tmp_path.glob("*.?sv"):
        cells = pd.read_csv(
            path, sep="\t" if path.suffix == ".tsv" else ",", header=None, dtype=str
        )
        assert not cells.stack().dropna().str.match("[=@]").any()
    assert r"'=$\bad{$:N" in pd.read_csv(tmp_path / "terms.csv")["term"].tolist()


def test_the_manuals_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    commands = re.findall(r"^popmc (size examples/spina.*)", Path("docs/size.md").read_text(), re.M)
    assert commands
    for command in commands:
        assert main([*shlex.split(command, comments=True), "--out", str(tmp_path)]) == 0


def test_a_list_with_a_colon_in_its_name_can_be_named_in_a_term():
    table = ListTable(("S1", "S1: births", "S2"), np.ones((8, 1), int))
    space = build_model_space(table, include="S1: births : S2", fixed=True)
    assert space.terms[-1] == (1, 2)
