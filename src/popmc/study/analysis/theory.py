"""Limit theory for the weights, and the infinite-variance thresholds against exact moments."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from popmc.arrays import Floats
from popmc.theta import exact
from popmc.theta.locus import FiniteLocus, InfiniteLocus, Locus
from popmc.theta.mutation import k_alleles
from popmc.theta.walls import scaled_wall, unscaled_wall

MomentFunction = Callable[[Floats], Floats]

COLUMNS = ["missing", "mutation", "n", "theta0", "power", "wall", "pole", "theta", "moment"]
THETA_RATIOS = np.geomspace(1 / 32, 32, 31)
"""The values of θ/θ0 at which every moment is tabulated."""

THRESHOLD_OFFSETS = np.array([0.2, 0.1, 0.03, 0.003])
"""Further points, at these relative distances before a threshold."""


def compute_limiting_pareto_k(ratio: Floats) -> Floats:
    """Return the limiting Pareto k of scaled weights at θ/θ0 = `ratio` > 1, for finite states."""
    return 1 - 1 / ratio


def compute_limiting_error_slope(ratio: Floats) -> Floats:
    """Return the limiting slope of log median absolute error on log draws."""
    return -np.minimum(0.5, 1 / ratio)


def compute_underestimation_probability(ratio: Floats) -> Floats:
    """Return the limiting probability that the mean of scaled weights is below its expectation.

    Past the threshold the error tends to a stable law of index α = 1/k with only a right tail,
    which has 1/α = k of its mass below its mean. Before the threshold the error is normal.
    """
    return np.maximum(0.5, compute_limiting_pareto_k(ratio))


def build_threshold_table(n: list[int], theta0: list[float]) -> pd.DataFrame:
    """Return exact E[w^power]/E[w]^power along θ, for each kind of weight, sample size and θ0.

    `wall` is where the formula puts the divergence and `pole` is its extrapolation from
    finite moments; both are NaN if there is none. Unscaled weights on finitely many states
    have exact moments only at n = 2.
    """
    curves = [
        _tabulate_moment(**kind, n=size, theta0=driving_value)
        for size, driving_value in product(sorted(set(n)), sorted(set(theta0)))
        for kind in _list_weight_kinds(size, driving_value)
    ]
    return pd.concat(curves)[COLUMNS] if curves else pd.DataFrame(columns=COLUMNS)


def locate_pole(moment: MomentFunction, near: float) -> float:
    """Return where a moment diverges, extrapolated from its finite values at θ close to `near`.

    Near a pole of any order, 1/(d log moment/dθ) is proportional to the remaining distance. If the
    moment is smooth there instead, the result is far from `near`.
    """
    step = 1e-5 * near
    theta = near + step * np.array([-1.5, -0.5, 0.5, 1.5])
    with np.errstate(divide="ignore", invalid="ignore"):
        distance = step / np.diff(np.log(moment(theta)))
        return float(near - distance[1] * 2 * step / (distance[2] - distance[0]))


def _list_weight_kinds(n: int, theta0: float) -> Iterator[dict[str, Any]]:
    # The thresholds do not depend on the data, so the simplest samples suffice: one mutant in n.
    mutant = np.arange(n)[:, None] == 0
    finite = FiniteLocus.from_codes(k_alleles(2), mutant.astype(int))
    infinite = InfiniteLocus(mutant)
    kinds: list[tuple[str, Locus, int, Callable[..., Floats], float]] = [
        ("scaled", finite, 2, exact.scaled_moment, scaled_wall(n, theta0, False)),
        ("scaled", finite, 4, exact.scaled_moment, 4 * theta0 / 3),
        ("scaled", infinite, 2, exact.scaled_moment, scaled_wall(n, theta0, True)),
        ("unscaled", infinite, 2, exact.unscaled_moment, unscaled_wall(theta0, True)),
    ]
    if n == 2:
        kinds.append(("unscaled", finite, 2, exact.unscaled_moment, unscaled_wall(theta0, False)))
    for missing, locus, power, moment, wall in kinds:
        yield {
            "missing": missing,
            "mutation": "finite" if locus is finite else "infinite-sites",
            "power": power,
            "moment": partial(moment, locus, theta0=theta0, power=power),
            "wall": wall if 0 < wall < np.inf else np.nan,
        }


def _tabulate_moment(
    moment: MomentFunction, wall: float, theta0: float, **labels: Any
) -> pd.DataFrame:
    theta, pole = theta0 * THETA_RATIOS, np.nan
    if not np.isnan(wall):
        direction = np.sign(theta0 - wall)
        theta = np.union1d(theta, wall * (1 + direction * THRESHOLD_OFFSETS))
        pole = locate_pole(moment, wall * (1 + direction * 1e-3))
    values = {"theta0": theta0, "wall": wall, "pole": pole, "theta": theta, "moment": moment(theta)}
    return pd.DataFrame(labels | values)
