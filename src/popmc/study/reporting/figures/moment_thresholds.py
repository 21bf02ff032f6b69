"""Where the variance is infinite for any sample size: the formulas against exact moments."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popmc.arrays import Floats
from popmc.study.reporting.claims import is_supported
from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.style import GUIDE_LINE, THRESHOLD_COLOUR
from popmc.study.reporting.queries import Tables
from popmc.theta.walls import scaled_wall, unscaled_wall

CAPTION = (
    "Top: the variance is infinite in the shaded region, whose edge is the formula for each sample "
    "size; rings mark where the exact second moment diverges, extrapolated from its finite values. "
    "Bottom: exact second moments at one θ₀, with the formulas' thresholds dotted. Each sample has "
    "one mutant; the thresholds do not depend on the data. Unscaled weights on finitely many "
    "states have an exact moment only for two sequences. Nothing here is simulated."
)

PANEL_TITLES = {
    ("scaled", "finite"): "Scaled, finite states\nθ ≥ 2θ₀",
    ("scaled", "infinite-sites"): "Scaled, infinite sites\nθ ≥ 2θ₀(n−1)/(n−1−θ₀)",
    ("unscaled", "finite"): "Unscaled, finite states\nnever",
    ("unscaled", "infinite-sites"): "Unscaled, infinite sites\nθ ≤ (θ₀−1)/2",
}
RATIO_RANGE = (1 / 32, 32)
CLAIM_IDS = (
    "scaled_finite_wall",
    "scaled_infinite_sites_wall",
    "unscaled_finite_has_no_wall",
    "unscaled_infinite_sites_wall",
)

Colours = dict[int, tuple[float, float, float]]


def draw_figure(tables: Tables) -> Figure | None:
    table = tables["walls"][tables["walls"]["power"] == 2]
    if table.empty:
        return None
    sample_sizes = sorted(set(table["n"]))
    colours = dict(zip(sample_sizes, sns.color_palette("mako_r", len(sample_sizes)), strict=True))
    curves = table.drop_duplicates(["missing", "mutation", "n", "theta0"])
    theta0 = curves.groupby("theta0")["wall"].count().idxmax()  # It has the most thresholds.
    theta0_grid = np.geomspace(table["theta0"].min() / 1.3, table["theta0"].max() * 1.3, 400)
    figure, grid = layout.create_panels(2, len(PANEL_TITLES), 1.9)
    for (region_axes, moment_axes), (kind, name) in zip(grid.T, PANEL_TITLES.items(), strict=True):
        rows = table[(table["missing"] == kind[0]) & (table["mutation"] == kind[1])]
        _draw_region(region_axes, rows, theta0_grid, kind, colours)
        _draw_moments(moment_axes, rows[rows["theta0"] == theta0], colours)
        region_axes.set_title(name)
        moment_axes.set_xlabel(f"θ over θ₀, for θ₀ = {theta0:g}")
    grid[0, 0].set_ylabel(layout.THETA_RATIO_LABEL)
    grid[1, 0].set_ylabel("Exact second moment of the\nweights over their squared mean")
    title = "The thresholds' formulas and the exact moments"
    if is_supported(tables, *CLAIM_IDS):
        title = "The threshold depends on the missing data and the mutation model, as derived"
    return layout.finish_figure(figure, title)


def _draw_region(
    axes: Axes, rows: pd.DataFrame, theta0_grid: Floats, kind: tuple[str, str], colours: Colours
) -> None:
    is_scaled, has_infinite_sites = kind[0] == "scaled", kind[1] == "infinite-sites"
    outer_range = (RATIO_RANGE[0] / 2, RATIO_RANGE[1] * 2)
    for index, (n, colour) in enumerate(colours.items()):
        thresholds = [
            scaled_wall(n, theta0, has_infinite_sites)
            if is_scaled
            else unscaled_wall(theta0, has_infinite_sites)
            for theta0 in theta0_grid
        ]
        edge = np.clip(thresholds / theta0_grid, *outer_range)
        axes.plot(theta0_grid, edge, color=colour, label=f"n = {n}")
        region = axes.fill_between(theta0_grid, edge, outer_range[is_scaled], alpha=0.05)
        region.set(color=THRESHOLD_COLOUR, label="infinite variance")
        poles = rows[rows["n"] == n].drop_duplicates("theta0")
        ratio = poles["pole"] / poles["theta0"]
        axes.plot(poles["theta0"], ratio, "o", color=colour, mfc="none", markersize=3 + 1.8 * index)
    axes.axhline(1, **GUIDE_LINE)
    axes.set(xlabel="Driving value θ₀", xlim=theta0_grid[[0, -1]], ylim=RATIO_RANGE)
    layout.set_log_scale(axes, "xy")


def _draw_moments(axes: Axes, rows: pd.DataFrame, colours: Colours) -> None:
    for n, colour in colours.items():
        line = rows[rows["n"] == n]
        moments = marks.replace_infinities(line["moment"])
        axes.plot(line["theta"] / line["theta0"], moments, color=colour)
        for threshold in (line["wall"] / line["theta0"]).dropna().unique():
            axes.axvline(threshold, color=colour, linewidth=0.8, linestyle=":")
    axes.set(xlim=RATIO_RANGE, ylim=(0.8, 1e4))
    layout.set_log_scale(axes, "xy")
