"""The study of growth: its tables for pairs, its scenarios, and their claims and figures."""

import pytest
from numpy.testing import assert_allclose
from study.ideal import create_empty_tables
from study.stages import parse_scenarios, run_study, select_rows

from popmc.errors import InputError
from popmc.study.analysis.growth import build_growth_tables
from popmc.study.analysis.growth.bias import build_bias_table
from popmc.study.reporting import plots
from popmc.study.reporting.claims import CLAIMS, evaluate_claims

CONFIG = {"growth_pairs": {"growth0": [0, 2], "loci": [4, 16]}}
HAPLOTYPES = {"model": "infinite-sites", "n": 12, "theta": 20, "draws": 100, "datasets": 2}


@pytest.fixture(scope="module")
def tables():
    return create_empty_tables() | build_growth_tables(CONFIG["growth_pairs"], seed=1)


def test_sample_moments_match_exact_ones_where_weights_are_bounded(tables):
    rows = tables["growth_variance"].query("growth >= growth0 and theta <= theta0")
    assert len(rows) > 100
    assert_allclose(rows["sample_moment"], rows["moment"], rtol=0.01)
    assert_allclose(rows["median_error"], 0, atol=0.01)


def test_the_monte_carlo_part_of_the_bias_vanishes_with_many_draws():
    table = build_bias_table([16], seed=1, draw_count=10**9).query("growth0 <= growth")
    assert (table["estimate"].abs() <= 4 * table["mcse"]).all()
    assert (table["mcse"] < 0.01).all()


def test_the_claims_on_pairs_are_supported_and_follow_the_tables(tables):
    claims = evaluate_claims(tables).query("figure in ['growth_variance', 'growth_bias']")
    assert set(claims["verdict"]) == {"supported"}
    convergent = tables | {"growth_variance": tables["growth_variance"].assign(tail_fraction=0.0)}
    verdict = CLAIMS["slower_growth_has_infinite_variance"].evaluate(convergent)["verdict"]
    assert verdict == "contradicted"


@pytest.mark.parametrize(
    ("name", "column", "finding"),
    [("growth_variance", "tail_fraction", "infinite"), ("growth_bias", "estimate", "remove")],
)
def test_a_title_states_only_a_supported_finding(tables, name, column, finding):
    assert finding in plots.draw_figure(name, tables, CONFIG, {}).get_suptitle()
    contradicting = tables | {name: tables[name].assign(**{column: 0.0})}
    assert finding not in plots.draw_figure(name, contradicting, CONFIG, {}).get_suptitle()


def test_scenarios_measure_profile_coverage_and_rejections(tmp_path):
    star = {
        "theta": 1e5,
        "growth": 1,
        "test_constant_size": True,
        "methods": ["tempered", "tajima"],
    }
    fitted = {"fit": {"growth": "auto"}, "methods": ["tempered"]}
    tables = run_study(tmp_path, {"star": HAPLOTYPES | star, "fitted": HAPLOTYPES | fitted})
    assert tables["failures"].empty
    assert select_rows(tables, "tempered", "rejection")["estimate"].tolist() == [1]
    assert select_rows(tables, "tajima", "rejection").empty
    figure = plots.draw_figure("growth_calibration", tables, {}, {})
    assert [len(axes.get_yticks()) for axes in figure.axes] == [1, 1, 1]


def test_the_test_of_constant_size_needs_the_default_method():
    scenario = HAPLOTYPES | {"test_constant_size": True, "methods": ["watterson"]}
    with pytest.raises(InputError, match=r"test_constant_size.*auto"):
        parse_scenarios({"mine": scenario})
