import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from study.ideal import (
    create_empty_tables,
    create_ideal_tables,
    replace_performance,
)

from popmc.study.analysis import theory
from popmc.study.reporting.catalog import CLAIM_FIGURES
from popmc.study.reporting.claims import CLAIMS, evaluate_claims
from popmc.study.reporting.claims.base import Case
from popmc.study.reporting.queries import (
    select_measure,
)
from popmc.study.reporting.statistics import (
    pool_proportions,
)


@pytest.fixture(scope="module")
def tables():
    return create_ideal_tables()


@pytest.mark.parametrize(
    ("case", "verdict"),
    [
        (Case("", 0.8, 0.1, lower=0.5), "supported"),
        (Case("", 0.6, 0.1, lower=0.5), "inconclusive"),
        (Case("", 0.25, 0.1, lower=0.5), "inconclusive"),
        (Case("", 0.1, 0.1, lower=0.5), "contradicted"),
        (Case("", 0.0, 1.0, -0.1, 0.1), "inconclusive"),
        (Case("", 0.8, np.nan, lower=0.5), "inconclusive"),
        (Case("", np.nan, 0.1, lower=0.5), "inconclusive"),
        (Case("", 0, 0, 0, 0), "supported"),
        (Case("", 1, 0, 0, 0), "contradicted"),
        (Case("", np.inf, 0, upper=1), "contradicted"),
        (Case("", 100, 50, upper=1, is_ratio=True), "contradicted"),
        (Case("", 0.5, 0.2, upper=1, is_ratio=True), "inconclusive"),
        (Case("", 0, 0, upper=1, is_ratio=True), "supported"),
    ],
)
def test_a_verdict_needs_the_measurement_clear_of_the_bound(case, verdict):
    assert case.verdict == verdict


@settings(derandomize=True, max_examples=100)
@given(st.floats(-10, 10), st.floats(1e-3, 10), st.floats(1, 100))
def test_a_larger_error_can_only_make_a_case_inconclusive(value, error, factor):
    precise, imprecise = (Case("", value, size, -1, 1).verdict for size in (error, error * factor))
    assert imprecise in (precise, "inconclusive")


def test_without_runs_every_claim_is_not_tested():
    table = evaluate_claims(create_empty_tables())
    assert set(table["verdict"]) == {"not tested"}
    assert table["name"].is_unique
    assert set(table["figure"]) == {spec.name for spec in CLAIM_FIGURES}


def test_no_claim_reads_the_timings(tables):
    without = {name: table for name, table in tables.items() if name != "timings"}
    pd.testing.assert_frame_equal(evaluate_claims(without), evaluate_claims(tables))


@pytest.mark.parametrize(
    ("claim", "query", "value"),
    [
        ("wall_at_twice_theta0", "measure == 'exact_weight_moment' and theta == 2", 9),
        ("underestimation", "measure == 'falls_short'", 0.4),
        ("mixing_does_not_help", "measure == 'falls_short' and method == 'scaled-iid'", 0.5),
        ("variance_over_draws", "measure == 'empirical_se'", 0.1),
        ("tempered_beats_fixed_theta", "method == 'tempered' and theta == 0.5", 50),
        ("one_proposal_fails_on_alleles", "method == 'gt' and theta0 == 1", 1e-3),
        ("pareto_shape", "measure == 'median_pareto_k' and theta == 3", 0.5),
        ("slope_past_the_wall", "draws == 10000 and theta == 10", 0.1),
        ("backward_samplers_have_walls", "measure == 'exact_weight_moment'", 3),
        ("low_start_undercovers", "measure == 'coverage' and theta0 == 0.1", 0.95),
        ("recentring_helps", "measure == 'coverage' and round_number == 2", 0.1),
        ("default_covers_theta", "measure == 'coverage' and method == 'tempered'", 0.8),
        ("growth_biases_theta", "measure == 'relative_bias' and scenario == 'wrong'", 0.01),
        ("likelihood_beats_tajima", "measure == 'estimate_rmse' and method == 'tajima'", 0.01),
        ("default_prior_covers_better", "measure == 'coverage' and method == 'averaged'", 0.5),
        ("averaging_covers_better", "measure == 'coverage' and method == 'averaged'", 0.5),
    ],
)
def test_a_verdict_follows_the_measurements(tables, claim, query, value):
    assert CLAIMS[claim].evaluate(tables)["verdict"] == "supported"
    contradicting = replace_performance(tables, query, estimate=value, mcse=value / 100)
    assert CLAIMS[claim].evaluate(contradicting)["verdict"] == "contradicted"


