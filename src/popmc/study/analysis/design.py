"""A study's design as tables, which need no run, and their joins to the other tables."""

from typing import Any

import pandas as pd

from popmc import FORMAT_VERSION
from popmc.study.analysis.layout import COLUMNS, CONDITION_KEY, name_factor_columns
from popmc.study.config.specs import Condition, Study


def describe_conditions(study: Study) -> pd.DataFrame:
    """Return the table `scenarios`, with a row per condition."""
    factors = dict.fromkeys(name for one in study.conditions for name in one.factors)
    columns = list(dict.fromkeys([*COLUMNS["scenarios"], *factors]))
    table = pd.DataFrame([_describe_condition(one) for one in study.conditions], columns=columns)
    for name in factors:
        # A column has one type, so numbers beside text become text.
        if any(isinstance(level, str) for level in table[name]):
            table[name] = table[name].map(str, na_action="ignore")
    return table


def describe_design(study: Study) -> pd.DataFrame:
    """Return a row per group of runs, with the columns of its condition."""
    groups = pd.DataFrame(
        {"condition": condition.label, "method": method.name, **settings._asdict()}
        for condition in study.conditions
        for method in condition.methods
        for settings in method.list_settings()
    )
    return join_conditions(groups.astype({"theta0": float}), describe_conditions(study))


def list_factors(scenarios: pd.DataFrame) -> list[str]:
    """Return the names of the factors of any scenario."""
    return list(dict.fromkeys(" ".join(scenarios["factors"].dropna()).split()))


def join_conditions(table: pd.DataFrame, scenarios: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with those columns of `scenarios` that it lacks."""
    scenarios = scenarios.rename(columns=name_factor_columns(["theta"], table.columns))
    added = [name for name in scenarios if name not in table]
    return table.merge(scenarios[["condition", *added]], on="condition", how="left")


def add_factor_columns(table: pd.DataFrame, scenarios: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with a column per factor, after `condition`."""
    joined = join_conditions(table, scenarios[["condition", *list_factors(scenarios)]])
    factors = [name for name in joined if name not in table]
    return joined[list(dict.fromkeys([*CONDITION_KEY, *factors, *table]))]


def _describe_condition(condition: Condition) -> dict[str, Any]:
    design, surface = condition.design, condition.surface
    row = design | design.get("interactions", {})
    row |= {
        "scenario": condition.scenario,
        "condition": condition.label,
        "data": " ".join(path.name for path in condition.data_files) or None,
        "fit": condition.fit.label,
        "misspecified": condition.is_misspecified,
        "true_value": condition.true_value,
        "reference_theta": surface and surface.reference,
        "has_truth": bool(surface and surface.truth_draws),
        "moments": bool(surface and surface.has_exact_moments),
        "test_constant_size": condition.tests_constant_size,
        "times": condition.history and len(condition.history.times),
        "examples": surface.example_count if surface else 0,
        "factors": " ".join(condition.factors) or None,
        "datasets": condition.dataset_count,
        "seeds": condition.seed_count,
        "title": condition.title,
        "tags": " ".join(condition.tags),
        "root_seed": condition.root_seed,
        "format_version": FORMAT_VERSION,
    }
    if "interactions" in design:
        row["interactions"] = sum(map(bool, design["interactions"].values()))
    if "demography" in design:
        row["demography"] = design["demography"].get("description", "Demes model")
    return row | condition.factors
