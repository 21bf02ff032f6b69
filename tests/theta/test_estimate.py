"""What `estimate` reports, and what it rejects."""

import json

import numpy as np
import pandas as pd
import pytest
from exact_cases import DATA, LOCI, make_dna_locus, make_infinite_locus
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq

from popmc.cli.main import main
from popmc.errors import InputError
from popmc.theta import Data, Estimate, estimate, exact, mutation
from popmc.theta.mle import find_mle
from popmc.theta.multistate import convergence
from popmc.theta.multistate.pilot_run import PilotRun

HAPLOTYPES = LOCI["haplotypes.csv"]
SATURATED = make_dna_locus(mutation.jc69(), "ACGTACGTAC", "CATGCATGCA")


def compute_exact_decrease(locus, theta, mle):
    return -np.diff(exact.log_likelihood(locus, np.array([mle, theta])))[0]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.floats(-10, 10), st.floats(0.05, 2), st.floats(-0.5, 0.5), st.floats(-1e3, 1e3))
def test_the_maximum_of_a_parabola_is_found_between_grid_points(centre, spread, offset, height):
    x = centre + spread * (np.linspace(-4, 4, 15) + offset)
    loglik = height - ((x - centre) / spread) ** 2 / 2
    mle = find_mle(np.exp(x), loglik, 0 * x, is_polymorphic=True, is_complete=False)
    assert (np.log(mle) - centre) / spread == pytest.approx([0, -1.96, 1.96], abs=0.01)


def test_a_local_maximum_within_the_noise_of_a_plateau_is_no_maximum():
    theta = np.geomspace(0.1, 1000, 30)
    loglik = -1 / theta + 0.05 * (np.arange(30) == 25)
    assert find_mle(theta, loglik, np.full(30, 0.02), True, True).value is None
    assert find_mle(theta, loglik, np.zeros(30), True, True).value is not None


@pytest.mark.parametrize("method", ["tempered", "exact"])
@pytest.mark.parametrize(
    "locus", [make_dna_locus(mutation.jc69(), *["ACGT" * 50] * 3), make_infinite_locus(*[""] * 9)]
)
def test_identical_sequences_give_zero_and_an_upper_bound(locus, method):
    result = estimate(locus, method=method, seed=1)
    assert result.mle == result.interval[0] == 0
    assert compute_exact_decrease(locus, result.interval[1], 1e-9) == pytest.approx(
        1.92, abs=4 * 0.03
    )


@pytest.mark.parametrize("method", ["tempered", "exact"])
def test_saturated_data_give_a_lower_bound_only(method):
    result = estimate(SATURATED, method=method, seed=1)
    assert result.mle is None and result.interval[1] is None
    assert compute_exact_decrease(SATURATED, result.interval[0], 1e8) == pytest.approx(
        1.92, abs=4 * 0.03
    )
    assert "saturated" in result.report()


def test_an_automatic_grid_holds_the_interval_beside_a_plateau():
    locus = LOCI["two_alleles.csv"]
    low = brentq(lambda theta: compute_exact_decrease(locus, theta, 7.48) - 1.92, 0.01, 1)
    for seed in range(5):
        result = estimate(locus, method="exact", seed=seed)
        assert result.interval == (pytest.approx(low, rel=0.001), None)


@pytest.mark.parametrize("theta", [None, [4], "0.5:1:3", [30, 60], [1e-9, 1e6]])
def test_the_grid_only_chooses_rows(theta):
    truth = estimate(HAPLOTYPES, method="exact", theta="1:20:60")
    result = estimate(HAPLOTYPES, theta=theta, seed=1)
    assert result.precise
    assert (result.mle, *result.interval) == pytest.approx((truth.mle, *truth.interval), rel=0.03)
    assert result.surface["loglik"].max() == 0


@pytest.mark.parametrize("method", ["exact", "sd", "scaled"])
@pytest.mark.parametrize("theta", ["1:2:5", "10:20:5", [4]])
def test_the_edge_of_a_grid_is_never_an_estimate(method, theta):
    result = estimate(HAPLOTYPES, method=method, theta=theta, draws=4000, seed=1)
    assert (result.mle, result.interval) == (None, (None, None))
    assert "Widen --theta" in result.report()


def test_an_end_of_the_interval_beyond_the_grid_is_missing():
    result = estimate(HAPLOTYPES, method="exact", theta="3:20:12")
    assert result.mle == pytest.approx(4.5, rel=0.01)
    assert result.interval[0] is None and "below the grid" in result.report()


