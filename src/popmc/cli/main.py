"""`popmc COMMAND`: parse the arguments, run the command, and turn failures into exit codes."""

import argparse
import gc
import importlib
import io
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Sequence
from typing import NoReturn

from popmc import __version__
from popmc.cli.options import (
    EXIT_BAD_INPUT,
    EXIT_FAILURE,
    EXIT_INTERRUPTED,
    format_flags,
    print_message,
)
from popmc.errors import InputError

COMMANDS = {
    "theta": "estimate the scaled mutation rate θ from sequences, haplotypes or alleles",
    "skyline": "estimate a population's size through time, from the same data",
    "size": "estimate a hidden population's size from overlapping lists",
    "study": "run the simulation study that compares the estimators",
}

_BLAS_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_INTERRUPT_TIMEOUT_SECONDS = 0.5


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code.

    Without `argv`, popmc owns the process, and sets its signal handling and garbage collection.
    """
    owns_process = argv is None
    if owns_process:
        _prepare_process()
    log_handler = logging.StreamHandler()
    logging.getLogger("popmc").addHandler(log_handler)
    args = argparse.Namespace()
    try:
        args = _parse_arguments(sys.argv[1:] if argv is None else list(argv))
        if owns_process and args.command != "study":  # Snakemake must be left to cancel its jobs.
            _enforce_interrupts()
        return args.run(args)
    except InputError as error:
        return _report_failure(format_flags(str(error), vars(args)), EXIT_BAD_INPUT)
    except MemoryError:
        return _report_failure(
            "out of memory. Use fewer draws or less data, or a larger machine.", EXIT_FAILURE
        )
    except KeyboardInterrupt:
        return _report_failure("interrupted.", EXIT_INTERRUPTED)
    finally:
        logging.getLogger("popmc").removeHandler(log_handler)
        if owns_process:
            gc.freeze()  # Skips the garbage collection at exit.


class _Parser(argparse.ArgumentParser):
    """Raises InputError where argparse would print its usage and exit."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def _parse_arguments(argv: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="popmc", description="Monte Carlo estimates for population inference.")
    parser.add_argument("--version", action="version", version=f"popmc {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        # With abbreviations, Snakemake's --config would be parsed as --configfile.
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            allow_abbrev=False,
        )
        if argv[:1] == [name]:
            module = importlib.import_module(f"popmc.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args, unknown = parser.parse_known_args(argv)
    if args.command == "study":
        args.snakemake_options = unknown
    elif unknown:
        commands.choices[args.command].error(f"unrecognised arguments: {' '.join(unknown)}")
    return args


def _report_failure(message: str, exit_code: int) -> int:
    print_message("popmc: " + " ".join(message.splitlines()), sys.stderr)
    return exit_code


def _prepare_process() -> None:
    # The matrices are small and chains have their own threads, so BLAS threads would only spin.
    os.environ.update(dict.fromkeys(_BLAS_THREAD_VARIABLES, "1"))
    # Imports create a million long-lived objects, which each garbage collection would scan.
    gc.set_threshold(1_000_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _enforce_interrupts() -> None:
    """Exit soon after SIGINT, even if compiled code delays or suppresses KeyboardInterrupt."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach())

    def wait_for_interrupt() -> None:
        while receiver.recv(1) != bytes([signal.SIGINT]):
            pass
        time.sleep(_INTERRUPT_TIMEOUT_SECONDS)
        os._exit(EXIT_INTERRUPTED)

    threading.Thread(target=wait_for_interrupt, daemon=True).start()
