"""Tables made from the draws. Monte Carlo errors are from batch means."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from popmc.arrays import Bools, Floats
from popmc.montecarlo.batch_means import BatchSums
from popmc.montecarlo.options import RunOptions
from popmc.size.mcmc.draws import Draws, thin_draws
from popmc.size.mcmc.sampler import CHAIN_COUNT, sample_posterior
from popmc.size.models import ModelSpace
from popmc.size.problem import LogLinearProblem

QUANTILES = {"median": 0.5, "lower": 0.025, "upper": 0.975}
COLUMN_CHUNK_SIZE = 500
MAX_LISTED_MODELS = 10_000
LEADING_MODEL_COUNT = 6
MIN_LEADING_MODEL_DRAWS = 4_000
"""A leading model with fewer visits than this is sampled separately."""
MIN_MODEL_DRAWS = 100
"""Other models with fewer visits than this get no estimate."""
MAX_TRACE_ROWS = 5_000


@dataclass(frozen=True)
class SizeEstimate:
    """The posterior median and equal-tailed 95% interval of N."""

    median: float = math.nan
    interval: tuple[float, float] = (math.nan, math.nan)
    se: tuple[float, ...] = (math.nan,) * 3
    """Monte Carlo errors of the median and of the interval's bounds."""


def summarise_size(log_size: Floats) -> SizeEstimate:
    """Summarise draws of log N, with shape (chain, draw)."""
    median, lower, upper = to_size(compute_quantiles(log_size)).tolist()
    return SizeEstimate(median, (lower, upper), tuple(compute_quantile_errors(log_size).tolist()))


def summarise_latent_counts(problem: LogLinearProblem, draws: Draws) -> tuple[Floats, Floats]:
    """Return the `QUANTILES` of the count on no list, and of the censored cells' true total."""
    imputed = draws.imputed.sum(axis=2)
    unobserved = to_size(draws.log_size) - problem.exact_counts.sum() - imputed
    return compute_quantiles(unobserved), compute_quantiles(imputed)


def to_size(log_size: Floats) -> Floats:
    """Convert log N to N, which is infinite past 10^308. A prior's tail can reach that."""
    with np.errstate(over="ignore"):
        return np.exp(log_size).round()


def compute_quantiles(values: Floats) -> Floats:
    """Return the `QUANTILES` without interpolation, so that infinite values give no NaN."""
    return np.quantile(values, list(QUANTILES.values()), method="inverted_cdf")


def compute_quantile_errors(log_size: Floats) -> Floats:
    """Return the errors of N's `QUANTILES`: half the range of each probability ± its error."""
    values, probabilities = log_size.ravel(), np.array(list(QUANTILES.values()))
    _, error = _estimate_proportions(log_size[..., None] <= compute_quantiles(values))
    # The spread of batches is 0 when there are too few draws to reach the tail.
    error = np.maximum(error, np.sqrt(probabilities * (1 - probabilities) / len(values)))
    ends = np.clip([probabilities - error, probabilities + error], 0, 1)
    lower, upper = to_size(np.quantile(values, ends, method="inverted_cdf"))
    # N is an integer, so the error of a quantile is at least 1/2.
    return np.maximum(upper - np.where(np.isinf(lower), 0, lower), 1) / 2


def tabulate_terms(space: ModelSpace, draws: Draws) -> pd.DataFrame:
    """Return each interaction's posterior probability and its Monte Carlo error."""
    probability, se = _estimate_proportions(draws.models)
    table = pd.DataFrame({"term": space.names, "probability": probability, "se": se})
    return table.iloc[len(space.factors) :].reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class ModelRanking:
    """The models that were visited, most probable first."""

    table: pd.DataFrame
    """model, probability, se, and the model's own median, lower and upper."""
    leading_log_sizes: list[Floats]
    """Draws of log N within each of the first few."""


