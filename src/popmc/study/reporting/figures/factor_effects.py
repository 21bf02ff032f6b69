"""A performance measure against each factor of a study, with Monte Carlo intervals."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import SymmetricalLogLocator

from popmc.study.analysis.estimates import compute_estimate_measures
from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.factors import (
    PARAMETER_LABELS,
    FactorPanel,
    compute_offsets,
    iter_factor_panels,
    set_level_axis,
)
from popmc.study.reporting.figures.style import REFERENCE_LINE, iter_methods
from popmc.study.reporting.queries import CELL_KEY, Tables, select_measure

CAPTION_END = (
    "Bars are 95% Monte Carlo intervals. Where a scenario has further factors, pale dots are its "
    "single conditions, and each marker is over the runs of all of them."
)

INTERVAL_COLUMNS = ["estimate", "mc_lower", "mc_upper"]
PANELS_PER_PAGE = 4
"""In each column."""
MAX_POINTS = 40
MAX_CROWDED_METHODS = 5
MAX_LINEAR_RANGE = 5
"""A relative measure beyond ±500% gets an axis that is logarithmic beyond ±100%."""


@dataclass(frozen=True)
class PlottedMeasure:
    """A measure, as an axis shows it."""

    name: str
    """Its name in performance.csv."""
    label: str
    ideal: float
    relative_name: str | None = None
    """That of its ratio to the true value, used except for the growth rate, which can be 0."""

    def select_rows(self, tables: Tables) -> pd.DataFrame:
        rows = select_measure(tables, self.relative_name or self.name)
        return pd.concat([rows, select_measure(tables, self.name, "growth")], ignore_index=True)


BIAS = PlottedMeasure("bias", "bias", 0, "relative_bias")
RMSE = PlottedMeasure("estimate_rmse", "RMSE", 0, "relative_estimate_rmse")
COVERAGE = PlottedMeasure("coverage", "coverage", 0.95)


def draw_pages(tables: Tables, measure: PlottedMeasure, title: str) -> list[Figure]:
    """Draw `measure` against each factor, on as many pages as the panels need."""
    panels = list(iter_factor_panels(measure.select_rows(tables)))
    is_crowded = any(_count_points(panel) > MAX_POINTS / 2 for panel in panels)
    panels = [part for panel in panels for part in _split_methods(panel, tables)]
    column_count = 2 if is_crowded else 3
    pages = []
    for page_panels in layout.split_evenly(panels, PANELS_PER_PAGE * column_count):
        figure, axes_list = layout.create_wrapped_panels(len(page_panels), column_count)
        first_axes: dict[tuple[str, ...], Axes] = {}
        for axes, panel in zip(axes_list, page_panels, strict=True):
            if (first := first_axes.setdefault(panel.key, axes)) is not axes:
                axes.sharey(first)
            draw_factor_panel(axes, panel, measure, tables)
        rows = pd.concat(panel.rows for panel in page_panels)
        pages.append(layout.finish_figure(figure, title))
        note_missing_estimates(figure, rows, measure, tables)
    return pages


def _count_points(panel: FactorPanel) -> int:
    return len(panel.rows.drop_duplicates(["level", "method"]))


def _split_methods(panel: FactorPanel, tables: Tables) -> list[FactorPanel]:
    """Divide the methods of a panel with more than `MAX_POINTS` among several panels."""
    if _count_points(panel) <= MAX_POINTS:
        return [panel]
    method_rows = [rows for _, rows, _ in iter_methods(panel.rows, tables)]
    parts = layout.split_evenly(method_rows, MAX_CROWDED_METHODS)
    return [replace(panel, rows=pd.concat(part)) for part in parts]


def draw_factor_panel(
    axes: Axes, panel: FactorPanel, measure: PlottedMeasure, tables: Tables
) -> None:
    """Draw each method's `measure` at each level of the factor, pooled over other factors."""
    rows = panel.rows.assign(position=set_level_axis(axes, panel.rows["level"], panel.factor))
    methods = list(iter_methods(rows, tables))
    offsets = compute_offsets([method for method, _, _ in methods])
    linestyle = "-" if pd.api.types.is_numeric_dtype(rows["level"]) else "none"
    for method, part, style in methods:
        is_pooled = part["position"].duplicated().any()
        if is_pooled:
            points = pool_conditions(part, tables.runs_by_method[method])
        else:
            points = part.set_index("position").sort_index()
        positions = points.index + offsets[method]
        marks.draw_estimates(axes, positions, points, style, ls=linestyle, lw=0.6, label=method)
        if is_pooled:
            values = marks.replace_infinities(part["estimate"])
            positions = part["position"] + offsets[method]
            axes.plot(positions, values, ".", color=style.color, alpha=0.3, markersize=2.5, mew=0)
    axes.axhline(measure.ideal, label="ideal", **REFERENCE_LINE)
    layout.set_panel_title(axes, panel.title)
    axes.set_xlabel("" if panel.factor == "scenario" else panel.axis_label)
    _format_measure_axis(axes, measure, panel.parameter)


def pool_conditions(rows: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """Recompute the measure of one method's `rows` over the runs that share a `position`.

    Conditions share random numbers, so the runs of one data set index form one cluster.
    """
    measure, parameter, dataset_count = rows.iloc[0][["measure", "parameter", "datasets"]]
    runs = runs.merge(rows[[*CELL_KEY, "parameter", "position"]])
    columns = ["estimate", "lower", "upper", "truth"]
    standardise = runs[columns].sub if parameter == "growth" else runs[columns].div
    runs[columns] = standardise(runs["truth"], axis="index")
    pooled = {}
    for position, part in runs.groupby("position"):
        measures = compute_estimate_measures(part, "dataset" if dataset_count > 1 else "seed")
        value = next(value for name, value in measures if name == measure)
        pooled[position] = (value.estimate, *value.get_interval())
    return pd.DataFrame.from_dict(pooled, orient="index", columns=INTERVAL_COLUMNS)


def _format_measure_axis(axes: Axes, measure: PlottedMeasure, parameter: str) -> None:
    is_relative = measure.relative_name and parameter != "growth"
    label = f"relative {measure.label}" if is_relative else measure.label
    axes.set_ylabel(f"{label[0].upper()}{label[1:]}, {PARAMETER_LABELS[parameter]}")
    if is_relative and np.abs(axes.dataLim.intervaly).max() > MAX_LINEAR_RANGE:
        axes.set_yscale("symlog", linthresh=1)
        axes.yaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=1))
    if is_relative or measure is COVERAGE:
        axes.yaxis.set_major_formatter(lambda value, _: f"{100 * value:,.6g}%".replace("-", "−"))


def note_missing_estimates(
    figure: Figure, rows: pd.DataFrame, measure: PlottedMeasure, tables: Tables
) -> None:
    """Count below the figure the runs that a mean leaves out because their estimate is infinite."""
    if measure is COVERAGE or "runs" not in tables:
        return
    runs = tables["runs"][np.isinf(tables["runs"]["estimate"])]
    keys = [*CELL_KEY, "parameter"]
    count = len(runs.astype(dict.fromkeys(CELL_KEY[2:], float)).merge(rows[keys].drop_duplicates()))
    if count:
        layout.add_note(figure, f"Left out: {count:,} estimates beyond the grid.")
