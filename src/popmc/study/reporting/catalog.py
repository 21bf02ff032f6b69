"""The built-in figures and the cells that each needs. Reading it does not import matplotlib."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from popmc.errors import InputError
from popmc.study.reporting import requirements
from popmc.study.reporting.queries import annotate_design, mask_histories


@dataclass(frozen=True)
class FigureSpec:
    """A built-in figure."""

    name: str
    """The public name: the stem of its files, and the value of `--figure`."""
    module: str
    """Its module in `popmc.study.reporting.figures`."""
    mask_cells: Callable[[pd.DataFrame], pd.Series] | None
    """Selects, from a row per cell, those that it draws. None if it draws a table of its name."""
    max_conditions: int | None = None
    """The number of conditions that fit on its page. It shows the first ones."""
    config_key: str = ""
    """Without `mask_cells`, the top-level key that requests the figure's table."""

    def select_cells(self, design: pd.DataFrame) -> pd.DataFrame:
        """Return the rows of the annotated `design` that the figure draws."""
        cells = design[self.mask_cells(design)] if self.mask_cells else design.iloc[:0]
        return cells[cells["condition"].isin(cells["condition"].unique()[: self.max_conditions])]


PERFORMANCE_FIGURES = (
    FigureSpec("bias", "bias", requirements.mask_simulated_estimates),
    FigureSpec("rmse", "rmse", requirements.mask_simulated_estimates),
    FigureSpec("interval_coverage", "interval_coverage", requirements.mask_simulated_estimates),
    FigureSpec("estimates", "estimates", requirements.mask_simulated_estimates),
    FigureSpec("zip", "zip_plot", requirements.mask_simulated_estimates),
    FigureSpec("seeds", "seeds", requirements.mask_fixed_data, 12),
)
"""The figures of any study."""

CLAIM_FIGURES = (
    FigureSpec("wall", "weight_variance", requirements.mask_pair_weights, 3),
    FigureSpec("underestimation", "underestimation", requirements.mask_pair_errors, 3),
    FigureSpec("effort", "convergence_rate", requirements.mask_pair_draw_counts, 3),
    FigureSpec("missing_data", "missing_data", requirements.mask_missing_data_comparison, 12),
    FigureSpec("methods", "methods", requirements.mask_method_comparison, 4),
    FigureSpec("one_driving_value", "backward_samplers", requirements.mask_backward_samplers, 4),
    FigureSpec("walls", "moment_thresholds", None, config_key="walls"),
    FigureSpec("coverage", "driving_value", requirements.mask_driving_value_sweep, 2),
    FigureSpec("false_comfort", "diagnostics", requirements.mask_diagnostics),
    FigureSpec("robustness", "robustness", requirements.mask_robustness),
    FigureSpec("growth_variance", "growth_variance", None, config_key="growth_pairs"),
    FigureSpec("growth_bias", "growth_bias", None, config_key="growth_pairs"),
    FigureSpec(
        "growth_calibration", "growth_calibration", requirements.mask_growth_calibration, 20
    ),
    FigureSpec("population_size", "population_size", requirements.mask_size_comparison, 10),
    FigureSpec("size_history", "size_history", mask_histories, 4),
)
"""The figures behind the claims."""

FIGURES = {spec.name: spec for spec in (*PERFORMANCE_FIGURES, *CLAIM_FIGURES)}


FORMATS = ("png", "pdf", "svg", "tiff")


@dataclass(frozen=True)
class FigureOptions:
    """The config's `figure_options`."""

    dpi: int = 300
    formats: Iterable[str] = ("png", "pdf")
    width: float = 7.1
    """In inches. The default is 180 mm, the width of a journal's page."""
    titles: bool | Mapping[str, str] = True
    """Whether figures have titles, or the titles that replace the computed ones, by name."""


def get_figure_options(config: Mapping[str, Any]) -> FigureOptions:
    return FigureOptions(**config.get("figure_options", {}))


def leads_with_claims(config: Mapping[str, Any]) -> bool:
    """Return whether the claims and their figures come before the performance figures."""
    return bool(config.get("report", {}).get("lead") == "claims")


def list_figures(design: pd.DataFrame, config: Mapping[str, Any]) -> list[str]:
    """Return the names of a study's figures, the user's included, in the order of the report.

    `design` has a row per cell, with the columns of scenarios.csv.
    """
    design = annotate_design(design)
    performance_names, claim_names = (
        [
            spec.name
            for spec in specs
            if (spec.mask_cells(design).any() if spec.mask_cells else config.get(spec.config_key))
        ]
        for specs in (PERFORMANCE_FIGURES, CLAIM_FIGURES)
    )
    own_names = [*config.get("figures", {}), *performance_names]
    names = claim_names + own_names if leads_with_claims(config) else own_names + claim_names
    return list(dict.fromkeys(names))  # A user's figure replaces a built-in one of its name.


def list_certain_figures(design: pd.DataFrame, config: Mapping[str, Any]) -> list[str]:
    """Return the figures that do not depend on what users' estimators turn out to return."""
    names = list_figures(design, config)
    is_built_in = ~design["method"].isin(list(config.get("estimators", {})))
    return [name for name in list_figures(design[is_built_in], config) if name in names]


def strip_page_number(page_name: str) -> str:
    """Return the figure that a page such as `bias-2` belongs to."""
    return re.sub(r"-\d+$", "", page_name)


def validate_figure_names(names: Iterable[str], available: list[str]) -> None:
    """Raise InputError unless each of `names` is among the study's `available` figures."""
    for name in names:
        if name not in available:
            cause = "this study has no scenario for" if name in FIGURES else "there is no"
            choices = ", ".join(available) or "none"
            raise InputError(f"{cause} figure {name!r}. Its figures are: {choices}.")


def select_required(names: list[str], design: pd.DataFrame, config: Mapping[str, Any]) -> pd.Series:
    """Return a mask of the rows of `design` that the figures `names` need. A user's needs all."""
    validate_figure_names(names, list_figures(design, config))
    design = annotate_design(design)
    is_required = pd.Series(any(name in config.get("figures", {}) for name in names), design.index)
    for name in FIGURES.keys() & names:
        is_required[FIGURES[name].select_cells(design).index] = True
    return is_required
