"""Merging config files and `--config` values into one config."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from popmc.errors import InputError
from popmc.study import resources
from popmc.study.config.validation import Config, read_yaml

_PATH_KEYS = ("file", "depends_on", "data", "demography")
_TEXT_KEYS = ("title", "tags", *_PATH_KEYS)
_LITERAL = re.compile(r"[-+]?\d*\.?\d+|true|false|null", re.IGNORECASE)


def load_config(paths: Sequence[Path], overrides: Config) -> Config:
    """Merge the files in order, then `overrides`, key by key.

    They amend the default study unless a file has `scenarios`; with no file, unless `overrides`
    has. Relative paths in the result start from the directory of the first file.
    """
    configs = [read_yaml(path) for path in paths]
    for index, path in enumerate(paths):
        if (directory := path.resolve().parent) != paths[0].resolve().parent:
            configs[index] = _resolve_paths(configs[index], directory)
    has_scenarios = any("scenarios" in config for config in configs or [overrides])
    merged = {} if has_scenarios else read_yaml(resources.DEFAULT_CONFIG)
    for config in [*configs, _parse_literals(overrides)]:
        merged = _merge_values(merged, config)
    return merged


def parse_overrides(entries: Sequence[str]) -> Config:
    """Parse the KEY=VALUE entries of `--config`. As in Snakemake, each scalar stays a string."""
    overrides: Config = {}
    for entry in entries:
        key, separator, text = entry.partition("=")
        try:
            value = yaml.load(text, yaml.BaseLoader)
        except yaml.YAMLError:
            value = None
        if not separator or value is None or "." in key:
            raise InputError(
                f"--config {entry}: expected KEY=VALUE with a YAML value, such as seed=2 or "
                "'scenarios={pair: {seeds: 5}}'."
            )
        overrides = _merge_values(overrides, {key: value})
    return overrides


def _merge_values(base: Any, update: Any) -> Any:
    if isinstance(base, dict) and isinstance(update, dict):
        return base | {key: _merge_values(base.get(key), value) for key, value in update.items()}
    return update


def _parse_literals(value: Any, key: str = "") -> Any:
    """Restore numbers, Booleans and null, which Snakemake passes as text inside a nested value."""
    if isinstance(value, Mapping):
        return {name: _parse_literals(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_parse_literals(item, key) for item in value]
    is_literal = isinstance(value, str) and key not in _TEXT_KEYS and _LITERAL.fullmatch(value)
    return yaml.safe_load(value) if is_literal else value


def _resolve_paths(value: Any, directory: Path, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _resolve_paths(item, directory, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_resolve_paths(item, directory, key) for item in value]
    return str(directory / value) if key in _PATH_KEYS and isinstance(value, str) else value
