"""Simulate overlapping lists, with dependence, unequal catchability and a covariate.

A person with catchability u, in level g of the covariate, is on the lists x with

    log p(x | u, g) = Σ_i (logit capture_i + u + γ_gi)·x_i + Σ_terms interaction·Π x_i + constant.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from popmc.arrays import Floats, Ints
from popmc.size.table import ListTable, list_memberships

QUADRATURE_POINTS = 41


@dataclass(frozen=True)
class Population:
    """A closed population and its lists, which are named A, B, C, …."""

    size: int
    capture: Sequence[float]
    """Each list's probability for someone on no other list, with u = γ = 0."""
    interactions: Mapping[str, float] = field(default_factory=dict)
    """Coefficients by term, such as "A:B". That of a pair is a log odds ratio."""
    heterogeneity: float = 0.0
    """The standard deviation of u, which has mean 0."""
    class_proportion: float | None = None
    """u is normal if None. Otherwise it has two values, and this proportion has the higher."""
    covariate_levels: int = 1
    """The levels are equally likely."""
    covariate_effect: float = 0.0
    """The standard deviation of the independent, normal γ_gi, drawn anew for each table."""


def simulate_counts(population: Population, rng: np.random.Generator) -> Ints:
    """Return counts with shape (pattern, level), including those on no list in row 0."""
    capture, level_count = np.array(population.capture), population.covariate_levels
    memberships = list_memberships(len(capture))
    log_odds = np.tile(np.log(capture / (1 - capture))[:, None], level_count)
    if population.covariate_effect:
        log_odds += rng.normal(0, population.covariate_effect, log_odds.shape)
    log_weights = memberships @ log_odds
    for term, coefficient in population.interactions.items():
        lists = [ascii_uppercase.index(name) for name in term.split(":")]
        log_weights += coefficient * memberships[:, lists].prod(axis=1, keepdims=True)

    probabilities = np.zeros(log_weights.shape)
    for catchability, proportion in zip(*_discretise_catchability(population), strict=True):
        shifted = log_weights + catchability * memberships.sum(axis=1, keepdims=True)
        weights = np.exp(shifted - shifted.max(axis=0))
        probabilities += proportion * weights / weights.sum(axis=0) / level_count
    return rng.multinomial(population.size, probabilities.ravel()).reshape(-1, level_count)


def create_observed_table(counts: Ints) -> ListTable:
    """Return the table of simulated `counts`, without those who are on no list."""
    observed = counts.copy()
    observed[0] = 0
    levels = tuple(f"g{level + 1}" for level in range(counts.shape[1]))
    lists = tuple(ascii_uppercase[: len(counts).bit_length() - 1])
    return ListTable(lists, observed, {"group": levels} if len(levels) > 1 else {})


def _discretise_catchability(population: Population) -> tuple[Floats, Floats]:
    """Return values of u and their probabilities: Gauss–Hermite nodes, or the two classes."""
    if (p := population.class_proportion) is None:
        values, weights = hermegauss(QUADRATURE_POINTS if population.heterogeneity else 1)
    else:
        values, weights = np.array([-p, 1 - p]) / np.sqrt(p * (1 - p)), np.array([1 - p, p])
    return population.heterogeneity * values, weights / weights.sum()
