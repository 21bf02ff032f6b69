"""The figure of a size history."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from popmc.theta.plot import BLUE, GREY, VERMILION
from popmc.theta.units import format_quantity


def plot_skyline(skyline: pd.DataFrame, changes: pd.DataFrame, summary: dict[str, Any]) -> Figure:
    """Plot θ(t) or the effective size, the rate of changes over time, and their number."""
    unit = next(name for name in ("years", "generations", "time") if name in skyline)
    prefix, time = "size_" * (unit != "time"), skyline[unit].to_numpy()
    figure = Figure(figsize=(8.5, 5.2), layout="constrained")
    axes = figure.subplot_mosaic("AC;BC", width_ratios=[3.2, 1], height_ratios=[2.4, 1])
    history, timing, counts = axes["A"], axes["B"], axes["C"]

    band = skyline[f"{prefix}lower"], skyline[f"{prefix}upper"]
    history.fill_between(time, *band, color=BLUE, alpha=0.25, lw=0, label="95% band")
    history.plot(time, skyline[f"{prefix}median"], color=BLUE, label="median")
    root_height = summary["root_height"].get(unit, summary["root_height"])
    label = "common ancestor: 2.5% to median"
    history.axvspan(root_height["interval"][0], time[-1], color=GREY, alpha=0.12, lw=0, label=label)
    history.set(yscale="log", ylabel="Effective size" if prefix else "θ(t)", xlim=(0, time[-1]))
    history.yaxis.set_major_formatter(FuncFormatter(lambda value, _: format_quantity(value)))
    history.xaxis.set_major_formatter("{x:,.10g}")
    history.set_title("Size history", fontsize=10, loc="left")
    history.legend(frameon=False, fontsize=8, ncols=3, loc="lower right", bbox_to_anchor=(1, 0.98))

    for direction, colour in (("increase", BLUE), ("decrease", VERMILION)):
        expected_counts = np.append(0, changes[direction].cumsum())
        timing.plot(time, expected_counts, color=colour, label=f"{direction}s")
    timing.sharex(history)
    timing.set_xlabel(f"Time before the present ({'mutation units' if unit == 'time' else unit})")
    timing.set(ylabel="Expected changes\nsince this time", ylim=(0, None))
    timing.legend(frameon=False, fontsize=8)

    probabilities = np.array(summary["change_count_probabilities"])
    shown = np.arange(max(int(np.searchsorted(probabilities.cumsum(), 0.995)), 3) + 1)
    counts.bar(shown, np.pad(probabilities, (0, 4))[shown], color=BLUE, label="posterior")
    counts.plot(shown, 0.5 ** (shown + 1), "o", color=GREY, ms=4, label="prior")
    counts.set(xlabel="Number of changes", ylabel="Probability")
    counts.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    counts.set_title(f"P(constant) = {probabilities[0]:.2f}", fontsize=10, loc="left")
    counts.legend(frameon=False, fontsize=8)
    for panel in axes.values():
        panel.spines[["top", "right"]].set_visible(False)
    return figure
