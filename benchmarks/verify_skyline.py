"""Simulation-based calibration (Talts et al. 2018) of the chain over size histories.

    python -m benchmarks.verify_skyline [--datasets N] [--seed N]

Each data set has a history drawn from `PRIOR`, and two loci that msprime simulates under it. It
exits 1 if the ranks of the true values among the posterior draws are not uniform.
"""

import argparse
import sys
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.process import print_table
from benchmarks.samples import Epochs, evaluate_log_theta, simulate_history_alignment
from popmc.montecarlo.options import RunOptions
from popmc.montecarlo.seeds import create_rng, derive_seed
from popmc.skyline.draws import HistoryDraws
from popmc.skyline.history import HistoryPrior
from popmc.skyline.sampler import HistoryChains
from popmc.theta import FiniteLocus, Locus, mutation
from popmc.theta.mcmc.sampler import CHAIN_COUNT, Chains, fix_theta

PRIOR = HistoryPrior(0.001, 3.5, np.log(0.03), log_theta_sd=0.7, step_scale=1.0)
TIMES = np.array([0, 0.003, 0.02])
RANK_COUNT, BIN_COUNT, THIN = 20, 5, 25
MIN_P_VALUE = 0.001


def sample_histories(
    loci: Sequence[Locus], prior: HistoryPrior, draw_count: int, seed: int = 1
) -> HistoryDraws:
    """Run the chain under a `prior` that does not depend on the data."""
    constant_chains = [Chains(locus, derive_seed(seed, index)) for index, locus in enumerate(loci)]
    for chains in constant_chains:
        chains.warm_up(fix_theta(np.exp(prior.log_theta_mean)))
    return HistoryChains(constant_chains, prior, seed).sample_draws(RunOptions(seed, draw_count))


def sample_prior(rng: np.random.Generator) -> Epochs:
    change_count = rng.geometric(0.5) - 1
    if change_count > PRIOR.max_change_count:
        return sample_prior(rng)
    positions = np.append(0, np.sort(rng.random(change_count)))
    steps = np.append(0, rng.laplace(0, PRIOR.step_scale, change_count))
    starts = PRIOR.time_scale * np.expm1(PRIOR.log_span * positions)
    thetas = np.exp(rng.normal(PRIOR.log_theta_mean, PRIOR.log_theta_sd) + steps.cumsum())
    return [(start, theta, 0) for start, theta in zip(starts, thetas, strict=True)]


def compute_ranks(seed: int) -> dict[str, int]:
    """Return each true value's rank among `RANK_COUNT` − 1 draws, with ties broken at random."""
    rng = create_rng(seed, "calibration")
    epochs = sample_prior(rng)
    alignments, heights = zip(
        *(simulate_history_alignment(epochs, n, 300, rng) for n in (8, 4)), strict=True
    )
    loci = [FiniteLocus.from_codes(mutation.jc69(), states) for states in alignments]
    sample = sample_histories(loci, PRIOR, RANK_COUNT * THIN, seed)
    true_levels, levels = evaluate_log_theta(epochs, TIMES), sample.evaluate_log_theta(TIMES)
    quantities = {
        **{f"θ({time})": (true_levels[i], levels[i]) for i, time in enumerate(TIMES)},
        "θ ratio": (true_levels[-1] - true_levels[0], levels[-1] - levels[0]),
        "change count": (len(epochs) - 1, sample.change_counts),
        "root height": (max(heights), sample.root_heights),
    }
    ranks = {}
    for name, (truth, draws) in quantities.items():
        thinned = draws.reshape(CHAIN_COUNT, -1)[:, THIN - 1 :: THIN].ravel()[1:]
        ranks[name] = int(np.sum(thinned < truth) + rng.integers(np.sum(thinned == truth) + 1))
    return ranks


def tabulate_ranks(dataset_count: int, seed: int) -> pd.DataFrame:
    """Return a row per quantity, with its ranks' histogram and the χ² p-value of uniformity."""
    ranks = pd.DataFrame(compute_ranks(derive_seed(seed, index)) for index in range(dataset_count))
    rows = []
    for name, column in ranks.items():
        counts = np.bincount(column * BIN_COUNT // RANK_COUNT, minlength=BIN_COUNT)
        rows.append({"quantity": name, "quintiles": counts, "p": stats.chisquare(counts).pvalue})
    return pd.DataFrame(rows)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args(arguments)
    table = tabulate_ranks(args.datasets, args.seed)
    print_table(f"Ranks of the true values in {args.datasets} data sets", table.to_dict("records"))
    sys.exit(int(table["p"].min() < MIN_P_VALUE))


if __name__ == "__main__":
    main()
