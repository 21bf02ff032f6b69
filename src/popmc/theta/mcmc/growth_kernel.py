"""The compiled chain over θ, the growth rate g, and the genealogies of all loci.

Each sweep moves (θ, g) twice with the hazards fixed, once in each parametrisation of `hazards`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from popmc.arrays import Floats, Ints
from popmc.jit import TRUE, jit_cached, jit_inline, jit_inline_ir
from popmc.theta.mcmc.arithmetic import accept_proposal, copy_vector
from popmc.theta.mcmc.hazards import compute_log_conditional
from popmc.theta.mcmc.joint_moves import (
    JointState,
    commit_all_times,
    prepare_demography_moves,
    record_loci,
    sum_log_conditionals,
)
from popmc.theta.mcmc.state import Demography, LocusState, Tree

LOG_THETA, GROWTH = 0, 1
MAX_INDEX_STEP = 40
HOP_COUNT = 3
"""Proposals of another point, per sweep and parametrisation."""


class GrowthPrior(NamedTuple):
    """A prior on (log θ, g): discrete if it has `points`, and otherwise continuous.

    The continuous one is sampled in log θ and y = asinh(g / `growth_scale`).
    """

    points: Floats
    """(point, 2): log θ and g."""
    log_weight: Floats
    """(point,)."""
    bounds: Floats
    """(2, 2): the low and high ends of log θ and of y. The prior is flat in log θ."""
    growth_scale: float
    is_uniform_in_growth: bool
    """If false, the prior is flat in y."""
    ridge: Floats
    """The likely log θ at evenly spaced y between its bounds. Moves of y follow it."""
    slice_widths: Floats
    """(2,): in log θ and in y."""


class GrowthOutput(NamedTuple):
    """A row per draw. The arrays with no columns are not recorded."""

    parameters: Floats
    """(draw, 2): log θ and g."""
    loci: Floats
    """(draw, column), as in `record_loci`."""
    log_densities: Floats
    """(draw, point): the state's log density at each point, up to a term per draw."""
    node_times: Floats
    """(draw, n − 1): the first locus's, increasing."""


@jit_cached
def run_growth_chain(
    loci: list[LocusState],
    trees: list[Tree],
    size_factors: Floats,
    prior: GrowthPrior,
    parameters: Floats,
    path: Ints,
    first_sweep: int,
    thin: int,
    rng: Generator,
    out: GrowthOutput,
) -> None:
    """Fill `out` with draws `thin` sweeps apart, updating `parameters` (log θ, g) in place.

    If `path` is not empty, draw i is held at point `path[i]`. Otherwise a discrete prior needs
    `parameters` to be one of its points.
    """
    state, no_epochs, proposal = (
        JointState(loci, trees, size_factors),
        np.empty((0, 3)),
        np.empty(2),
    )
    point, includes_events = _find_point(prior.points, parameters), TRUE
    for draw in range(len(out.parameters)):
        for step in range(2 * thin):
            includes_events, sweep = step % 2 == 1, first_sweep + draw * thin + step // 2
            if not includes_events and (len(path) or len(prior.points) == 1):
                continue
            demography = _create_demography(parameters, no_epochs)
            log_density = prepare_demography_moves(state, demography, includes_events, sweep, rng)
            if not len(prior.points):
                _slice_sample(
                    state, prior, parameters, proposal, log_density, includes_events, no_epochs, rng
                )
                continue
            for _ in range(HOP_COUNT):
                if len(path):
                    candidate = path[draw]
                else:
                    candidate = _propose_point(prior, point, includes_events, rng)
                if candidate == point:
                    continue
                demography = _create_demography(prior.points[candidate], no_epochs)
                new_log_density = sum_log_conditionals(state, demography, includes_events)
                log_ratio = prior.log_weight[candidate] - prior.log_weight[point]
                if len(path) or accept_proposal(log_ratio + new_log_density - log_density, rng):
                    point, log_density = candidate, new_log_density
                    copy_vector(prior.points[point], parameters)
                    if log_density > -math.inf:
                        commit_all_times(state)
        log_densities = out.log_densities[draw]
        for index in range(len(log_densities)):
            log_densities[index] = 0.0
        for locus, tree in enumerate(trees):  # Indexing a list is slow, so it is the outer loop.
            for index in range(len(log_densities)):
                theta = size_factors[locus] * math.exp(prior.points[index, LOG_THETA])
                demography = Demography(theta, prior.points[index, GROWTH], no_epochs)
                log_densities[index] += compute_log_conditional(tree, demography, includes_events)
        if len(log_densities) > 1 and not len(path):
            point = _sample_point(log_densities, prior.log_weight, rng)
            copy_vector(prior.points[point], parameters)
            sum_log_conditionals(state, _create_demography(parameters, no_epochs), includes_events)
            commit_all_times(state)
        copy_vector(parameters, out.parameters[draw])
        record_loci(state, out.loci[draw])
        copy_vector(trees[0].sorted_times[1:], out.node_times[draw])


