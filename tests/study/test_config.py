from dataclasses import replace

import pytest
import yaml

from popmc.cli.main import main
from popmc.errors import InputError
from popmc.study import resources
from popmc.study.config.parsing import parse_study, read_study
from popmc.theta.methods.registry import METHODS

SMOKE = resources.ROOT / "config" / "smoke.yaml"


def amend_smoke(key, value):
    config = yaml.safe_load(SMOKE.read_bytes())
    *parents, last = key.split(".")
    mapping = config
    for parent in parents:
        mapping = mapping[parent]
    mapping[last] = value
    return config


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("sead", 1, "Did you mean 'seed'"),
        ("seed", "one", "integer"),
        ("scenarios.pair.n", 1, "minimum of 2"),
        ("scenarios.pair.theta", float("nan"), "number"),
        ("scenarios.pair.seedz", 3, "Did you mean 'seeds'"),
        ("scenarios.pair.model", "jc96", "jc69"),
        ("scenarios.pair.grid", "around-two", "Did you mean 'around-one'"),
        ("scenarios.pair.grid", {"from": 2, "to": 1, "points": 3}, "less than"),
        ("scenarios.pair.kappa", 2, "does not apply"),
        ("scenarios.pair.segregating", 2, "cannot exceed"),
        ("scenarios.pair.methods", ["tempred"], "Did you mean 'tempered'"),
        ("scenarios.pair.methods", ["sd", "sd"], "twice"),
        ("scenarios.pair.methods", ["huw"], "infinite-sites"),
        ("scenarios.pair.methods", [{"method": "sd", "rounds": 2}], "theta0"),
        ("scenarios.dna.methods", ["scaled-iid"], "n = 2"),
        ("scenarios.lists.methods", ["tempered"], "averaged"),
        ("scenarios.lists.interactions", {"A:D": 1}, "from A to C"),
        ("estimators", {"mine": {"file": "absent.py", "function": "f"}}, "no file"),
        ("estimators", {"mine": {"file": "own_estimator.py", "function": "f"}}, "not define 'f'"),
        ("estimators", {"sd": {"file": "own_estimator.py", "function": "two_drivers"}}, "name"),
    ],
)
def test_a_bad_config_names_the_key_and_the_cause(key, value, expected):
    with pytest.raises(InputError) as caught:
        parse_study(amend_smoke(key, value), SMOKE)
    assert f"smoke.yaml: {key}" in str(caught.value)
    assert expected in str(caught.value)


@pytest.mark.parametrize("text", ["", "seed: [", "seed: 1\nseed: 2", "seed: -1", "scenarios: {}"])
def test_a_bad_config_file_exits_2_with_one_line_and_starts_nothing(text, tmp_path, capsys):
    (tmp_path / "bad.yaml").write_text(text)
    options = ["--configfile", str(tmp_path / "bad.yaml"), "--out", str(tmp_path / "out")]
    assert main(["study", *options]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not (tmp_path / "out").exists()


def test_numbers_that_yaml_reads_as_text_are_numbers():
    study = parse_study(amend_smoke("scenarios.haplotypes.draws", yaml.safe_load("1e4")), SMOKE)
    assert study.conditions[1].methods[0].draws == (10_000,)


def test_driving_values_join_the_grid_without_near_duplicates():
    grid = read_study(SMOKE).conditions[2].grid
    assert len(grid) == 10  # nine points, which hold 0.02 but not 0.005
    assert {0.02, 0.005} <= set(grid)


def test_a_file_without_scenarios_amends_the_default_study(tmp_path):
    (tmp_path / "seed.yaml").write_text("seed: 7")
    amended, default = read_study(tmp_path / "seed.yaml"), read_study(resources.DEFAULT_CONFIG)
    assert amended.config == default.config | {"seed": 7}


def test_a_newly_registered_method_is_accepted_with_its_driving_value(monkeypatch):
    monkeypatch.setitem(METHODS, "new", replace(METHODS["scaled"], name="new"))
    study = parse_study(amend_smoke("scenarios.pair.methods", ["new"]), SMOKE)
    assert [(one.name, one.theta0) for one in study.conditions[0].methods] == [("new", (1.0,))]


def test_init_writes_valid_configs_and_never_overwrites(tmp_path):
    directory = tmp_path / "my study"
    assert main(["study", "--init", str(directory)]) == 0
    studies = {path.stem: read_study(path) for path in directory.glob("*.yaml")}
    methods = {
        one.scenario: [method.name for method in one.methods]
        for one in studies["config"].conditions
    }
    assert "two-drivers" in methods["alleles"]
    assert "two-drivers" not in methods["sweep"] + methods["lists"]

    (directory / "config.yaml").write_text("mine")
    assert main(["study", "--init", str(directory)]) == 2
    assert (directory / "config.yaml").read_text() == "mine"
