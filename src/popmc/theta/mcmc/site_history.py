"""The sites' events as augmented data, given which the DNA parameters need no pruning.

On a tree of length T, a site of relative rate r with m events has the factor r^m·exp(−ρ·r·T) in
the density, and each event from a to b has the factor ρ·P[a, b]. Most sites have no substitution.
Their silent events would only slow the chain, so they are integrated out: a site that stays at
base a has the factor exp(−ρ·(1 − P[a, a])·r·T). Sites with equal factors form a class.

The rate categories are summed out of the parameters' density. They are then drawn, class by class,
because the tree's moves need the factor exp(−Λ·T).
"""

import math

from numpy.random import Generator

from popmc.arrays import Floats
from popmc.jit import jit_inline, jit_internal
from popmc.theta.mcmc.state import SiteHistory, SiteModel

BASE_COUNT = 4


@jit_inline
def has_history(model: SiteModel) -> bool:
    """Return whether the model has rate categories or sampled parameters."""
    return len(model.history.invariant_counts) > 0


@jit_inline
def clear_history(history: SiteHistory) -> None:
    for a in range(len(history.invariant_counts)):
        history.invariant_counts[a] = 0
        for b in range(BASE_COUNT):
            history.transition_counts[a, b] = 0
    for m in range(len(history.tail_counts)):
        if history.tail_counts[m] == 0:
            break
        history.tail_counts[m] = 0


@jit_inline
def record_variable_site(history: SiteHistory, event_count: int) -> None:
    for m in range(min(event_count, len(history.tail_counts) - 1)):
        history.tail_counts[m] += 1


@jit_internal
def record_path(
    model: SiteModel, bases: tuple[int, int], event_count: int, scratch: Floats, rng: Generator
) -> bool:
    """Draw and count the events between two `bases`. Returns whether any is not silent."""
    transition, (base, end), has_substitution = model.transition, bases, False
    for remaining in range(event_count - 1, -1, -1):
        next_base = end
        if remaining:
            # The next base b has the weight P[base, b] · P^remaining[b, end].
            weights, product = scratch[:BASE_COUNT], scratch[BASE_COUNT : 2 * BASE_COUNT]
            for b in range(BASE_COUNT):
                weights[b] = transition[b, end]
            for _ in range(remaining - 1):
                for a in range(BASE_COUNT):
                    product[a] = 0.0
                    for b in range(BASE_COUNT):
                        product[a] += transition[a, b] * weights[b]
                weights, product = product, weights
            total = 0.0
            for b in range(BASE_COUNT):
                weights[b] *= transition[base, b]
                total += weights[b]
            mass = total * rng.random()
            for b in range(BASE_COUNT):
                if mass >= 0 and weights[b] > 0:
                    next_base, mass = b, mass - weights[b]
        model.history.transition_counts[base, next_base] += 1
        has_substitution, base = has_substitution or next_base != base, next_base
    return has_substitution


@jit_internal
def sample_multinomial(count: int, weights: Floats, rng: Generator) -> None:
    """Replace `weights` by the sizes of a split of `count` items in proportion to them."""
    for i in range(len(weights)):
        other_weight = 0.0
        for j in range(i + 1, len(weights)):
            other_weight += weights[j]
        size = count if other_weight == 0 else 0
        if count > 0 and weights[i] > 0 and other_weight > 0:
            size = rng.binomial(count, weights[i] / (weights[i] + other_weight))
        weights[i], count = size, count - size


@jit_internal
def compute_history_log_density(model: SiteModel, tree_length: float, scratch: Floats) -> float:
    """Return the terms of the history's log density that depend on the site parameters."""
    total, counts = 0.0, model.history.transition_counts
    for a in range(BASE_COUNT):
        for b in range(BASE_COUNT):
            if counts[a, b]:
                total += counts[a, b] * math.log(model.rate[0] * model.transition[a, b])
    for index in range(_count_classes(model.history)):
        site_count, event_count, rate = _get_class(model, index)
        if site_count:
            log_sum = _weigh_categories(
                model.category_rates, event_count, rate * tree_length, scratch
            )
            total += site_count * log_sum
    return total


@jit_internal
def sample_event_rate(
    model: SiteModel, tree_length: float, scratch: Floats, rng: Generator
) -> float:
    """Return Λ for an exact draw of every site's rate category, given the history."""
    total, category_rates = 0.0, model.category_rates
    for index in range(_count_classes(model.history)):
        site_count, event_count, rate = _get_class(model, index)
        if site_count:
            _weigh_categories(category_rates, event_count, rate * tree_length, scratch)
            sample_multinomial(site_count, scratch[: len(category_rates)], rng)
            for category in range(len(category_rates)):
                total += scratch[category] * category_rates[category] * rate
    return total


@jit_inline
def _count_classes(history: SiteHistory) -> int:
    max_event_count = 0
    while history.tail_counts[max_event_count]:
        max_event_count += 1
    return BASE_COUNT + max_event_count


@jit_inline
def _get_class(model: SiteModel, index: int) -> tuple[int, int, float]:
    """Return a class's number of sites, and the event count and event rate of each."""
    history = model.history
    if index < BASE_COUNT:
        exit_rate = model.rate[0] * (1 - model.transition[index, index])
        return history.invariant_counts[index], 0, exit_rate
    m = index - BASE_COUNT + 1
    return history.tail_counts[m - 1] - history.tail_counts[m], m, model.rate[0]


@jit_internal
def _weigh_categories(rates: Floats, event_count: int, mean: float, out: Floats) -> float:
    """Fill `out` in proportion to r^event_count·exp(−mean·r), and return the log of their sum."""
    largest, total = -math.inf, 0.0
    for category in range(len(rates)):
        log_power = event_count * math.log(rates[category]) if event_count else 0.0
        out[category] = log_power - mean * rates[category]
        largest = max(largest, out[category])
    for category in range(len(rates)):
        out[category] = math.exp(out[category] - largest)
        total += out[category]
    return largest + math.log(total)
