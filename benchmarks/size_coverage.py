"""Measure the coverage and width of `popmc size` on two batteries of simulated tables.

    python -m benchmarks.size_coverage [tuning|confirmation] [--tables N] [--prior NAME]

The default prior's scales were chosen on `tuning` alone. Each scenario draws its parameters once,
and then many tables. Width is the median of (upper − lower)/N. The reference, `hierarchical`, is
run on the independent scenarios, for the ratio of widths.
"""

import argparse
from collections.abc import Sequence
from itertools import combinations
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.process import print_table
from popmc.montecarlo.seeds import create_rng
from popmc.size import estimate
from popmc.size.priors import DEFAULT_PRIOR, PRIORS
from popmc.size.simulation import Population, create_observed_table, simulate_counts

CAPTURE_RANGES = {"sparse": (0.05, 0.15), "dense": (0.2, 0.4)}
PAIR_DISTRIBUTIONS = {  # The probability that a pair interacts, and the range of log odds ratios.
    "weak": (1.0, 0.1, 0.4),
    "strong": (0.4, 0.8, 1.5),
    "negative": (1.0, -0.8, -0.3),
    "mixed": (1.0, -1.0, 1.0),
    "three-way": (1.0, 0.0, 0.5),
}
HETEROGENEOUS_KINDS = ("logit-normal", "latent-class")
INDEPENDENT_KINDS = ("independent", "irrelevant")


class Scenario(NamedTuple):
    kind: str
    lists: int
    size: int
    density: str
    levels: int = 1


def _expand_scenarios(cases: dict[str, list[tuple[Any, ...]]]) -> list[Scenario]:
    return [Scenario(kind, *case) for kind, kind_cases in cases.items() for case in kind_cases]


S, D = "sparse", "dense"
# fmt: off
BATTERIES = {
    "tuning": _expand_scenarios({
        "independent": [(2, 2000, S), (3, 300, D), (3, 8000, S), (4, 1000, D), (5, 20000, D),
                        (6, 1000, S)],
        "weak": [(3, 1000, D), (3, 20000, S), (4, 400, S), (5, 3000, D)],
        "strong": [(3, 2000, S), (4, 8000, D), (4, 500, S), (6, 2000, S)],
        "negative": [(3, 500, D), (4, 3000, S), (5, 8000, D)],
        "mixed": [(3, 8000, D), (4, 1000, D), (5, 2000, S)],
        "three-way": [(4, 10000, D), (5, 3000, D)],
        "logit-normal": [(3, 1000, D), (4, 8000, S), (4, 500, D), (6, 3000, D)],
        "latent-class": [(3, 5000, S), (4, 2000, D), (5, 20000, S)],
        "irrelevant": [(2, 2000, S, 25), (3, 1000, D, 10), (3, 5000, S, 40)],
        "relevant": [(2, 5000, D, 20), (2, 2000, S, 30), (3, 3000, S, 15), (4, 10000, D, 10)],
    }),
    "confirmation": _expand_scenarios({
        "independent": [(2, 300, D), (3, 2000, D), (3, 1500, S), (4, 20000, S), (4, 300, D),
                        (5, 1500, S), (6, 5000, D)],
        "weak": [(3, 5000, D), (3, 600, S), (4, 20000, D), (4, 2500, S), (6, 800, S)],
        "strong": [(3, 300, D), (3, 10000, S), (4, 1500, D), (5, 4000, S)],
        "negative": [(3, 12000, S), (4, 700, D), (6, 3000, D)],
        "mixed": [(3, 1200, S), (4, 15000, S), (5, 600, D), (6, 10000, S)],
        "three-way": [(4, 4000, D), (5, 15000, S)],
        "logit-normal": [(3, 12000, S), (3, 400, D), (4, 3000, D), (5, 1200, S), (6, 20000, S)],
        "latent-class": [(3, 2000, D), (4, 600, S), (4, 15000, D), (6, 1500, D)],
        "irrelevant": [(2, 3000, S, 50), (3, 2000, S, 20), (4, 4000, D, 12)],
        "relevant": [(2, 8000, S, 10), (2, 1500, D, 40), (3, 20000, D, 25), (4, 5000, S, 50)],
    }),
}
# fmt: on


