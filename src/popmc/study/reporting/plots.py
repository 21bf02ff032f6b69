"""Drawing a study's figures by name."""

import importlib
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from popmc.errors import InputError
from popmc.study.config.specs import UserFunction
from popmc.study.problems.user_code import load_user_function
from popmc.study.reporting import catalog
from popmc.study.reporting.figures import layout
from popmc.study.reporting.queries import CELL_KEY, Tables


@dataclass(frozen=True)
class Page:
    """One page of a figure. The pages of `bias` are named `bias`, `bias-2`, and so on."""

    name: str
    title: str
    caption: str
    figure: Figure


def draw_pages(
    name: str,
    tables: Tables,
    config: Mapping[str, Any],
    user_figures: Mapping[str, UserFunction],
) -> list[Page]:
    """Draw the figure `name`. It has no pages if no run gave the values that it shows."""
    options = catalog.get_figure_options(config)
    with rc_context(layout.THEME | {"figure.figsize": (options.width, 0.6 * options.width)}):
        if name in user_figures:
            figures, caption = _draw_user_figure(name, user_figures[name], tables)
        else:
            figures, caption = _draw_built_in_figure(catalog.FIGURES[name], tables)
        pages = []
        for number, figure in enumerate(figures, 1):
            title = " ".join(figure.get_suptitle().split())
            if isinstance(options.titles, Mapping) and name in options.titles:
                title = options.titles[name]
                layout.set_figure_title(figure, title)
            elif options.titles is False:
                layout.set_figure_title(figure, "")
            pages.append(Page(name if number == 1 else f"{name}-{number}", title, caption, figure))
    return pages


def _draw_built_in_figure(spec: catalog.FigureSpec, tables: Tables) -> tuple[list[Figure], str]:
    module = importlib.import_module(f"popmc.study.reporting.figures.{spec.module}")
    cells = spec.select_cells(tables.design)
    drawn = module.draw_figure(tables.restrict(cells)) if len(cells) or not spec.mask_cells else []
    figures = [drawn] if isinstance(drawn, Figure) else drawn or []
    failures = tables["failures"].astype(dict.fromkeys(CELL_KEY[2:], float))
    failure_count = failures.merge(cells[CELL_KEY], on=CELL_KEY)["count"].sum()
    candidates = tables.design[spec.mask_cells(tables.design)] if spec.mask_cells else cells
    shown_count, total_count = cells["condition"].nunique(), candidates["condition"].nunique()
    for figure in figures:
        if failure_count:
            layout.add_note(figure, f"{failure_count:,} runs failed: see tables/failures.csv.")
        if shown_count < total_count:
            layout.add_note(figure, f"The first {shown_count} of {total_count:,} conditions.")
    return figures, module.CAPTION


def _draw_user_figure(name: str, spec: UserFunction, tables: Tables) -> tuple[list[Figure], str]:
    function = load_user_function(spec)
    drawn = function({key: table.copy() for key, table in tables.items()})
    figure = getattr(drawn, "figure", None)  # Also that of an Axes or of a seaborn grid.
    if not isinstance(figure, Figure):
        raise InputError(
            f"figures.{name}: {spec.function} in {spec.file} returned {type(drawn).__name__}, "
            "expected a matplotlib Figure."
        )
    return [figure], " ".join((inspect.getdoc(function) or "").split())


def draw_figure(
    name: str | None,
    tables: Mapping[str, pd.DataFrame],
    config: Mapping[str, Any],
    user_figures: Mapping[str, UserFunction],
) -> Figure:
    """Draw the page called `name`, or by default the first figure of the report."""
    cached_tables = Tables(tables)
    if name in config.get("figures", {}) and name not in user_figures:
        raise InputError(f"figure {name!r} is drawn by a user's code. Open it in figures/.")
    # A stored study may have walls.csv without the key `walls`.
    contents = {**config, "figures": user_figures, "walls": len(tables.get("walls", ()))}
    names = catalog.list_figures(cached_tables.design, contents)
    if name == "coverage" and name not in names:  # No driving value is varied.
        name = "interval_coverage"
    if name is not None:
        figure_name = name if name in names else catalog.strip_page_number(name)
        catalog.validate_figure_names([figure_name], names)
        names = [figure_name]
    for figure_name in names:
        for page in draw_pages(figure_name, cached_tables, config, user_figures):
            if name in (None, page.name):
                return page.figure
    raise InputError(f"this study's runs give nothing to draw for `name={name!r}`.")
