"""Scenarios of the model `lists`, which estimate a population size."""

import math
from pathlib import Path

from popmc.errors import InputError
from popmc.study.config.reserved import SIZE_METHODS
from popmc.study.config.scenario import ScenarioEntry
from popmc.study.config.specs import Condition, Design
from popmc.study.config.validation import reject_key

VARIATION_KEYS = ("heterogeneity", "class_proportion", "covariate_levels", "covariate_effect")
"""How people differ: the optional fields of `popmc.size.simulation.Population`."""
_SIMULATION_KEYS = ("capture", "interactions", *VARIATION_KEYS, "simulator", "parameters")


def parse_size_condition(scenario: ScenarioEntry) -> Condition:
    entries = scenario.index_methods("lists", SIZE_METHODS)
    data_files = scenario.resolve_data_files()
    if data_files:
        scenario.forbid_keys(_SIMULATION_KEYS, "does not apply to `data`. Remove it.")
        _validate_table(f"{scenario.key}.data", *data_files)
    return scenario.create_condition(
        problem="size",
        design={"model": "lists"} if data_files else _parse_design(scenario),
        true_values={"population": float(scenario.values.get("population", math.nan))},
        methods=tuple(map(scenario.create_plain_method_spec, entries.values())),
        data_files=data_files,
        is_misspecified=bool(data_files) or "simulator" in scenario.values,
    )


def _parse_design(scenario: ScenarioEntry) -> Design:
    values = scenario.values
    scenario.require_keys("population", *([] if "simulator" in values else ["capture"]))
    last_list = chr(ord("A") + len(values.get("capture", "ABCDEFGHIJ")) - 1)
    interactions = values.get("interactions", {})
    for term in interactions:
        lists = term.split(":")
        if max(lists) > last_list or len(set(lists)) < len(lists):
            key = f"{scenario.key}.interactions.{term}"
            reject_key(key, f"name different lists, from A to {last_list}.")
    if "class_proportion" in values:
        scenario.require_keys("heterogeneity")
    if "covariate_effect" in values:
        scenario.require_keys("covariate_levels")
    names = ("model", "population", "capture", *VARIATION_KEYS)
    design = {name: values[name] for name in names if name in values}
    design["interactions"] = dict(sorted(interactions.items()))
    return design | scenario.parse_parameters()


def _validate_table(key: str, path: Path) -> None:
    from popmc.size.reading import read

    try:
        read(path)
    except InputError as error:
        reject_key(key, str(error))
