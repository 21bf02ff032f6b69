"""Measure the size and power of the test of constant size, beside Tajima's D and Fu's Fs.

    python -m benchmarks.model_check [--scenarios NAME ...] [--null-runs N] [--runs N] [--jobs N]

Data come from msprime. The score test runs with short chains, at the estimates of a pilot run.
Under growth and decline, D and Fs are calibrated by the same two-sided parametric bootstrap, so
that only the statistics differ. The exit status is 1 if the size is outside 3% to 7% over
`NULL_RUNS` or more data sets, or if D or Fs has more power by two standard errors of the paired
difference.
"""

import argparse
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count
from multiprocessing import get_context
from typing import Any, NamedTuple

import msprime
import numpy as np
import pandas as pd
from numpy.random import Generator

from popmc.montecarlo.parallel import count_available_threads
from popmc.montecarlo.seeds import create_rng, derive_seed
from popmc.theta import Data, FiniteLocus, InfiniteLocus, Locus, mutation, read
from popmc.theta.diversity import compute_tajima_d, count_states, estimate_diversity
from popmc.theta.gamma_rates import compute_category_rates
from popmc.theta.model_check.checking import fit_null_model
from popmc.theta.model_check.constant_size import (
    DEFAULT_REPLICATES,
    run_constant_size_test,
    run_sequential_test,
)
from popmc.theta.model_check.goodness_of_fit import compare_with_simulations, compute_statistics
from popmc.theta.model_check.simulation import LocusSimulator

NULL_RUNS = 1000
SIZE_RANGE = 0.03, 0.07
FREQUENCIES, KAPPA = np.array([0.3, 0.2, 0.1, 0.4]), 8.0
STEPWISE_STATES = 15


class Scenario(NamedTuple):
    """θ is that of constant size. `HISTORIES` are relative to it."""

    model: str
    n: int
    theta: float
    sites: int = 1
    loci: int = 1
    gamma_shape: float | None = None


SCENARIOS = {
    "infinite-sites": Scenario("infinite-sites", 20, 10),
    "unlinked": Scenario("infinite-sites", 10, 3, loci=3),
    "dna": Scenario("hky", 15, 0.02, 400),
    "dna-gamma": Scenario("hky+g", 15, 0.02, 400, gamma_shape=0.2),
    "dna-gamma-ignored": Scenario("hky", 15, 0.02, 400, gamma_shape=0.2),
    "stepwise": Scenario("stepwise", 12, 1.5, 4),
}

HISTORIES = {
    "constant": msprime.Demography.isolated_model([1]),
    "growth": msprime.Demography.isolated_model([10], growth_rate=[4]),
    "decline": msprime.Demography.isolated_model([0.4]),
}
"""In coalescent units of the scenario's θ."""
HISTORIES["decline"].add_population_parameters_change(0.08, initial_size=2)


def simulate_data(scenario: Scenario, history: str, rng: Generator) -> Data:
    loci = [_simulate_states(scenario, history, rng) for _ in range(scenario.loci)]
    if scenario.model == "infinite-sites":
        return Data(tuple(InfiniteLocus(states.astype(bool)) for states in loci))
    if scenario.model == "stepwise":
        model = mutation.stepwise(STEPWISE_STATES)
        return Data(tuple(FiniteLocus.from_codes(model, states) for states in loci))
    sequences = ["".join(row) for row in np.array(list(mutation.BASES))[loci[0]]]
    return read(pd.DataFrame({"sequence": sequences}), model=scenario.model)


