"""The options and outputs of `growth`. The estimates themselves are tested with the sampler."""

import json

import numpy as np
import pandas as pd
import pytest
from exact_cases import DATA, LOCI

from popmc.cli.main import main
from popmc.errors import InputError
from popmc.theta import Estimate, estimate
from popmc.theta.fit import MethodResult
from popmc.theta.mle import MaximumLikelihoodEstimate
from popmc.theta.report import format_estimate

HAPLOTYPES = LOCI["haplotypes.csv"]


def test_the_surface_has_a_row_per_point_and_negative_values_need_no_quoting(tmp_path, capsys):
    options = ["--growth", "-0.1,0,0.5", "--theta", "4,8", "--draws", "800", "--seed", "1"]
    assert main(["theta", str(DATA / "haplotypes.csv"), *options, "--out", str(tmp_path)]) == 0
    surface = pd.read_csv(tmp_path / "surface.csv")
    assert list(surface) == ["theta", "growth", "loglik", "se", "ess", "pareto_k", "reliable"]
    assert set(zip(surface.theta, surface.growth, strict=True)) == {
        (theta, growth) for theta in (4, 8) for growth in (-0.1, 0, 0.5)
    }
    summary = json.loads((tmp_path / "summary.json").read_text())
    reference = summary["reference_theta"], summary["reference_growth"]
    assert list(surface.set_index(["theta", "growth"]).loc[reference, ["loglik", "se"]]) == [0, 0]
    assert summary["growth_fit"]["theta"] == {key: summary[key] for key in ("mle", "interval")}
    assert summary["constant_size_p"] is None
    assert "θ(t) = θ·exp(−g·t)" in capsys.readouterr().out


def test_one_value_fixes_the_growth_rate():
    result = estimate(HAPLOTYPES, growth=0.5, draws=800, seed=1)
    assert set(result.surface["growth"]) == {0.5} and result.growth_fit is None
    assert "g fixed at 0.5" in result.report()
    assert result.plot().axes[0].get_title().endswith("g = 0.5")


@pytest.mark.parametrize(
    ("name", "supported"),
    [("haplotypes.csv", set()), ("triple.fasta", {"exact"})],
)
def test_a_method_without_growth_names_those_that_fit(name, supported):
    with pytest.raises(InputError, match="takes no `growth`") as error:
        estimate(LOCI[name], method="bridge", growth="auto")
    offered = set(str(error.value).rpartition("Use ")[2].rstrip(".").split(", "))
    assert offered == {"naive", "scaled", "posterior", "tempered", "auto", *supported}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(("growth", {"growth": v}) for v in ("fast", "", [np.nan], 1e13, "0:1", "1:0:5", True)),
        ("theta", {"growth": "0:1:500"}),
        ("growth0", {"growth0": "1,2"}),
        ("growth_range", {"growth_range": "5:1", "method": "posterior"}),
        ("growth_range", {"growth_range": "0:1"}),
        ("growth_range", {"growth_range": "0:1", "growth": 0.5, "method": "posterior"}),
    ],
)
def test_a_bad_growth_option_is_rejected_by_name(name, options):
    with pytest.raises(InputError, match=f"^`{name}`"):
        estimate(HAPLOTYPES, **options)


@pytest.mark.parametrize(
    ("theta", "growth", "is_complete", "expected"),
    [
        ((2, 1, None), (1234.5, -3, 2e4), True, "g = 1,230 (95% interval -3 to 20,000)"),
        ((2, 1, None), (5, 3, None), False, "θ = 2 (95% interval 1 to above the grid)"),
        ((None, 1, None), (None, 30, None), True, "no clear maximum: θ > 1 and g > 30 at 95%"),
        ((), (), True, "no bound on θ or g"),
        ((), (), False, "Widen --theta or --growth"),
        ((0, 0), (), True, "nothing about g"),
    ],
)
def test_the_report_gives_the_bounds_that_exist(theta, growth, is_complete, expected):
    ones, mle = np.ones(1), MaximumLikelihoodEstimate(*theta)
    growth_mle = MaximumLikelihoodEstimate(*growth)
    fit = MethodResult(ones, Estimate(ones, ones), mle, is_complete, growth_mle=growth_mle)
    assert expected in format_estimate(fit, precise=True)
