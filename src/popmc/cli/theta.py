"""`popmc theta DATA...`."""

import argparse
import re

from popmc.cli.genetic_data import (
    UNIT_OPTIONS,
    add_data_arguments,
    add_unit_arguments,
    print_report,
    read_data,
)
from popmc.cli.options import EXIT_NOT_CONVERGED, add_run_options, print_message, show_progress
from popmc.theta.methods.registry import DEFAULT_METHOD, METHODS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # Before Python 3.14, argparse takes a value such as -100:2000 for an option.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    add_data_arguments(parser)
    method = parser.add_argument_group("the method")
    method.add_argument(
        "--method",
        metavar="NAME",
        help=f"{', '.join(METHODS)} (default: {DEFAULT_METHOD})",
    )
    method.add_argument(
        "--theta",
        metavar="A,B,C|LO:HI:N",
        help="values of θ to report, listed or log-spaced (default: around the estimate)",
    )
    method.add_argument("--theta0", type=float, metavar="X", help="driving value of θ")
    method.add_argument(
        "--prior-range", metavar="LO:HI", help="bounds of posterior's log-uniform prior on θ"
    )
    growth = parser.add_argument_group("exponential growth, θ(t) = θ·exp(−g·t)")
    growth.add_argument(
        "--growth",
        metavar="auto|G|G1,G2,…",
        help="estimate g, fix it, or list the values to report (default: constant size, with "
        "growth fitted too if a default run rejects that)",
    )
    growth.add_argument("--growth0", type=float, metavar="G", help="driving value of g")
    growth.add_argument(
        "--growth-range", metavar="LO:HI", help="bounds of posterior's uniform prior on g"
    )
    add_unit_arguments(parser)
    add_run_options(parser, out="popmc-theta")


def run(args: argparse.Namespace) -> int:
    data = read_data(args)

    from popmc.theta import estimate

    with show_progress() as progress:
        result = estimate(
            data,
            method=args.method,
            theta=args.theta,
            theta0=args.theta0,
            draws=args.draws,
            seed=args.seed,
            threads=args.threads,
            prior_range=args.prior_range,
            growth=args.growth,
            growth0=args.growth0,
            growth_range=args.growth_range,
            out=args.out,
            progress=progress,
            **{name: getattr(args, name) for name in UNIT_OPTIONS},
        )
    print_report(result.report(), data)
    print_message(f"Results are in {args.out}.")
    return 0 if result.precise else EXIT_NOT_CONVERGED
