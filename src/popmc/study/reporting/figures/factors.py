"""The panels of a measure against each factor, and the categorical axis that they share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from popmc.study.reporting.figures import layout

PARAMETER_LABELS = {"theta": "θ", "growth": "growth rate g", "population": "population size"}
FACTOR_LABELS = {
    "theta": "True θ",
    "n": "Sample size n",
    "growth": "Growth rate g",
    "population": "Population size",
    "fit": "Fitted model",
    "theta0": "Driving value θ₀",
}
RUN_SETTINGS = ("theta0", "draws", "round")
"""Settings of a method. Each acts as a factor where it varies within a condition."""

MAX_SCENARIOS_PER_PANEL = 6
MAX_TICK_LABELS = 8
ROTATED_LABELS: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}


@dataclass(frozen=True)
class FactorPanel:
    """Rows of one measure, with a column `level` that holds each row's level of the factor."""

    title: str
    factor: str
    parameter: str
    rows: pd.DataFrame

    @property
    def key(self) -> tuple[str, str, str]:
        return self.title, self.factor, self.parameter

    @property
    def axis_label(self) -> str:
        return FACTOR_LABELS.get(self.factor, self.factor.replace("_", " ").capitalize())


def iter_factor_panels(rows: pd.DataFrame) -> Iterator[FactorPanel]:
    """Yield a panel per parameter, scenario and factor. Scenarios without factors share panels."""
    for parameter, measured in rows.groupby("parameter", sort=False):
        primary = measured[measured["is_primary"]].sort_values("is_driven", kind="stable")
        primary = primary.drop_duplicates(["condition", "method"]).sort_index()
        has_factors = primary["factors"].notna()
        panels = [
            *_iter_simulation_factors(primary[has_factors]),
            *_iter_scenario_groups(primary[~has_factors]),
            *_iter_run_settings(measured, primary),
        ]
        yield from (FactorPanel(title, name, str(parameter), part) for title, name, part in panels)


def _iter_simulation_factors(rows: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each fitted model has its own panels, because an average over them would mean little."""
    for _, scenario in rows.groupby("scenario", sort=False):
        title, factors = scenario.iloc[0][["title", "factors"]]
        for factor in factors.split():
            part = scenario.assign(level=scenario["true_value" if factor == "theta" else factor])
            if factor == "fit" or "fit" not in factors.split():
                yield title, factor, part
                continue
            for fit, fitted in part.groupby("fit", sort=False, dropna=False):
                yield f"{title}, fit: {format_level(fit, 'fit')}", factor, fitted


def _iter_scenario_groups(rows: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    is_ambiguous = rows.groupby("title")["scenario"].transform("nunique") > 1
    rows = rows.assign(level=rows["title"].mask(is_ambiguous, rows["scenario"]))
    for names in layout.split_evenly(list(rows["scenario"].unique()), MAX_SCENARIOS_PER_PANEL):
        yield "", "scenario", rows[rows["scenario"].isin(names)]


def _iter_run_settings(
    rows: pd.DataFrame, primary: pd.DataFrame
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Vary one setting at a time, with the others as in the method's primary cell."""
    for setting in RUN_SETTINGS:
        fixed = ["condition", "method", *(name for name in RUN_SETTINGS if name != setting)]
        varied = rows.merge(primary[fixed]).dropna(subset=setting)
        varied = varied[varied.groupby(fixed[:2])[setting].transform("nunique") > 1]
        for _, scenario in varied.groupby("scenario", sort=False):
            yield scenario["title"].iloc[0], setting, scenario.assign(level=scenario[setting])


def format_level(level: Any, factor: str = "") -> str:
    if pd.isna(level):
        return "as simulated" if factor == "fit" else "none"
    return str(level) if isinstance(level, str) else f"{level:,.6g}"


def set_level_axis(axes: Axes, levels: pd.Series, factor: str = "") -> pd.Series:
    """Label the x axis with the distinct `levels`, equally spaced, and return each one's position.

    Numbers are sorted, after any missing level. Text keeps the order of the config.
    """
    distinct = levels.drop_duplicates()
    if pd.api.types.is_numeric_dtype(levels):
        distinct = distinct.sort_values(na_position="first")
    step = math.ceil(len(distinct) / MAX_TICK_LABELS) if distinct.dtype.kind in "fi" else 1
    labels = [format_level(level, factor) for level in distinct.iloc[::step]]
    width = layout.get_panel_characters(axes) // len(labels)
    is_rotated = max(len(word) for label in labels for word in label.split() or [""]) > width
    labels = [layout.wrap_label(label, 22 if is_rotated else width) for label in labels]
    axes.set_xticks(range(0, len(distinct), step), labels, **(ROTATED_LABELS if is_rotated else {}))
    axes.set_xlim(-0.5, len(distinct) - 0.5)
    return pd.Series(pd.Index(distinct).get_indexer(pd.Index(levels)), levels.index)


def compute_offsets(methods: Sequence[str]) -> dict[str, float]:
    """Return the horizontal offset that keeps each method apart from the others at one level."""
    spacing = min(0.16, 0.8 / len(methods))
    offsets = spacing * (np.arange(len(methods)) - (len(methods) - 1) / 2)
    return dict(zip(methods, offsets, strict=True))
