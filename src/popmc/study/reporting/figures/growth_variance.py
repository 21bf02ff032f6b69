"""The variance of driven weights over the (θ, g) plane, against exact moments."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from popmc.study.reporting.claims import is_supported
from popmc.study.reporting.figures import layout
from popmc.study.reporting.figures.style import THRESHOLD_COLOUR
from popmc.study.reporting.queries import Tables

CAPTION = (
    "Two sequences that differ at one site, reweighted from the driving value (star) to each θ and "
    "growth rate g. Left: the exact E[w²]/E[w]², by quadrature. Middle: its sample value from "
    "independent draws, which agrees where the moment is finite and moderate, and gives no sign "
    "that it is infinite elsewhere. Right: the error of the estimated log-likelihood. Sample "
    "values are medians over runs."
)

MAX_MOMENT, MAX_ERROR = 100, 1


def draw_figure(tables: Tables) -> Figure | None:
    planes = [plane for _, plane in tables["growth_variance"].groupby("growth0")]
    if not planes:
        return None
    figure, grid = layout.create_panels(len(planes), 3, 1.9, sharex=True, sharey="row")
    moment_scale = {"cmap": "mako_r", "norm": LogNorm(1, MAX_MOMENT)}
    error_scale = {"cmap": "PuOr", "norm": Normalize(-MAX_ERROR, MAX_ERROR)}
    for (exact_axes, sample_axes, error_axes), plane in zip(grid, planes, strict=True):
        moments = plane["moment"].clip(upper=MAX_MOMENT).mask(plane["predicted_infinite"])
        exact_axes.set_facecolor((THRESHOLD_COLOUR, 0.25))
        moment_mesh = _draw_plane(exact_axes, plane.assign(value=moments), moment_scale)
        _draw_plane(sample_axes, plane.assign(value=plane["sample_moment"]), moment_scale)
        error_mesh = _draw_plane(error_axes, plane.assign(value=plane["median_error"]), error_scale)
        exact_axes.set_ylabel("Growth rate g")
        driving = f"g₀ = {plane['growth0'].iloc[0]:g}"
        exact_axes.set_title(f"Exact moment, {driving}")
        sample_axes.set_title(f"Sample moment, {driving}")
        error_axes.set_title(f"Error of log L, {driving}")
    for axes in grid[-1]:
        axes.set_xlabel(layout.THETA_RATIO_LABEL)
    grid[0, 0].fill([], [], color=THRESHOLD_COLOUR, alpha=0.25, lw=0, label="infinite variance")
    title = "The variance of driven weights under growth"
    if is_supported(tables, "slower_growth_has_infinite_variance"):
        title = "Weights driven from a growth rate have infinite variance for all slower growth"
    layout.finish_figure(figure, title)
    label = "Second moment of the weights over their squared mean"
    options: dict[str, Any] = {"location": "bottom", "format": "%g"}
    figure.colorbar(moment_mesh, ax=grid[:, :2], label=label, extend="max", aspect=50, **options)
    figure.colorbar(
        error_mesh, ax=grid[:, 2], label="Median error", extend="both", aspect=25, **options
    )
    return figure


def _draw_plane(axes: Axes, plane: pd.DataFrame, scale: dict[str, Any]) -> QuadMesh:
    values = plane.pivot(index="growth", columns="theta", values="value")
    theta0, growth0 = plane[["theta0", "growth0"]].iloc[0]
    ratios = values.columns.to_numpy(float) / theta0
    mesh = axes.pcolormesh(ratios, values.index, values, rasterized=True, **scale)
    axes.plot(1, growth0, "*", color="black", mfc="white", markersize=7, label="driving value")
    layout.set_log_scale(axes, "x")
    return mesh
