"""Writing a result's files: atomically, never over an input, with users' names kept as text."""

import fcntl
import json
import math
import os
import re
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from popmc.errors import InputError

PathLike = str | os.PathLike[str]

_STAGING_PREFIX = ".popmc-staging-"
_STAGING_TIMEOUT_SECONDS = 3600
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class OutputSpec:
    """The files of one kind of result."""

    names: tuple[str, ...]
    """Every file that such a result can have, summary.json among them."""
    summary_key: str
    """A key of summary.json that no other kind of result has."""


def check_destination(out: PathLike, spec: OutputSpec, inputs: Iterable[PathLike] = ()) -> None:
    """Raise InputError if `out` is not writable, or if an input or other results would be lost."""
    directory, inputs = Path(out), list(inputs)
    summary = _read_summary(directory)
    if summary and spec.summary_key not in summary:
        raise _create_error(
            directory, "this holds results of another command, whose summary.json would be lost"
        )
    try:
        existing = next(path for path in (directory, *directory.parents) if os.path.lexists(path))
        if not existing.is_dir():
            raise _create_error(existing, "this is not a directory")
        tempfile.TemporaryFile(dir=existing).close()
        # realpath resolves a `..` that follows a directory which does not exist yet.
        for target in (Path(os.path.realpath(directory), name) for name in spec.names):
            if target.is_dir():
                raise _create_error(target, "a directory has the name of an output file")
            if target.exists() and any(_is_same_file(target, path) for path in inputs):
                raise _create_error(target, "the results would overwrite this input")
    except OSError as error:
        raise _create_error(directory, f"cannot write here ({error.strerror or error})") from None


@contextmanager
def stage_outputs(
    out: PathLike, spec: OutputSpec, inputs: Iterable[PathLike] = ()
) -> Iterator[Path]:
    """Yield a staging directory, whose files move into `out` only if the block succeeds.

    Files of `spec` that an earlier result has and this one lacks are removed. Other files stay.
    """
    directory = Path(out)
    check_destination(directory, spec, inputs)
    is_new = not directory.exists()
    try:
        directory.mkdir(parents=True, exist_ok=True)
        try:
            with _create_staging_directory(directory) as staging_directory:
                yield staging_directory
                with _defer_signals():
                    _publish_files(staging_directory, directory, spec)
        finally:
            if is_new:
                with suppress(OSError):
                    directory.rmdir()  # Succeeds only if nothing was published.
    except OSError as error:
        raise _create_error(directory, f"cannot write here ({error.strerror or error})") from None


def write_csv(frame: pd.DataFrame, path: PathLike, sep: str = ",") -> None:
    """Write without the index. Text that a spreadsheet would run as a formula gets a leading '."""
    escaped = frame.copy(deep=False)
    for index, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            escaped.isetitem(index, frame.iloc[:, index].map(_escape_formula))
    escaped.columns = [_escape_formula(name) for name in frame.columns]
    escaped.to_csv(path, sep=sep, index=False, lineterminator="\n", encoding="utf-8")


def write_json(values: Mapping[str, Any], path: PathLike) -> None:
    """Write strict JSON: numpy values become plain ones, and NaN and infinity become null."""
    text = json.dumps(_to_json_value(values), indent=2, allow_nan=False)
    Path(path).write_text(text + "\n", encoding="utf-8")


def escape_label(name: object) -> str:
    """Return `name` as literal matplotlib text, without mathtext or control characters."""
    return _CONTROL_CHARACTERS.sub(" ", str(name)).replace("$", r"\$")


@contextmanager
def _create_staging_directory(directory: Path) -> Iterator[Path]:
    """Yield a temporary subdirectory, after removing those that killed processes left.

    Writers take turns under a lock on `directory`, so any other staging directory is abandoned.
    Where directories cannot be locked, as on NFS, only an old one is known to be.
    """
    with ExitStack() as stack:
        try:
            descriptor = os.open(directory, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            max_mtime = math.inf
        except OSError:
            max_mtime = time.time() - _STAGING_TIMEOUT_SECONDS
        for path in directory.glob(f"{_STAGING_PREFIX}*"):
            with suppress(OSError):
                if path.stat().st_mtime < max_mtime:
                    shutil.rmtree(path)
        with tempfile.TemporaryDirectory(prefix=_STAGING_PREFIX, dir=directory) as name:
            yield Path(name)


def _publish_files(staging_directory: Path, directory: Path, spec: OutputSpec) -> None:
    written = sorted(path.name for path in staging_directory.iterdir())
    stale = set(spec.names) - set(written) if _read_summary(directory) else set()
    for name in written:
        os.replace(staging_directory / name, directory / name)
    for name in stale:
        (directory / name).unlink(missing_ok=True)


def _read_summary(directory: Path) -> dict[str, Any]:
    """Return the directory's summary.json if popmc wrote it, or else an empty dict."""
    try:
        summary = json.loads((directory / "summary.json").read_bytes())
    except (OSError, ValueError):
        return {}
    return summary if isinstance(summary, dict) and "format_version" in summary else {}


@contextmanager
def _defer_signals() -> Iterator[None]:
    """Defer SIGINT and SIGTERM, so that old and new files are never left mixed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    pending_signals: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: pending_signals.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if pending_signals:
            signal.raise_signal(pending_signals[0])


def _is_same_file(target: Path, path: PathLike) -> bool:
    return os.path.exists(path) and target.samefile(path)


def _create_error(path: Path, reason: str) -> InputError:
    return InputError(f"{path}: {reason}. Choose another `out`.")


def _escape_formula(value: Any) -> Any:
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_PREFIXES)
    return f"'{value}" if is_formula else value


def _to_json_value(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): _to_json_value(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json_value(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value
