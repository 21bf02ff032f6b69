"""The files that a config names. Code is checked without being run."""

import symtable
from pathlib import Path

from popmc.study.config.specs import UserFunction
from popmc.study.config.validation import Config, reject_key


def resolve_file(key: str, path: str, directory: Path) -> Path:
    """Return the existing file at `path`, which is relative to the config's `directory`."""
    if not (file := directory / path).is_file():
        reject_key(key, f"there is no file {file}. Paths are relative to the config's directory.")
    return file


def parse_user_function(key: str, entry: Config, directory: Path) -> UserFunction:
    paths = [entry["file"], *entry.get("depends_on", [])]
    file, *dependencies = (resolve_file(key, path, directory) for path in paths)
    try:
        names = symtable.symtable(file.read_text("utf-8-sig"), str(file), "exec").get_identifiers()
    except (SyntaxError, ValueError) as error:
        reject_key(f"{key}.file", f"not valid Python: {error}.")
    if entry["function"] not in names:
        reject_key(f"{key}.function", f"{file.name} does not define '{entry['function']}'.")
    return UserFunction(file, entry["function"], tuple(dependencies))
