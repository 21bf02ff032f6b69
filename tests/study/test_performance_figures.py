"""The figures that any study gets."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.text import Annotation
from study.ideal import create_ideal_tables, create_sweep_tables, replace_performance

from popmc.study.reporting import catalog, plots
from popmc.study.reporting.figures.layout import split_evenly
from popmc.study.reporting.figures.zip_plot import rank_intervals

A4_HEIGHT = 11.7


@pytest.fixture(scope="module")
def sweep():
    return create_sweep_tables([40, 10], [0.005, 0.02], ["tempered", "mine"])


def draw_figure(name, tables):
    return plots.draw_figure(name, tables, {}, {})


def get_tick_labels(axes):
    return [label.get_text() for label in axes.get_xticklabels()]


def test_bias_is_pooled_over_the_other_factor_with_errors_clustered_by_data_set(sweep):
    by_n, by_theta = draw_figure("bias", sweep).axes
    assert (get_tick_labels(by_n), get_tick_labels(by_theta)) == (["10", "40"], ["0.005", "0.02"])
    runs = sweep["runs"].query("method == 'mine' and truth == 0.02")
    errors = (runs["estimate"] / 0.02 - 1).groupby(runs["dataset"]).mean()
    marker, _, (bars,) = by_theta.containers[1].lines
    assert marker.get_ydata()[1] == pytest.approx(errors.mean())
    expected = errors.mean() + np.array([-1.96, 1.96]) * errors.sem()
    assert bars.get_segments()[1][:, 1] == pytest.approx(expected, abs=1e-5)


def test_a_methods_settings_are_factors_and_scenarios_without_factors_share_a_panel():
    labels = [axes.get_xlabel() for axes in draw_figure("rmse", create_ideal_tables()).axes]
    assert labels == ["Growth rate g", "", "Driving value θ₀", ""]


@pytest.mark.parametrize("mcse", [np.inf, np.nan])
def test_an_infinite_or_unknown_error_is_drawn_as_open(mcse):
    def count_arrows(tables):
        texts = draw_figure("bias", tables).axes[0].texts
        return sum(isinstance(text, Annotation) and text.arrow_patch is not None for text in texts)

    sweep = create_ideal_tables()
    query = "method == 'tajima' and condition == 'wrong[growth=9]'"
    assert (count_arrows(sweep), count_arrows(replace_performance(sweep, query, mcse=mcse))) == (
        0,
        2,
    )


def test_a_hundred_conditions_and_ten_methods_fit_on_one_page_per_figure():
    methods = [f"method{index}" for index in range(10)]
    tables = create_sweep_tables(range(10, 110, 10), np.arange(1, 11) / 100, methods, 2)
    names = catalog.list_figures(tables.design, {})
    assert names == ["bias", "rmse", "interval_coverage", "estimates", "zip"]
    for name in names:
        (page,) = plots.draw_pages(name, tables, {}, {})
        assert page.figure.get_figheight() < A4_HEIGHT
        assert len(page.figure.axes) <= len(methods)


def test_estimators_without_an_interval_are_left_out_of_the_zip_plot(sweep):
    runs = sweep["runs"].copy()
    runs.loc[runs["method"] == "mine", ["lower", "upper"]] = np.nan
    titles = [axes.get_title() for axes in draw_figure("zip", sweep | {"runs": runs}).axes]
    assert [title.split(":")[0] for title in titles] == ["tempered"] * 4


def test_coverage_names_the_plot_against_factors_if_no_driving_value_varies(sweep):
    assert draw_figure("coverage", sweep).get_suptitle() == "Coverage of the 95% intervals"


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    st.lists(
        st.lists(st.sampled_from([0, 0.2, 0.9, 1, 3, np.inf]), min_size=3, max_size=3), min_size=1
    )
)
def test_the_zip_plot_ranks_every_interval_that_misses_last(triples):
    runs = pd.DataFrame(map(sorted, triples), columns=["lower", "estimate", "upper"], dtype=float)
    ranked = rank_intervals(runs.assign(truth=1.0, parameter="theta"))
    covers = ((runs["lower"] <= 1) & (runs["upper"] >= 1))[ranked.index]
    assert list(covers) == sorted(covers, reverse=True)


@settings(derandomize=True, max_examples=50)
@given(st.integers(0, 200), st.integers(1, 30))
def test_pages_hold_every_panel_once_and_are_as_few_as_possible(count, max_length):
    pages = split_evenly(range(count), max_length)
    assert [item for page in pages for item in page] == list(range(count))
    assert len(pages) == -(-count // max_length)
    assert all(len(page) <= max_length for page in pages)
