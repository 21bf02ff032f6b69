"""Several config files and `--config` values, merged into one study."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from popmc.cli.main import main
from popmc.study import resources
from popmc.study.config.loading import load_config, parse_overrides
from popmc.study.config.parsing import read_study
from popmc.study.config.validation import normalise_numbers

SMOKE = resources.ROOT / "config" / "smoke.yaml"
SCALARS = st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.floats(1e-12, 1e12)


def test_later_files_and_overrides_change_only_the_keys_that_they_name(tmp_path):
    (tmp_path / "more.yaml").write_text("{seed: 5, scenarios: {pair: {seeds: 7, draws: 50}}}")
    overrides = parse_overrides(["seed=6", "scenarios={pair: {draws: 60, title: 2020}}"])
    expected = yaml.safe_load(SMOKE.read_bytes()) | {"seed": 6}
    expected["scenarios"]["pair"] |= {"seeds": 7, "draws": 60, "title": "2020"}
    assert read_study(SMOKE, tmp_path / "more.yaml", overrides=overrides).config == expected


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(SCALARS))
def test_nested_override_values_keep_their_types(values):
    overrides = parse_overrides([f"scenarios={{pair: {{theta0: {json.dumps(values)}}}}}"])
    config = normalise_numbers(load_config([], overrides))
    assert config["scenarios"]["pair"]["theta0"] == values


def test_a_path_is_relative_to_the_file_that_names_it(tmp_path):
    (tmp_path / "mine.py").write_text("def estimate_theta(): ...")
    (tmp_path / "more.yaml").write_text(
        "estimators: {a: {file: mine.py, function: estimate_theta}}"
    )
    config = read_study(SMOKE, tmp_path / "more.yaml").config
    assert config["estimators"]["a"]["file"] == str(tmp_path / "mine.py")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--config", "scenarios={pair: {seeds: many}}"], "scenarios.pair.seeds"),
        (["--config", "scenarios.pair.seeds=5"], "expected KEY=VALUE"),
        (["--config", "seed"], "expected KEY=VALUE"),
        (["absent.yaml"], "absent.yaml: No such file"),
        (["--configfile", "absent.yaml"], "absent.yaml: No such file"),
    ],
)
def test_a_bad_override_exits_2_before_anything_is_written(options, expected, tmp_path, capsys):
    out = tmp_path / "results"
    assert main(["study", "--out", str(out), "--configfile", str(SMOKE), *options]) == 2
    assert expected in capsys.readouterr().err
    assert not out.exists()