def rank_models(problem: LogLinearProblem, draws: Draws, options: RunOptions) -> ModelRanking:
    """Rank the visited models. Those past `MAX_LISTED_MODELS` are merged in the last row."""
    models = draws.models.reshape(-1, len(problem.space.terms))
    packed = np.packbits(models, axis=1)
    keys = packed.view(np.dtype((np.void, packed.shape[1]))).ravel()
    _, first, inverse, visits = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.argsort(-visits, kind="stable")
    rank = np.argsort(order)[inverse].clip(max=MAX_LISTED_MODELS)
    ranked_models = models[first[order[:MAX_LISTED_MODELS]]]
    labels = [problem.space.format_model(model) for model in ranked_models]
    labels += ["all other models"] * (len(order) > MAX_LISTED_MODELS)

    batches = BatchSums(CHAIN_COUNT, len(labels))
    batches.add_sparse(0, rank.reshape(draws.log_size.shape))
    probability, se = _summarise_batches(batches)
    ends = np.bincount(rank).cumsum()[:-1]
    log_sizes = np.split(draws.log_size.ravel()[np.argsort(rank, kind="stable")], ends)
    for i, model in enumerate(ranked_models[:LEADING_MODEL_COUNT]):
        if len(log_sizes[i]) < MIN_LEADING_MODEL_DRAWS and len(problem.space.optional):
            log_sizes[i] = _sample_single_model(problem, model, options)
    estimates = [
        compute_quantiles(x) if len(x) >= MIN_MODEL_DRAWS else np.full(3, np.nan) for x in log_sizes
    ]
    table = pd.DataFrame({"model": labels, "probability": probability, "se": se})
    table[list(QUANTILES)] = to_size(np.array(estimates))
    return ModelRanking(table, log_sizes[:LEADING_MODEL_COUNT])


def tabulate_trace(problem: LogLinearProblem, draws: Draws) -> pd.DataFrame:
    """Return thinned joint draws, with coefficients in sum-to-zero coding, 0 for absent terms."""
    thinned = thin_draws(draws, MAX_TRACE_ROWS)
    draw_count = thinned.log_size.size
    models, inverse = np.unique(thinned.models.reshape(draw_count, -1), axis=0, return_inverse=True)
    labels = np.array([problem.space.format_model(model) for model in models], object)
    beta = thinned.beta.reshape(draw_count, -1) @ problem.design.conversion
    return pd.DataFrame(
        {
            "state": np.arange(draw_count) * thinned.thin,
            "chain": np.repeat(np.arange(CHAIN_COUNT) + 1, draw_count // CHAIN_COUNT),
            "N": to_size(thinned.log_size.ravel()),
            "model": labels[inverse],
            **{f"beta[{name}]": beta[:, j] for j, name in enumerate(problem.design.names)},
        }
    )


def _sample_single_model(problem: LogLinearProblem, model: Bools, options: RunOptions) -> Floats:
    terms = tuple(problem.space.terms[t] for t in np.flatnonzero(model))
    space = replace(problem.space, terms=terms, forced=np.ones(len(terms), bool))
    options = RunOptions(options.seed, MIN_LEADING_MODEL_DRAWS, options.threads)
    draws = sample_posterior(replace(problem, space=space).posterior, space, options)
    return draws.log_size.ravel()


def _estimate_proportions(flags: Bools) -> tuple[Floats, Floats]:
    """Return the mean of each column of (chain, draw, column), and its Monte Carlo error."""
    batches = BatchSums(len(flags), flags.shape[2])
    batches.add_dense(flags)
    return _summarise_batches(batches)


def _summarise_batches(batches: BatchSums) -> tuple[Floats, Floats]:
    sums = batches.full_sums
    chunks = np.array_split(sums, math.ceil(sums.shape[2] / COLUMN_CHUNK_SIZE), axis=2)
    errors = np.sqrt(np.concatenate([batches.compute_total_variance(chunk) for chunk in chunks]))
    draw_count = len(batches.sums) * batches.draw_count
    return batches.sums.sum(axis=(0, 1)) / draw_count, errors / draw_count
