"""The part of a study that some of its figures need, for `popmc study --figure`."""

from pathlib import Path

import pandas as pd

from popmc.study.analysis.design import describe_design
from popmc.study.execution.plan import Plan, restrict_plan
from popmc.study.reporting import catalog


def select_figure_plan(plan: Plan, names: list[str]) -> Plan:
    """Return the jobs behind the figures `names`. Raises InputError if the study lacks one."""
    design = describe_design(plan.study)
    groups = design[catalog.select_required(names, design, plan.study.config)]
    return restrict_plan(plan, set(zip(groups["condition"], groups["method"], strict=True)))


def summarise_selection(
    plan: Plan, names: list[str], output_directory: Path
) -> dict[str, pd.DataFrame]:
    """Return the tables of a selected `plan`. None is written: tables/ may hold a fuller study."""
    from popmc.study.analysis.growth import build_growth_tables
    from popmc.study.analysis.summary import summarise_study
    from popmc.study.analysis.theory import build_threshold_table

    study = plan.study
    keys = {spec.config_key for name, spec in catalog.FIGURES.items() if name in names}
    needs_all = bool(study.figures.keys() & names)
    settings = {key: value for key, value in study.config.items() if needs_all or key in keys}
    return (
        summarise_study(plan, output_directory)
        | {"walls": build_threshold_table(**settings.get("walls", {"n": [], "theta0": []}))}
        | build_growth_tables(settings.get("growth_pairs", {}), study.config["seed"])
    )
