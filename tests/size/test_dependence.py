"""The default prior's models, censoring, the width decomposition and Chao's bound."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from size_reference import build_table

from popmc.cli.main import main
from popmc.errors import InputError
from popmc.size import ListTable, estimate
from popmc.size.dependence import compute_chao_bound
from popmc.size.models import build_model_space
from popmc.size.simulation import Population, create_observed_table, simulate_counts

SPINA = Path(__file__).parents[2] / "examples" / "spina.csv"
CAPTURE = [0.25, 0.2, 0.2, 0.15]


def simulate_table(population, seed=1):
    return create_observed_table(simulate_counts(population, np.random.default_rng(seed)))


def test_default_covers_under_heterogeneity_where_the_hierarchical_prior_does_not():
    tables = [simulate_table(Population(1500, CAPTURE, heterogeneity=0.6), s) for s in range(40)]

    def measure_coverage(**options):
        intervals = [estimate(t, draws=400, seed=1, threads=1, **options).interval for t in tables]
        return np.mean([lower <= 1500 <= upper for lower, upper in intervals])

    threshold = 0.95 - 4 * np.sqrt(0.95 * 0.05 / len(tables))
    assert measure_coverage(prior="hierarchical") < threshold < measure_coverage()


def test_an_irrelevant_covariate_leaves_the_estimate_unchanged():
    table = simulate_table(Population(2000, [0.15, 0.15], covariate_levels=25))
    pooled = ListTable(table.lists, table.counts.sum(axis=1, keepdims=True))
    stratified, expected = (estimate(t, draws=4000, seed=1, threads=1) for t in (table, pooled))
    assert abs(stratified.median - expected.median) < 4 * np.hypot(stratified.se[0], expected.se[0])


def test_default_includes_only_the_three_way_term_that_the_data_need():
    table = simulate_table(Population(20_000, CAPTURE, {"A:B:C": 1.2}))
    result = estimate(table, draws=4000, seed=1, threads=1)
    triples = result.terms[result.terms["term"].str.count(":") == 2]
    assert triples["term"][triples["probability"] > 0.5].tolist() == ["A:B:C"]
    assert result.check.p_value > 0.01 > estimate(table, max_order=2, seed=1).check.p_value


@pytest.mark.parametrize(
    ("list_count", "options", "shared_count", "max_order"),
    [
        (2, {}, 0, 1),
        (3, {}, 4, 2),
        (4, {}, 10, 3),
        (4, {"max_order": 2}, 10, 2),
        (4, {"max_order": 1}, 0, 1),
        (4, {"fixed": True, "include": "A:B"}, 0, 2),
        (4, {"exclude": "A:B"}, 7, 3),
    ],
)
def test_options_restrict_the_shared_terms(list_count, options, shared_count, max_order):
    table = build_table(np.arange(2**list_count))
    space = build_model_space(table, shared_dependence=True, **options)
    assert (len(space.shared_terms), len(space.terms[-1])) == (shared_count, max_order)


def test_conditional_interval_is_that_of_the_independence_model_on_independent_lists():
    table = build_table([0, 1000, 1000, 500, 1000, 500, 500, 250])  # Exactly independent.
    result, independent = estimate(table, seed=1), estimate(table, max_order=1, seed=1)
    expected = 1 - np.ptp(independent.interval) / np.ptp(result.interval)
    assert result.dependence_proportion == pytest.approx(expected, abs=0.02)
    assert independent.dependence_proportion == pytest.approx(0, abs=0.01)
    assert f"accounts for {result.dependence_proportion:.0%} of" in result.report()


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.floats(0.05, 0.6), min_size=2, max_size=5), st.sampled_from([0, 0.5, 1.5]))
def test_chao_bound_is_exact_without_heterogeneity_and_lower_with_it(capture, heterogeneity):
    table = simulate_table(Population(10**12, capture, heterogeneity=heterogeneity))
    ratio = compute_chao_bound(table) / 10**12
    assert ratio < 0.999 if heterogeneity else ratio == pytest.approx(1, abs=1e-3)


def test_censoring_discounts_people_from_outside_the_population():
    table = simulate_table(Population(20_000, CAPTURE, covariate_levels=2))
    true_count = table.counts[0b1000].sum()
    table.counts[0b1000] *= 3
    result = estimate(table, censored="D", fixed=True, seed=1)
    assert abs(result.median - 20_000) < np.ptp(result.interval)
    assert result.levels["median"].sum() == pytest.approx(result.median, rel=0.002)
    imputed = result.sample.imputed.sum(axis=2)
    assert abs(imputed.mean() - true_count) < 4 * imputed.std()
    assert result.chao_lower_bound == pytest.approx(20_000, rel=0.05)
    assert result.check.p_value > 0.01
    assert "D" not in result.check.cells["lists"].tolist()
    assert estimate(table, fixed=True, seed=1).interval[0] > 22_000


def test_censoring_converges_when_the_bound_conflicts_with_the_model():
    result = estimate(
        build_table([0, 900, 900, 450, 300, 450, 450, 225]), censored="C", fixed=True, seed=1
    )
    assert result.converged
    assert 290 < np.median(result.sample.imputed) <= result.sample.imputed.max() == 300


def test_censored_estimate_matches_conting():
    # conting 1.7, bict(y ~ (A + B + C + D)^2, prior = "UIP", cens = 9), 19,000 draws after burn-in.
    # Its errors are from batch means, plus half a person for rounding.
    expected, errors = [240, 220, 266], [0.9, 0.7, 1.4]
    table = build_table([0, 30, 24, 18, 22, 15, 12, 14, 25, 11, 9, 8, 10, 6, 7, 5])
    result = estimate(table, prior="unit-information", censored="D", seed=1, threads=1)
    differences = np.subtract([result.median, *result.interval], expected)
    assert np.all(np.abs(differences) < 4 * np.hypot(result.se, errors))


def test_censoring_needs_three_lists():
    with pytest.raises(InputError, match=r"`censored`.*two non-empty lists"):
        estimate(build_table([0, 40, 30, 10]), censored="A")


def test_command_reports_censoring_the_bound_and_the_width(tmp_path, capsys):
    options = ["--censored", "S3", "--draws", "2000", "--seed", "1", "--out", str(tmp_path)]
    assert main(["size", str(SPINA), *options]) == 0
    summary, text = json.loads((tmp_path / "summary.json").read_text()), capsys.readouterr().out
    assert (summary["prior"], summary["censored"]) == ("weakly-informative", "S3")
    assert summary["chao_lower_bound"] == round(509 * 206 / 154)
    assert f"Chao's lower bound: {summary['chao_lower_bound']:,.0f}" in text
    assert f"{summary['dependence_proportion']:.0%} of the interval's width" in text
