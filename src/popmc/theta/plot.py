"""The plot of a likelihood surface."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from popmc.io.output import escape_label
from popmc.theta.growth.profile import refine_surface
from popmc.theta.mle import LOG_LIKELIHOOD_CUTOFF, MaximumLikelihoodEstimate

BLUE, VERMILION, GREY = "#0173b2", "#d55e00", "#666666"

_CONTOUR_LEVELS = -6, -4, -3, -2, -1, -0.5, 0


def plot_surface(
    surface: pd.DataFrame,
    mle: MaximumLikelihoodEstimate,
    reference_theta: float | None,
    title: str,
    theta_label: str,
) -> Figure:
    """Plot the log-likelihood against θ, with unreliable values as crosses."""
    rows = surface[np.isfinite(surface["loglik"])]
    reliable, unreliable = rows[rows["reliable"]], rows[~rows["reliable"]]
    axes = _create_axes(surface["theta"], title, theta_label)
    margin = 2 * rows["se"].fillna(0)
    band = rows["loglik"] - margin, rows["loglik"] + margin
    axes.fill_between(rows["theta"], *band, color=BLUE, alpha=0.25, lw=0, label="± 2 s.e.")
    axes.plot("theta", "loglik", data=rows, color=BLUE, lw=1, label="")
    axes.plot("theta", "loglik", "o", data=reliable, color=BLUE, ms=3, label="reliable")
    if len(unreliable):
        axes.plot("theta", "loglik", "x", data=unreliable, color=VERMILION, label="unreliable")
    if len(rows):
        limits = axes.get_xlim()
        if mle.lower is not None or mle.upper is not None:
            bounds = mle.lower or limits[0], mle.upper or limits[1]
            axes.axvspan(*bounds, color=GREY, alpha=0.12, lw=0, label="95% interval")
        if mle.value:
            axes.axvline(mle.value, color=GREY, lw=1, label="estimate")
        if mle.value and rows["theta"].min() <= mle.value <= rows["theta"].max():
            axes.axhline(rows["loglik"].max() - LOG_LIKELIHOOD_CUTOFF, color=GREY, lw=0.6, ls=":")
        axes.set_xlim(limits)
    suffix = f", relative to θ = {reference_theta:.3g}" if reference_theta else ""
    axes.set_ylabel("Log-likelihood" + suffix)
    axes.legend(loc="lower center", frameon=False, fontsize=8)
    return axes.figure  # type: ignore[return-value]


def plot_growth_surface(
    surface: pd.DataFrame,
    mode: tuple[float | None, float | None],
    interval_cutoff: float,
    title: str,
    theta_label: str,
) -> Figure:
    """Plot contours of the log-likelihood over θ and g, with its maximum at `mode` if that exists.

    Each value of g has equally many rows of `surface`, with its own increasing values of θ.
    """
    shape = surface["growth"].nunique(), -1
    theta, growth, loglik, reliable = (
        surface[name].to_numpy().reshape(shape)
        for name in ("theta", "growth", "loglik", "reliable")
    )
    axes = _create_axes(surface["theta"], title, theta_label)
    axes.set_ylabel("Growth rate g")
    is_finite = np.isfinite(loglik)
    if min(theta.shape) > 1 and is_finite.any():
        loglik = np.where(is_finite, loglik - loglik[is_finite].max(), np.nan)
        if is_finite.all():
            theta_grid, growth_grid, loglik = refine_surface(np.log(theta), growth, loglik)
            grid = np.exp(theta_grid), growth_grid, loglik - loglik.max()
        else:
            grid = theta, growth, loglik
        filled = axes.contourf(*grid, levels=_CONTOUR_LEVELS, cmap="Blues")
        axes.contour(*grid, levels=[-interval_cutoff], colors="black", linestyles="solid")
        axes.plot([], [], color="black", label="extent of the 95% intervals")
        colour_bar = axes.figure.colorbar(filled, format="{x:g}", pad=0.02)
        colour_bar.set_label("Log-likelihood, relative to the maximum")
    axes.plot(theta[reliable], growth[reliable], ".", color=GREY, ms=2, label="reliable")
    if not reliable.all():
        points = theta[~reliable], growth[~reliable]
        axes.plot(*points, "x", color=VERMILION, ms=4, label="unreliable")
    if mode[0] and mode[1] is not None:
        axes.plot(mode[0], mode[1], "o", color="white", mec="black", label="estimate")
    if growth.min() <= 0 <= growth.max():
        axes.axhline(0, color=GREY, lw=0.8, ls=":", label="constant size")
    axes.legend(loc="lower right", frameon=False, fontsize=8)
    return axes.figure  # type: ignore[return-value]


def _create_axes(theta: pd.Series, title: str, theta_label: str) -> Axes:
    """Return the axes of a new figure, with θ on a logarithmic x axis."""
    # Fixed margins: an automatic layout renders the figure twice.
    axes = Figure(figsize=(7, 4.4)).add_axes((0.12, 0.13, 0.85, 0.76), xscale="log")
    decades = np.log10(theta.max() / theta.min())
    ticks = (1,) if decades > 3 else (1, 2, 5) if decades > 0.8 else (1, 1.5, 2, 3, 4, 5, 7)
    axes.xaxis.set_major_locator(LogLocator(subs=ticks))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel(escape_label(theta_label))
    axes.set_title(title, fontsize=10, y=1.02)
    axes.spines[["top", "right"]].set_visible(False)
    return axes
