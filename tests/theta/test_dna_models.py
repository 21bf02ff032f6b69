"""The DNA models as users choose them, and what each method reports of their parameters."""

import json
from pathlib import Path

import pandas as pd
import pytest

from popmc.errors import InputError
from popmc.theta import estimate, mutation, read

DATA = Path(__file__).parents[1] / "data"
PAIR, TRIPLE = DATA / "pair.fasta", DATA / "triple.fasta"
WOODMOUSE = Path(__file__).parents[2] / "examples" / "woodmouse.fasta"
RATES = ["rate_ac", "rate_ag", "rate_at", "rate_cg", "rate_ct"]


@pytest.mark.parametrize(
    ("options", "model", "columns"),
    [
        ({}, "hky+g", ["kappa", "gamma_shape"]),
        ({"kappa": 5}, "hky+g", ["gamma_shape"]),
        ({"gamma_shape": 0.5}, "hky+g", ["kappa"]),
        ({"kappa": 5, "gamma_shape": 0.5}, "hky+g", []),
        ({"rates": [1, 4, 1, 2, 6, 1]}, "gtr+g", ["gamma_shape"]),
        ({"model": "jc69+g"}, "jc69+g", ["gamma_shape"]),
        ({"model": "GTR+G"}, "gtr+g", [*RATES, "gamma_shape"]),
        ({"model": "hky"}, "hky", ["kappa"]),
        ({"model": "jc69"}, "jc69", []),
    ],
)
def test_posterior_traces_the_parameters_that_no_option_fixes(options, model, columns):
    result = estimate(TRIPLE, method="posterior", draws=400, seed=1, **options)
    assert result.model == model
    assert len(result.data.loci[0].model.category_rates) == (4 if "+g" in model else 1)
    assert list(result.trace) == ["state", "theta", "tmrca", *columns, "chain"]
    assert list(result.summary()["posterior"]) == ["theta", "tmrca", *columns]
    assert (result.trace[columns].nunique() > 10).all()


def test_unlinked_loci_have_their_own_parameters():
    options = {"loci": "unlinked", "method": "posterior", "draws": 1200, "seed": 1}
    joint = estimate([WOODMOUSE, PAIR], **options).trace
    assert joint["gamma_shape1"].median() < 0.2 < 0.4 < joint["gamma_shape2"].median()
    assert joint["kappa1"].median() > 3 * joint["kappa2"].median()


def test_threads_do_not_change_the_sampled_parameters():
    one, two = (
        estimate(WOODMOUSE, method="posterior", draws=2000, seed=1, threads=threads).trace
        for threads in (1, 2)
    )
    pd.testing.assert_frame_equal(one, two, check_exact=True)


@pytest.mark.parametrize("method", ["exact", "naive", "unscaled", "scaled-iid"])
def test_a_method_with_fixed_parameters_reports_those_that_it_used(method, tmp_path):
    options = {"method": method, "theta": [0.01, 0.02], "theta0": 0.01, "draws": 200, "seed": 1}
    result = estimate(PAIR, out=tmp_path, **options)
    details = json.loads((tmp_path / "summary.json").read_text())["data"]
    kappa, shape = details["kappa"], details["gamma_shape"]
    assert details["sampled_parameters"] == []
    assert f"κ = {kappa:.3g}; gamma shape = {shape:.3g}" in result.report()
    explicit = estimate(PAIR, kappa=kappa, gamma_shape=shape, **options)
    pd.testing.assert_frame_equal(result.surface, explicit.surface)


def test_the_point_estimate_of_the_shape_follows_the_data():
    """The posterior mean is 0.124 by BEAST 2, against a prior median of 0.74."""
    result = estimate(WOODMOUSE, method="naive", theta=[0.04], draws=10, seed=1)
    assert 0.08 < result.summary()["data"]["gamma_shape"] < 0.14


def test_a_model_built_in_python_is_fixed():
    model = mutation.add_gamma_rates(mutation.hky(4, [0.3, 0.2, 0.2, 0.3]), 0.5)
    assert (model.name, model.sampled_parameters) == ("hky+g", ())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "hky", "gamma_shape": 1}, "`gamma_shape` does not apply to the hky model"),
        ({"model": "jc69+g", "kappa": 2}, "`kappa` does not apply"),
        ({"gamma_shape": 0}, "`gamma_shape`: expected a value from 0.01"),
        ({"gamma_shape": "high"}, "`gamma_shape`: expected a number"),
    ],
)
def test_invalid_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        read(PAIR, **options)
