"""Backward samplers driven from one θ₀, beside fresh runs and the naive estimator."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popmc.study.reporting.claims import is_supported
from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.comparison import (
    MIN_PLOTTED_ERROR,
    draw_error_curves,
    format_condition_title,
)
from popmc.study.reporting.figures.style import GUIDE_LINE, iter_methods
from popmc.study.reporting.queries import Tables, select_measure

CAPTION = (
    "Backward samplers driven from θ₀ (dashed) and run afresh at each θ (solid). Top, where the "
    "config asks for moments: the exact E[w²]/E[w]², which is the number of draws that one "
    "effective draw costs, as a median over data sets. Bottom: the median absolute error of the "
    "log-likelihood, with 95% Monte Carlo intervals, beside the naive estimator. Errors under "
    f"{MIN_PLOTTED_ERROR:g} are drawn at that value."
)


def draw_figure(tables: Tables) -> Figure | None:
    errors, moments = (
        select_measure(tables, measure).query("is_primary")
        for measure in ("median_absolute_error", "exact_weight_moment")
    )
    if errors.empty:
        return None
    conditions = layout.split_conditions(errors)
    figure, grid = layout.create_panels(1 if moments.empty else 2, len(conditions), 2.1)
    for column, rows in zip(grid.T, conditions, strict=True):
        draw_error_curves(column[-1], rows, tables)
        column[-1].set_xlabel("Mutation rate θ")
        exact = moments[moments["condition"] == rows["condition"].iloc[0]]
        if not exact.empty:
            _draw_moments(column[0], exact, tables)
            column[0].set_xlim(column[-1].get_xlim())
        elif not moments.empty:
            column[0].remove()
        layout.set_panel_title(column[-1 if exact.empty else 0], format_condition_title(rows))
    grid[0, 0].set_ylabel("Exact cost of an effective draw,\nin draws")
    grid[-1, 0].set_ylabel("Median absolute error of the\nlog-likelihood")
    title = "Backward samplers from one driving value and afresh at each θ"
    if is_supported(tables, "backward_samplers_have_walls"):
        title = "With finitely many alleles, backward samplers also reach infinite variance"
    return layout.finish_figure(figure, title)


def _draw_moments(axes: Axes, rows: pd.DataFrame, tables: Tables) -> None:
    for level, (_, method_rows, style) in enumerate(iter_methods(rows, tables)):
        for is_driven, line in method_rows.groupby("is_driven"):
            moment = marks.replace_infinities(line["estimate"])
            axes.plot(line["theta"], moment, "--" if is_driven else "-", color=style.color, lw=1.3)
        infinite_theta = method_rows.loc[np.isinf(method_rows["estimate"]), "theta"]
        marks.mark_infinite(axes, infinite_theta, style.color, level=level)
    axes.axvline(rows["reference_theta"].iloc[0], **GUIDE_LINE)
    axes.margins(y=0.2)
    layout.set_log_scale(axes, "xy")
    axes.set_ylim(bottom=0.8)
