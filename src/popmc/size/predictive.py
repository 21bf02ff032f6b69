"""Posterior predictions: the unobserved count of each stratum, and replicates of the table."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import softmax

from popmc.arrays import Floats
from popmc.size.mcmc.draws import Draws, thin_draws
from popmc.size.problem import LogLinearProblem
from popmc.size.summaries import QUANTILES, compute_quantiles, to_size

MAX_LEVEL_DRAWS = 50_000
MAX_REPLICATES = 2_000
MAX_ARRAY_SIZE = 5_000_000
"""Draws × cells held at once."""
MAX_MULTINOMIAL_TRIALS = 10**15
"""A larger unobserved count is divided among strata in the proportions drawn for this many."""


def _count_listed(problem: LogLinearProblem, draws: Draws) -> Floats:
    """Return the true count on any list, with shape (draw, stratum)."""
    draw_count, stratum_count = draws.log_size.size, problem.table.counts.shape[1]
    listed = np.tile(problem.exact_counts.sum(axis=0, dtype=float), (draw_count, 1))
    imputed = draws.imputed.reshape(draw_count, len(problem.censored_cells))
    listed[:, problem.censored_cells % stratum_count] += imputed
    return listed


def tabulate_levels(
    problem: LogLinearProblem, draws: Draws, rng: np.random.Generator
) -> pd.DataFrame:
    """Estimate the total at each covariate level. Given β and N, the unobserved are multinomial."""
    table, rows = problem.table, []
    thinned = thin_draws(draws, min(MAX_LEVEL_DRAWS, MAX_ARRAY_SIZE // table.counts.shape[1]))
    listed = _count_listed(problem, thinned)
    unobserved = np.nan_to_num(to_size(thinned.log_size.ravel())) - listed.sum(axis=1)
    trial_counts = unobserved.clip(1, MAX_MULTINOMIAL_TRIALS)
    log_means = thinned.beta.reshape(len(unobserved), -1) @ problem.design.contrasts
    allocation = rng.multinomial(trial_counts.astype(np.int64), softmax(log_means, axis=1))
    proportions = allocation / trial_counts[:, None]
    for (covariate, levels), codes in zip(
        table.covariates.items(), table.stratum_levels, strict=True
    ):
        for code, level in enumerate(levels):
            is_level = codes == code
            proportion = proportions[:, is_level].sum(axis=1).clip(max=1)
            total = listed[:, is_level].sum(axis=1) + unobserved * proportion
            observed = table.counts[:, is_level].sum()
            rows.append((covariate, level, observed, *np.rint(compute_quantiles(total))))
    return pd.DataFrame(rows, columns=["covariate", "level", "observed", *QUANTILES])


@dataclass(frozen=True, eq=False)
class PredictiveCheck:
    """How tables replicated from the posterior, with the same total, compare with the data."""

    p_value: float
    """The probability that a replicate is further from its expectation than the data are, by the
    Freeman–Tukey distance Σ(√y − √μ)², which suits empty cells. Near 0, no model fits."""
    cells: pd.DataFrame
    """lists, stratum, observed, expected, and the replicates' 95% range, lower to upper."""


def run_predictive_check(
    problem: LogLinearProblem, draws: Draws, rng: np.random.Generator
) -> PredictiveCheck:
    """Replicate the observed cells whose counts are exact, and compare them with the data."""
    table, stratum_count = problem.table, problem.table.counts.shape[1]
    cell_indices = np.setdiff1d(np.arange(stratum_count, table.counts.size), problem.censored_cells)
    observed = table.counts.flat[cell_indices]
    thinned = thin_draws(draws, min(MAX_REPLICATES, MAX_ARRAY_SIZE // len(cell_indices)))
    beta = thinned.beta.reshape(thinned.log_size.size, -1)
    probabilities = softmax(beta @ problem.design.compute_rows(cell_indices).T, axis=1)
    expected = observed.sum() * probabilities
    replicates = rng.multinomial(observed.sum(), probabilities)

    def compute_discrepancy(counts: np.ndarray) -> Floats:
        return ((np.sqrt(counts) - np.sqrt(expected)) ** 2).sum(axis=1)

    patterns = [
        " + ".join(name for i, name in enumerate(table.lists) if pattern >> i & 1)
        for pattern in range(1, len(table.counts))
    ]
    strata = map(", ".join, product(*table.covariates.values()))
    cells = pd.DataFrame(product(patterns, strata), columns=["lists", "stratum"])
    cells = cells.iloc[cell_indices - stratum_count].reset_index(drop=True)
    cells["observed"], cells["expected"] = observed, expected.mean(axis=0)
    bounds = np.quantile(replicates, [0.025, 0.975], axis=0, method="inverted_cdf")
    cells["lower"], cells["upper"] = bounds
    is_further = compute_discrepancy(replicates) >= compute_discrepancy(observed)
    return PredictiveCheck(float(is_further.mean()), cells)
