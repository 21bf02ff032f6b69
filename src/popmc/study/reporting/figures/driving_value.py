"""The effect of the driving value on the estimate of θ and its interval."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from popmc.study.reporting.claims import is_supported
from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.comparison import format_condition_title
from popmc.study.reporting.figures.style import REFERENCE_LINE, MethodStyle, iter_methods
from popmc.study.reporting.queries import Tables, select_measure, select_repeated_datasets

CAPTION = (
    "Over simulated data sets. Top: the median estimate of θ over the true value. Bottom: how "
    "often the 95% interval covers the true value; an end that was not found counts as open. Left: "
    "one run from each θ₀; a method that needs no θ₀ is a horizontal band. Right: θ₀ moved to the "
    "last estimate in each round, starting from the lowest θ₀ (solid) and the highest (dashed). "
    "Bars and bands are 95% Monte Carlo intervals. A median below the grid is left out."
)

MEASURES = {
    "median_ratio": ("Median estimate over the true θ", 1.0),
    "coverage": ("Coverage of the 95% interval", 0.95),
}


def draw_figure(tables: Tables) -> Figure | None:
    rows = pd.concat(select_repeated_datasets(select_measure(tables, name)) for name in MEASURES)
    if rows.empty:
        return None
    primary = rows.loc[rows["is_primary"], ["condition", "method", "is_driven", "draws"]]
    conditions = layout.split_conditions(rows.merge(primary.drop_duplicates()))
    has_rounds = rows["round"].max() > 1
    figure, grid = layout.create_panels(2 * len(conditions), 1 + has_rounds, 2, sharey="row")
    for index, part in enumerate(conditions):
        block = grid[2 * index : 2 * index + 2]
        for panels, measure in zip(block, MEASURES, strict=True):
            _draw_measure(list(panels), part[part["measure"] == measure], measure, tables)
        layout.set_panel_title(block[0, 0], format_condition_title(part).replace("\n", ", "))
        if has_rounds:
            block[0, 1].set_title("Re-centring θ₀")
    title = "The bias of the estimate of θ and the coverage of its interval"
    if is_supported(tables, "low_start_biases", "low_start_undercovers"):
        title = "A driving value far too low biases the estimate and its interval"
        title += "; re-centring helps" if is_supported(tables, "recentring_helps") else ""
    return layout.finish_figure(figure, title)


def _draw_measure(panels: list[Axes], rows: pd.DataFrame, measure: str, tables: Tables) -> None:
    """Draw `measure` against θ₀ in the first of `panels`, and against the round in any second."""
    axis_label, ideal = MEASURES[measure]
    floor = 1e-6 if measure == "median_ratio" else None
    if floor:
        rows = rows[rows["estimate"] > 0]
    for method, method_rows, style in iter_methods(rows, tables):
        for _, row in method_rows.query("is_primary and not is_driven").iterrows():
            for axes in panels:
                _draw_band(axes, row, style)
        driven = method_rows[method_rows["is_driven"]]
        if not driven.empty:
            first = driven[driven["round"] == 1]
            marks.draw_estimates(
                panels[0], first["theta0_ratio"], first, style, floor, label=method
            )
            _draw_rounds(panels[-1], driven, style, floor)
    for axes in panels:
        axes.axhline(ideal, label="ideal", **REFERENCE_LINE)
    panels[-1].set_xlabel("Round")
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
    panels[0].set(xlabel="Driving value θ₀ over the true θ", ylabel=axis_label)
    layout.set_log_scale(panels[0], "xy" if floor else "x")
    if not floor:
        panels[0].set_ylim(-0.02, 1.02)


def _draw_rounds(axes: Axes, rows: pd.DataFrame, style: MethodStyle, floor: float | None) -> None:
    ratios = rows["theta0_ratio"]
    for ratio, linestyle in {ratios.max(): "--", ratios.min(): "-"}.items():
        line = rows[ratios == ratio]
        if len(line) > 1:
            label = f"{line['method'].iloc[0]} from {ratio:.3g} × the true θ"
            marks.draw_estimates(axes, line["round"], line, style, floor, ls=linestyle, label=label)


def _draw_band(axes: Axes, row: pd.Series, style: MethodStyle) -> None:
    value, lower, upper = marks.replace_infinities(row[["estimate", "mc_lower", "mc_upper"]])
    axes.axhline(value, color=style.color, label=row["method"])
    if np.isnan(upper - lower):  # An open interval fills the panel.
        axes.fill_between([0, 1], 0, 1, color=style.color, alpha=0.05, transform=axes.transAxes)
    else:
        axes.axhspan(lower, upper, color=style.color, alpha=0.15, linewidth=0)
