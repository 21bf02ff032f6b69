"""A few linked sites as one locus, whose types are all the combinations of their states."""

from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from popmc.arrays import Bools, Floats, Ints
from popmc.theta.locus import FiniteLocus

MAX_TYPES = 1024
MIN_PROBABILITY = 1e-150
"""A proposal is valid only if every probability is positive, so none may underflow to 0."""


class TypeModel(NamedTuple):
    """A sparse transition matrix over types.

    A mutation event selects one site uniformly and applies that site's transition matrix.
    """

    offsets: Ints
    """(type + 1,): entries offsets[a]:offsets[a+1] of the next two fields belong to type a."""
    parents: Ints
    """(entry,): a type b that can mutate to a."""
    probabilities: Floats
    """(entry,): P[b, a]."""
    stationary: Floats
    rate: float
    """The θ of the whole locus divided by θ per site."""


def get_unsupported_reason(locus: FiniteLocus) -> str | None:
    """Return the reason why the sites cannot be joined into types, or None."""
    if len(locus.model.category_rates) > 1:
        single_rate_model = locus.model_name.removesuffix("+g")
        return f'the rate varies among sites, unlike with `model="{single_rate_model}"`'
    states, sites = locus.model.states, locus.sites
    if states ** min(sites, MAX_TYPES) <= MAX_TYPES:
        return None
    size = f"{states:,}" if sites == 1 else f"{states}^{sites}"
    return f"a sequence has {size} possible types, and the limit is {MAX_TYPES:,}"


@lru_cache(maxsize=16)
def build_type_model(locus: FiniteLocus) -> TypeModel:
    """Return the mutation model of the whole locus."""
    model, sites = locus.model, locus.sites
    transition = np.zeros((model.states**sites,) * 2)
    for site in range(sites):
        before, after = np.eye(model.states**site), np.eye(model.states ** (sites - 1 - site))
        transition += np.kron(np.kron(before, model.transition), after) / sites
    child, parent = np.nonzero(transition.T > 0)
    offsets = np.searchsorted(child, np.arange(len(transition) + 1))
    stationary = reduce(np.multiply.outer, [model.stationary] * sites).ravel()
    return TypeModel(
        offsets, parent.copy(), transition[parent, child], stationary, model.rate * sites
    )


@lru_cache(maxsize=16)
def tabulate_observations(locus: FiniteLocus) -> tuple[Bools, Ints]:
    """Return the masks (observation, type) of the distinct sequences, and their counts.

    Entirely missing sequences are omitted, which does not change the likelihood.
    """
    rows, counts = np.unique(locus.patterns, axis=0, return_counts=True)
    masks = np.ones((len(rows), 1), bool)
    for codes in np.repeat(rows.T, locus.repeats, axis=0):
        masks = (masks[:, :, None] & locus.state_masks[codes][:, None]).reshape(len(rows), -1)
    informative = ~masks.all(axis=1)
    return masks[informative], counts[informative]


def compute_conditional_distribution(types: TypeModel, other_count: int, theta: float) -> Floats:
    """Return (1−λ)(I−λP)⁻¹ with λ = θ/(`other_count` + θ), where θ is for the whole locus.

    Row c approximates the distribution of one more sequence, given that it descends from a
    sequence of type c (Stephens and Donnelly 2000).
    """
    size = len(types.stationary)
    system = np.eye(size) * (other_count + theta)
    system[types.parents, np.repeat(np.arange(size), np.diff(types.offsets))] -= (
        theta * types.probabilities
    )
    return np.maximum(other_count * np.linalg.inv(system), MIN_PROBABILITY)


def compute_stepwise_conditionals(state_count: int, ratios: Floats) -> Floats:
    """Return g (ratio, 2·state), where g[|b − c|] + g[b + c + 1] is the entry (c, b) above.

    A ratio is `other_count`/θ. Without bounds the entry is geometric in |b − c|, and reflecting
    bounds fold it with period 2K.
    """
    ratio, period = ratios[:, None], 2 * state_count
    decay, steps = np.log1p(ratio + np.sqrt(ratio * (ratio + 2))), np.arange(period)
    folded = (np.exp(-decay * steps) + np.exp(-decay * (period - steps))) / -np.expm1(
        -decay * period
    )
    return np.tanh(decay / 2) * folded
