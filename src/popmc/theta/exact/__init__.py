"""Exact likelihoods, and exact moments of importance weights, for small problems.

Two or three sequences with finitely many states are integrated over their branch lengths. Larger
samples are summed over their ancestral configurations. Every function takes a grid of θ, which
costs far less than one call per value. Moments are relative, E[w^p]/E[w]^p, so the effective
sample size of M independent draws is M divided by the second moment.
"""

from functools import partial
from types import ModuleType

import numpy as np

from popmc.arrays import Floats
from popmc.errors import InputError
from popmc.theta.exact import alleles, dirichlet, ewens, integration, linked, pair, sites
from popmc.theta.exact.proposals import PROPOSALS
from popmc.theta.locus import FiniteLocus, InfiniteLocus, Locus, has_infinite_alleles
from popmc.theta.walls import (
    THRESHOLD_TOLERANCE,
    has_infinite_growth_variance,
    has_infinite_variance,
    snap_growth,
)

_MAX_TRIPLE_CONFIGURATIONS = 1000
"""The configuration count up to which the recursion is faster than quadrature."""


def refusal(locus: Locus) -> str | None:
    """Return the reason why the likelihood cannot be computed, or None, without computing it."""
    if locus.n == 2 or _is_finite_triple(locus) or has_closed_form(locus):
        return None
    return get_recursion_unsupported_reason(locus)


def has_closed_form(locus: Locus) -> bool:
    """Return whether the likelihood at constant size is a formula, at any sample size."""
    return has_infinite_alleles(locus) or dirichlet.supports_locus(locus)


def get_growth_unsupported_reason(locus: Locus) -> str | None:
    """Return the reason why the likelihood under growth cannot be computed, or None."""
    if integration.supports_locus(locus):
        return None
    if locus.n > 3:
        return f"with growth it needs 2 or 3 sequences, and there are {locus.n}"
    return (
        f"with growth, 3 sequences may have at most {integration.MAX_TRIPLE_STATES} states a site"
    )


def get_recursion_unsupported_reason(locus: Locus) -> str | None:
    """Return the reason why the recursion over configurations cannot be solved, or None."""
    if isinstance(locus, FiniteLocus) and (reason := linked.get_unsupported_reason(locus)):
        return reason
    limit = _select_recursion(locus).MAX_CONFIGURATIONS
    if count_configurations(locus) > limit:
        hint = " (a narrower `alleles` has fewer)" if locus.model_name == "stepwise" else ""
        return f"the sample has more than {limit:,} ancestral configurations{hint}"
    if (
        isinstance(locus, FiniteLocus)
        and alleles.count_completions(locus) > alleles.MAX_COMPLETIONS
    ):
        return f"the missing sites can be filled in over {alleles.MAX_COMPLETIONS:,} ways"
    return None


def count_configurations(locus: Locus) -> float:
    """Return the number of unknowns in the recursion, to which its time is about proportional."""
    return _select_recursion(locus).count_configurations(locus)


def log_likelihood(locus: Locus, theta: Floats, growth: Floats | float = 0.0) -> Floats:
    """Return log L(θ, g) of the ordered sample. `theta` is positive and broadcasts with `growth`.

    A `growth` other than 0 needs two or three sequences.
    """
    theta, growth = np.broadcast_arrays(np.asarray(theta, float), np.asarray(growth, float))
    if growth.any():
        _raise_if_unsupported(get_growth_unsupported_reason(locus))
        result = integration.compute_log_likelihood(locus, theta.ravel(), growth.ravel())
    else:
        _raise_if_unsupported(refusal(locus))
        result = _compute_constant_log_likelihood(locus, theta.ravel())
    return result.reshape(theta.shape)


def scaled_moment(
    locus: Locus,
    theta: Floats,
    theta0: float,
    power: float = 2,
    growth: Floats | float = 0.0,
    growth0: float = 0.0,
) -> Floats:
    """Return E[w^power]/E[w]^power of the scaled weight of equation 3.

    It is inf where it diverges or overflows. `theta` broadcasts with `growth`. A growth rate other
    than 0 needs two or three sequences.
    """
    growth = snap_growth(growth, theta0, growth0)
    theta, growth = np.broadcast_arrays(np.asarray(theta, float), growth)
    if growth0 == 0 and not growth.any():
        return _compute_constant_moment(locus, theta.ravel(), theta0, power).reshape(theta.shape)
    _raise_if_unsupported(get_growth_unsupported_reason(locus))
    finite = ~has_infinite_growth_variance(locus, theta, growth, theta0, growth0, power)
    targets = theta[finite], growth[finite]
    log_tilted = integration.compute_log_raw_moment(locus, *targets, theta0, growth0, power)
    log_driving = log_likelihood(locus, np.array([theta0]), growth0)
    log_transform = np.concatenate([log_tilted, log_likelihood(locus, *targets), log_driving])
    result = np.full(theta.shape, np.inf)
    result[finite] = _compute_moment(log_transform, power)
    return result


