"""Root mean square error against each factor."""

from matplotlib.figure import Figure

from popmc.study.reporting.figures.factor_effects import CAPTION_END, RMSE, draw_pages
from popmc.study.reporting.queries import Tables

CAPTION = (
    "The root mean square error (RMSE) of the estimate, against each factor. "
    f"Relative RMSE is over the true value. {CAPTION_END}"
)


def draw_figure(tables: Tables) -> list[Figure]:
    return draw_pages(tables, RMSE, "Root mean square error of the estimates")
