"""Reading a config's YAML and checking it against the schema. Every error names its key."""

import math
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

import jsonschema
import yaml

from popmc.errors import InputError
from popmc.study import resources

Config = dict[str, Any]
"""A config, or a mapping inside one."""


def read_yaml(path: Path) -> Config:
    """Return the mapping in a YAML file, in which no key may be duplicated."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        config = yaml.safe_load(text)
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. `popmc study --init DIR` writes one."
        ) from None
    except (yaml.YAMLError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(config, dict):
        raise InputError(f"{path}: no keys found. `popmc study --init DIR` writes a config.")
    _validate_unique_keys(yaml.compose(text), path)
    return config


def normalise_numbers(value: Any) -> Any:
    """Parse 1e5, which YAML reads as text, and make 1.0 an int, so that it seeds as 1 does."""
    if isinstance(value, dict):
        return {str(key): normalise_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [normalise_numbers(item) for item in value]
    if isinstance(value, str) and re.fullmatch(r"[-+]?\d+\.?\d*[eE][-+]?\d+", value):
        value = float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # NaN would pass every bound in the schema
    return int(value) if isinstance(value, float) and value.is_integer() else value


def validate_schema(config: Config) -> None:
    schema = yaml.safe_load(resources.SCHEMA.read_bytes())
    del schema["$schema"]  # which would select the standard validator, without `factor`
    validator = _Validator(schema)
    # A misspelt key is also a missing one; the misspelling is the more useful message.
    errors = sorted(validator.iter_errors(config), key=lambda error: error.validator == "required")
    if not errors:
        return
    error = errors[0]
    path = [str(part) for part in error.absolute_path]
    if error.validator == "additionalProperties":
        known = error.schema["properties"]
        unknown = next(key for key in error.instance if key not in known)
        reject_key(".".join([*path, unknown]), f"unknown key. {suggest_choice(unknown, known)}")
    reject_key(".".join(path) or "top level", f"{error.message}.")


def reject_key(key: str, reason: str) -> NoReturn:
    """Raise `InputError` for the dotted path `key`."""
    raise InputError(f"{key}: {reason}")


def suggest_choice(word: str, choices: Iterable[str]) -> str:
    matches = get_close_matches(word, list(choices), n=1)
    return f"Did you mean '{matches[0]}'?" if matches else f"Choose from: {', '.join(choices)}."


def ensure_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _validate_factor(validator: Any, level_schema: Config, value: Any, _: Config) -> Iterator[Any]:
    """The schema keyword `factor`: one level, or a list of distinct levels."""
    levels_schema = {"minItems": 1, "uniqueItems": True, "items": level_schema}
    yield from validator.descend(value, levels_schema if isinstance(value, list) else level_schema)


_Validator = jsonschema.validators.extend(
    jsonschema.Draft202012Validator, {"factor": _validate_factor}
)


def _validate_unique_keys(node: yaml.Node | None, path: Path) -> None:
    """YAML keeps the last of two equal keys, which would silently drop a copied scenario."""
    if not isinstance(node, yaml.MappingNode):
        return
    keys = set()
    for key, value in node.value:
        if key.value in keys:
            line = key.start_mark.line + 1
            raise InputError(f"{path}, line {line}: '{key.value}' appears twice. Rename one.")
        keys.add(key.value)
        _validate_unique_keys(value, path)
