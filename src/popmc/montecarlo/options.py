"""The options that every sampler takes: `draws`, `seed`, `threads` and `progress`."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from popmc import limits
from popmc.errors import InputError
from popmc.montecarlo.parallel import count_available_threads
from popmc.montecarlo.seeds import generate_seed

ProgressCallback = Callable[[float], None]
"""Receives the completed fraction of the work, from 0 to 1."""


def ignore_progress(fraction: float) -> None:
    """Do nothing: the default `ProgressCallback`."""


def scale_progress(progress: ProgressCallback, index: int, task_count: int) -> ProgressCallback:
    """Return the callback of task `index` among `task_count` consecutive tasks of equal size."""
    return lambda fraction: progress((index + fraction) / task_count)


@dataclass(frozen=True)
class RunOptions:
    """Validated options, with their defaults filled in."""

    seed: int
    draws: int | None = None
    """In total over chains. None means sampling until convergence."""
    threads: int = 1
    progress: ProgressCallback = ignore_progress


def parse_run_options(
    *,
    draws: Any = None,
    seed: Any = None,
    threads: Any = None,
    progress: ProgressCallback | None = None,
) -> RunOptions:
    """Validate a caller's options. The defaults are a random `seed` and one thread per core."""
    for name, value, minimum in (("draws", draws, 1), ("threads", threads, 1), ("seed", seed, 0)):
        if value is not None and not (isinstance(value, Integral) and int(value) >= minimum):
            raise InputError(f"`{name}`: expected an integer of at least {minimum}, not {value!r}.")
    limits.DRAWS.check_count(draws or 0, "`draws`")
    limits.THREADS.check_count(threads or 0, "`threads`")
    return RunOptions(
        seed=generate_seed() if seed is None else int(seed),
        draws=None if draws is None else int(draws),
        threads=int(threads or count_available_threads()),
        progress=progress or ignore_progress,
    )
