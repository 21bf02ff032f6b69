"""The figures behind the claims, and what all figures share."""

import io
import re

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.container import ErrorbarContainer
from study.ideal import (
    CONFIG,
    create_cell,
    create_ideal_tables,
    create_sweep_tables,
    create_table,
    replace_performance,
)

from popmc.errors import InputError
from popmc.study.config.specs import UserFunction
from popmc.study.reporting import catalog, plots
from popmc.study.reporting.figure_files import write_figures
from popmc.study.reporting.figures.style import get_method_styles

SIMULATED = [
    *("wall", "underestimation", "effort", "missing_data", "methods", "one_driving_value"),
    *("coverage", "false_comfort", "robustness", "population_size"),
]


@pytest.fixture(scope="module")
def tables():
    return create_ideal_tables()


def draw_figure(name, tables, **options):
    return plots.draw_figure(name, tables, CONFIG | {"figure_options": options}, {})


def get_title(figure):
    return " ".join(figure.get_suptitle().split())


def get_legend_colours(figure):
    return {
        re.split("[ ,]", label)[0]: to_hex(handle.lines[0].get_color())
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
        if isinstance(handle, ErrorbarContainer)
    }


@pytest.mark.parametrize(
    ("name", "finding", "query", "value"),
    [
        ("wall", "infinite", "measure == 'exact_weight_moment'", 2),
        ("underestimation", "underestimate", "measure == 'falls_short'", 0.4),
        ("effort", "barely help", "draws == 10000", 1e-3),
        ("missing_data", "cuts", "method == 'tempered'", 50),
        ("one_driving_value", "infinite", "measure == 'exact_weight_moment'", 2),
        ("coverage", "too low", "measure == 'coverage'", 0.95),
        ("false_comfort", "through", "measure == 'ess_passes_wrong'", 0),
        ("robustness", "misses", "measure == 'coverage'", 0.95),
        (
            "population_size",
            "wider intervals",
            "method == 'averaged' and measure == 'coverage'",
            0.5,
        ),
    ],
)
def test_a_figure_keeps_method_colours_and_states_only_supported_findings(
    tables, name, finding, query, value
):
    figure, styles = draw_figure(name, tables), get_method_styles(tables)
    colours = get_legend_colours(figure)
    assert len(colours) > 1
    assert colours == {method: styles[method].color.lower() for method in colours}
    assert ("mine" in colours) == (name not in ("false_comfort", "robustness", "population_size"))
    assert finding in get_title(figure)
    contradicting = replace_performance(tables, query, estimate=value)
    assert finding not in get_title(draw_figure(name, contradicting))


def test_the_comparison_of_methods_has_at_most_four_in_a_panel(tables):
    figure = draw_figure("methods", tables)
    counts = [sum(not c.get_label().startswith("_") for c in a.containers) for a in figure.axes]
    assert max(counts) <= 4
    assert sum(counts) == len(get_legend_colours(figure)) == 6


def test_ten_custom_methods_have_their_own_colours_and_markers():
    styles = get_method_styles(create_sweep_tables([5], [1], [f"m{i}" for i in range(10)], 1))
    assert [len(set(values)) for values in zip(*styles.values(), strict=True)] == [10, 10]


@pytest.mark.parametrize("name", SIMULATED)
def test_extreme_values_and_markup_are_drawn_and_failed_runs_are_counted(tables, name):
    extreme = replace_performance(tables, "theta == 10 or round_number == 2", estimate=np.inf)
    extreme = replace_performance(extreme, "theta == 3 or scenario == 'wrong'", mcse=np.nan)
    extreme = replace_performance(
        extreme, "theta == 0.5 or method == 'best-bic'", estimate=0, mcse=0
    )
    failed_cells = [("pair", "mine", 1.0), ("many", "tempered"), ("lists", "averaged")]
    failed_cells += [("wrong[growth=9]", "tajima")]
    extreme |= {
        "scenarios": tables["scenarios"].assign(title=r"$\nonsense{$ costs $5"),
        "failures": create_table(
            "failures", [create_cell(*c) | {"count": 7} for c in failed_cells]
        ),
    }
    figure = draw_figure(name, extreme)
    figure.set_layout_engine("none")
    figure.savefig(io.BytesIO(), format="raw", dpi=20)
    assert figure.legends[0].get_title().get_text().startswith("7 runs failed")


@pytest.mark.parametrize("kept", ["method == 'mine'", "method == 'tempered'", "theta == 1"])
def test_every_listed_figure_of_a_partial_study_is_drawn_or_left_out(tables, kept):
    part = tables | {"performance": tables["performance"].query(kept)}
    for name in catalog.list_figures(part.design, {}):
        assert all(page.figure.axes for page in plots.draw_pages(name, part, {}, {}))


def test_panels_are_lettered_on_a_page_of_the_configured_width(tables):
    figure = draw_figure("coverage", tables, width=5)
    assert figure.get_figwidth() == 5
    assert [axes.texts[-1].get_text() for axes in figure.axes] == list("abcd")


def test_titles_can_be_replaced_or_removed(tables):
    assert get_title(draw_figure("effort", tables, titles={"effort": "Mine"})) == "Mine"
    assert get_title(draw_figure("effort", tables, titles=False)) == ""


def test_a_pdf_saved_by_the_user_embeds_truetype_fonts(tables):
    pdf = io.BytesIO()
    draw_figure("effort", tables).savefig(pdf, format="pdf")
    assert b"/FontFile2" in pdf.getvalue()
    assert b"/Type3" not in pdf.getvalue()


def test_files_follow_the_options_and_replace_only_that_figures_earlier_files(tables, tmp_path):
    for name in ("effort.pdf", "effort-2.png", "effort_notes.png"):
        (tmp_path / name).touch()
    options = {"dpi": 20, "width": 6, "formats": ["png", "svg"]}
    write_figures(tables, {"config": {"figure_options": options}}, {}, ["effort"], tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {
        "effort.png",
        "effort.svg",
        "effort_notes.png",
    }
    assert int.from_bytes((tmp_path / "effort.png").read_bytes()[16:20]) == 120  # The PNG's width.


def test_a_users_figure_gets_the_tables_and_its_docstring_is_the_caption(tables, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from matplotlib.figure import Figure\n"
        "def draw(tables):\n"
        "    'My caption.'\n"
        "    del tables['scenarios']['title']\n"
        "    return Figure().add_subplot(title=str(len(tables['scenarios'])))\n"
        "def forget(tables): pass\n"
    )
    figures = {name: UserFunction(tmp_path / "mine.py", name) for name in ("draw", "forget")}
    (page,) = plots.draw_pages("draw", tables, {}, figures)
    assert (page.caption, page.figure.axes[0].get_title()) == ("My caption.", "5")
    assert "title" in tables["scenarios"]
    with pytest.raises(InputError, match=r"figures\.forget.*returned NoneType"):
        plots.draw_pages("forget", tables, {}, figures)
