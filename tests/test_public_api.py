"""The names that users' programs import or call. Removing one breaks those programs."""

import importlib
import inspect
import re
from pathlib import Path

import numpy as np
import pytest

from popmc import size, study, theta
from popmc.cli.main import main
from popmc.errors import InputError
from popmc.theta import exact, mutation, walls
from popmc.theta.method import Estimate

EXAMPLES = Path(__file__).parents[1] / "examples"
MODULE_NAMES = {
    "popmc.arrays": "Floats",
    "popmc.errors": "InputError",
    "popmc.montecarlo.seeds": "derive_seed",
    "popmc.size": "estimate read best_by_bic ListTable SizeResult",
    "popmc.study": "run StudyResult",
    "popmc.theta": "estimate read Data FiniteLocus InfiniteLocus Locus ThetaResult Estimate "
    "Settings",
    "popmc.theta.exact": "log_likelihood scaled_moment unscaled_moment backward_second_moment "
    "refusal",
    "popmc.theta.locus": "Locus",
    "popmc.theta.method": "Estimate Settings",
    "popmc.theta.mutation": "jc69 hky gtr k_alleles stepwise from_matrix",
    "popmc.theta.reading": "read",
    "popmc.theta.walls": "scaled_wall unscaled_wall",
}
PARAMETER_NAMES = [
    (mutation.hky, "kappa frequencies"),
    (mutation.gtr, "rates frequencies"),
    (mutation.k_alleles, "states"),
    (mutation.stepwise, "states"),
    (mutation.from_matrix, "transition"),
    (exact.log_likelihood, "locus theta"),
    (exact.scaled_moment, "locus theta theta0"),
    (exact.unscaled_moment, "locus theta theta0"),
    (exact.backward_second_moment, "locus proposal theta theta0"),
    (exact.refusal, "locus"),
    (walls.scaled_wall, "n theta0 infinite_sites"),
    (walls.unscaled_wall, "theta0 infinite_sites"),
    (Estimate, "loglik se ess pareto_k reliable reference"),
    (study.run, "configfile out snakemake_options"),
]
COMMAND_FLAGS = {
    "theta": "model loci sites kappa rates frequencies alleles repeat-length matrix ancestral "
    "method theta theta0 prior-range draws seed threads out",
    "size": "prior prior-range max-order include exclude fixed lists covariates count draws seed "
    "threads out",
    "study": "configfile out init report",
}
METHOD_NAMES = "tempered exact naive gt sd huw scaled unscaled posterior bridge path"


def list_missing_attributes(owner, names):
    return [name for name in names.split() if not hasattr(owner, name)]


@pytest.mark.parametrize("module_name", MODULE_NAMES)
def test_a_public_module_exports_its_names(module_name):
    module = importlib.import_module(module_name)
    assert list_missing_attributes(module, MODULE_NAMES[module_name]) == []


@pytest.mark.parametrize(("function", "names"), PARAMETER_NAMES)
def test_documented_parameters_keep_their_names_and_order(function, names):
    expected = names.split()
    assert list(inspect.signature(function).parameters)[: len(expected)] == expected


@pytest.mark.parametrize("command", COMMAND_FLAGS)
def test_a_command_keeps_its_flags_and_method_names(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    words = set(re.findall(r"[\w-]+", capsys.readouterr().out))
    assert {f"--{name}" for name in COMMAND_FLAGS[command].split()} <= words
    assert command != "theta" or set(METHOD_NAMES.split()) <= words


def test_bad_input_is_a_value_error():
    assert issubclass(InputError, ValueError)


def test_loci_expose_their_data():
    model = mutation.jc69()
    finite = theta.FiniteLocus.from_codes(model, np.array([[0, 0, 1], [0, 0, 2]]))
    assert (finite.n, finite.patterns.size, sorted(finite.repeats)) == (2, 4, [1, 2])
    assert finite.model is model
    infinite = theta.InfiniteLocus(np.array([[True], [False], [False]]))
    assert (infinite.n, infinite.haplotypes.shape) == (3, (3, 1))


def test_a_custom_estimator_receives_a_locus_a_grid_and_settings():
    calls = []

    def estimate_surface(locus, theta, settings):
        calls.append((locus.n, list(theta), settings.draws, settings.theta0, type(settings.seed)))
        return Estimate(loglik=-(np.log(theta / 2) ** 2), se=np.zeros(len(theta)))

    options = {"theta": [1, 2, 4], "theta0": 2, "draws": 10}
    result = theta.estimate(EXAMPLES / "haplotypes.csv", method=estimate_surface, **options)
    assert calls == [(20, [1, 2, 4], 10, 2, int)]
    assert result.mle == pytest.approx(2)


def test_a_theta_result_keeps_its_members(tmp_path):
    data = theta.read(EXAMPLES / "haplotypes.csv")
    result = theta.estimate(data, method="posterior", draws=400, seed=1, threads=1)
    assert isinstance(data, theta.Data) and isinstance(result, theta.ThetaResult)
    assert list_missing_attributes(result, "reference_theta precise data warnings") == []
    assert (result.method, result.model) == ("posterior", "infinite-sites")
    assert (result.seed, result.draws, len(result.trace)) == (1, 400, 400)
    assert {"theta", "loglik", "se", "ess", "pareto_k", "reliable"} <= set(result.surface)
    assert result.interval[0] < result.mle == result.summary()["mle"] < result.interval[1]
    assert f"{result.mle:.3g}" in result.report() and result.plot().axes
    result.write(out=tmp_path)
    assert (tmp_path / "surface.png").exists()


def test_a_size_result_keeps_its_members():
    table = size.read(EXAMPLES / "spina.csv")
    result = size.estimate(table, draws=400, seed=1, threads=1)
    assert isinstance(table, size.ListTable) and isinstance(size.best_by_bic(table), tuple)
    assert result.precise and result.plot().axes
    assert result.interval[0] < result.median == result.summary()["median"] < result.interval[1]
    for frame in (result.levels, result.models, result.terms, result.trace, result.check.cells):
        assert not frame.empty
