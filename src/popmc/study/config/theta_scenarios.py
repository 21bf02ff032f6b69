"""Scenarios that estimate θ: their data, their methods and their surfaces."""

import math
from dataclasses import replace

from popmc.study.config.fit import is_misspecified, parse_file_fit, parse_simulated_fit
from popmc.study.config.grid import parse_grid
from popmc.study.config.observed import describe_observed_data
from popmc.study.config.reserved import MOMENT_METHODS
from popmc.study.config.scenario import ScenarioEntry
from popmc.study.config.specs import Condition, Design, FitSpec, MethodSpec, SurfaceSpec
from popmc.study.config.theta_design import SIMULATION_KEYS, parse_theta_design
from popmc.study.config.validation import Config, ensure_list, reject_key
from popmc.theta.methods.registry import CHECKED_METHODS, DEFAULT_METHOD, METHODS, list_method_names

DEFAULT_TRUTH_DRAWS = 400_000


def parse_theta_condition(scenario: ScenarioEntry) -> Condition:
    values, data_files = scenario.values, scenario.resolve_data_files()
    scenario.forbid_keys(["growth_range"], "applies only to a scenario with `times`. Remove it.")
    if data_files:
        reason = "does not apply to 'data'. Options for reading it go under 'fit'."
        scenario.forbid_keys(SIMULATION_KEYS, reason)
        fit = parse_file_fit(scenario)
        design, rough_theta = describe_observed_data(scenario.key, data_files, fit)
    else:
        design = parse_theta_design(scenario)
        fit, rough_theta = parse_simulated_fit(scenario, design), design["theta"]
    centre = float(values.get("theta", rough_theta))
    theta0 = [float(value) for value in ensure_list(values.get("theta0", centre))]
    entries = scenario.index_methods(design["model"], [*METHODS, *MOMENT_METHODS])
    for name in entries:
        _validate_support(f"{scenario.key}.methods", name, design, fit)
    tests_constant_size = values.get("test_constant_size", False)
    if tests_constant_size and not entries.keys() & CHECKED_METHODS:
        reason = f"the test is part of the method '{DEFAULT_METHOD}'. Add it to 'methods'."
        reject_key(f"{scenario.key}.test_constant_size", reason)
    surface = SurfaceSpec(
        grid=tuple(sorted(map(float, {*parse_grid(scenario, centre), *theta0}))),
        reference=theta0[0],
        truth_draws=_parse_truth_draws(scenario, design, fit, set(entries)),
        has_exact_moments=values.get("moments", False),
        example_count=values.get("examples", 0),
    )
    if surface.truth_draws and (data_files or fit.model_options):
        # Every method must then estimate the same likelihood as the true surface.
        fit = replace(fit, fixes_parameters=True)
    return scenario.create_condition(
        problem="theta",
        design=design,
        true_values={
            "theta": float(values.get("theta", math.nan)),
            "growth": math.nan if "demography" in design else design.get("growth", math.nan),
        },
        methods=tuple(_parse_method(scenario, entry, theta0) for entry in entries.values()),
        data_files=data_files,
        fit=fit,
        is_misspecified=bool(data_files) or "simulator" in values or is_misspecified(design, fit),
        surface=surface,
        tests_constant_size=tests_constant_size,
    )


def _parse_truth_draws(
    scenario: ScenarioEntry, design: Design, fit: FitSpec, method_names: set[str]
) -> int | None:
    """True surfaces can cost far more than the runs, so a study of many data sets must opt in."""
    values = scenario.values
    if fit.growth is not None or _lacks_genealogy(design):
        reason = "there are no true surfaces for a fit with growth, or recombining infinite sites."
        scenario.forbid_keys(["truth", "moments"], reason)
        return None
    is_about_estimates = values.get("datasets", 1) > 1 and (
        scenario.factors or "grid" not in values
    )
    default = not is_about_estimates and not method_names <= set(MOMENT_METHODS)
    return values.get("truth_draws", DEFAULT_TRUTH_DRAWS) if values.get("truth", default) else None


def _parse_method(
    scenario: ScenarioEntry, entry: Config, default_theta0: list[float]
) -> MethodSpec:
    key, name = f"{scenario.key}.methods", entry["method"]
    requires_theta0 = name in METHODS and METHODS[name].driving_value == "required"
    is_driven = requires_theta0 or name in scenario.estimators
    theta0 = ensure_list(entry.get("theta0", default_theta0 if is_driven else None))
    round_count = entry.get("rounds", 1)
    if None in theta0 and (requires_theta0 or round_count > 1):
        reject_key(key, f"'{name}' needs a number for each `theta0` here.")
    return scenario.create_method_spec(
        entry,
        theta0=tuple(None if value is None else float(value) for value in theta0),
        round_count=round_count,
    )


def _validate_support(key: str, name: str, design: Design, fit: FitSpec) -> None:
    model = fit.model_options.get("model", design["model"])
    if name in MOMENT_METHODS and model == "infinite-alleles":
        reject_key(key, f"'{name}' counts sites, which infinite-alleles lacks. Use 'exact'.")
    if (method := METHODS.get(name)) is None:
        return
    if method.requires_infinite_sites and model != "infinite-sites":
        reject_key(key, f"'{method.name}' needs the model infinite-sites. Use 'sd'.")
    if method.requires_pair and design["n"] != 2:
        reject_key(key, f"'{method.name}' needs n = 2. Use '{method.missing_data}'.")
    if fit.growth is not None and not method.supports_growth:
        choices = ", ".join(list_method_names(supports_growth=True))
        reject_key(key, f"'{name}' cannot fit growth. Use {choices}.")
    if _lacks_genealogy(design):
        reject_key(
            key,
            f"'{method.name}' needs sites that fit one tree, which recombination breaks under "
            "infinite-sites. Simulate jc69 with many sites instead.",
        )


def _lacks_genealogy(design: Design) -> bool:
    """Return whether the data may have likelihood 0 on every tree."""
    return design["model"] == "infinite-sites" and bool(design.get("recombination"))
