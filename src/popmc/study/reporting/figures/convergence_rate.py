"""Error against the number of draws, on each side of the infinite-variance threshold."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popmc.study.analysis.theory import compute_limiting_error_slope
from popmc.study.reporting.claims import is_supported
from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.style import REFERENCE_LINE, MethodStyle, iter_methods
from popmc.study.reporting.queries import Tables, select_measure
from popmc.study.reporting.statistics import fit_log_slopes

CAPTION = (
    "Left: the median absolute error of the relative likelihood against the number of draws, for a "
    "few values of θ/θ₀; grey lines have the slope that theory gives, and pass through the last "
    "point. Right: the fitted slope at every θ against its limit, −1/2 up to 2θ₀ and −θ₀/θ beyond. "
    "The limit is reached slowly near 2θ₀. Bars are 95% Monte Carlo intervals."
)

PLOTTED_RATIOS = (1.2, 2, 3, 5, 10)


def draw_figure(tables: Tables) -> Figure | None:
    rows = select_measure(tables, "median_absolute_error_likelihood")
    rows = rows[rows["theta0"].isin(rows.loc[rows["is_primary"], "theta0"].dropna())]
    rows = rows[(rows["round"] == 1) & (rows["estimate"] > 0) & ~np.isclose(rows["theta_ratio"], 1)]
    if rows.empty:
        return None
    conditions = layout.split_conditions(rows)
    figure, grid = layout.create_panels(len(conditions), 2, 2.5)
    for (error_axes, slope_axes), part in zip(grid, conditions, strict=True):
        for index, (method, method_rows, style) in enumerate(iter_methods(part, tables)):
            _draw_errors(error_axes, method_rows, style, with_theory=index == 0)
            fits = fit_log_slopes(method_rows)
            marks.draw_estimates(
                slope_axes, fits["theta_ratio"], fits, style, ls="none", label=method
            )
        layout.set_panel_title(error_axes, part["label"].iloc[0])
        error_axes.set(xlabel="Number of draws", ylabel="Median absolute error of the likelihood")
        layout.set_log_scale(error_axes, "xy")
        label_margin = (part["draws"].max() / part["draws"].min()) ** 0.3
        error_axes.set_xlim(right=error_axes.get_xlim()[1] * label_margin)
        ratio = np.geomspace(part["theta_ratio"].min(), part["theta_ratio"].max(), 100)
        slope_axes.plot(
            ratio, compute_limiting_error_slope(ratio), label="theory", **REFERENCE_LINE
        )
        slope_axes.set(xlabel=layout.THETA_RATIO_LABEL, ylabel="Slope of log error on log draws")
        layout.set_log_scale(slope_axes, "x")
        marks.shade_infinite_variance(slope_axes, 2)
    title = "Error against the number of draws"
    if is_supported(tables, "slope_past_the_wall"):
        title = "Beyond 2θ₀ more draws barely help: the error falls as draws to the power −θ₀/θ"
    return layout.finish_figure(figure, title)


def _draw_errors(axes: Axes, rows: pd.DataFrame, style: MethodStyle, with_theory: bool) -> None:
    ratios = rows["theta_ratio"].unique()
    nearest = {ratios[np.abs(np.log(ratios / target)).argmin()] for target in PLOTTED_RATIOS}
    for ratio in sorted(nearest):
        line = rows[rows["theta_ratio"] == ratio]
        marks.draw_estimates(axes, line["draws"], line, style, floor=1e-12)
        if with_theory:
            draws, error = line.iloc[-1][["draws", "estimate"]]
            expected = error * (line["draws"] / draws) ** compute_limiting_error_slope(ratio)
            axes.plot(line["draws"], expected, **REFERENCE_LINE)
            label = f"θ = {ratio:.3g} θ₀"
            axes.annotate(label, (draws, error), (6, 0), textcoords="offset points", va="center")
