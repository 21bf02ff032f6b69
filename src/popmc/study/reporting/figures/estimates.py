"""Single estimates against the true value."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popmc.arrays import Floats
from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.factors import PARAMETER_LABELS, compute_offsets, set_level_axis
from popmc.study.reporting.figures.style import REFERENCE_LINE, MethodStyle, iter_methods
from popmc.study.reporting.queries import Tables, group_runs, select_runs

CAPTION = (
    "Estimates against the true value (grey), pooled over the other factors. Markers are medians, "
    "bars hold the middle 80% of the estimates, and pale dots are evenly spaced order statistics "
    "from the smallest to the largest. Triangles at an edge stand for estimates that are infinite, "
    "or 0 on a logarithmic axis."
)

MAX_PANELS = 12
MAX_DOTS = 40
MAX_TRUE_VALUES = 12
"""More distinct true values than this are drawn as a scatter plot."""


def draw_figure(tables: Tables) -> list[Figure]:
    groups = group_runs(select_runs(tables), ["scenario"], MAX_PANELS)
    column_count = 2 if len(tables.design["method"].unique()) > 6 and len(groups) <= 6 else 3
    pages = []
    for page_groups in layout.split_evenly(groups, MAX_PANELS):
        figure, panels = layout.create_wrapped_panels(len(page_groups), column_count, 2.1)
        for axes, (title, runs) in zip(panels, page_groups, strict=True):
            _draw_panel(axes, runs, tables)
            layout.set_panel_title(axes, title)
        pages.append(layout.finish_figure(figure, "Estimates against the true value"))
    return pages


def _draw_panel(axes: Axes, runs: pd.DataFrame, tables: Tables) -> None:
    parameter = runs["parameter"].iloc[0]
    is_logarithmic = parameter != "growth"
    if is_logarithmic:
        runs = runs.assign(estimate=runs["estimate"].mask(runs["estimate"] <= 0, -np.inf))
    if runs["truth"].nunique() > MAX_TRUE_VALUES:
        _draw_scatter(axes, runs, tables)
        layout.set_log_scale(axes, "xy" if is_logarithmic else "")
    else:
        _draw_distributions(axes, runs, tables)
        layout.set_log_scale(axes, "y" if is_logarithmic else "")
    label = PARAMETER_LABELS[parameter]
    axes.set(xlabel=f"True {label}", ylabel=f"Estimate of {label}")


def _draw_distributions(axes: Axes, runs: pd.DataFrame, tables: Tables) -> None:
    runs = runs.assign(position=set_level_axis(axes, runs["truth"]))
    truth = runs.groupby("position")["truth"].first()
    axes.hlines(truth, truth.index - 0.45, truth.index + 0.45, label="true value", **REFERENCE_LINE)
    methods = list(iter_methods(runs, tables))
    offsets = compute_offsets([method for method, _, _ in methods])
    for method, part, style in methods:
        estimates = part.groupby("position")["estimate"]
        quantiles = _compute_quantiles(estimates, [0.5, 0.1, 0.9])
        quantiles.columns = ["estimate", "mc_lower", "mc_upper"]
        positions = quantiles.index.to_numpy() + offsets[method]
        marks.draw_estimates(
            axes, positions, quantiles, style, ls="none", elinewidth=1.2, label=method
        )
        dots = _compute_quantiles(estimates, np.linspace(0, 1, MAX_DOTS)).to_numpy()
        _draw_dots(axes, np.repeat(positions, MAX_DOTS), dots.ravel(), style)


def _compute_quantiles(estimates: Any, levels: Any) -> pd.DataFrame:
    """Return a row of order statistics per group. Interpolation would fail beside an infinity."""
    rows = {key: np.nanquantile(values, levels, method="nearest") for key, values in estimates}
    return pd.DataFrame.from_dict(rows, orient="index")


def _draw_scatter(axes: Axes, runs: pd.DataFrame, tables: Tables) -> None:
    diagonal = [runs["truth"].min(), runs["truth"].max()]
    axes.plot(diagonal, diagonal, label="true value", **REFERENCE_LINE)
    for method, part, style in iter_methods(runs, tables):
        sample = part.sample(min(len(part), 10 * MAX_DOTS), random_state=0)
        _draw_dots(axes, sample["truth"].to_numpy(), sample["estimate"].to_numpy(), style)
        axes.plot([], [], ".", color=style.color, label=method)


def _draw_dots(axes: Axes, positions: Floats, values: Floats, style: MethodStyle) -> None:
    finite = marks.replace_infinities(values)
    axes.plot(positions, finite, ".", color=style.color, alpha=0.4, markersize=3, mew=0)
    for side, infinity in enumerate([-np.inf, np.inf]):
        marks.mark_infinite(axes, np.unique(positions[values == infinity]), style.color, side)
