"""How far the estimate rests on dependence between lists, and a bound that needs no model of it."""

import math
from dataclasses import dataclass

import numpy as np

from popmc.size.mcmc.draws import Draws, thin_draws
from popmc.size.problem import LogLinearProblem
from popmc.size.summaries import compute_quantiles, to_size
from popmc.size.table import ListTable

MAX_REGRESSION_DRAWS = 10_000
MIN_DRAWS_PER_COEFFICIENT = 10


@dataclass(frozen=True)
class WidthDecomposition:
    """The part of the 95% interval that is due to uncertain dependence. NaN with too few draws."""

    proportion: float = math.nan
    """1 − (width of `conditional_interval`) / (width of the interval)."""
    conditional_interval: tuple[float, float] = (math.nan, math.nan)
    """The interval about the same median if every interaction between lists were known."""


def decompose_width(problem: LogLinearProblem, draws: Draws) -> WidthDecomposition:
    """Regress the log of the latent count on the interactions between lists, over the draws.

    Given the observed cells' means, the log mean of an unobserved cell is linear in those
    coefficients. So the residuals are the sampling error that would remain if they were known.
    """
    thinned = thin_draws(draws, MAX_REGRESSION_DRAWS)
    log_size = thinned.log_size.ravel()
    interactions = thinned.beta.reshape(len(log_size), -1)[:, problem.design.is_dependence]
    predictors = np.c_[np.ones(len(log_size)), interactions]
    if len(log_size) < MIN_DRAWS_PER_COEFFICIENT * predictors.shape[1]:
        return WidthDecomposition()
    offset = problem.exact_counts.sum() - 1  # So that a latent count of 0 has a logarithm.
    log_latent = log_size + np.log1p(-offset * np.exp(-log_size))
    coefficients, _, rank, _ = np.linalg.lstsq(predictors, log_latent)
    residuals = log_latent - predictors @ coefficients
    residuals *= math.sqrt((len(log_size) - 1) / (len(log_size) - rank))
    quantiles, deviations = compute_quantiles(log_latent), compute_quantiles(residuals)
    lower, upper = to_size(quantiles[1:]).tolist()
    known_lower, known_upper = to_size(quantiles[0] + deviations[1:] - deviations[0]).tolist()
    proportion = 1 - (known_upper - known_lower) / (upper - lower) if upper > lower else 0.0
    interval = (float(offset + known_lower), float(offset + known_upper))
    return WidthDecomposition(float(np.clip(proportion, 0, 1)), interval)


def compute_chao_bound(table: ListTable, censored: str | None = None) -> float:
    """Estimate Chao's lower bound on N, n + Σ_{i<j} n_i·n_j / f2, for lists of unequal sizes.

    n_i people are on list i alone and f2, taken to be at least 1, are on exactly two lists. The
    bound holds if the lists are independent given one catchability per person, which raises the
    probability of every list. Covariates are ignored, and so is a `censored` list.
    """
    counts = table.counts.sum(axis=1).astype(float)
    patterns = np.arange(len(counts))
    if censored is not None:
        patterns &= ~(1 << table.lists.index(censored))
    totals = np.bincount(patterns, counts, len(counts))
    list_counts = np.bitwise_count(np.arange(len(counts)))
    singletons, doubleton_count = totals[list_counts == 1], totals[list_counts == 2].sum()
    pair_sum = (singletons.sum() ** 2 - singletons @ singletons) / 2
    return float(np.rint(totals[1:].sum() + pair_sum / max(doubleton_count, 1)))
