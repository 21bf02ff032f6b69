"""Scenarios with `times`, which estimate the size history θ(t) at those times."""

import math
from dataclasses import replace

from popmc.study.config.fit import is_misspecified, parse_simulated_fit
from popmc.study.config.reserved import HISTORY_METHODS
from popmc.study.config.scenario import ScenarioEntry
from popmc.study.config.specs import Condition, Design, HistorySpec
from popmc.study.config.theta_design import parse_theta_design
from popmc.study.config.validation import reject_key

_UNSUPPORTED_KEYS = (
    *("data", "simulator", "grid", "theta0", "truth", "truth_draws"),
    *("moments", "test_constant_size", "examples"),
)


def parse_history_condition(scenario: ScenarioEntry) -> Condition:
    scenario.forbid_keys(_UNSUPPORTED_KEYS, "does not apply to a scenario with `times`. Remove it.")
    design = parse_theta_design(scenario)
    fit = parse_simulated_fit(scenario, design)
    if fit.growth is not None:
        reject_key(f"{scenario.key}.fit.growth", "with `times`, use the method 'exponential'.")
    # Users' estimators return one θ, so they take no part.
    entries = replace(scenario, estimators={}).index_methods(design["model"], HISTORY_METHODS)
    times, growth_range = sorted(scenario.values["times"]), scenario.values.get("growth_range")
    if "exponential" in entries:
        scenario.require_keys("growth_range")
    if growth_range and growth_range[0] >= growth_range[1]:
        reject_key(f"{scenario.key}.growth_range", "give the lower bound, then a higher one.")
    is_structured = len(design.get("samples", ())) > 1
    has_wrong_model = is_misspecified(design | {"demography": None, "growth": 0}, fit)
    return scenario.create_condition(
        problem="history",
        design=design,
        true_values={f"theta({time})": _compute_true_theta(design, time) for time in times},
        methods=tuple(map(scenario.create_plain_method_spec, entries.values())),
        fit=fit,
        is_misspecified=is_structured or has_wrong_model,
        history=HistorySpec(tuple(times), growth_range and tuple(growth_range)),
    )


def _compute_true_theta(design: Design, time: float) -> float:
    """Return θ at `time`, in mutation units. That of a Demes model is for all demes together."""
    theta = design["theta"]
    if "demography" not in design:
        return theta * math.exp(-design["growth"] * time)
    import demes

    population = demes.Graph.fromdict(design["demography"]).in_generations().demes
    mutation_rate = theta / (4 * sum(deme.size_at(0) for deme in population))
    return 4 * mutation_rate * sum(deme.size_at(time / mutation_rate) for deme in population)
