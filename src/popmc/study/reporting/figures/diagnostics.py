"""How often the usual diagnostics pass a value that is wrong."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from popmc.study.analysis.performance import MAX_ERROR_Z, MAX_PARETO_K, MIN_ESS
from popmc.study.reporting.claims import is_supported
from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.style import REFERENCE_LINE, iter_methods
from popmc.study.reporting.queries import (
    BACKWARD,
    CELL_KEY,
    Tables,
    select_informative_points,
    select_measure,
)
from popmc.study.reporting.statistics import pool_proportions

CAPTION = (
    f"A value is wrong if it is off by more than {MAX_ERROR_Z:g} of its own standard errors, which "
    "a calibrated normal error is once in 16,000 times. (a) The proportion of wrong values, over "
    "all scenarios and θ, so it reflects how wide the grids are. (b–d) The proportion of those "
    "wrong values that each check passes, for methods with enough of them; “reliable” is popmc's "
    "own flag, which also uses the infinite-variance thresholds. Bars are conservative 95% Monte "
    "Carlo intervals. Below, where the config asks for moments: the effective sample size per "
    "draw, as the median run reports it, against the exact value; points on the left edge have "
    "infinite or vast variance."
)

PANEL_TITLES = {
    "wrong": "Values that\nare wrong",
    "ess_passes_wrong": f"Of those, effective\nsample size ≥ {MIN_ESS}",
    "pareto_passes_wrong": f"Of those, Pareto shape\n< {MAX_PARETO_K}, or no tail",
    "reliable_passes_wrong": "Of those,\nmarked reliable",
}
MIN_PLOTTED_FRACTION = 1e-6


def draw_figure(tables: Tables) -> Figure | None:
    rows = {name: select_informative_points(select_measure(tables, name)) for name in PANEL_TITLES}
    if rows["wrong"].empty:
        return None
    proportions = {name: _pool_by_label(part) for name, part in rows.items()}
    labels = [
        label
        for _, part, _ in iter_methods(proportions["wrong"], tables)
        for label in part["label"]
    ]
    fractions = _select_ess_fractions(tables)
    heights = [0.5 + 0.15 * len(labels)] + ([] if fractions.empty else [2.3])
    figure = layout.ThemedFigure((layout.get_page_width(), sum(heights) + 1), layout="constrained")
    grid = figure.add_gridspec(len(heights), len(PANEL_TITLES), height_ratios=heights)
    for index, (measure, name) in enumerate(PANEL_TITLES.items()):
        axes, pooled = figure.add_subplot(grid[0, index]), proportions[measure]
        pooled = pooled if measure == "wrong" else pooled.dropna(subset="error")
        for _, part, style in iter_methods(pooled, tables):
            marks.draw_estimates(
                axes, part["label"].map(labels.index), part, style, horizontal=True
            )
        axes.set(title=name, xlim=(-0.05, 1.05), ylim=(len(labels) - 0.5, -0.5))
        axes.set_yticks(range(len(labels)), [""] * len(labels) if index else labels)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y", color="#EEEEEE", linewidth=0.5)
    if not fractions.empty:
        _draw_ess_fractions(figure.add_subplot(grid[1, :]), fractions, tables)
    title = "How often the diagnostics pass a wrong value"
    if is_supported(
        tables, "effective_size_passes_wrong_values", "pareto_shape_passes_wrong_values"
    ):
        title = "Effective sample size and Pareto shape both let wrong values through"
    return layout.finish_figure(figure, title)


def _pool_by_label(rows: pd.DataFrame) -> pd.DataFrame:
    """Pool each method's proportions, keeping backward samplers driven from θ₀ apart."""
    suffix = np.where(rows["is_driven"] & rows["method"].isin(BACKWARD), " from θ₀", "")
    return pool_proportions(rows.assign(label=rows["method"] + suffix), ["method", "label"])


def _select_ess_fractions(tables: Tables) -> pd.DataFrame:
    """Return the reported ESS per draw of independent samplers, with its `exact` value."""
    exact = select_informative_points(select_measure(tables, "exact_weight_moment"))
    exact = exact[exact["method"].isin([*BACKWARD, "scaled-iid", "unscaled-iid"])]
    fraction = (1 / exact["estimate"]).clip(lower=MIN_PLOTTED_FRACTION)
    rows = select_measure(tables, "weight_moment")
    rows = rows.merge(exact[[*CELL_KEY, "theta"]].assign(exact=fraction))
    return rows.assign(estimate=1 / rows["estimate"], mcse=rows["mcse"] / rows["estimate"] ** 2)


def _draw_ess_fractions(axes: Axes, rows: pd.DataFrame, tables: Tables) -> None:
    for method, part, style in iter_methods(rows, tables):
        marks.draw_estimates(
            axes, part["exact"], part, style, MIN_PLOTTED_FRACTION, linestyle="none", label=method
        )
    diagonal = [MIN_PLOTTED_FRACTION, 1]
    axes.plot(diagonal, diagonal, label="reported = exact", **REFERENCE_LINE)
    layout.set_log_scale(axes, "xy")
    axes.set(
        title="Effective sample size per draw",
        xlabel="Exact (left edge: zero, or nearly)",
        ylabel="Reported",
    )