def test_the_papers_divisor_is_contradicted_by_root_m_errors(tables):
    row = CLAIMS["variance_over_draws_squared"].evaluate(tables)
    assert (row["verdict"], row["measurement"]) == ("contradicted", -0.5)


def test_too_few_replicates_are_inconclusive(tables):
    few = replace_performance(
        tables, "measure == 'falls_short'", estimate=1.0, mcse=0.0, replicates=5
    )
    assert CLAIMS["underestimation"].evaluate(few)["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("dataset_count", "verdict"), [(1, "inconclusive"), (9, "inconclusive"), (10, "supported")]
)
def test_a_ranking_of_methods_needs_ten_data_sets(tables, dataset_count, verdict):
    larger = tables | {"scenarios": tables["scenarios"].assign(n=10, datasets=dataset_count)}
    assert CLAIMS["tempered_beats_fixed_theta"].evaluate(larger)["verdict"] == verdict


def test_coverage_under_a_wrong_model_does_not_count_against_the_default(tables):
    claim = CLAIMS["default_covers_theta"]
    untagged = tables["scenarios"].assign(tags=None)
    assert claim.evaluate(tables | {"scenarios": untagged})["verdict"] == "supported"
    mislabelled = tables | {"scenarios": untagged.assign(misspecified=False)}
    assert claim.evaluate(mislabelled)["verdict"] == "contradicted"


def test_a_proportion_of_one_is_not_taken_to_be_free_of_error(tables):
    all_covered = replace_performance(
        tables, "measure == 'coverage'", estimate=1.0, mcse=0.0, replicates=12
    )
    assert CLAIMS["default_covers_theta"].evaluate(all_covered)["verdict"] == "inconclusive"


def test_a_method_is_represented_by_the_shared_draws_and_the_first_driving_value(tables):
    surfaces = select_measure(tables, "falls_short")
    assert set(surfaces.loc[surfaces["is_primary"], "draws"]) == {1000}
    points = select_measure(tables, "coverage").query("is_primary and method == 'scaled'")
    assert points[["theta0", "round"]].to_numpy().tolist() == [[1, 1]]


def test_pooled_errors_add_within_a_scenario_and_in_quadrature_across():
    rows = pd.DataFrame(
        {
            "scenario": list("aabb"),
            "estimate": [0.2, 0.4, 0.6, 0.8],
            "mcse": [0.03, 0.03, 0.04, 0.04],
        }
    ).assign(method="m", replicates=1000)
    pooled = pool_proportions(rows, ["method"]).iloc[0]
    assert (pooled["estimate"], pooled["error"]) == pytest.approx((0.5, 0.025))


@pytest.mark.parametrize("order", [1, 3, 9])
def test_a_pole_of_any_order_is_located_from_finite_values(order):
    cases = theory.locate_pole(lambda theta: theta**2 / (3 - theta) ** order, 2.997)
    assert cases == pytest.approx(3, rel=1e-5)


def test_every_walls_formula_meets_the_exact_moments(tables):
    assert set(evaluate_claims(tables).query("figure == 'walls'")["verdict"]) == {"supported"}


@pytest.mark.parametrize("factor", [0.98, 1.02, np.inf])
def test_a_wrong_formula_for_the_wall_is_contradicted(monkeypatch, factor):
    right = theory.scaled_wall
    monkeypatch.setattr(theory, "scaled_wall", lambda *arguments: factor * right(*arguments))
    walls = {"walls": theory.build_threshold_table([3], [0.5])}
    assert CLAIMS["scaled_finite_wall"].evaluate(walls)["verdict"] == "contradicted"
    assert CLAIMS["scaled_infinite_sites_wall"].evaluate(walls)["verdict"] == "contradicted"


def test_the_underestimation_probability_is_that_of_pareto_means():
    ratio, runs = 5.0, 2000
    shape = theory.compute_limiting_pareto_k(ratio)
    means = (np.random.default_rng(1).random((runs, 2000)) ** -shape).mean(axis=1)
    expected = theory.compute_underestimation_probability(ratio)
    error = np.sqrt(expected * (1 - expected) / runs)
    assert np.mean(means < 1 / (1 - shape)) == pytest.approx(expected, abs=4 * error)
