"""What the commands share: run options, exit codes, messages and the progress bar."""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TextIO

from popmc import limits

EXIT_FAILURE = 1
EXIT_BAD_INPUT = 2
EXIT_NOT_CONVERGED = 3
EXIT_INTERRUPTED = 130


def add_run_options(parser: argparse.ArgumentParser, out: str) -> None:
    """Add --draws, --seed, --threads and --out, whose default is the directory `out`."""
    group = parser.add_argument_group("the run")
    group.add_argument(
        "--draws",
        type=_create_integer_parser(1, limits.DRAWS.maximum),
        metavar="N",
        help="draws in total over chains (default: until convergence)",
    )
    group.add_argument(
        "--seed",
        type=_create_integer_parser(0, 2**128),
        metavar="N",
        help="random seed, reported with the result",
    )
    group.add_argument(
        "--threads",
        type=_create_integer_parser(1, limits.THREADS.maximum),
        metavar="N",
        help="threads to use; they do not change the result (default: all cores)",
    )
    group.add_argument(
        "--out",
        type=Path,
        default=Path(out),
        metavar="DIR",
        help=f"output directory (default: {out})",
    )


def format_flags(message: str, parameters: Container[str]) -> str:
    """Rewrite each of `parameters` in a library message as its flag: `sites=N` as --sites N."""

    def format_flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        if name not in parameters:
            return match[0]
        flag = "--" + name.replace("_", "-")
        return flag if value in (None, "True") else f"{flag} {_unquote_value(value)}"

    return re.sub(r"`(\w+)(?:=([^`]+))?`", format_flag, message)


def _unquote_value(value: str) -> str:
    """Convert a double-quoted Python string to one shell word; leave any other text as it is."""
    is_string = len(value) > 1 and value[0] == value[-1] == '"'
    return shlex.quote(value[1:-1]) if is_string else value


def print_message(text: str, stream: TextIO | None = None) -> None:
    """Print and flush. A closed pipe, as after `| head`, must not stop the files being written."""
    stream = stream or sys.stdout
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:
        with open(os.devnull, "w") as null_device:
            os.dup2(null_device.fileno(), stream.fileno())


@contextmanager
def show_progress(label: str = "Sampling") -> Iterator[Callable[[float], None]]:
    """Yield a callback for the completed fraction, which draws a bar if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda fraction: None
        return
    from tqdm import tqdm

    bar_format = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(total=1.0, desc=label, bar_format=bar_format, leave=False, miniters=0) as bar:

        def update_bar(fraction: float) -> None:
            bar.update(min(max(fraction, 0.0), 1.0) - bar.n)

        yield update_bar


def _create_integer_parser(minimum: int, maximum: int) -> Callable[[str], int]:
    def parse_integer(text: str) -> int:
        try:
            number = Decimal(text)  # Exact for a long seed, and accepts 1e6.
            if number > maximum:
                raise argparse.ArgumentTypeError(f"{text} is more than the limit of {maximum:,}")
            if number == int(number) and number >= minimum:
                return int(number)
        except ArithmeticError:
            pass
        raise argparse.ArgumentTypeError(f"{text!r} is not an integer of at least {minimum}")

    return parse_integer
