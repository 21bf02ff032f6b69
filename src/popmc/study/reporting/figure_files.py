"""Saving a study's figures, each with its provenance inside the file."""

import base64
import io
import json
import multiprocessing
import re
import sys
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from popmc.study.config.specs import UserFunction
from popmc.study.execution.plan import Plan
from popmc.study.execution.provenance import create_provenance
from popmc.study.execution.storage import write_atomically
from popmc.study.reporting import catalog
from popmc.study.reporting.figures import layout
from popmc.study.reporting.plots import Page, draw_pages
from popmc.study.reporting.queries import Tables
from popmc.study.reporting.selection import summarise_selection

PREVIEW_WIDTH = 1400
"""In pixels, of the images in the report."""

METADATA_KEYS = {"png": "Description", "svg": "Description", "pdf": "Subject"}
"""The field that holds the provenance, in each format that has one."""
NO_DATE = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}

Preview = dict[str, str]
"""A page's name, title, caption and base64 PNG image, for the report."""


def write_all_figures(
    tables: Mapping[str, pd.DataFrame],
    provenance: Mapping[str, Any],
    user_figures: Mapping[str, UserFunction],
    directory: Path,
    required_names: Collection[str],
    process_count: int,
) -> list[Preview]:
    """Save every figure of the study, and remove the built-in ones of an earlier config."""
    cached_tables = Tables(tables)
    names = catalog.list_figures(cached_tables.design, provenance["config"])
    for name in catalog.FIGURES.keys() - names:
        _remove_figure_files(name, directory)
    write_figure = partial(
        _write_figure, cached_tables, provenance, user_figures, directory, required_names
    )
    # A spawned process would run Snakemake's script again, and only on Linux is forking safe.
    if process_count == 1 or sys.platform != "linux":
        return [preview for name in names for preview in write_figure(name)]
    with ProcessPoolExecutor(process_count, multiprocessing.get_context("fork")) as pool:
        return [preview for previews in pool.map(write_figure, names) for preview in previews]


def write_selected_figures(plan: Plan, names: list[str], output_directory: Path) -> None:
    """Save the figures `names`, from the raw files of `plan`."""
    study = plan.study
    tables = Tables(summarise_selection(plan, names, output_directory))
    provenance = create_provenance(study.config, study.config["seed"])
    write_figures(tables, provenance, study.figures, names, output_directory / "figures", names)


def write_figures(
    tables: Tables,
    provenance: Mapping[str, Any],
    user_figures: Mapping[str, UserFunction],
    names: Iterable[str],
    directory: Path,
    required_names: Collection[str] = (),
) -> list[Page]:
    """Save the figures `names` in `directory`, replacing their earlier files, and return the pages.

    A figure among `required_names` whose runs all failed gets a file that says so.
    """
    config = provenance["config"]
    options = catalog.get_figure_options(config)
    all_pages = []
    for name in names:
        pages = draw_pages(name, tables, config, user_figures)
        all_pages += pages
        _remove_figure_files(name, directory)
        if not pages and name in required_names:
            pages = [_create_failure_page(name, options.width)]
        for page in pages:
            for file_format in options.formats:
                with write_atomically(directory / f"{page.name}.{file_format}") as temporary_path:
                    metadata = _create_metadata(file_format, provenance)
                    _save(
                        page.figure, temporary_path, format=file_format, dpi=options.dpi, **metadata
                    )
    return all_pages


def _remove_figure_files(name: str, directory: Path) -> None:
    """Remove every page of the figure `name`, in every format that popmc writes."""
    pattern = re.compile(rf"{re.escape(name)}(-\d+)?\.({'|'.join(catalog.FORMATS)})")
    for path in directory.glob(f"{name}*"):
        if pattern.fullmatch(path.name):
            path.unlink()


def _write_figure(
    tables: Tables,
    provenance: Mapping[str, Any],
    user_figures: Mapping[str, UserFunction],
    directory: Path,
    required_names: Collection[str],
    name: str,
) -> list[Preview]:
    pages = write_figures(tables, provenance, user_figures, [name], directory, required_names)
    return [_create_preview(page) for page in pages]


def _create_preview(page: Page) -> Preview:
    image = io.BytesIO()
    _save(page.figure, image, format="png", dpi=PREVIEW_WIDTH / page.figure.get_figwidth())
    png = base64.b64encode(image.getvalue()).decode()
    return {"name": page.name, "title": page.title, "caption": page.caption, "png": png}


def _create_failure_page(name: str, width: float) -> Page:
    figure = Figure((width, 0.6))
    message = "No run gave a value for this figure. See tables/failures.csv and logs/."
    figure.text(0.5, 0.5, message, ha="center", va="center")
    return Page(name, "", "", figure)


def _create_metadata(file_format: str, provenance: Mapping[str, Any]) -> dict[str, Any]:
    if file_format not in METADATA_KEYS:
        return {}
    fields = {METADATA_KEYS[file_format]: json.dumps(provenance, ensure_ascii=False)}
    return {"metadata": fields | NO_DATE.get(file_format, {})}


def _save(figure: Figure, target: Any, **options: Any) -> None:
    with rc_context(layout.THEME):
        figure.savefig(target, **options)
    figure.set_layout_engine("none")  # The layout, once computed, serves the other formats.
