"""From a YAML config to a `Study`. Every error is raised here, before any job runs."""

from collections.abc import Collection, Iterator
from pathlib import Path

from popmc.errors import InputError
from popmc.study.config import reserved
from popmc.study.config.factors import expand_factors
from popmc.study.config.history_scenarios import parse_history_condition
from popmc.study.config.limits import collect_within_limits
from popmc.study.config.loading import load_config
from popmc.study.config.scenario import ScenarioEntry
from popmc.study.config.size_scenarios import parse_size_condition
from popmc.study.config.specs import Condition, Study, UserFunction
from popmc.study.config.theta_scenarios import parse_theta_condition
from popmc.study.config.user_files import parse_user_function
from popmc.study.config.validation import (
    Config,
    normalise_numbers,
    reject_key,
    validate_schema,
)
from popmc.theta.methods.registry import METHODS


def read_study(*paths: Path, overrides: Config | None = None) -> Study:
    """Return the study that `load_config` merges from config files and `overrides`."""
    return parse_study(load_config(paths, overrides or {}), *paths or [Path("config")])


def parse_study(config: Config, *sources: Path) -> Study:
    """Validate `config`. Errors name the files `sources`, and paths are relative to the first."""
    config, directory = normalise_numbers(config), sources[0].resolve().parent
    try:
        validate_schema(config)
        config.pop("only_figures", None)  # it selects jobs, and is no part of the study
        method_names = (*METHODS, *reserved.MOMENT_METHODS, *reserved.SIZE_METHODS)
        estimators = _parse_functions(config, "estimators", method_names, directory)
        return Study(
            config,
            collect_within_limits(_parse_conditions(config, directory, estimators)),
            walls=config.get("walls", {"n": [], "theta0": []}),
            measures=_parse_functions(config, "measures", reserved.MEASURES, directory),
            figures=_parse_functions(config, "figures", (), directory),
        )
    except InputError as error:
        raise InputError(f"{' + '.join(map(str, sources))}: {error}") from None


def _parse_functions(
    config: Config, key: str, reserved_names: Collection[str], directory: Path
) -> dict[str, UserFunction]:
    functions = {}
    for name, entry in config.get(key, {}).items():
        if name in reserved_names:
            reject_key(f"{key}.{name}", f"one of popmc's {key} has this name. Choose another.")
        functions[name] = parse_user_function(f"{key}.{name}", entry, directory)
    return functions


def _parse_conditions(
    config: Config, directory: Path, estimators: dict[str, UserFunction]
) -> Iterator[Condition]:
    for name, entry in config["scenarios"].items():
        parse_genetic = parse_history_condition if "times" in entry else parse_theta_condition
        parse = parse_size_condition if entry.get("model") == "lists" else parse_genetic
        for values, factors in expand_factors(f"scenarios.{name}", entry):
            yield parse(ScenarioEntry(name, values, factors, config, directory, estimators))
