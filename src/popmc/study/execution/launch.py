"""The command, environment and lock with which Snakemake is started on the study."""

import argparse
import fcntl
import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING

from popmc.errors import InputError
from popmc.study import resources

if TYPE_CHECKING:
    from popmc.study.config.specs import Study

_SNAKEMAKE_OPTIONS = (
    # Sources enter by their content. Snakemake's `code` trigger uses timestamps, which a
    # reinstall changes.
    *("--rerun-triggers", "mtime", "params", "input"),
    *("--scheduler", "greedy"),
    "--rerun-incomplete",
    "--keep-going",
)
_CORE_COUNT_FLAGS = ("-c", "--cores", "-j", "--jobs", "-e", "--executor", "--profile")


@dataclass(frozen=True)
class Command:
    """A process to start. It must inherit `lock_descriptor`, to keep the directory locked."""

    arguments: list[str]
    environment: dict[str, str]
    lock_descriptor: int
    study: "Study"


@contextmanager
def prepare_command(
    configfiles: Sequence[str | Path],
    out: str | Path,
    options: Sequence[str],
    validate_study: Callable[["Study"], object] = lambda study: None,
) -> Iterator[Command]:
    """Validate the config, lock `out`, and yield the command that runs Snakemake with `options`."""
    from popmc.study.config.loading import parse_overrides
    from popmc.study.config.parsing import read_study

    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", action="extend", default=[])
    parser.add_argument("--config", "-C", nargs="*", action="extend", default=[])
    config_options, options = parser.parse_known_args(list(options))
    paths = [*map(Path, [*configfiles, *config_options.configfile])] or [resources.DEFAULT_CONFIG]
    study = read_study(*paths, overrides=parse_overrides(config_options.config))
    validate_study(study)

    state_directory = Path(out).resolve() / ".snakemake"
    arguments = [sys.executable, "-P", "-m", "popmc.study.execution.runner"]
    arguments += ["--snakefile", str(resources.SNAKEFILE)]
    arguments += ["--directory", str(state_directory.parent)]
    arguments += ["--configfile", *(str(path.resolve()) for path in paths)]
    if config_options.config:
        arguments += ["--config", *config_options.config]
    try:
        state_directory.mkdir(parents=True, exist_ok=True)
        lock_file = (state_directory / "popmc.lock").open("w")
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}. Choose another `out`.") from None
    with lock_file:
        # Snakemake's own lock outlives a killed run, so it serves only where flock does not work.
        if _acquire_lock(lock_file, out):
            arguments.append("--nolock")
        arguments += [*_list_default_options(options), *options]
        environment = _build_environment(state_directory / "cache")
        yield Command(arguments, environment, lock_file.fileno(), study)


def sanitize_executable_path() -> None:
    """Keep spaces out of sys.executable, which Snakemake puts into shell commands unquoted."""
    if shlex.quote(sys.executable) != sys.executable:
        directory, sys.executable = os.path.split(sys.executable)
        os.environ["PATH"] = os.pathsep.join([directory, *os.get_exec_path()])


def _list_default_options(options: Sequence[str]) -> list[str]:
    """Return the options that precede, and so yield to, the user's `options`."""
    defaults = []
    sets_cores = any(option.startswith(_CORE_COUNT_FLAGS) for option in options)
    if not sets_cores and "SNAKEMAKE_PROFILE" not in os.environ:
        defaults += ["--cores", "all"]
    if not {"-n", "--dry-run", "--dryrun"} & set(options):
        defaults += ["--quiet", "rules"]  # One line per job is enough.
    return [*defaults, *_SNAKEMAKE_OPTIONS]


def _acquire_lock(lock_file: IO[str], out: str | Path) -> bool:
    """Return False if the file system has no flock. Raise InputError if the lock is held."""
    try:
        fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"{out}: a study is running there. Wait, or change `out`.") from None
    except OSError:
        return False
    return True


def _build_environment(fallback_directory: Path) -> dict[str, str]:
    """Return os.environ, with each cache that is not writable moved to `fallback_directory`.

    Snakemake cannot start without its cache, and without numba's every job would compile.
    """
    from platformdirs import user_cache_path

    from popmc.jit_cache import get_cache_root

    caches = {"XDG_CACHE_HOME": user_cache_path("snakemake"), "NUMBA_CACHE_DIR": get_cache_root()}
    environment = os.environ | {"NUMBA_CACHE_DIR": str(get_cache_root())}
    for variable, directory in caches.items():
        try:
            directory.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=directory).close()
        except OSError:
            environment[variable] = str(fallback_directory)
    return environment
