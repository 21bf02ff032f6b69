"""The coverage of the profile intervals, and the size and power of the test of constant size."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popmc.study.reporting.claims import is_supported
from popmc.study.reporting.claims.growth import select_profile_coverage
from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.style import METHOD_STYLES, REFERENCE_LINE
from popmc.study.reporting.queries import Tables, select_measure
from popmc.theta.methods.registry import DEFAULT_METHOD

CAPTION = (
    "The default method over simulated data sets: how often its 95% profile intervals cover the "
    "true θ and growth rate, and how often its 5% test rejects a constant size. An interval with "
    "an open end covers everything on that side. Bars are 95% Monte Carlo intervals."
)


def draw_figure(tables: Tables) -> Figure | None:
    candidates = [
        (select_profile_coverage(tables, "theta"), "Coverage of the interval for θ", 0.95),
        (select_profile_coverage(tables, "growth"), "Coverage of the interval for g", 0.95),
        (select_measure(tables, "rejection"), "Proportion of tests that reject", 0.05),
    ]
    contents = [content for content in candidates if len(content[0])]
    if not contents:
        return None
    height = 0.55 + 0.18 * max(len(rows) for rows, _, _ in contents)
    figure, grid = layout.create_panels(len(contents), 1, height, sharex=True)
    for axes, content in zip(grid.flat, contents, strict=True):
        _draw_proportions(axes, *content)
    grid[-1, 0].set_xlabel("Proportion of data sets")
    title = "Profile intervals and the test of constant size"
    if is_supported(tables, "profile_intervals_cover", "constant_size_test_holds_its_level"):
        title = "The profile intervals and the test of constant size are near their nominal levels"
    return layout.finish_figure(figure, title)


def _draw_proportions(axes: Axes, rows: pd.DataFrame, title: str, nominal: float) -> None:
    positions, style = range(len(rows)), METHOD_STYLES[DEFAULT_METHOD]
    marks.draw_estimates(axes, positions, rows, style, horizontal=True, label=DEFAULT_METHOD)
    axes.axvline(nominal, label="nominal level", **REFERENCE_LINE)
    axes.set_yticks(positions, [layout.wrap_label(label, 60, 1) for label in rows["label"]])
    axes.set(title=title, xlim=(-0.02, 1.02), ylim=(len(rows) - 0.5, -0.5))
