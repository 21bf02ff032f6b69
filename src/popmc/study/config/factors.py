"""Expanding a scenario's factors: a list on a scalar key of the simulation, or several fits."""

import math
from itertools import product
from typing import Any

from popmc.study.config.specs import Level
from popmc.study.config.validation import Config, ensure_list, reject_key

SCALAR_KEYS = (
    *("model", "n", "theta", "sites", "loci", "segregating", "alleles", "kappa"),
    *("growth", "gamma_shape", "recombination", "demography", "data", "population"),
    *("heterogeneity", "class_proportion", "covariate_levels", "covariate_effect"),
)
"""The keys of a scenario on which a list is a factor."""
MAPPING_KEYS = ("interactions", "parameters")
"""The keys of a scenario inside which a list is a factor."""
FIT_SCALAR_KEYS = ("model", "kappa", "gamma_shape", "growth")

MAX_CONDITIONS = 5000


def expand_factors(key: str, values: Config) -> list[tuple[Config, dict[str, Level]]]:
    """Return, for each combination of levels, the scenario with scalar keys and those levels."""
    factors = _find_factors(key, values)
    _validate_condition_count(key, {path[-1]: levels for path, levels in factors.items()})
    for path, levels in factors.items():
        labels = [format_level(path[-1], level) for level in levels]
        if len(set(labels)) < len(labels):
            reason = f"two of the levels {labels} have the same name. Remove or rename one."
            reject_key(".".join((key, *path)), reason)
    conditions = []
    for combination in product(*factors.values()):
        scalars, labelled_levels = dict(values), {}
        for (name, *inner), level in zip(factors, combination, strict=True):
            scalars[name] = scalars[name] | {inner[0]: level} if inner else level
            column = inner[0] if inner else name
            labelled_levels[column] = format_level(column, level)
        conditions.append((scalars, labelled_levels))
    return conditions


def format_level(name: str, level: Any) -> Level:
    """Return a level of the factor `name` as one value for tables."""
    if name == "fit":
        parts = (value if key == "model" else f"{key}={value}" for key, value in level.items())
        return ", ".join(parts) or "default"
    if isinstance(level, dict):  # a Demes model that is written in the config
        return str(level.get("description", "inline"))
    return " ".join(level) if isinstance(level, list) else level


def _find_factors(key: str, values: Config) -> dict[tuple[str, ...], list[Any]]:
    """Return the levels of each factor, by its path in the scenario."""
    factors: dict[tuple[str, ...], list[Any]] = {}
    for name, value in values.items():
        if name in SCALAR_KEYS and isinstance(value, list):
            factors[name,] = value
        elif name in MAPPING_KEYS:
            factors |= {(name, key): item for key, item in value.items() if isinstance(item, list)}
        elif name == "fit":
            fits = [fit for entry in ensure_list(value) for fit in _expand_fit(key, entry)]
            if isinstance(value, list) or _find_fit_factors(value):
                factors[name,] = fits
    return factors


def _find_fit_factors(fit: Config) -> Config:
    return {name: fit[name] for name in FIT_SCALAR_KEYS if isinstance(fit.get(name), list)}


def _expand_fit(key: str, fit: Config) -> list[Config]:
    factors = _find_fit_factors(fit)
    _validate_condition_count(f"{key}.fit", factors)
    fits = (fit | dict(zip(factors, levels, strict=True)) for levels in product(*factors.values()))
    return [{name: value for name, value in one.items() if value is not None} for one in fits]


def _validate_condition_count(key: str, factors: dict[str, list[Any]]) -> None:
    count = math.prod(map(len, factors.values()))
    if count > MAX_CONDITIONS:
        sizes = " × ".join(f"{len(levels)} of `{name}`" for name, levels in factors.items())
        reject_key(
            key,
            f"the levels ({sizes}) give {count:,} conditions, more than the limit of "
            f"{MAX_CONDITIONS:,}. Remove levels.",
        )
