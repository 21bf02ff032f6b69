"""Check the calibration of the Monte Carlo standard errors.

    python -m benchmarks.verify [--runs N] [--seeds N] [--cases TEXT ...] [--jobs N] [--seed N]

Small samples: each run simulates its own data set, estimates its surface, and compares every row
with the exact value. The 95% Monte Carlo intervals must cover 93% to 97% of them, and under 1% of
the reliable rows may be more than 4 standard errors off.

Large samples have no exact value, so the spread over seeds is compared with the stated errors, and
different estimators with each other.

A check fails only if it misses by more than chance allows, so that calibrated errors fail the whole
command less than 1% of the time. The exit status is then 1.
"""

import argparse
import math
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri, ndtri

from benchmarks.verify_cases import ESTIMATORS, LARGE_CASES, SMALL_CASES, simulate_data
from popmc.montecarlo.parallel import count_available_threads
from popmc.montecarlo.seeds import derive_seed
from popmc.theta import Data, exact
from popmc.theta.method import Settings
from popmc.theta.multistate.problem import EstimationProblem

RUN_COUNT, SEED_COUNT = 250, 50
COVERAGE_BOUNDS = 0.93, 0.97
OUTLIER_Z_SCORE = 4
MAX_OUTLIER_PROPORTION = 0.01
"""Of the rows that are marked reliable."""
SOLVER_ERROR = 1e-7

FALSE_ALARM_RATE = 0.01
_ESTIMATOR_COUNT = sum(len(estimators) for _, estimators in LARGE_CASES.values())
TAIL_PROBABILITY = FALSE_ALARM_RATE / (3 * (len(SMALL_CASES) + 1) + 8 * _ESTIMATOR_COUNT)
"""Of each one-sided check, by Bonferroni's bound."""
MAX_Z = float(-ndtri(TAIL_PROBABILITY))

Mapper = Callable[[Callable[[int], Any], Iterable[int]], Iterable[Any]]


class CoverageRun(NamedTuple):
    """Proportions of a surface's rows, without the reference row, whose error is 0."""

    covered: float
    reliable: float
    reliable_outliers: float
    converged: bool
    seconds: float


def run_small_sample(case: str, root_seed: int, index: int) -> CoverageRun:
    """One run on a new data set, against the exact surface."""
    start, seed = time.process_time(), derive_seed(root_seed, case, index)
    estimator, draws, shapes = SMALL_CASES[case]
    loci = simulate_data(*shapes[index % len(shapes)], seed).loci
    result = ESTIMATORS[estimator](EstimationProblem(loci, None, Settings(seed, draws)))
    truth = exact.log_likelihood(loci[0], result.theta)
    is_compared = result.theta != result.reference_theta
    rows = result.surface[is_compared]
    z = (rows["loglik"] - truth[is_compared] + truth[~is_compared]).abs() / (
        rows["se"] + SOLVER_ERROR
    )
    # A monomorphic sample under infinite sites has no Monte Carlo error to cover.
    is_random = rows["se"].max() > SOLVER_ERROR
    return CoverageRun(
        (z <= 1.96).mean() if is_random else math.nan,
        rows["reliable"].mean(),
        (rows["reliable"] & ~(z <= OUTLIER_Z_SCORE)).mean() if is_random else math.nan,
        bool(result.converged or draws),
        time.process_time() - start,
    )


def evaluate_coverage(runs: list[CoverageRun]) -> dict[str, Any]:
    """Summarise the runs. Rows of one run are correlated, so errors are over runs."""
    table = pd.DataFrame(runs)
    coverage, reliable = table["covered"].mean(), table["reliable"].mean()
    outlier_proportion = table["reliable_outliers"].mean() / reliable
    # The errors that the bounds imply, if a run's rows are covered all or none. A sample's own
    # error would grow with the fault.
    margin, outlier_margin = (
        MAX_Z * math.sqrt(p * (1 - p) / len(runs)) for p in (0.95, MAX_OUTLIER_PROPORTION)
    )
    return {
        "runs": len(runs),
        "coverage": coverage,
        "coverage_se": table["covered"].sem(),
        "reliable": reliable,
        "outliers": outlier_proportion,
        "unconverged": int((~table["converged"]).sum()),
        "cpu_seconds": table["seconds"].sum(),
        "passed": bool(
            COVERAGE_BOUNDS[0] - margin <= coverage <= COVERAGE_BOUNDS[1] + margin
            and outlier_proportion < MAX_OUTLIER_PROPORTION + outlier_margin
            and table["converged"].all()
        ),
    }


