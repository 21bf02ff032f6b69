"""The test of constant size, the comparison with simulations, and what a default run reports."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from exact_cases import LOCI, make_infinite_locus
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.model_check import SCENARIOS, simulate_data
from popmc.theta import Data, FiniteLocus, InfiniteLocus, estimate, mutation
from popmc.theta.model_check import checking, constant_size, subsample
from popmc.theta.model_check.checking import assess_constant_size
from popmc.theta.model_check.constant_size import run_constant_size_test, run_sequential_test
from popmc.theta.model_check.goodness_of_fit import compare_with_simulations
from popmc.theta.model_check.report import list_check_warnings
from popmc.theta.model_check.simulation import LocusSimulator

WOODMOUSE = Path(__file__).parents[3] / "examples" / "woodmouse.fasta"
HAPLOTYPES = LOCI["haplotypes.csv"]


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 2**32), st.integers(39, 250))
def test_the_sequential_test_rejects_exactly_5_percent_of_ranks(seed, max_replicates):
    null = np.random.default_rng(seed).permutation((max_replicates + 1) // 40 * 40 - 1)
    tests = [run_sequential_test(rank - 0.5, null, max_replicates) for rank in range(len(null) + 1)]
    assert sum(test.rejects for test in tests) * 20 == len(tests)
    assert tests[-1].suggests_growth and not tests[0].suggests_growth


def test_p_values_are_uniform_at_constant_size():
    """The quick form of benchmarks/model_check.py."""
    rng, count = np.random.default_rng(1), 120
    datasets = [simulate_data(SCENARIOS["infinite-sites"], "constant", rng) for _ in range(count)]
    tests = [run_constant_size_test(d.loci, 10, i, cpu_seconds=0) for i, d in enumerate(datasets)]
    for level in 0.05, 0.5:
        rate = np.mean([test.p_value <= level for test in tests])
        assert abs(rate - level) < 3.5 * np.sqrt(level * (1 - level) / count)


@pytest.mark.parametrize("history", ["growth", "decline"])
def test_unlinked_loci_reveal_a_change_in_size_and_its_direction(history):
    scenario = SCENARIOS["infinite-sites"]._replace(loci=6)
    test = assess_constant_size(simulate_data(scenario, history, np.random.default_rng(1)).loci, 1)
    assert test.rejects and test.suggests_growth == (history == "growth")


def test_threads_do_not_change_the_test(monkeypatch):
    monkeypatch.setattr(constant_size, "_MIN_THREADED_SECONDS", 0)
    first, second = (run_constant_size_test([HAPLOTYPES], 4.5, 1, threads, 0) for threads in (1, 3))
    assert first == second


def test_the_comparison_rejects_a_wrong_model_and_not_the_true_one():
    template = InfiniteLocus(np.zeros((40, 0), bool))
    locus = LocusSimulator(template, 3000, 2).simulate_locus(np.random.default_rng(1))
    assert compare_with_simulations([locus], 3000, 2, seed=1).rejected_statistics == []
    watterson_theta = locus.haplotypes.shape[1] / np.sum(1 / np.arange(1, 40))
    wrong = compare_with_simulations([locus], watterson_theta, 0, seed=1)
    assert "haplotypes" in wrong.rejected_statistics
    assert "segregating_sites" not in wrong.rejected_statistics


def test_a_rejection_reports_the_growth_fit_first_and_keeps_the_constant_estimate(tmp_path):
    result = estimate(WOODMOUSE, model="jc69", seed=1, out=tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["constant_size_p"] <= 0.05
    assert summary["mle"] == pytest.approx(0.0427, rel=0.015)
    lower, upper = summary["growth_fit"]["growth"]["interval"]
    assert 0 < lower < 640 < upper  # BEAST's posterior mean
    assert summary["growth_fit"]["theta"]["interval"][0] > summary["mle"]
    assert (summary["goodness_of_fit"]["model"], summary["warnings"]) == ("growth", [])
    report = result.report()
    assert report.index("reject a constant") < report.index("g = ") < report.index("θ = 0.04")
    assert "growth" not in pd.read_csv(tmp_path / "surface.csv")
    assert "growth" in pd.read_csv(tmp_path / "growth_surface.csv")


def test_data_that_the_fitted_model_cannot_reproduce_get_a_warning():
    # A star of long branches that each end in five identical sequences.
    star = np.repeat(np.repeat(np.eye(10, dtype=bool), 4, axis=1), 5, axis=0)
    result = estimate(InfiniteLocus(star), seed=1)
    assert "constant-size model does not fit" in result.warnings[-1]
    assert result.summary()["goodness_of_fit"]["rejected"]
    (warning,) = list_check_warnings(replace(result.model_check, growth_fit=result.fit))
    assert warning.startswith("Neither model fits") and "number of haplotypes" in warning


def test_a_passed_check_is_not_presented_as_support():
    result = estimate(HAPLOTYPES, seed=1)
    assert result.constant_size_p > 0.05 and result.growth_fit is None
    report = result.report()
    assert "does not reject" in report and "of one age" in report
    assert "consistent" not in report


@pytest.mark.parametrize(
    ("locus", "reason"),
    [
        (make_infinite_locus("10", "01"), "3 sequences"),
        (make_infinite_locus(*[""] * 5), "not vary"),
    ],
)
def test_data_that_cannot_be_tested_say_why(locus, reason):
    result = estimate(locus, seed=1)
    assert result.constant_size_p is None and assess_constant_size([locus], 1) is None
    (line,) = (line for line in result.report().splitlines() if "not tested" in line)
    assert reason in line


@pytest.mark.parametrize("options", [{"draws": 400}, {"method": "exact"}, {"growth": 0}])
def test_only_a_default_run_checks_its_model(options):
    assert estimate(make_infinite_locus("10", "01"), seed=1, **options).model_check is None


def test_large_data_are_subsampled_to_valid_loci(monkeypatch):
    monkeypatch.setattr(subsample, "MAX_SEQUENCES", 10)
    finite = FiniteLocus.from_codes(mutation.k_alleles(2), HAPLOTYPES.haplotypes)
    (first,) = subsample.select_checked_loci([make_infinite_locus("1", "0"), HAPLOTYPES, finite])
    assert first.n == 10 and (first.haplotypes.any(axis=0) & ~first.haplotypes.all(axis=0)).all()
    (second,) = subsample.select_checked_loci([finite])
    assert (second.n, second.sites) == (10, finite.sites)


def test_on_many_sequences_the_growth_fit_uses_the_subsample_and_says_so(monkeypatch):
    for module in (checking, subsample):
        monkeypatch.setattr(module, "MAX_SEQUENCES", 20)
    star = InfiniteLocus(np.repeat(np.eye(10, dtype=bool), 3, axis=1))
    fitted_counts, create_problem = [], checking.EstimationProblem
    monkeypatch.setattr(checking, "_GROWTH_CPU_SECONDS", 0)

    def record_problem(loci, *arguments):
        fitted_counts.append(len(loci))
        return create_problem(loci, *arguments)

    monkeypatch.setattr(checking, "EstimationProblem", record_problem)
    result = estimate(Data((star,) * 5), seed=1, threads=1)
    assert fitted_counts == [2] and "--growth auto uses all" in result.report()
