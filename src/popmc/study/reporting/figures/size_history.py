"""Averaging over size histories against assuming one."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popmc.study.reporting.claims import is_supported
from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.factors import compute_offsets, set_level_axis
from popmc.study.reporting.figures.style import REFERENCE_LINE, iter_methods
from popmc.study.reporting.queries import Tables, select_history_measure

CAPTION = (
    "θ(t) over data sets simulated under the history of each column: averaging over histories "
    "(skyline), and the posteriors under constant size and under exponential growth. Top: the "
    "median of the estimates over the true θ(t). Middle: the root mean square error of log θ(t). "
    "Bottom: how often the 95% interval covers θ(t). Bars are 95% Monte Carlo intervals."
)

MEASURES = {
    "median_ratio": ("Median estimate\nover the true θ(t)", 1.0),
    "rmse_log_ratio": ("RMSE of log θ(t)", 0.0),
    "coverage": ("Coverage of\nthe 95% interval", 0.95),
}


def draw_figure(tables: Tables) -> Figure | None:
    conditions = layout.split_conditions(select_history_measure(tables, "coverage"))
    if not conditions:
        return None
    figure, grid = layout.create_panels(3, len(conditions), 1.65, sharex="col", sharey="row")
    for panels, (measure, (axis_label, ideal)) in zip(grid, MEASURES.items(), strict=True):
        rows = select_history_measure(tables, measure)
        for axes, condition in zip(panels, conditions, strict=True):
            _draw_panel(axes, rows[rows["condition"].isin(condition["condition"])], tables)
            axes.axhline(ideal, label="ideal", **REFERENCE_LINE)
        panels[0].set_ylabel(axis_label)
    for column, condition in zip(grid.T, conditions, strict=True):
        layout.set_panel_title(column[0], condition["label"].iloc[0])
        column[-1].set_xlabel("Time before the present\n(mutation units)")
    layout.set_log_scale(grid[0, 0], "y")
    title = "Averaging over size histories against assuming one"
    if is_supported(tables, "constant_size_misses_history", "skyline_covers_better"):
        title = "A wrong fixed history misses θ(t), and averaging over histories misses less often"
    return layout.finish_figure(figure, title)


def _draw_panel(axes: Axes, rows: pd.DataFrame, tables: Tables) -> None:
    rows = rows.assign(position=set_level_axis(axes, rows["time"])).sort_values("time")
    methods = list(iter_methods(rows, tables))
    offsets = compute_offsets([method for method, _, _ in methods])
    for method, part, style in methods:
        marks.draw_estimates(axes, part["position"] + offsets[method], part, style, label=method)