def unscaled_moment(locus: Locus, theta: Floats, theta0: float, power: float = 2) -> Floats:
    """Return E[w^power]/E[w]^power of the unscaled weight, for a pair or under infinite sites."""
    if locus.n == 2:
        diverges = has_infinite_variance("unscaled", locus, theta, theta0, power)
        return np.where(diverges, np.inf, pair.compute_unscaled_moment(locus, theta, theta0, power))
    if isinstance(locus, FiniteLocus):
        raise InputError("Exact unscaled moments need two sequences, or infinite sites.")
    _raise_if_unsupported(refusal(locus))
    rates = _concatenate_rates(np.asarray(theta, float), theta0, power)
    return _compute_moment(_compute_log_history_sum(locus, np.ones(1), rates), power)


def backward_second_moment(
    locus: Locus, proposal: str, theta: Floats, theta0: float | None = None
) -> Floats:
    """Return E[w²]/E[w]² of `gt`, `sd` or `huw`; inf where it diverges.

    Without `theta0`, each θ is its own driving value.
    """
    _raise_if_unsupported(get_recursion_unsupported_reason(locus))
    if proposal not in (("gt", "sd", "huw") if isinstance(locus, InfiniteLocus) else ("gt", "sd")):
        raise InputError(f"`proposal` is '{proposal}', but {locus.model_name} needs gt or sd.")
    if isinstance(locus, FiniteLocus) and alleles.count_completions(locus) > 1:
        raise InputError("Backward proposals need every site of every sequence to be known.")
    theta = np.asarray(theta, float)

    solve = _select_recursion(locus).compute_log_second_moment
    compute_log_moment = partial(solve, locus, PROPOSALS[proposal])
    if theta0 is None:
        log_moment = np.array([compute_log_moment(np.array([value]), value)[0] for value in theta])
    else:
        log_moment = compute_log_moment(theta, theta0)
    with np.errstate(over="ignore"):
        return np.exp(log_moment - 2 * log_likelihood(locus, theta))


def _select_recursion(locus: Locus) -> ModuleType:
    """Return the module with the recursion for the mutation model of `locus`."""
    if isinstance(locus, InfiniteLocus):
        return sites
    return ewens if has_infinite_alleles(locus) else alleles


def _compute_constant_log_likelihood(locus: Locus, theta: Floats) -> Floats:
    if len(theta) == 0:
        return theta
    if has_infinite_alleles(locus):
        return ewens.compute_log_likelihood(locus, theta)
    if locus.n == 2:
        return pair.compute_log_likelihood(locus, theta)
    if isinstance(locus, FiniteLocus) and dirichlet.supports_locus(locus):
        return dirichlet.compute_log_likelihood(locus, theta)
    if isinstance(locus, InfiniteLocus):
        segregating = locus.haplotypes.shape[1]
        return segregating * np.log(theta) + sites.compute_log_history_sum(locus, np.ones(1), theta)
    if _is_finite_triple(locus) and count_configurations(locus) > _MAX_TRIPLE_CONFIGURATIONS:
        return integration.compute_log_likelihood(locus, theta, np.zeros(len(theta)))
    return alleles.compute_log_likelihood(locus, theta)


def _compute_constant_moment(locus: Locus, theta: Floats, theta0: float, power: float) -> Floats:
    """Return the scaled moment at constant size, from the likelihood alone.

    G(r) = L(1/r)/r^(n−1) is a Laplace transform, and the moment is G(r_p)·G(r0)^(p−1)/G(r)^p with
    r = 1/θ and r_p = p·r − (p−1)·r0. Under infinite sites r_p may be zero or negative.
    """
    _raise_if_unsupported(refusal(locus))
    rates = _concatenate_rates(1 / theta, 1 / theta0, power)
    if isinstance(locus, InfiniteLocus):
        return _compute_moment(_compute_log_history_sum(locus, rates, np.ones(1)), power)
    finite = rates > THRESHOLD_TOLERANCE / theta0
    log_transform = np.full(len(rates), np.inf)
    log_transform[finite] = log_likelihood(locus, 1 / rates[finite])
    log_transform[finite] -= (locus.n - 1) * np.log(rates[finite])
    return _compute_moment(log_transform, power)


def _is_finite_triple(locus: Locus) -> bool:
    return isinstance(locus, FiniteLocus) and locus.n == 3 and integration.supports_locus(locus)


def _raise_if_unsupported(reason: str | None) -> None:
    if reason:
        raise InputError(f"There is no exact answer: {reason}. Use a Monte Carlo method.")


def _compute_log_history_sum(locus: InfiniteLocus, coalescence: Floats, mutation: Floats) -> Floats:
    """Return `sites.compute_log_history_sum` up to a constant, in closed form for a pair."""
    if locus.n > 2:
        return sites.compute_log_history_sum(locus, coalescence, mutation)
    with np.errstate(divide="ignore"):
        return -(locus.haplotypes.shape[1] + 1) * np.log(np.maximum(coalescence + mutation, 0))


def _concatenate_rates(rates: Floats, driving: float, power: float) -> Floats:
    """Return the three arguments of the moment identity, concatenated: r_p, r and r0."""
    return np.concatenate([power * rates - (power - 1) * driving, rates, [driving]])


def _compute_moment(log_transform: Floats, power: float) -> Floats:
    tilted, target = np.split(log_transform[:-1], 2)
    with np.errstate(over="ignore"):
        return np.exp(tilted + (power - 1) * log_transform[-1] - power * target)
