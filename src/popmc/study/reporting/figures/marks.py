"""What is drawn inside a panel: estimates with intervals, infinite values and thresholds."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from popmc.arrays import Floats
from popmc.study.analysis.measures import Z_95
from popmc.study.reporting.figures.style import THRESHOLD_COLOUR, MethodStyle

MAX_LOG_MARGIN = 3
"""On a log axis, an interval wider than this on each side is drawn as open."""


def draw_estimates(
    axes: Axes,
    positions: Any,
    rows: pd.DataFrame,
    style: MethodStyle,
    floor: float | None = None,
    horizontal: bool = False,
    **options: Any,
) -> None:
    """Draw each row's `estimate` with its 95% Monte Carlo interval, `mc_lower` to `mc_upper`.

    An infinite or unknown end is an arrow to the edge of the panel, and an infinite estimate is a
    hollow triangle there. `floor` is for a log axis: no value is drawn below it, and intervals are
    computed from `mcse`, symmetric on that axis. `options` go to `errorbar`.
    """
    positions, estimates = np.asarray(positions, float), rows["estimate"].to_numpy(float)
    values = replace_infinities(estimates)
    if floor is None:
        lower, upper = rows["mc_lower"].to_numpy(float), rows["mc_upper"].to_numpy(float)
    else:
        values = values.clip(floor)
        margins = np.where(values > floor, Z_95 * rows["mcse"].to_numpy(float), 0) / values
        margins[margins > MAX_LOG_MARGIN] = np.nan
        lower, upper = values * np.exp(-margins), values * np.exp(margins)
    lengths = np.nan_to_num(replace_infinities([values - lower, upper - values])).clip(0)
    options = {**style._asdict(), "elinewidth": 0.7, "zorder": 3} | options
    if horizontal:
        axes.errorbar(values, positions, xerr=lengths, linestyle="none", **options)
    else:
        axes.errorbar(positions, values, lengths, **options)
    for side, ends, infinity in [(0, lower, -np.inf), (1, upper, np.inf)]:
        is_open = np.isfinite(values) & ~np.isfinite(ends)
        for position, value in zip(positions[is_open], values[is_open], strict=True):
            _draw_open_end(axes, position, value, side, style.color, horizontal)
        mark_infinite(axes, positions[estimates == infinity], style.color, side, horizontal)


def _draw_open_end(
    axes: Axes, position: float, value: float, side: int, colour: str, horizontal: bool
) -> None:
    arrow = axes.annotate(
        "",
        xy=(side, position) if horizontal else (position, side),
        xycoords=axes.get_yaxis_transform() if horizontal else axes.get_xaxis_transform(),
        xytext=(value, position) if horizontal else (position, value),
        textcoords="data",
        arrowprops={"arrowstyle": "->", "color": colour, "lw": 0.5, "shrinkA": 0, "shrinkB": 0},
    )
    arrow.set(in_layout=False, annotation_clip=False, zorder=2)
    _add_legend_entry(axes, "open interval", r"$\updownarrow$")


def mark_infinite(
    axes: Axes, positions: Any, colour: str, side: int = 1, horizontal: bool = False, level: int = 0
) -> None:
    """Draw hollow triangles at the upper (`side` 1) or lower (0) edge, `level` steps inwards."""
    if not len(positions):
        return
    offsets = np.full(len(positions), abs(side - 0.03 - 0.06 * level))
    options: dict[str, Any] = {"color": colour, "mfc": "white", "markersize": 4.5, "zorder": 4}
    if horizontal:
        axes.plot(offsets, positions, "<>"[side], transform=axes.get_yaxis_transform(), **options)
    else:
        axes.plot(positions, offsets, "v^"[side], transform=axes.get_xaxis_transform(), **options)
    _add_legend_entry(axes, "infinite", "^")


def _add_legend_entry(axes: Axes, label: str, marker: str) -> None:
    if label not in axes.get_legend_handles_labels()[1]:
        axes.plot([], [], marker=marker, color="#555555", mfc="white", ms=5, ls="none", label=label)


def replace_infinities(values: Any) -> Floats:
    """Return `values` with NaN, which matplotlib leaves as a gap, for each infinity."""
    values = np.asarray(values, float)
    return np.where(np.isfinite(values), values, np.nan)


def shade_infinite_variance(axes: Axes, threshold: float, label: str = "infinite variance") -> None:
    """Shade from `threshold` to the right edge. Call it after the data have set the limits."""
    left, right = axes.get_xlim()
    if threshold < right:
        options: dict[str, Any] = {"color": THRESHOLD_COLOUR, "zorder": 0}
        axes.axvspan(threshold, right, alpha=0.07, linewidth=0, label=label, **options)
        axes.axvline(threshold, linewidth=0.6, **options)
        axes.set_xlim(left, right)
