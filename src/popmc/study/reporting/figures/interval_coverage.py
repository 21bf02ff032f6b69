"""Coverage against each factor."""

from matplotlib.figure import Figure

from popmc.study.reporting.figures.factor_effects import CAPTION_END, COVERAGE, draw_pages
from popmc.study.reporting.queries import Tables

CAPTION = (
    "How often the 95% interval covers the true value, against each factor. "
    f"An end that was not found counts as open. {CAPTION_END}"
)


def draw_figure(tables: Tables) -> list[Figure]:
    return draw_pages(tables, COVERAGE, "Coverage of the 95% intervals")
