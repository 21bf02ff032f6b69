"""Estimated surfaces around the exact one, and how often they are too low."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popmc.study.analysis.theory import compute_underestimation_probability
from popmc.study.reporting.claims import is_supported
from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.style import REFERENCE_LINE, MethodStyle, iter_methods
from popmc.study.reporting.queries import CELL_KEY, Tables, select_measure

CAPTION = (
    "Left: the surfaces of single runs (thin) and their median over all runs (markers) around the "
    "exact relative log-likelihood (grey), from independent draws and from the Markov chain. "
    "Right: the proportion of runs below the exact value, with 95% Monte Carlo intervals, against "
    "its limit for many draws: 1/2 up to 2θ₀, and 1 − θ₀/θ beyond."
)

MAX_SURFACE_PANELS = 3


def draw_figure(tables: Tables) -> Figure | None:
    proportions, medians = (
        select_measure(tables, measure).query("is_primary and is_driven")
        for measure in ("falls_short", "median_error")
    )
    if proportions.empty:
        return None
    conditions = layout.split_conditions(proportions)
    surface_count = min(MAX_SURFACE_PANELS, max(rows["method"].nunique() for rows in conditions))
    figure, grid = layout.create_panels(len(conditions), surface_count + 1)
    for (*surface_axes, proportion_axes), rows in zip(grid, conditions, strict=True):
        methods = list(iter_methods(rows, tables))
        _draw_proportions(proportion_axes, rows, tables)
        for axes in surface_axes[1:]:
            axes.sharey(surface_axes[0])
        for axes, (method, method_rows, style) in zip(surface_axes, methods, strict=False):
            _draw_surfaces(axes, tables, medians.merge(method_rows[CELL_KEY].head(1)), style)
            layout.set_panel_title(axes, f"{method}, {method_rows['draws'].iloc[0]:,.0f} draws")
        surface_axes[0].set_ylabel("Log-likelihood relative to θ₀")
        for axes in (*surface_axes, proportion_axes):
            axes.set_xlabel(layout.THETA_RATIO_LABEL)
            layout.set_log_scale(axes, "x")
            marks.shade_infinite_variance(axes, 2)
        for axes in surface_axes[len(methods) :]:
            axes.remove()
    title = "Estimated surfaces against the exact one"
    if is_supported(tables, "underestimation", "mixing_does_not_help"):
        title = "Beyond 2θ₀ most runs underestimate, even with independent draws"
    return layout.finish_figure(figure, title)


def _draw_proportions(axes: Axes, rows: pd.DataFrame, tables: Tables) -> None:
    for method, line, style in iter_methods(rows[~np.isclose(rows["theta_ratio"], 1)], tables):
        marks.draw_estimates(axes, line["theta_ratio"], line, style, label=method)
    ratio = np.geomspace(rows["theta_ratio"].min(), rows["theta_ratio"].max(), 100)
    axes.plot(
        ratio, compute_underestimation_probability(ratio), label="exact, or limit", **REFERENCE_LINE
    )
    axes.set(ylabel="Proportion of runs too low", ylim=(0, 1))
    layout.set_panel_title(axes, rows["label"].iloc[0])


def _draw_surfaces(axes: Axes, tables: Tables, medians: pd.DataFrame, style: MethodStyle) -> None:
    """Draw the first data set's example runs, and its exact surface plus the median error."""
    if medians.empty:
        return
    cell = medians.iloc[0]
    truth = tables["truth"][tables["truth"]["condition"] == cell["condition"]]
    truth = truth[truth["dataset"] == truth["dataset"].min()]
    reference = np.interp(np.log(cell["theta0"]), np.log(truth["theta"]), truth["loglik"])
    exact = pd.Series(truth["loglik"].to_numpy() - reference, truth["theta"])
    axes.plot(exact.index / cell["theta0"], exact.to_numpy(), **REFERENCE_LINE)
    runs = tables["surfaces"]
    is_cell = (runs[CELL_KEY] == cell[CELL_KEY]).all(axis=1)
    for _, run in runs[is_cell & runs["dataset"].isin(truth["dataset"])].groupby("seed"):
        surface = marks.replace_infinities(run["theta"].map(exact) + run["error"])
        axes.plot(run["theta"] / cell["theta0"], surface, color=style.color, lw=0.3, alpha=0.35)
    offset = medians["theta"].map(exact)
    medians = medians.assign(
        **{name: medians[name] + offset for name in ("estimate", "mc_lower", "mc_upper")}
    )
    marks.draw_estimates(
        axes, medians["theta_ratio"], medians, style, ls="none", mec="black", mew=0.4
    )
