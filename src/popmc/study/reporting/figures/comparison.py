"""The panel that compares methods: error against θ, in one condition."""

import pandas as pd
from matplotlib.axes import Axes

from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.style import GUIDE_LINE, iter_methods
from popmc.study.reporting.queries import BACKWARD, SCALED, Tables, compute_scaled_threshold

ERROR_LABEL = "Median absolute error of the\nrelative log-likelihood"
MIN_PLOTTED_ERROR = 1e-4
"""Smaller errors are drawn at this value, so that an exact method leaves room for the others."""


def draw_error_curves(axes: Axes, rows: pd.DataFrame, tables: Tables) -> None:
    """Draw a curve per method, dashed for a backward sampler driven from θ₀, and mark θ₀."""
    common_draws = rows["draws"].mode().max()
    for method, method_rows, style in iter_methods(rows, tables):
        for is_driven, curve in method_rows.groupby("is_driven"):
            is_dashed = is_driven and method in BACKWARD
            draws = curve["draws"].iloc[0]
            label = method + (" from θ₀" if is_dashed else "")
            label += "" if draws == common_draws else f", {draws:,.0f} draws"
            marks.draw_estimates(
                axes,
                curve["theta"],
                curve,
                style,
                floor=MIN_PLOTTED_ERROR,
                linestyle="--" if is_dashed else "-",
                markerfacecolor="white" if is_dashed else style.color,
                label=label,
            )
    axes.axvline(rows["reference_theta"].iloc[0], label="θ₀", **GUIDE_LINE)
    axes.margins(y=0.1)
    layout.set_log_scale(axes, "xy")
    scaled = rows[rows["method"].isin(SCALED)]
    if not scaled.empty:
        threshold = compute_scaled_threshold(scaled.iloc[0])
        marks.shade_infinite_variance(axes, threshold, "scaled: infinite variance")


def format_condition_title(rows: pd.DataFrame) -> str:
    """Return the label of the rows' condition, with its number of data sets if above 1."""
    label, dataset_count = rows.iloc[0][["label", "datasets"]]
    return str(label) + (f"\n{dataset_count:,.0f} data sets" if dataset_count > 1 else "")
