"""Bias against each factor."""

from matplotlib.figure import Figure

from popmc.study.reporting.figures.factor_effects import BIAS, CAPTION_END, draw_pages
from popmc.study.reporting.queries import Tables

CAPTION = (
    "The mean estimate minus the true value, against each factor. "
    f"Relative bias is over the true value. {CAPTION_END}"
)


def draw_figure(tables: Tables) -> list[Figure]:
    return draw_pages(tables, BIAS, "Bias of the estimates")