def test_a_truncated_pilot_range_gives_no_estimate(monkeypatch):
    find_range = PilotRun.find_range
    monkeypatch.setattr(
        PilotRun, "find_range", lambda run, *_, **__: find_range(run) and (0.0, 1.0)
    )
    result = estimate(HAPLOTYPES, seed=1)
    assert not result.precise and result.mle is None


def test_a_default_run_out_of_budget_gives_no_estimate_and_exits_3(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(convergence, "MAX_CPU_SECONDS", 0.001)
    command = ["theta", str(DATA / "two_sites.fasta"), "--model", "jc69", "--seed", "1"]
    assert main([*command, "--out", str(tmp_path)]) == 3
    assert "could not reach its precision" in capsys.readouterr().out
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["mle"], summary["interval"], summary["reliable"]) == (None, [None] * 2, False)
    assert main([*command, "--draws", "400", "--out", str(tmp_path)]) == 0
    assert "imprecise" in capsys.readouterr().out


def test_the_files_hold_the_result_and_its_seed_repeats_it(tmp_path):
    options = {"method": "tempered", "theta": [2, 4, 8], "theta0": 8, "draws": 4000}
    result = estimate(HAPLOTYPES, out=tmp_path, **options)
    summary = json.loads((tmp_path / "summary.json").read_text())
    expected = {
        "format_version": 1,
        "method": "tempered",
        "model": "infinite-sites",
        "mle": pytest.approx(result.mle),
        "interval": pytest.approx(list(result.interval)),
        "reference_theta": 8,
        "draws": 4000,
    }
    assert {name: summary[name] for name in expected} == expected
    surface = pd.read_csv(tmp_path / "surface.csv")
    assert list(surface) == ["theta", "loglik", "se", "ess", "pareto_k", "reliable"]
    assert list(surface.loc[2, ["loglik", "se"]]) == [0, 0]
    repeated = estimate(HAPLOTYPES, seed=summary["seed"], **options)
    assert list(surface["loglik"]) == pytest.approx(list(repeated.surface["loglik"]))
    assert (tmp_path / "surface.png").read_bytes().startswith(b"\x89PNG")


def test_a_users_estimator_runs_on_each_locus_and_is_not_presumed_reliable():
    def estimate_exactly(locus, theta, settings):
        return Estimate(list(exact.log_likelihood(locus, theta)), [0.3] * len(theta))

    rows = estimate(Data((HAPLOTYPES, HAPLOTYPES)), method=estimate_exactly, theta=[4]).surface
    assert (rows["loglik"][0], rows["se"][0]) == pytest.approx((2 * -46.505972, 0.3 * np.sqrt(2)))
    assert not rows["reliable"].any()


def test_an_unsupported_method_names_exactly_the_supported_ones():
    with pytest.raises(InputError, match='"huw"` does not fit') as error:
        estimate(LOCI["two_alleles.csv"], method="huw")
    offered = set(str(error.value).rpartition("Use ")[2].rstrip(".").split(", "))
    chains = {"scaled", "unscaled", "posterior", "bridge", "path", "tempered", "auto"}
    assert offered == {"exact", "naive", "gt", "sd", *chains}


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *(
            ("theta", value)
            for value in ("0,1", "x", "2:1:5", "1:2:1", "1:2:2.5", "1:2", "1:2:1e9")
        ),
        *(("theta", value) for value in ([], [np.nan], [np.inf], "1:2:nan", "-1:2:5")),
        *(("theta0", value) for value in (0, -1, np.nan, [1, 2])),
        *(("draws", value) for value in (0, 2.5, 10**18)),
        *(("prior_range", value) for value in ("2:1", "0:1", "1", "1:2")),
        ("seed", -1),
        ("threads", 0),
        ("method", "best"),
        ("method", 5),
    ],
)
def test_a_bad_option_is_rejected_by_name(option, value):
    with pytest.raises(InputError, match=f"^`{option}"):
        estimate(HAPLOTYPES, **{option: value})


@pytest.mark.parametrize("returned", [None, Estimate([1], [1]), Estimate([1, 2], [1, 2], [1])])
def test_an_estimator_that_returns_something_else_is_rejected(returned):
    with pytest.raises(InputError, match="one loglik and se for each"):
        estimate(HAPLOTYPES, method=lambda *_: returned, theta=[1, 2])


def test_reading_options_for_data_already_read_are_not_ignored():
    with pytest.raises(InputError, match="already read"):
        estimate(HAPLOTYPES, model="jc69")