def _simulate_states(scenario: Scenario, history: str, rng: Generator) -> np.ndarray:
    ancestry_seed, mutation_seed = rng.integers(1, 2**32, size=2)
    trees = msprime.sim_ancestry(
        scenario.n,
        ploidy=1,
        demography=HISTORIES[history],
        sequence_length=scenario.sites,
        random_seed=ancestry_seed,
    )
    mutate = partial(msprime.sim_mutations, trees, random_seed=mutation_seed)
    if scenario.model == "infinite-sites":
        trees = mutate(scenario.theta / 2, model="binary", discrete_genome=False)
        return trees.genotype_matrix().T
    model = mutation.hky(KAPPA, FREQUENCIES)
    roots = model.stationary
    if scenario.model == "stepwise":
        model = mutation.stepwise(STEPWISE_STATES)
        roots = np.eye(STEPWISE_STATES)[STEPWISE_STATES // 2]
    rates = np.full(scenario.sites, model.rate * scenario.theta / 2)
    if scenario.gamma_shape:
        rates *= rng.choice(compute_category_rates(scenario.gamma_shape), scenario.sites)
    alleles = tuple(map(str, range(model.states)))
    trees = mutate(
        msprime.RateMap(position=np.arange(scenario.sites + 1), rate=rates),
        model=msprime.MatrixMutationModel(list(alleles), roots, model.transition.clip(0)),
    )
    states = np.tile(rng.choice(model.states, scenario.sites, p=roots), (scenario.n, 1))
    states[:, trees.sites_position.astype(int)] = trees.genotype_matrix(alleles=alleles).T
    return states


def compute_fu_fs(loci: Sequence[Locus]) -> float:
    """Return Fu's (1997) Fs summed over loci: the logit of P(K ≥ haplotypes) at θ = π."""
    total = 0.0
    for locus in loci:
        haplotype_count = int(compute_statistics(locus)[1])
        _, theta = estimate_diversity([count_states(locus)], per_site=False)
        probabilities = np.array([0.0, 1.0])
        for index in range(1, locus.n):
            probabilities = np.convolve(probabilities, [index, theta]) / (index + theta)
        if haplotype_count > 1:
            upper_tail = probabilities[haplotype_count:].sum()
            total += np.log(upper_tail / probabilities[:haplotype_count].sum())
    return total


def compute_mean_d(loci: Sequence[Locus]) -> float:
    return compute_tajima_d([count_states(locus) for locus in loci]) or 0.0


def run_tests(name: str, history: str, root_seed: int, index: int) -> dict[str, float]:
    """Return whether each test rejects one new data set, and the score test's CPU seconds.

    At constant size, `comparison` is whether the comparison with simulations rejects.
    """
    seed = derive_seed(root_seed, name, history, index)
    rng = create_rng(seed, "data")
    data = simulate_data(SCENARIOS[name], history, rng)
    start = time.process_time()
    loci, theta = fit_null_model(data.loci, seed)
    if not loci:
        return {"score": False, "seconds": 0}
    test = run_constant_size_test(loci, theta, seed)
    row = {"score": test.rejects, "seconds": time.process_time() - start}
    if history == "constant":
        comparison = compare_with_simulations(loci, theta, 0, seed)
        return row | {"comparison": bool(comparison.rejected_statistics)}
    simulators = [LocusSimulator(locus, theta) for locus in loci]
    for column, statistic in (("tajima_d", compute_mean_d), ("fu_fs", compute_fu_fs)):
        null = (statistic([s.simulate_locus(rng) for s in simulators]) for _ in count())
        row[column] = run_sequential_test(statistic(loci), null, DEFAULT_REPLICATES).rejects
    return row


def summarise_runs(runs: pd.DataFrame, history: str) -> dict[str, Any]:
    """Return the rejection rates and `passed`."""
    if history == "constant":
        passed = len(runs) < NULL_RUNS or SIZE_RANGE[0] <= runs["score"].mean() <= SIZE_RANGE[1]
    else:
        excess = runs[["tajima_d", "fu_fs"]].sub(runs["score"], axis=0)
        passed = (excess.mean() <= 2 * excess.sem()).all()
    return {"runs": len(runs), **runs.mean(), "passed": bool(passed)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--null-runs", type=int, default=NULL_RUNS, help="at constant size")
    parser.add_argument("--runs", type=int, default=200, help="under growth, and under decline")
    parser.add_argument("--jobs", type=int, default=count_available_threads())
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    passed = True
    with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
        for name in args.scenarios:
            rows = {}
            for history in HISTORIES:
                if run_count := args.null_runs if history == "constant" else args.runs:
                    runs = pool.map(partial(run_tests, name, history, args.seed), range(run_count))
                    rows[history] = summarise_runs(pd.DataFrame(runs, dtype=float), history)
            table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(columns=name)
            print(table.to_string(float_format="{:.3f}".format), end="\n\n", flush=True)
            passed &= table["passed"].all()
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
