"""Averaging over log-linear models against choosing one."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popmc.study.reporting.claims import is_supported
from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.style import REFERENCE_LINE, iter_methods
from popmc.study.reporting.queries import Tables, select_size_measure

CAPTION = (
    "Population size from overlapping lists, over tables simulated with a known size: averaging "
    "over models under the default prior (averaged) and under conting's (hierarchical), the best "
    "model by BIC, and the model of independent lists. Left: the median estimate over the true "
    "size, with the middle 80% of estimates as a pale bar. Middle: the median width of the 95% "
    "interval. Right: how often it covers the true size. Thin bars are 95% Monte Carlo intervals."
)

MEASURES = {
    "median_ratio": ("Median estimate over the true size", 1.0),
    "interval_width": ("Interval width over the true size", None),
    "coverage": ("Coverage of the 95% interval", 0.95),
}


def draw_figure(tables: Tables) -> Figure | None:
    cells = select_size_measure(tables, "median_ratio")
    if cells.empty:
        return None
    conditions = cells.drop_duplicates("condition")
    methods = [method for method, _, _ in iter_methods(cells, tables)]
    offsets = dict(zip(methods, np.linspace(-0.45, 0.45, len(methods) + 2)[1:-1], strict=True))
    positions = cells[["condition", "method"]].assign(
        position=pd.factorize(cells["condition"])[0] + cells["method"].map(offsets)
    )

    def select_positioned(measure: str) -> pd.DataFrame:
        return select_size_measure(tables, measure).merge(positions)

    height = 0.4 + len(conditions) * (0.15 + 0.11 * len(methods))
    figure, (panels,) = layout.create_panels(1, 3, max(1.3, height))
    for axes, (measure, (axis_label, ideal)) in zip(panels, MEASURES.items(), strict=True):
        for method, rows, style in iter_methods(select_positioned(measure), tables):
            marks.draw_estimates(axes, rows["position"], rows, style, horizontal=True, label=method)
        if ideal is not None:
            axes.axvline(ideal, label="ideal", **REFERENCE_LINE)
        axes.set(xlabel=axis_label, ylim=(len(conditions) - 0.5, -0.5), yticks=[])
        for boundary in range(1, len(conditions)):
            axes.axhline(boundary - 0.5, color="#DDDDDD", linewidth=0.5)
    _draw_ranges(panels[0], select_positioned("ratio_q10"), select_positioned("ratio_q90"), tables)
    labels = [layout.wrap_label(label, 20) for label in conditions["label"]]
    panels[0].set_yticks(range(len(conditions)), labels)
    panels[1].set_xlim(left=0)
    panels[2].set_xlim(-0.02, 1.02)
    title = "Averaging over models against choosing one"
    if is_supported(tables, "averaging_covers_better", "one_model_is_narrower"):
        title = (
            "With dependent lists, averaging over models gives wider intervals that miss less often"
        )
    if is_supported(tables, "averaging_covers", "default_prior_covers_better"):
        title = "The default prior covers the true size, at the price of wider intervals"
    return layout.finish_figure(figure, title)


def _draw_ranges(axes: Axes, lower: pd.DataFrame, upper: pd.DataFrame, tables: Tables) -> None:
    rows = lower.merge(upper[["position", "estimate"]], on="position", suffixes=("_q10", "_q90"))
    for _, part, style in iter_methods(rows, tables):
        left, right = marks.replace_infinities(part[["estimate_q10", "estimate_q90"]]).T
        axes.hlines(part["position"], left, right, colors=style.color, linewidth=4, alpha=0.25)
