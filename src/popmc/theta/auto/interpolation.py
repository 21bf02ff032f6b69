"""Interpolating log L between evenly spaced values of log θ, as a linear map.

log L is analytic in a strip around the real axis, so at the spacings used the error of six points
is about 1e-4 or less.
"""

import math
from functools import lru_cache

import numpy as np

from popmc.arrays import Floats
from popmc.theta.multistate.pilot_run import LOG_THETA_STEP

STENCIL_SIZE = 6


def list_steps(log_theta_range: tuple[float, float]) -> range:
    """Return the steps that put every θ of the range in the middle of its stencil."""
    first, last = (math.floor(bound / LOG_THETA_STEP) for bound in log_theta_range)
    return range(first - STENCIL_SIZE // 2 + 1, last + STENCIL_SIZE // 2 + 1)


def compute_contrasts(nodes: Floats, log_theta: Floats, reference: int) -> Floats:
    """Return the (θ, node) matrix from values at `nodes` to differences from `reference`."""
    weights = _compute_weights(nodes[0], nodes[-1], len(nodes), log_theta.tobytes())
    return weights - weights[reference]


def reduce_adjacent_nodes(
    nodes: Floats, values: Floats, log_theta: Floats, reduction: np.ufunc
) -> Floats:
    """Return `np.fmin` or `np.fmax` of a diagnostic at the two nodes around each θ."""
    left = (np.searchsorted(nodes, log_theta) - 1).clip(0, len(nodes) - 2)
    return reduction(values[left], values[left + 1])


@lru_cache(maxsize=32)  # Loci share their nodes.
def _compute_weights(first: float, last: float, node_count: int, log_theta: bytes) -> Floats:
    """Return the Lagrange polynomials of the nearest `STENCIL_SIZE` nodes."""
    positions = (np.frombuffer(log_theta) - first) / (last - first) * (node_count - 1)
    starts = (np.floor(positions).astype(int) - STENCIL_SIZE // 2 + 1).clip(
        0, node_count - STENCIL_SIZE
    )
    weights, stencil = np.zeros((len(positions), node_count)), np.arange(STENCIL_SIZE)
    for i in stencil:
        others = stencil[stencil != i]
        factors = ((positions - starts)[:, None] - others) / (i - others)
        weights[np.arange(len(positions)), starts + i] = factors.prod(axis=1)
    return weights
