"""The variance and tail of the scaled weights, for two sequences."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popmc.study.analysis.theory import compute_limiting_pareto_k
from popmc.study.reporting.claims import is_supported
from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.style import GUIDE_LINE, REFERENCE_LINE, iter_methods
from popmc.study.reporting.queries import (
    CELL_KEY,
    SCALED,
    Tables,
    mask_custom_methods,
    select_measure,
)

CAPTION = (
    "Left: the variance of the scaled weights over their squared mean, exact (grey) and as the "
    "median run observes it, from few draws (pale) to many (dark). Right: the estimated Pareto "
    "shape of the weights against its limit 1 − θ₀/θ; above 1/2 the variance is infinite. Bars "
    "are 95% Monte Carlo intervals, and bands hold the middle 80% of runs at the most draws. For a "
    "Markov chain the observed variance includes autocorrelation, so independent draws are shown "
    "where the config has them."
)

MOMENT_MEASURES = ("weight_moment", "weight_moment_q10", "weight_moment_q90")
PARETO_K_MEASURES = ("median_pareto_k", "pareto_k_q10", "pareto_k_q90")


def draw_figure(tables: Tables) -> Figure | None:
    moments = _select_quantiles(tables, MOMENT_MEASURES)
    if moments.empty:
        return None
    shapes = _select_quantiles(tables, PARETO_K_MEASURES)
    exact = select_measure(tables, "exact_weight_moment")
    exact = exact[exact["method"].isin(SCALED) & exact["is_primary"]]
    conditions = layout.split_conditions(moments)
    figure, grid = layout.create_panels(len(conditions), 2, 2.5)
    for (variance_axes, shape_axes), rows in zip(grid, conditions, strict=True):
        condition, label = rows.iloc[0][["condition", "label"]]
        _draw_variance(variance_axes, rows, exact[exact["condition"] == condition], tables)
        _draw_pareto_k(shape_axes, shapes[shapes["condition"] == condition], tables)
        layout.set_panel_title(variance_axes, label)
        for axes in (variance_axes, shape_axes):
            axes.set_xlabel(layout.THETA_RATIO_LABEL)
            marks.shade_infinite_variance(axes, 2)
    title = "The variance and tail of the scaled weights"
    if is_supported(tables, "wall_at_twice_theta0", "observed_variance_keeps_growing"):
        title = "From twice the driving value, the weights' variance is infinite"
    return layout.finish_figure(figure, title)


def _select_quantiles(tables: Tables, measures: tuple[str, str, str]) -> pd.DataFrame:
    """Return the rows of a median, with its 10% and 90% quantiles as `q10` and `q90`."""
    rows, *quantiles = (select_measure(tables, measure) for measure in measures)
    for name, quantile in zip(("q10", "q90"), quantiles, strict=True):
        values = quantile[[*CELL_KEY, "theta"]].assign(**{name: quantile["estimate"]})
        rows = rows.merge(values, how="left")
    rows = rows[rows["is_driven"] & (rows["round"] == 1) & ~np.isclose(rows["theta_ratio"], 1)]
    rows = rows[rows["theta0"].isin(rows.loc[rows["is_primary"], "theta0"])]
    is_independent = rows["method"] == "scaled-iid"
    has_independent = rows["condition"].isin(rows.loc[is_independent, "condition"])
    return rows[is_independent | ~has_independent | mask_custom_methods(rows)]


def _draw_variance(axes: Axes, rows: pd.DataFrame, exact: pd.DataFrame, tables: Tables) -> None:
    exact = exact.drop_duplicates("theta")
    variance = marks.replace_infinities(exact["estimate"] - 1)
    axes.plot(exact["theta_ratio"], np.where(variance > 1e-9, variance, np.nan), **REFERENCE_LINE)
    marks.mark_infinite(axes, exact.loc[np.isinf(exact["estimate"]), "theta_ratio"], "#888888")
    axes.margins(y=0.08)
    variances = rows.assign(**{name: rows[name] - 1 for name in ("estimate", "q10", "q90")})
    _draw_observed(axes, variances, tables, floor=1e-9)
    layout.set_log_scale(axes, "xy")
    axes.set_ylabel("Variance of the weights\nover their squared mean")


def _draw_pareto_k(axes: Axes, rows: pd.DataFrame, tables: Tables) -> None:
    _draw_observed(axes, rows[rows["theta_ratio"] > 1], tables)
    ratio = np.geomspace(1, max(2, axes.dataLim.x1), 50)
    axes.plot(ratio, compute_limiting_pareto_k(ratio), label="theory", **REFERENCE_LINE)
    axes.axhline(0.5, **GUIDE_LINE)
    layout.set_log_scale(axes, "x")
    axes.set(ylabel="Pareto shape of the weights' tail", xlim=(0.95, None), ylim=(-0.05, 1.15))


def _draw_observed(
    axes: Axes, rows: pd.DataFrame, tables: Tables, floor: float | None = None
) -> None:
    """Draw a line for each number of draws, broken at θ₀, where the weights are constant."""
    for method, method_rows, style in iter_methods(rows, tables):
        draw_counts = sorted(set(method_rows["draws"]))
        for (draws, _), line in method_rows.groupby(["draws", method_rows["theta_ratio"] > 1]):
            opacity = (draw_counts.index(draws) + 1) / len(draw_counts)
            label = f"{method}, {draws:,.0f} draws"
            ratio = line["theta_ratio"]
            marks.draw_estimates(axes, ratio, line, style, floor, alpha=opacity, label=label)
            if draws == draw_counts[-1]:
                band = marks.replace_infinities(line[["q10", "q90"]]).T
                axes.fill_between(ratio, *band, color=style.color, alpha=0.12, linewidth=0)
