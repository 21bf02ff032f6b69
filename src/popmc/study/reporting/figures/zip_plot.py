"""The zip plot (Morris, White and Crowther 2019): intervals ranked by distance from the truth."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popmc.arrays import Floats
from popmc.study.reporting.figures import layout
from popmc.study.reporting.figures.factors import PARAMETER_LABELS
from popmc.study.reporting.figures.style import GUIDE_LINE, iter_methods
from popmc.study.reporting.queries import Tables, group_runs, select_runs

MAX_INTERVALS = 150
CAPTION = (
    "Each horizontal line is one run's 95% interval, ranked from the bottom by how far the true "
    "value (vertical) lies from the estimate, in units of the interval's arm on that side. With "
    "nominal coverage the colour changes at the dotted 95th centile. A lean shows bias. A line "
    f"that reaches the edge is open or goes beyond it. At most {MAX_INTERVALS} evenly spaced ranks "
    "are drawn; the coverage in each title is of all runs."
)

MAX_PANELS = 30
ROWS_PER_PAGE = 5
COLOURS = {"covers the true value": "#8FA9C4", "misses it": "#B2182B"}


def draw_figure(tables: Tables) -> list[Figure]:
    runs = select_runs(tables)
    runs = runs.dropna(subset=["lower", "upper"]) if len(runs) else runs
    panels = []
    for title, group in group_runs(runs, ["condition", "scenario"], MAX_PANELS, per_method=True):
        intervals = rank_intervals(group)
        limits = _choose_limits(intervals)
        panels += [(title, part, limits) for _, part, _ in iter_methods(intervals, tables)]
    pages = []
    # Where it can, a row holds the methods of one group.
    method_count = round(len(panels) / max(1, len({title for title, _, _ in panels})))
    column_count = 3 if method_count in (3, 6, 9) else 4
    for page_rows in layout.split_evenly(range(0, len(panels), column_count), ROWS_PER_PAGE):
        page_panels = panels[page_rows[0] : page_rows[-1] + column_count]
        figure, axes_list = layout.create_wrapped_panels(len(page_panels), column_count, 1.75)
        for axes, (title, intervals, limits) in zip(axes_list, page_panels, strict=True):
            _draw_panel(axes, intervals, limits)
            method, coverage = intervals["method"].iloc[0], intervals["covers"].mean()
            layout.set_panel_title(axes, f"{method}: {coverage:.0%}\n{title}")
        pages.append(layout.finish_figure(figure, "Zip plot of the 95% intervals"))
    return pages


def rank_intervals(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the runs sorted by `distance`, which exceeds 1 exactly if the interval misses.

    `estimate`, `lower` and `upper` become log ratios to the truth; for growth, differences.
    """
    covers = (runs["lower"] <= runs["truth"]) & (runs["truth"] <= runs["upper"])
    values, truth = runs[["estimate", "lower", "upper"]], runs["truth"]
    if runs["parameter"].iloc[0] == "growth":
        values = values.sub(truth, axis="index")
    else:
        with np.errstate(divide="ignore"):
            values = values.clip(lower=0).div(truth, axis="index").apply(np.log)
    nearer_end = values["lower"].where(values["estimate"] > 0, values["upper"])
    distance = (values["estimate"] / (values["estimate"] - nearer_end)).abs().fillna(1)
    distance = distance.clip(upper=1).where(covers, distance.clip(lower=np.nextafter(1, 2)))
    return runs.assign(**values, covers=covers, distance=distance).sort_values("distance")


def _choose_limits(intervals: pd.DataFrame) -> Floats:
    """Return x limits that hold the truth and all but the most extreme finite ends."""
    ends = intervals[["lower", "upper"]].to_numpy().ravel()
    limits = np.quantile(np.append(ends[np.isfinite(ends)], 0), [0.005, 0.995])
    limits = np.array([min(limits[0], 0), max(limits[1], 0)])
    return limits + np.array([-0.05, 0.05]) * (np.ptp(limits) or 1)


def _draw_panel(axes: Axes, intervals: pd.DataFrame, limits: Floats) -> None:
    parameter = intervals["parameter"].iloc[0]
    count = len(intervals)
    ranks = np.linspace(0, count - 1, min(count, MAX_INTERVALS)).round().astype(int)
    drawn = intervals.iloc[ranks].assign(centile=100 * (ranks + 0.5) / count)
    transform = np.asarray if parameter == "growth" else np.exp
    for covers, (label, colour) in zip([True, False], COLOURS.items(), strict=True):
        part = drawn[drawn["covers"] == covers]
        lower, upper = transform(part[["lower", "upper"]].to_numpy().clip(*limits)).T
        axes.hlines(part["centile"], lower, upper, color=colour, linewidth=0.6, label=label)
    axes.axvline(float(transform(0)), color="black", linewidth=0.6)
    axes.axhline(95, **GUIDE_LINE)
    axes.set(xlim=transform(limits), ylim=(0, 101))
    layout.set_log_scale(axes, "" if parameter == "growth" else "x")
    relation = "minus" if parameter == "growth" else "over"
    axes.set_xlabel(f"{PARAMETER_LABELS[parameter]} {relation} true")
    if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
        axes.set_ylabel("Centile")
