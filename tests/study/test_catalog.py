"""Which figures a config gets, and which runs each needs."""

from dataclasses import replace

import pytest
from study.ideal import create_sweep_tables

from popmc.cli.main import main
from popmc.errors import InputError
from popmc.study.analysis.design import describe_design
from popmc.study.config.parsing import parse_study, read_study
from popmc.study.reporting import catalog, plots
from popmc.study.resources import DEFAULT_CONFIG
from popmc.theta.methods.registry import METHODS


@pytest.fixture(scope="module")
def default_study():
    return read_study(DEFAULT_CONFIG)


def parse_sweep(methods):
    sweep = {"model": "jc69", "n": [5, 10], "theta": 0.01, "sites": 50, "datasets": 20}
    sweep |= {"draws": 100, "truth": False, "methods": methods}
    return parse_study({"seed": 1, "scenarios": {"sweep": sweep}}, DEFAULT_CONFIG)


def select_required(study, *names):
    design = describe_design(study)
    required = design[catalog.select_required(list(names), design, study.config)]
    return set(zip(required["condition"], required["method"], strict=True))


def test_the_default_study_has_the_figure_of_every_claim_first(default_study):
    names = catalog.list_figures(describe_design(default_study), default_study.config)
    assert names[: len(catalog.CLAIM_FIGURES)] == [spec.name for spec in catalog.CLAIM_FIGURES]


def test_a_sweep_has_only_the_figures_of_any_study():
    study = parse_sweep(["tempered", "watterson"])
    names = catalog.list_figures(describe_design(study), study.config)
    assert names == ["bias", "rmse", "interval_coverage", "estimates", "zip"]


def test_the_papers_figures_need_only_scaled_weights_on_the_pair(default_study):
    required = select_required(default_study, "wall", "underestimation", "effort")
    assert required == {("pair", "scaled-iid"), ("pair", "scaled")}
    assert select_required(default_study, "walls") == set()


@pytest.mark.parametrize(("name", "cause"), [("wall", "no scenario for"), ("wal", "there is no")])
def test_an_unavailable_figure_is_refused_with_the_choices(name, cause):
    with pytest.raises(InputError, match=f"{cause} figure '{name}'. Its figures are: bias, "):
        select_required(parse_sweep(["tempered"]), name)


def test_a_method_added_to_the_registry_reaches_the_command_the_study_and_the_figures(
    monkeypatch, capsys
):
    methods = ["tempered", "added"]
    monkeypatch.setitem(METHODS, "added", replace(METHODS["naive"], name="added"))
    with pytest.raises(SystemExit):
        main(["theta", "--help"])
    assert "added" in capsys.readouterr().out
    assert list(describe_design(parse_sweep(methods))["method"].unique()) == methods
    tables = create_sweep_tables([5], [1], ["a_users", *reversed(methods)])
    legend = plots.draw_figure("bias", tables, {}, {}).legends[0]
    assert [text.get_text() for text in legend.texts][:3] == ["tempered", "added", "a_users"]
