"""Finding a grid of (θ, g) that follows the likelihood's ridge and encloses its 95% region."""

from dataclasses import dataclass

import numpy as np

from popmc.arrays import Floats
from popmc.theta.growth.bridging import BridgedPoints, bridge_points
from popmc.theta.growth.calibration import compute_bartlett_factor
from popmc.theta.growth.space import GrowthSpace, tune_continuous_prior
from popmc.theta.mcmc.growth_sampler import GrowthChains
from popmc.theta.multistate.pilot_run import round_significant

ROW_COUNT, COLUMN_COUNT = 15, 11
"""The default numbers of values of g, and of θ for each."""

EDGE_CUTOFF = 4.5
"""The aim for how far log L falls to each edge of the grid."""
MIN_EDGE_CUTOFF = 3.0

_MAX_ROUNDS = 8
_DIGIT_COUNT = 5


@dataclass(frozen=True, eq=False)
class GrowthGrid:
    """Increasing values of g, each with its own increasing values of θ."""

    growth: Floats
    """(row,)."""
    theta: Floats
    """(row, column)."""
    is_complete: bool = False
    """Whether every edge is well outside the 95% region or at a limit of the search."""

    @property
    def flat_theta(self) -> Floats:
        return self.theta.ravel()

    @property
    def flat_growth(self) -> Floats:
        return np.repeat(self.growth, self.theta.shape[1])

    @property
    def points(self) -> Floats:
        return np.column_stack([np.log(self.flat_theta), self.flat_growth])


def find_grid(
    chains: GrowthChains, space: GrowthSpace, growth: Floats | None
) -> tuple[GrowthGrid, BridgedPoints]:
    """Choose the values of θ for each of `growth`, and if that is None the values of g too.

    Returns the grid and the approximate likelihood on it.
    """
    growth_limits = space.find_growth_limits()
    if growth is None:
        rows, ranges = _guess_rows(chains, space, growth_limits)
    else:
        rows, ranges = growth, np.array([_guess_range(chains, space, g) for g in growth])
    column_count = {1: 41, 2: 21, 3: 21}.get(len(rows), COLUMN_COUNT)
    bartlett_factor = compute_bartlett_factor(space.sample_sizes) if growth is None else 1.0
    for _ in range(_MAX_ROUNDS):
        limits = space.find_log_theta_limits(rows)
        ranges = np.column_stack(
            [
                ranges[:, 0].clip(limits[:, 0], limits[:, 1] - 1),
                ranges[:, 1].clip(limits[:, 0] + 1, limits[:, 1]),
            ]
        )
        log_theta = np.linspace(ranges[:, 0], ranges[:, 1], column_count, axis=1)
        grid = GrowthGrid(rows, round_significant(np.exp(log_theta), _DIGIT_COUNT))
        bridged = bridge_points(chains, space, grid.points)
        loglik = bridged.loglik[: log_theta.size].reshape(log_theta.shape) / bartlett_factor
        profile = loglik.max(axis=1)
        is_complete = all(map(_is_adequate, log_theta, loglik, limits))
        ranges = np.array(list(map(_refit_range, log_theta, loglik)))
        if growth is None and space.is_polymorphic:
            y, y_limits = space.to_coordinate(rows), space.to_coordinate(growth_limits)
            is_complete &= _is_adequate(y, profile, y_limits)
            new_rows = _create_rows(space, np.clip(_refit_range(y, profile), *y_limits))
            offsets = ranges - space.compute_ridge(rows)[:, None]
            ranges = np.column_stack([np.interp(new_rows, rows, end) for end in offsets.T])
            rows, ranges = new_rows, ranges + space.compute_ridge(new_rows)[:, None]
        if is_complete:
            break
    return GrowthGrid(grid.growth, grid.theta, is_complete), bridged


def _guess_rows(
    chains: GrowthChains, space: GrowthSpace, growth_limits: Floats
) -> tuple[Floats, Floats]:
    """Return values of g and the range (row, 2) of log θ for each, from a pilot posterior."""
    prior, draws = tune_continuous_prior(chains, space, growth_limits)
    y, knots = (
        space.to_coordinate(draws[:, 1]),
        np.linspace(prior.bounds[1, 0], prior.bounds[1, 1], len(prior.ridge)),
    )
    y_range = np.quantile(y, [0.01, 0.99]) + 0.7 * y.std() * np.array([-1, 1])
    rows = _create_rows(space, y_range.clip(*prior.bounds[1]))
    row_y = space.to_coordinate(rows)
    residuals = draws[:, 0] - np.interp(y, knots, prior.ridge)
    weights = np.exp(-(((row_y.clip(y.min(), y.max())[:, None] - y) / y.std()) ** 2)) + 1e-12
    spread = np.sqrt(weights @ residuals**2 / weights.sum(axis=1))
    return rows, np.interp(row_y, knots, prior.ridge)[:, None] + np.outer(spread, [-3.1, 3.1])


def _guess_range(chains: GrowthChains, space: GrowthSpace, growth: float) -> Floats:
    log_theta = tune_continuous_prior(chains, space, np.full(2, growth))[1][:, 0]
    return np.quantile(log_theta, [0.025, 0.975]) + 1.1 * log_theta.std() * np.array([-1, 1])


def _create_rows(space: GrowthSpace, y_range: Floats) -> Floats:
    return round_significant(
        space.to_growth(np.linspace(y_range[0], y_range[1], ROW_COUNT)), _DIGIT_COUNT
    )


def _is_adequate(x: Floats, loglik: Floats, limits: Floats) -> bool:
    """Return whether a curve is resolved, and is low enough or at a limit at both ends."""
    is_inside = loglik > loglik.max() - MIN_EDGE_CUTOFF
    at_limit = np.abs(x[[0, -1]] - limits) < 1e-3
    return bool((at_limit | ~is_inside[[0, -1]]).all() and is_inside.mean() > 0.4)


def _refit_range(x: Floats, loglik: Floats) -> Floats:
    """Return where a curve falls by `EDGE_CUTOFF`, extending its range by at most 75% a side."""
    # For a parabola, the square root of the fall is linear in x.
    mode, falls, target = loglik.argmax(), np.sqrt(loglik.max() - loglik), np.sqrt(EDGE_CUTOFF)
    ends = []
    for direction in (-1, 1):
        distances = np.abs(x[mode::direction] - x[mode])
        side_falls = np.maximum.accumulate(falls[mode::direction])
        if side_falls[-1] >= target:
            distance = np.interp(target, side_falls, distances)
        else:
            extrapolated = distances[-1] * target / side_falls[-1] if side_falls[-1] else np.inf
            distance = min(extrapolated, distances[-1] + 0.75 * np.ptp(x))
        ends.append(x[mode] + direction * distance)
    return np.array(ends)
