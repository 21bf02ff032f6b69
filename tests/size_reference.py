"""The posterior of N by importance sampling in each model, from the formulas in docs/size.md."""

import math
from functools import reduce
from itertools import product

import numpy as np
from scipy import linalg, optimize, stats
from scipy.special import comb, logsumexp

from popmc.montecarlo.diagnostics import compute_ess
from popmc.size import ListTable


def build_table(counts, **covariates):
    counts = np.reshape(counts, (-1, math.prod(map(len, covariates.values()))))
    return ListTable(tuple("ABCDEFGHIJ"[: len(counts).bit_length() - 1]), counts, covariates)


def build_dense_design(table, terms):
    """Return sum-to-zero columns over every cell."""
    levels = list(map(len, table.covariates.values()))
    rows = []
    for pattern, *stratum in product(range(len(table.counts)), *map(range, levels)):
        codes = [[2.0 * (pattern >> i & 1) - 1] for i in range(len(table.lists))]
        codes += [np.eye(k)[g][:-1] - (g == k - 1) for g, k in zip(stratum, levels, strict=True)]
        rows.append([math.prod(c) for term in terms for c in product(*(codes[f] for f in term))])
    return np.array(rows)


def build_linear_model(table, terms, prior):
    """Return the design matrix and the prior covariance of its coefficients."""
    x, list_count = build_dense_design(table, terms), len(table.lists)
    if prior != "weakly-informative":
        return x, len(x) * np.linalg.inv(x.T @ x)
    levels, blocks = [1] * list_count + list(map(len, table.covariates.values())), []
    for term in terms:
        order = sum(f < list_count for f in term)
        scale = 2 if len(term) == 1 else (0.5 if 0 < order < len(term) else 1) / 2**order
        centring = [np.eye(levels[f] - 1) - 1 / levels[f] for f in term if f >= list_count]
        blocks.append(scale**2 * reduce(np.kron, centring, np.eye(1)))
    if list_count > 2:
        k = np.repeat(np.bitwise_count(np.arange(2**list_count)), table.counts.shape[1]).astype(int)
        x = np.c_[x, ((2 * k - list_count) ** 2 - list_count) / 8, comb(k, 3)]
        blocks += [0.5**2, 0.1**2]
    return x, linalg.block_diag(*blocks)


def draw_importance_sample(table, terms, prior, rng, draw_count, censored=None):
    """Return one model's log weights, which average to its evidence, with draws of N and β."""
    x, covariance = build_linear_model(table, terms, prior)
    d, counts = x.shape[1], table.counts.ravel()
    patterns = np.arange(len(x)) // table.counts.shape[1]
    is_censored = (patterns == (censored and 1 << table.lists.index(censored))) & (counts > 0)
    is_exact = (patterns > 0) & ~is_censored
    n, bounds = counts[is_exact].sum(), counts[is_censored]
    density = normal = stats.multivariate_normal(np.zeros(d), covariance)
    if prior == "hierarchical":
        density = stats.multivariate_t(np.zeros(d), covariance, df=0.001)

    def evaluate(beta, exact_total, density):
        """Return the log density, and the means of all cells if the exact ones sum as given."""
        log_ratios = np.atleast_2d(beta) @ x.T
        log_ratios -= logsumexp(log_ratios[:, is_exact], axis=1, keepdims=True)
        means = exact_total * np.exp(log_ratios.clip(max=25))
        in_range = stats.poisson.cdf(bounds, means[:, is_censored]) - np.exp(-means[:, is_censored])
        log_likelihood = log_ratios[:, is_exact] @ counts[is_exact]
        log_likelihood += np.log(in_range.clip(min=1e-300)).sum(axis=1)
        return log_likelihood + density.logpdf(beta), means

    fit = optimize.minimize(lambda beta: -evaluate(beta, n, normal)[0][0], np.zeros(d))
    fitted = evaluate(fit.x, n, normal)[1][0, is_exact]
    information = n * np.cov(x[is_exact].T, aweights=fitted, ddof=0) + np.linalg.inv(covariance)
    proposal = stats.multivariate_t(fit.x, 1.2 * np.linalg.inv(information), df=4)
    beta = proposal.rvs(draw_count, random_state=rng)
    log_density, means = evaluate(beta, rng.gamma(n, size=(draw_count, 1)), density)
    size = n + rng.poisson(means[:, patterns == 0].sum(axis=1))
    for bound, mean in zip(bounds, means[:, is_censored].T, strict=True):
        support = np.arange(1, bound + 1)
        log_masses = stats.poisson.logpmf(support, mean[:, None])
        size += support[np.argmax(log_masses + rng.gumbel(size=log_masses.shape), axis=1)]
    return log_density - proposal.logpdf(beta), size, beta


def matches_weighted_mean(values, weights, draws):
    """Whether a weighted mean and the chain's mean are within four combined errors."""
    mean = weights @ values
    variance = weights**2 @ (values - mean) ** 2 + draws.var() / compute_ess(draws)
    return abs(draws.mean() - mean) < 4 * math.sqrt(variance)
