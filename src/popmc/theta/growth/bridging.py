"""A first estimate of the likelihood at given points, with points added where they do not overlap.

The chains visit every point once. Their draws give the symmetrised Kullback–Leibler divergence
between any two points, which needs no normalising constant. Its minimum spanning tree shows where
intermediate points are needed, and starts the bridge-sampling (MBAR) iteration.
"""

from typing import NamedTuple

import numpy as np

from popmc.arrays import Bools, Floats, Ints
from popmc.theta.growth.space import GrowthSpace
from popmc.theta.mcmc.growth_sampler import GrowthChains, create_discrete_prior
from popmc.theta.mcmc.sampler import CHAIN_COUNT

TARGET_DIVERGENCE, MAX_DIVERGENCE = 4.0, 25.0
"""Between neighbours. For normal distributions it is the squared distance in units of σ."""
MAX_ADDED_POINTS = 400

_MAX_ROUNDS, _MAX_POINTS_PER_EDGE = 5, 6
_SWEEPS_PER_VISIT, _MIN_VISITS = 4, 128
"""The second is per chain, over all points."""


class BridgedPoints(NamedTuple):
    """The given points, followed by the added ones."""

    points: Floats
    loglik: Floats
    """Approximate, and relative to its maximum."""
    is_connected: Bools
    """Whether a path of overlapping points leads to the maximum."""


def bridge_points(chains: GrowthChains, space: GrowthSpace, points: Floats) -> BridgedPoints:
    from scipy.sparse.csgraph import depth_first_order, minimum_spanning_tree  # slow to import

    max_point_count, order = len(points) + MAX_ADDED_POINTS, _order_by_rows(points)
    for round_index in range(_MAX_ROUNDS):
        log_densities = _visit_points(chains, points, order)
        # means[i, j] is the mean of log p_j − log p_i over the draws at point i.
        means = (
            log_densities.mean(axis=1)
            - np.einsum("idi->i", log_densities)[:, None] / log_densities.shape[1]
        )
        divergence = np.maximum(-means - means.T, 1e-6)
        start = int(means.max(axis=1).argmin())
        order, parent = depth_first_order(minimum_spanning_tree(divergence), start, directed=False)
        children = order[1:]
        counts = np.ceil(np.sqrt(divergence[children, parent[children]] / TARGET_DIVERGENCE)) - 1
        counts = counts.clip(max=_MAX_POINTS_PER_EDGE).astype(int)
        # Divergences from a few draws are noisy, so only a clear gap is worth another round.
        has_gap = (divergence[children, parent[children]] > 2 * TARGET_DIVERGENCE).any()
        if not has_gap or round_index == _MAX_ROUNDS - 1 or len(points) >= max_point_count:
            break
        counts[len(points) + np.cumsum(counts) > max_point_count + _MAX_POINTS_PER_EDGE] = 0
        points, order = _insert_points(space, points, order, parent, counts)

    loglik, is_connected = np.zeros(len(points)), np.ones(len(points), bool)
    for child in order[1:]:
        step = (means[parent[child], child] - means[child, parent[child]]) / 2
        loglik[child] = loglik[parent[child]] + step
        overlaps = divergence[child, parent[child]] < MAX_DIVERGENCE
        is_connected[child] = is_connected[parent[child]] and overlaps
    loglik = _iterate_mbar(log_densities.reshape(-1, len(points)), loglik)
    return BridgedPoints(points, loglik - loglik[is_connected].max(), is_connected)


def _order_by_rows(points: Floats) -> Ints:
    """Return an order by g, in which θ alternately rises and falls."""
    row = np.unique(points[:, 1], return_inverse=True)[1]
    return np.lexsort([points[:, 0] * (-1) ** row, row])


def _visit_points(chains: GrowthChains, points: Floats, order: Ints) -> Floats:
    """Return log densities (sampled point, draw, point). Half of the chains run in reverse."""
    path = np.repeat(order, -(-_MIN_VISITS // len(points)))
    paths = np.array([path[:: (-1) ** chain] for chain in range(CHAIN_COUNT)])
    prior = create_discrete_prior(points)
    chains.sample_draws(prior, 1, 5 * _SWEEPS_PER_VISIT, paths[:, :1])
    draws = chains.sample_draws(prior, len(path), _SWEEPS_PER_VISIT, paths)
    log_densities = draws.log_densities.reshape(-1, len(points))[paths.ravel().argsort()]
    log_densities -= log_densities.max(axis=1, keepdims=True)
    return np.maximum(log_densities, -1e9).reshape(len(points), -1, len(points))


def _insert_points(
    space: GrowthSpace, points: Floats, order: Ints, parent: Ints, counts: Ints
) -> tuple[Floats, Ints]:
    """Add `counts` points on the edge above each of `order[1:]`, and put them in the order."""
    coordinates = np.column_stack([points[:, 0], space.to_coordinate(points[:, 1])])
    added: list[Floats] = []
    new_order = [order[0]]
    for child, count in zip(order[1:], counts, strict=True):
        first = len(points) + len(added)
        added += list(np.linspace(coordinates[parent[child]], coordinates[child], count + 2)[1:-1])
        new_order += [*range(first, first + count), child]
    log_theta, y = np.transpose(added)
    return np.vstack([points, np.column_stack([log_theta, space.to_growth(y)])]), np.array(
        new_order
    )


def _iterate_mbar(log_densities: Floats, loglik: Floats) -> Floats:
    """Improve `loglik` by fixed-point iteration, from equally many draws at each point."""
    logs = log_densities - loglik
    densities, factors = np.exp(logs - logs.max(axis=1, keepdims=True)), np.ones(len(loglik))
    for _ in range(100):
        factors = np.maximum((1 / (densities @ (1 / factors))) @ densities, 1e-30)
        factors /= np.median(factors)
    return loglik + np.log(factors)
