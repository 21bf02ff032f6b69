"""`popmc study`: run the Snakemake workflow, or write a config to start from."""

import argparse
import os
import shlex
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from popmc.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--configfile",
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="the study to run; later files amend earlier ones (default: popmc's own study)",
    )
    parser.add_argument(
        "--out", metavar="DIR", default="results", help="where results go (default: %(default)s)"
    )
    parser.add_argument(
        "--init", metavar="DIR", type=Path, help="write a commented config to start from, and stop"
    )
    parser.add_argument(
        "--report", metavar="FILE", type=Path, help="also copy the run's report.html to FILE"
    )
    parser.add_argument(
        "--figure",
        action="append",
        default=[],
        metavar="NAME",
        help="draw only this figure, running only what it needs; may be repeated",
    )
    parser.epilog = (
        "Any other option goes to Snakemake, such as --cores N (default: all), --dry-run or "
        "--profile DIR. Only what is missing or out of date is run."
    )


def run(args: argparse.Namespace) -> int:
    from popmc.study.api import prepare_run
    from popmc.study.starter import write_starter

    if args.init:
        config, *others = write_starter(args.init)
        print("Wrote", config, *others, sep="\n  ")
        print("Run it with: popmc study --configfile", shlex.quote(str(config)))
        return 0
    if args.report and args.figure:
        raise InputError("--figure writes no report. Leave out --report or --figure.")
    if args.report:
        return _run_and_copy_report(args)
    with prepare_run(args.configfile, args.out, args.snakemake_options, args.figure) as command:
        # Snakemake replaces this process, so it receives the signals sent to popmc.
        os.set_inheritable(command.lock_descriptor, True)
        os.execve(command.arguments[0], command.arguments, command.environment)


def _run_and_copy_report(args: argparse.Namespace) -> int:
    from popmc import study

    try:
        report = study.run(args.configfile, args.out, args.snakemake_options).out / "report.html"
        with suppress(shutil.SameFileError):
            shutil.copyfile(report, args.report)
    except subprocess.CalledProcessError as error:
        return error.returncode
    except OSError as error:
        raise InputError(
            f"{error.filename}: {error.strerror}. The report was not copied."
        ) from None
    return 0
