"""Every method on each kind of data, at equal draws and at equal time."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popmc.study.reporting.claims import CLAIMS
from popmc.study.reporting.claims.base import SUPPORTED
from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.comparison import (
    MIN_PLOTTED_ERROR,
    draw_error_curves,
    format_condition_title,
)
from popmc.study.reporting.figures.style import iter_methods
from popmc.study.reporting.queries import (
    CELL_KEY,
    Tables,
    select_extreme_rows,
    select_surface_errors,
)
from popmc.theta.methods.registry import METHODS

CAPTION = (
    "A column per kind of data. Upper rows, one per family of methods: the median absolute error "
    "of the log-likelihood relative to θ₀, over data sets and seeds, at equal draws. A method run "
    "afresh has that many draws at each θ. Last row: each method's largest error over θ (filled), "
    "and that times the square root of a run's CPU seconds (hollow), which is the error after one "
    "second if it falls at the usual rate. This favours a method with infinite variance, and "
    "depends on the machine. Bars are 95% Monte Carlo intervals. Errors under "
    f"{MIN_PLOTTED_ERROR:g} are drawn at that value."
)

ROW_LABELS = {
    "driven": "One driving value",
    "multistate": "θ varies",
    "backward": "Afresh at each θ",
    "custom": "Other estimators",
}


def draw_figure(tables: Tables) -> Figure | None:
    rows = select_surface_errors(tables)
    has_fresh_runs = ~rows.groupby(["condition", "method"])["is_driven"].transform("all")
    rows = rows[~(rows["is_driven"] & has_fresh_runs)]
    if rows.empty:
        return None
    timings = tables["timings"].astype(dict.fromkeys(CELL_KEY[2:], float))
    rows = rows.merge(timings[[*CELL_KEY, "cpu_seconds"]], how="left")
    rows["family"] = rows["method"].map(_get_family)
    families = [family for family in ROW_LABELS if family in set(rows["family"])]
    methods = [method for method, _, _ in iter_methods(rows, tables)]
    conditions = layout.split_conditions(rows)
    heights = [1.0] * len(families) + [max(0.6, 0.13 * len(methods))]
    figure, grid = layout.create_panels(
        len(heights), len(conditions), 1.85 * float(np.mean(heights)), height_ratios=heights
    )
    for (*curve_axes, ranking_axes), part in zip(grid.T, conditions, strict=True):
        _draw_families(dict(zip(families, curve_axes, strict=True)), part, tables)
        _draw_ranking(ranking_axes, part, methods, tables)
        layout.set_panel_title(curve_axes[0], format_condition_title(part))
    for axes, family in zip(grid[:, 0], families, strict=False):
        axes.set_ylabel(f"{ROW_LABELS[family]}:\nmedian absolute error")
    grid[-1, 0].set_yticklabels(methods)
    return layout.finish_figure(figure, _choose_title(tables))


def _get_family(method: str) -> str:
    """Return the key of the method's row. The naive estimator joins the backward samplers."""
    family = METHODS[method].family if method in METHODS else "custom"
    return "backward" if family == "naive" else family if family in ROW_LABELS else "custom"


def _draw_families(panels: dict[str, Axes], rows: pd.DataFrame, tables: Tables) -> None:
    """Draw each family's curves in its panel, over the other methods' curves in pale grey."""
    for family, axes in panels.items():
        for _, curve in rows.groupby("method"):
            errors = marks.replace_infinities(curve["estimate"]).clip(MIN_PLOTTED_ERROR)
            axes.plot(curve["theta"], errors, color="#E2E2E2", linewidth=0.6, zorder=1)
        family_rows = rows[rows["family"] == family]
        if family_rows.empty:
            layout.set_log_scale(axes, "xy")
        else:
            draw_error_curves(axes, family_rows, tables)
        axes.set_xlabel("Mutation rate θ")
    first, *others = panels.values()
    for axes in others:
        axes.set_ylim(first.get_ylim())


def _draw_ranking(axes: Axes, rows: pd.DataFrame, methods: list[str], tables: Tables) -> None:
    largest = select_extreme_rows(rows, "estimate", ["method"])
    for method, row, style in iter_methods(largest, tables):
        scale = np.sqrt(row["cpu_seconds"])
        timed = row.assign(estimate=row["estimate"] * scale, mcse=row["mcse"] * scale)
        for values, offset, fill in [(row, -0.17, style.color), (timed, 0.17, "white")]:
            position = [methods.index(method) + offset]
            marks.draw_estimates(axes, position, values, style, MIN_PLOTTED_ERROR, True, mfc=fill)
    axes.set(xlabel="Largest error", ylim=(len(methods) - 0.5, -0.5))
    axes.set_yticks(range(len(methods)), [""] * len(methods))
    axes.grid(axis="y", color="#EEEEEE", linewidth=0.5)
    axes.margins(x=0.12)
    layout.set_log_scale(axes, "x")


def _choose_title(tables: Tables) -> str:
    claim = CLAIMS["default_is_most_accurate"].evaluate(tables)
    if claim["cases_contradicted"]:
        return "At equal draws, popmc's default is not the most accurate method on all data"
    if claim["verdict"] == SUPPORTED:
        return "At equal draws, popmc's default has the smallest worst error on all these data"
    return "The error of every method on each kind of data"
