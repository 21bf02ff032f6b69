"""The report's tables, formatted for reading."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from popmc.study.reporting.queries import CELL_KEY, Tables, select_extreme_rows, select_measure

MEASURE_LABELS = {
    "mean_estimate": "mean",
    "bias": "bias",
    "estimate_rmse": "RMSE",
    "coverage": "coverage",
    "bias_eliminated_coverage": "bias-eliminated coverage",
    "estimate_se": "empirical SE",
    "relative_precision": "precision gain, %",
}
DESIGN_COLUMNS = ["title", "model", "n", "sites", "true_value", "datasets", "seeds"]
SURFACE_LABEL = "worst error in log L"
SIGNIFICANT_DECIMALS = 12
"""Beyond these, a measure holds only floating-point error, as when a method is exact."""


def format_value(value: Any) -> Any:
    """Return a table's value for display. Text is returned as it is."""
    if pd.isna(value):
        return ""
    if isinstance(value, float):  # An integer column with a missing value is read as floats.
        return f"{value:.10g}" if value.is_integer() else f"{value:.4g}"
    return value


def format_estimate(estimate: float, mcse: float) -> str:
    """Return "estimate ± error", where ∞ also stands for an unknown error."""
    if not math.isfinite(estimate):
        return "" if math.isnan(estimate) else f"{estimate}".replace("inf", "∞")
    estimate, mcse = round(estimate, SIGNIFICANT_DECIMALS) + 0.0, round(mcse, SIGNIFICANT_DECIMALS)
    error = f" ± {_format_digits(mcse, 2)}" if math.isfinite(mcse) else " ± ∞"
    return _format_digits(estimate, 3) + (error if mcse else "")


def _format_digits(value: float, digit_count: int) -> str:
    """Round to `digit_count` significant digits, without an exponent below a million."""
    return f"{float(f'{value:.{digit_count}g}'):,g}"


def _format_measure(row: Any) -> str:
    if row.measure in ("coverage", "bias_eliminated_coverage"):
        return f"{row.estimate:.0%} ({100 * row.mc_lower:.0f}–{100 * row.mc_upper:.0f})"
    return format_estimate(row.estimate, row.mcse)


def _list_factors(conditions: pd.DataFrame) -> list[str]:
    factors = conditions["factors"].iloc[0]
    return [] if pd.isna(factors) else factors.split()


def build_design_table(tables: Tables) -> pd.DataFrame:
    """Return a row per scenario: its factors' levels, its replicates and its methods."""
    methods = tables.design.groupby("scenario")["method"].unique()
    rows = []
    for scenario, conditions in tables["scenarios"].groupby("scenario", sort=False):
        levels = {
            factor: ", ".join(
                str(format_value(level)) or "none" for level in conditions[factor].unique()
            )
            for factor in _list_factors(conditions)
        }
        settings = conditions[DESIGN_COLUMNS]
        rows.append(
            {"scenario": scenario}
            | settings.iloc[0].mask(settings.nunique() > 1, "varies").to_dict()
            | {
                "factors": "; ".join(f"{factor}: {text}" for factor, text in levels.items()),
                "conditions": len(conditions),
                "methods": ", ".join(methods.get(scenario, [])),
            }
        )
    return _drop_empty_columns(pd.DataFrame(rows))


def build_performance_tables(
    tables: Tables, user_measures: Iterable[str]
) -> dict[str, pd.DataFrame]:
    """Return each scenario's table, with a row per cell and parameter."""
    labels = MEASURE_LABELS | {name: name for name in user_measures}
    keys = [*CELL_KEY, "parameter"]
    points = tables.performance[tables.performance["theta"].isna()]
    table = points.loc[points["measure"] == "failure", [*keys, "replicates"]]
    table = table.rename(columns={"replicates": "runs"})
    surfaces = select_measure(tables, "relative_median_absolute_error")
    columns = {label: points[points["measure"] == name] for name, label in labels.items()}
    columns[SURFACE_LABEL] = select_extreme_rows(surfaces, "estimate", keys)
    for label, rows in columns.items():
        texts = [_format_measure(row) for row in rows.itertuples()]
        table = table.merge(rows[keys].assign(**{label: texts}), on=keys, how="left")

    scenario_tables = {}
    for scenario, conditions in tables["scenarios"].groupby("scenario", sort=False):
        factors = conditions[["condition", *_list_factors(conditions)]]
        part = factors.merge(table, on="condition")
        level_counts = part.groupby(keys[:2])[keys[2:]].nunique(dropna=False).max()
        redundant = ["condition", *level_counts.index[level_counts <= 1]]
        redundant += ["mean"] if conditions["true_value"].notna().all() else []
        scenario_tables[str(scenario)] = _drop_empty_columns(part.drop(columns=redundant))
    return scenario_tables


def _drop_empty_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table.notna() & (table != "")).any()]
