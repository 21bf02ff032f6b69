"""The constant-size estimate of θ on data that break the model's assumptions."""

import pandas as pd
from matplotlib.figure import Figure

from popmc.study.reporting.claims import is_supported
from popmc.study.reporting.figures import layout
from popmc.study.reporting.figures.factor_effects import (
    BIAS,
    COVERAGE,
    draw_factor_panel,
    note_missing_estimates,
)
from popmc.study.reporting.figures.factors import iter_factor_panels
from popmc.study.reporting.queries import Tables

CAPTION = (
    "Estimates of θ that assume one population of constant size, no recombination and one "
    "mutation rate, on data that break one assumption in each column. Top: the mean estimate over "
    "the simulated θ, minus 1. Bottom: how often the 95% interval covers that θ. Under growth it "
    "is the present θ, and under structure that of all demes together. Bars are 95% "
    "Monte Carlo intervals."
)

MAX_COLUMNS = 4


def draw_figure(tables: Tables) -> list[Figure]:
    bias_panels, coverage_panels = (
        list(iter_factor_panels(measure.select_rows(tables))) for measure in (BIAS, COVERAGE)
    )
    coverage_by_key = {panel.key: panel for panel in coverage_panels}
    title = "Bias and coverage when the model is wrong"
    if is_supported(tables, "growth_biases_theta", "growth_undercovers"):
        title = "A wrong model can bias the estimate of θ, so that its interval misses"
    pages = []
    for panels in layout.split_evenly(bias_panels, MAX_COLUMNS):
        figure, grid = layout.create_panels(2, len(panels), sharey="row")
        for (bias_axes, coverage_axes), panel in zip(grid.T, panels, strict=True):
            draw_factor_panel(bias_axes, panel, BIAS, tables)
            if coverage := coverage_by_key.get(panel.key):
                draw_factor_panel(coverage_axes, coverage, COVERAGE, tables)
            coverage_axes.set_title("")
        for axes in grid[:, 1:].flat:
            axes.set_ylabel("")
        pages.append(layout.finish_figure(figure, title))
        note_missing_estimates(figure, pd.concat(panel.rows for panel in panels), BIAS, tables)
    return pages
