"""`popmc skyline DATA...`."""

import argparse

from popmc.cli.genetic_data import (
    UNIT_OPTIONS,
    add_data_arguments,
    add_unit_arguments,
    print_report,
    read_data,
)
from popmc.cli.options import EXIT_NOT_CONVERGED, add_run_options, print_message, show_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add_unit_arguments(parser)
    add_run_options(parser, out="popmc-skyline")


def run(args: argparse.Namespace) -> int:
    data = read_data(args)

    from popmc.skyline import estimate

    options = {n: getattr(args, n) for n in (*UNIT_OPTIONS, "draws", "seed", "threads", "out")}
    with show_progress() as progress:
        result = estimate(data, progress=progress, **options)
    print_report(result.report(), data)
    print_message(f"{'Results' if result.precise else 'Diagnostics'} are in {args.out}.")
    return 0 if result.precise else EXIT_NOT_CONVERGED
