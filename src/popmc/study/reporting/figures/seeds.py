"""The variation of each method's answer over seeds, on fixed data."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.factors import PARAMETER_LABELS, set_level_axis
from popmc.study.reporting.figures.style import REFERENCE_LINE, iter_methods
from popmc.study.reporting.queries import Tables, select_runs

MAX_RUNS = 50
CAPTION = (
    f"Each method's first {MAX_RUNS} runs, in a row: the estimate (marker) and its 95% interval "
    "(pale line). On one data set the runs differ only in their seed, so all variation within a "
    "method is Monte Carlo error. A line that reaches the edge is open."
)

PANELS_PER_PAGE = 8


def draw_figure(tables: Tables) -> list[Figure]:
    runs = select_runs(tables)
    groups = (
        [part for _, part in runs.groupby(["condition_index", "parameter"])] if len(runs) else []
    )
    pages = []
    for page_groups in layout.split_evenly(groups, PANELS_PER_PAGE):
        figure, panels = layout.create_wrapped_panels(len(page_groups), max_columns=2)
        for axes, part in zip(panels, page_groups, strict=True):
            _draw_panel(axes, part, tables)
        pages.append(layout.finish_figure(figure, "Estimates and intervals over seeds"))
    return pages


def _draw_panel(axes: Axes, runs: pd.DataFrame, tables: Tables) -> None:
    label, parameter, truth = runs.iloc[0][["label", "parameter", "truth"]]
    methods = list(iter_methods(runs, tables))
    set_level_axis(axes, pd.Series([method for method, _, _ in methods]))
    intervals = []
    for index, (_, part, style) in enumerate(methods):
        part = part.sort_values(["dataset", "seed"]).head(MAX_RUNS)
        positions = index + np.linspace(-0.4, 0.4, len(part) + 2)[1:-1]
        estimates, lower, upper = part[["estimate", "lower", "upper"]].to_numpy(float).T
        axes.plot(
            positions, marks.replace_infinities(estimates), ls="none", ms=2, **style._asdict()
        )
        marks.mark_infinite(axes, positions[estimates == np.inf], style.color)
        ends = np.column_stack([np.tile(positions, 2), np.append(lower, upper)])
        axes.update_datalim(ends[np.isfinite(ends[:, 1])], updatex=False)
        intervals.append((positions, lower, upper, style.color))
    if not pd.isna(truth):
        axes.axhline(truth, label="true value", **REFERENCE_LINE)
    axes.autoscale(axis="y")
    limits = axes.set_ylim(axes.get_ylim())
    for positions, lower, upper, colour in intervals:
        axes.vlines(positions, lower.clip(*limits), upper.clip(*limits), colour, alpha=0.3, lw=0.7)
    layout.set_panel_title(axes, label)
    axes.set_ylabel(f"Estimate of {PARAMETER_LABELS[parameter]}")