@jit_inline_ir
def _slice_sample(
    state: JointState,
    prior: GrowthPrior,
    parameters: Floats,
    proposal: Floats,
    log_density: float,
    includes_events: bool,
    no_epochs: Floats,
    rng: Generator,
) -> None:
    """Update log θ, then y along the ridge (Neal 2003). That shear has a Jacobian of 1."""
    for axis in range(2):
        if prior.bounds[axis, 0] == prior.bounds[axis, 1]:
            continue
        log_theta, y = parameters[LOG_THETA], math.asinh(parameters[GROWTH] / prior.growth_scale)
        origin, width = (log_theta, y)[axis], prior.slice_widths[axis]
        level = log_density + _evaluate_prior(prior, log_theta, y) - rng.standard_exponential()
        left = origin - width * rng.random()
        left, right = max(left, prior.bounds[axis, 0]), min(left + width, prior.bounds[axis, 1])
        while right - left > 1e-12:
            value = left + (right - left) * rng.random()
            proposal[LOG_THETA], proposal[GROWTH], new_y = value, parameters[GROWTH], y
            if axis == GROWTH:
                shift = _interpolate_ridge(prior, value) - _interpolate_ridge(prior, y)
                proposal[LOG_THETA], new_y = log_theta + shift, value
                proposal[GROWTH] = prior.growth_scale * math.sinh(value)
            demography = _create_demography(proposal, no_epochs)
            new_log_density = sum_log_conditionals(state, demography, includes_events)
            if new_log_density + _evaluate_prior(prior, proposal[LOG_THETA], new_y) > level:
                log_density = new_log_density
                copy_vector(proposal, parameters)
                commit_all_times(state)
                break
            left, right = (value, right) if value < origin else (left, value)


@jit_inline_ir
def _create_demography(parameters: Floats, no_epochs: Floats) -> Demography:
    return Demography(math.exp(parameters[LOG_THETA]), parameters[GROWTH], no_epochs)


@jit_inline
def _propose_point(prior: GrowthPrior, point: int, includes_events: bool, rng: Generator) -> int:
    """Propose any point or, without events in the hazards, one with a nearby index."""
    if includes_events:
        candidate = int(len(prior.points) * rng.random())
    else:
        distance = 1 + int(min(MAX_INDEX_STEP, len(prior.points) / 2) * rng.random())
        candidate = point + (distance if rng.random() < 0.5 else -distance)
    is_valid = 0 <= candidate < len(prior.points) and prior.log_weight[candidate] > -math.inf
    return candidate if is_valid else point


@jit_inline
def _sample_point(log_densities: Floats, log_weight: Floats, rng: Generator) -> int:
    """Draw a point from its conditional distribution, by the Gumbel-max trick."""
    point, maximum = 0, -math.inf
    for index in range(len(log_weight)):
        value = log_densities[index] + log_weight[index] - math.log(rng.standard_exponential())
        if value > maximum:
            point, maximum = index, value
    return point


@jit_inline
def _find_point(points: Floats, parameters: Floats) -> int:
    """Return the index of `parameters` in `points`, or −1."""
    for index in range(len(points)):
        if points[index, 0] == parameters[0] and points[index, 1] == parameters[1]:
            return index
    return -1


@jit_inline
def _evaluate_prior(prior: GrowthPrior, log_theta: float, y: float) -> float:
    """Return the continuous prior's log density in (log θ, y), for y within its bounds."""
    if not prior.bounds[LOG_THETA, 0] <= log_theta <= prior.bounds[LOG_THETA, 1]:
        return -math.inf
    return math.log(math.cosh(y)) if prior.is_uniform_in_growth else 0.0


@jit_inline
def _interpolate_ridge(prior: GrowthPrior, y: float) -> float:
    low, high = prior.bounds[GROWTH, 0], prior.bounds[GROWTH, 1]
    position = (y - low) / (high - low) * (len(prior.ridge) - 1)
    knot = min(max(int(position), 0), len(prior.ridge) - 2)
    return prior.ridge[knot] + (position - knot) * (prior.ridge[knot + 1] - prior.ridge[knot])
