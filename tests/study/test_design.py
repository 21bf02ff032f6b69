"""Factors, fits and their limits, from the config to the plan."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from study.stages import parse_scenarios

from popmc.errors import InputError
from popmc.study import resources
from popmc.study.analysis.design import describe_design
from popmc.study.config.factors import expand_factors
from popmc.study.execution.batches import simulate_dataset
from popmc.study.execution.plan import plan_study, restrict_plan
from popmc.study.problems.theta.models import create_fitted_data
from popmc.theta.mutation import hky

DNA = {"model": "hky", "n": 6, "theta": 0.01, "sites": 50, "datasets": 4, "methods": ["tempered"]}
ISLANDS = {
    "time_units": "generations",
    "demes": [{"name": name, "epochs": [{"start_size": 100}]} for name in "AB"],
    "migrations": [{"demes": ["A", "B"], "rate": 0.01}],
}
WOODMOUSE = str(resources.ROOT / "examples" / "woodmouse.fasta")


def plan_dna(directory, **keys):
    return plan_study(parse_scenarios({"s": DNA | keys}), directory)


levels = st.lists(st.integers(2, 50), min_size=1, max_size=4, unique=True)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(levels, levels, levels)
def test_factors_cross_into_each_combination_once(n, sites, strengths):
    values = {"n": n, "sites": sites, "draws": [10, 20], "parameters": {"a": strengths, "b": 1}}
    conditions = expand_factors("s", values)
    combinations = [(one["n"], one["sites"], one["parameters"]["a"]) for one, _ in conditions]
    assert combinations == [tuple(factors.values()) for _, factors in conditions]
    assert len(set(combinations)) == len(combinations) == len(n) * len(sites) * len(strengths)
    assert all(one["draws"] == [10, 20] and one["parameters"]["b"] == 1 for one, _ in conditions)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"n": [6, 8]}, {"n": [4, 8, 6]}),
        ({}, {"n": [4, 6]}),
        ({}, {"growth": [0, 100]}),
        ({}, {"demography": [ISLANDS, None]}),
    ],
)
def test_a_new_level_adds_only_its_own_jobs(before, after, tmp_path):
    old, new = (set(plan_dna(tmp_path, **keys).jobs_by_path) for keys in (before, after))
    assert old < new and len(new - old) == 2


def test_fits_share_their_data_sets_and_say_which_is_misspecified(tmp_path):
    plan = plan_dna(tmp_path, fit=[{}, {"model": ["jc69", "gtr"]}, {"kappa": 1}])
    assert len({job.data.path for job in plan.run_jobs}) == 1
    assert len(plan.raw_tables) == 4
    design = describe_design(plan.study).set_index("fit")
    expected = {"default": False, "jc69": True, "gtr": False, "kappa=1": True}
    assert design["misspecified"].to_dict() == expected


def test_a_key_of_one_model_is_ignored_at_the_other_levels_of_model(tmp_path):
    jc69, hky = plan_dna(tmp_path, model=["jc69", "hky"], kappa=9).study.conditions
    assert "kappa" not in jc69.design and hky.design["kappa"] == 9


def test_the_default_grid_and_driving_value_follow_each_level_of_theta(tmp_path):
    for condition in plan_dna(tmp_path, theta=[0.003, 0.2], methods=["scaled"]).study.conditions:
        theta, grid = condition.true_value, condition.grid
        assert condition.methods[0].theta0 == (theta,) == (grid[len(grid) // 2],)
        assert grid[0] < theta / 30 and grid[-1] > 30 * theta


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, False),
        ({"grid": [0.01, 0.02]}, True),
        ({"grid": [0.01, 0.02], "n": [4, 6]}, False),
        ({"n": [4, 6], "truth": True}, True),
        ({"datasets": 1}, True),
        ({"datasets": 1, "methods": ["watterson"]}, False),
    ],
)
def test_a_sweep_over_many_data_sets_computes_true_surfaces_only_if_asked(keys, expected, tmp_path):
    assert bool(plan_dna(tmp_path, **keys).truth_jobs) == expected


def test_a_restricted_plan_keeps_only_the_named_methods_and_their_data(tmp_path):
    plan = plan_dna(tmp_path, n=[4, 6], methods=["tempered", "watterson"])
    restricted = restrict_plan(plan, {("s[n=6]", "watterson")})
    assert list(restricted.jobs_by_path) == [plan.data_jobs[1].path, plan.run_jobs[3].path]
    assert describe_design(restricted.study)[["n", "method"]].values.tolist() == [[6, "watterson"]]


def test_an_edited_data_file_is_analysed_again(tmp_path):
    def plan_paths(text):
        (tmp_path / "a.fasta").write_text(text)
        study = parse_scenarios({"s": {"data": "a.fasta", "methods": ["tajima"]}}, tmp_path)
        return plan_study(study, tmp_path).raw_tables

    text = (resources.ROOT / "examples" / "woodmouse.fasta").read_text()
    assert plan_paths(text) == plan_paths(text) != plan_paths(text[: text.rindex(">")])


@pytest.mark.parametrize(
    ("keys", "location", "reason"),
    [
        ({"n": [4, 1]}, "s.n.1", "minimum of 2"),
        ({"n": [4, 4]}, "s.n", "non-unique"),
        ({"n": []}, "s.n", "non-empty"),
        ({"growth": -1}, "s.growth", "minimum of 0"),
        ({"fit": {"modle": "jc69"}}, "s.fit.modle", "Did you mean 'model'"),
        ({"fit": {"model": "stepwise"}}, "s.fit.model", "fitted only by: jc69"),
        ({"fit": {"model": "jc69", "kappa": 2}}, "s.fit", "does not apply"),
        ({"fit": [{"model": "jc69"}, {"model": ["jc69"]}]}, "s.fit", "same name"),
        ({"fit": {"growth": "auto"}, "truth": True}, "s.truth", "no true surfaces"),
        ({"fit": {"growth": 9}, "methods": ["sd"]}, "s.methods", "cannot fit growth"),
        ({"demography": "absent.yaml"}, "s.demography", "no file"),
        ({"demography": WOODMOUSE}, "s.demography", "not a valid Demes model"),
        ({"demography": ISLANDS, "growth": 1}, "s.growth", "in the Demes model"),
        ({"demography": ISLANDS, "samples": {"C": 6}}, "s.samples", "no deme 'C'"),
        ({"demography": ISLANDS, "samples": {"A": 5}}, "s.samples", "add up to 5"),
        ({"samples": {"A": 6}}, "s.samples", "demography"),
        ({"parameters": {"a": 1}}, "s.parameters", "simulator"),
        ({"data": WOODMOUSE}, "s.datasets", "one data set"),
        ({"data": WOODMOUSE, "datasets": 1}, "s.n", "does not apply"),
        ({"n": list(range(2, 102)), "sites": list(range(1, 101))}, "s", "10,000 conditions"),
        ({"n": 10_000, "sites": 10**6}, "s.sites", "limit"),
        ({"recombination": 1000}, "s.recombination", "limit"),
        ({"datasets": 10**6, "seeds": 100}, "s", "runs in a study"),
        ({"datasets": 10**6, "batch": 1}, "s", "jobs in a study"),
        ({"draws": 10**10}, "s.draws", "limit"),
    ],
)
def test_a_bad_design_names_the_key_and_the_cause(keys, location, reason):
    with pytest.raises(InputError) as caught:
        parse_scenarios({"s": DNA | keys})
    assert f"scenarios.{location}: " in str(caught.value) and reason in str(caught.value)


def test_simulated_rate_variation_is_told_exactly_unless_the_fit_names_a_model():
    scenario = DNA | {"gamma_shape": 0.4, "kappa": 7, "fit": [{}, {"model": "hky+g"}]}
    conditions = parse_scenarios({"s": scenario}).conditions
    dataset = simulate_dataset(conditions[0], 0)
    told, estimated = (create_fitted_data(one, dataset).loci[0].model for one in conditions)
    assert (told.name, told.gamma_shape, told.sampled_parameters) == ("hky+g", 0.4, ())
    assert told.transition == pytest.approx(hky(7, [0.3, 0.2, 0.2, 0.3]).transition)
    assert set(estimated.sampled_parameters) == {"kappa", "gamma_shape"}
    assert not any(one.is_misspecified for one in conditions)


@pytest.mark.parametrize(("truth", "expected"), [(False, ("kappa",)), (True, ())])
def test_parameters_are_fixed_where_surfaces_are_compared_with_a_truth(truth, expected):
    scenario = {"data": WOODMOUSE, "model": "hky", "truth": truth, "methods": ["scaled"]}
    (condition,) = parse_scenarios({"s": scenario}).conditions
    assert create_fitted_data(condition, []).loci[0].model.sampled_parameters == expected