def draw_population(scenario: Scenario, rng: np.random.Generator) -> Population:
    """Draw the parameters that `scenario` leaves open."""
    kind, interactions = scenario.kind, {}
    if kind in PAIR_DISTRIBUTIONS:
        probability, lower, upper = PAIR_DISTRIBUTIONS[kind]
        pairs = list(map(":".join, combinations(ascii_uppercase[: scenario.lists], 2)))
        for pair in rng.permutation(pairs)[: round(probability * len(pairs))]:
            interactions[str(pair)] = rng.uniform(lower, upper)
    if kind == "three-way":
        interactions["A:B:C"] = rng.choice([-1, 1]) * rng.uniform(0.6, 1.2)
    return Population(
        size=scenario.size,
        capture=rng.uniform(*CAPTURE_RANGES[scenario.density], scenario.lists).tolist(),
        interactions=interactions,
        heterogeneity=rng.uniform(0.5, 1.0) if kind in HETEROGENEOUS_KINDS else 0.0,
        class_proportion=rng.uniform(0.2, 0.5) if kind == "latent-class" else None,
        covariate_levels=scenario.levels,
        covariate_effect=rng.uniform(0.3, 0.8) if kind == "relevant" else 0.0,
    )


def measure_scenario(scenario: Scenario, prior: str, args: argparse.Namespace) -> dict[str, float]:
    """Return the coverage and the median error as percentages, and the width."""
    rng = create_rng(0, args.battery, *scenario)
    population, rows = draw_population(scenario, rng), []
    is_slow = scenario.lists >= 6 or scenario.levels >= 25
    for seed in range(args.tables // 2 if is_slow else args.tables):
        table = create_observed_table(simulate_counts(population, rng))
        result = estimate(table, prior=prior, draws=args.draws, seed=seed, threads=1)
        rows.append((result.median, *result.interval))
    median, lower, upper = np.transpose(rows) / scenario.size
    return {
        "coverage": 100 * np.mean((lower <= 1) & (upper >= 1)),
        "error": 100 * (np.median(median) - 1),
        "width": np.median(upper - lower),
    }


def summarise_battery(results: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the mean and extremes of each measure that has a target."""
    is_heterogeneous = results["kind"].isin(HETEROGENEOUS_KINDS)
    independent = results[results["kind"].isin(INDEPENDENT_KINDS)]
    measures = {
        "coverage in the model class": results["coverage"][~is_heterogeneous],
        "coverage under heterogeneity": results["coverage"][is_heterogeneous],
        "error under independence": independent["error"],
        "width ratio under independence": independent["width ratio"],
    }
    return [
        {"measure": name, "mean": values.mean(), "min": values.min(), "max": values.max()}
        for name, values in measures.items()
    ]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("battery", nargs="?", choices=BATTERIES, default="confirmation")
    parser.add_argument("--tables", type=int, default=60, help="per scenario; half if slow")
    parser.add_argument("--draws", type=int, default=1000, help="per table")
    parser.add_argument("--prior", choices=PRIORS, default=DEFAULT_PRIOR)
    args = parser.parse_args(arguments)
    rows = []
    for scenario in BATTERIES[args.battery]:
        measures = measure_scenario(scenario, args.prior, args)
        if scenario.kind in INDEPENDENT_KINDS:
            reference = measure_scenario(scenario, "hierarchical", args)
            measures["width ratio"] = measures["width"] / reference["width"]
        rows.append(scenario._asdict() | measures)
    print_table(f"{args.prior} on the {args.battery} battery", rows)
    print_table("Over scenarios", summarise_battery(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
