"""`popmc size TABLE`."""

import argparse
import sys
from pathlib import Path

from popmc.cli.options import EXIT_NOT_CONVERGED, add_run_options, print_message, show_progress

_ESTIMATE_PARAMETERS = (
    *("prior", "prior_range", "max_order", "include", "exclude", "fixed", "censored"),
    *("lists", "covariates", "count", "draws", "seed", "threads", "out"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "table",
        type=Path,
        metavar="TABLE",
        help="CSV, TSV or xlsx: a yes/no column per list, any covariates, and either a count "
        "column or one row per person",
    )
    models = parser.add_argument_group("models and priors")
    models.add_argument(
        "--prior",
        default="weakly-informative",
        metavar="NAME",
        help="prior on the coefficients: weakly-informative (default), hierarchical or "
        "unit-information",
    )
    models.add_argument(
        "--prior-range",
        metavar="LO:HI",
        help="a log-normal prior on the total N with 95%% in this range (default: 1/N)",
    )
    models.add_argument(
        "--max-order",
        type=int,
        metavar="K",
        help="maximum number of factors in an interaction; 1 is independence (default: 2, "
        "and 3 among lists under the default prior)",
    )
    for flag, quantifier in [("--include", "every"), ("--exclude", "no")]:
        models.add_argument(
            flag,
            action="extend",
            type=lambda terms: terms.split(","),
            default=[],
            metavar="TERMS",
            help=f"interactions that {quantifier} model has, as A:B,A:C",
        )
    models.add_argument(
        "--fixed", action="store_true", help="fit one model: the main effects and --include"
    )
    models.add_argument(
        "--censored",
        metavar="LIST",
        help="a list that also records people outside the population, so that the counts on it "
        "alone are upper bounds",
    )
    columns = parser.add_argument_group("column roles (default: detected)")
    columns.add_argument("--lists", metavar="A,B,C", help="the lists")
    columns.add_argument("--covariates", metavar="A,B", help="the covariates, or none")
    columns.add_argument("--count", metavar="NAME", help="the count, or none for a row per person")
    add_run_options(parser, out="popmc-size")


def run(args: argparse.Namespace) -> int:
    from popmc.size import estimate

    with show_progress() as progress:
        options = {name: getattr(args, name) for name in _ESTIMATE_PARAMETERS}
        result = estimate(args.table, progress=progress, **options)
    print_message(result.report())
    print_message(f"\n{'Results' if result.precise else 'Diagnostics'} are in {args.out}.")
    if not result.precise:
        print_message("popmc: the chains did not converge, so there is no estimate.", sys.stderr)
        return EXIT_NOT_CONVERGED
    return 0