def check_coverage(
    cases: list[str], run_count: int, seed: int, mapper: Mapper
) -> Iterator[dict[str, Any]]:
    default_runs = []
    for case in cases:
        runs = list(mapper(partial(run_small_sample, case, seed), range(run_count)))
        default_runs += runs if SMALL_CASES[case][1] is None else []
        yield {"case": case} | evaluate_coverage(runs)
    if default_runs:
        yield {"case": "every run until precise"} | evaluate_coverage(default_runs)


def run_large_sample(
    data: Data, estimator: str, theta: list[float], root_seed: int, index: int
) -> pd.DataFrame:
    start, seed = time.process_time(), derive_seed(root_seed, estimator, index)
    problem = EstimationProblem(data.loci, np.array(theta), Settings(seed, theta0=theta[1]))
    return ESTIMATORS[estimator](problem).surface.assign(seconds=time.process_time() - start)


def evaluate_spread(low: pd.DataFrame, high: pd.DataFrame) -> dict[str, Any]:
    """The spread over seeds, over the stated error, at each end of the 95% interval.

    If the errors are right, (seeds − 1)·ratio² is χ².
    """
    ends, seeds = (low, high), len(low)
    ratios = [end["loglik"].std() / np.sqrt((end["se"] ** 2).mean()) for end in ends]
    max_z = max(((end["loglik"] - end["loglik"].mean()).abs() / end["se"]).max() for end in ends)
    tails = [1 - TAIL_PROBABILITY, TAIL_PROBABILITY]
    min_ratio, max_ratio = np.sqrt(chdtri(seeds - 1, tails) / (seeds - 1))
    return {
        "ratio_at_low": ratios[0],
        "ratio_at_high": ratios[1],
        "allowed": f"{min_ratio:.2f} to {max_ratio:.2f}",
        "max_z": max_z,
        "cpu_seconds": low["seconds"].sum(),
        "passed": all(min_ratio <= ratio <= max_ratio for ratio in ratios),
    }


def check_spread(
    cases: list[str], seed_count: int, seed: int, mapper: Mapper
) -> Iterator[dict[str, Any]]:
    for case in cases:
        create_data, estimators = LARGE_CASES[case]
        data, first = create_data(derive_seed(seed, case)), None
        pilot = ESTIMATORS["auto"](EstimationProblem(data.loci, None, Settings(seed, 8000)))
        low, high = pilot.mle.lower or pilot.theta[0], pilot.mle.upper or pilot.theta[-1]
        theta = [low, math.sqrt(low * high), high]
        for estimator in estimators:
            rows = pd.concat(
                mapper(partial(run_large_sample, data, estimator, theta, seed), range(seed_count))
            )
            row = {"case": case, "estimator": estimator} | evaluate_spread(rows.loc[0], rows.loc[2])
            ends = rows.loc[[0, 2], "loglik"].groupby(level=0).agg(["mean", "sem"])
            first = ends if first is None else first
            z = ((ends["mean"] - first["mean"]) / np.hypot(ends["sem"], first["sem"])).abs().max()
            yield row | {"z_from_first": z, "passed": bool(row["passed"] and z < MAX_Z)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=RUN_COUNT, help="per small case; 0 for none")
    parser.add_argument("--seeds", type=int, default=SEED_COUNT, help="per large case; 0 for none")
    parser.add_argument("--cases", nargs="+", default=[""], help="those whose name has this text")
    parser.add_argument("--jobs", type=int, default=count_available_threads())
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if args.jobs < 1 or any(count < 0 or count == 1 for count in (args.runs, args.seeds)):
        parser.error("--jobs is 1 or more; --runs and --seeds are 0, or 2 or more")

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    passed = True
    checks = (check_coverage, SMALL_CASES, args.runs), (check_spread, LARGE_CASES, args.seeds)
    with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
        for check, all_cases, count in checks:
            cases = [
                case for case in all_cases if count and any(text in case for text in args.cases)
            ]
            rows = []
            for row in check(cases, count, args.seed, pool.map):
                print(*row.values(), file=sys.stderr, flush=True)
                rows.append(row)
                passed &= row["passed"]
            if rows:
                table = pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format)
                print(table, end="\n\n", flush=True)
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
