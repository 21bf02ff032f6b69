"""Validation of the arguments of `estimate`, before any sampling."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from popmc import limits
from popmc.arrays import Floats
from popmc.errors import InputError
from popmc.io.text import quote_value
from popmc.montecarlo.options import RunOptions
from popmc.theta.locus import Data, FiniteLocus
from popmc.theta.method import Settings
from popmc.theta.models.options import parse_numbers
from popmc.theta.multistate.pilot_run import DEFAULT_GRID_SIZE


class _Domain(NamedTuple):
    """The accepted values of a parameter."""

    symbol: str
    minimum: float
    maximum: float


_THETA = _Domain("θ", 1e-12, 1e9)
_GROWTH = _Domain("g", -1e12, 1e12)

PARTIALS_LIMIT = limits.Limit(
    100_000_000,
    "sequences × distinct columns × states × rate categories",
    "Use fewer sequences or a shorter region, drop columns that are mostly gaps, or name a `model` "
    "without +g.",
)
"""The chain needs about 50 bytes for each, on each thread."""


def parse_theta_grid(theta: Any) -> Floats | None:
    """Return increasing values of θ from numbers, "A,B,C", or "LO:HI:N" (log-spaced)."""
    return None if theta is None else _parse_grid(theta, "`theta`", _THETA, np.geomspace)


def parse_growth_grid(growth: Any, theta_grid: Floats | None) -> Floats | None:
    """Return increasing values of g like `parse_theta_grid`, evenly spaced; None for "auto"."""
    if growth is None or (isinstance(growth, str) and growth.strip().lower() == "auto"):
        return None
    if isinstance(growth, bool):
        raise InputError(f'`growth`: expected "auto" or values of g, not {growth}.')
    grid = _parse_grid(growth, "`growth`", _GROWTH, np.linspace)
    theta_count = DEFAULT_GRID_SIZE if theta_grid is None else len(theta_grid)
    limits.GRID_POINTS.check_count(theta_count * len(grid), "`theta` × `growth`")
    return grid


def parse_settings(
    run_options: RunOptions, theta0: Any, prior_range: Any, growth0: Any, growth_range: Any
) -> Settings:
    """Validate the options of the method, and join them with those of the run."""
    return Settings(
        **vars(run_options),
        theta0=_parse_scalar(theta0, "`theta0`", _THETA),
        prior_range=_parse_range(prior_range, "`prior_range`", _THETA),
        growth0=_parse_scalar(growth0, "`growth0`", _GROWTH),
        growth_range=_parse_range(growth_range, "`growth_range`", _GROWTH),
    )


def validate_data_size(data: Data) -> None:
    """Raise `InputError` if the partial likelihoods of `data` would not fit in memory."""
    loci = [locus for locus in data.loci if isinstance(locus, FiniteLocus)]
    count = sum(
        locus.patterns.size * locus.model.states * len(locus.model.category_rates) for locus in loci
    )
    PARTIALS_LIMIT.check_count(count, data.source)


def _parse_grid(
    value: Any, parameter: str, domain: _Domain, space: Callable[[float, float, int], Floats]
) -> Floats:
    if not (isinstance(value, str) and ":" in value):
        grid = np.unique(_parse_values(value, parameter, domain))
        limits.GRID_POINTS.check_count(len(grid), parameter)
        return grid
    lower, upper, count = parse_numbers(value, parameter, 3)
    limits.GRID_POINTS.check_count(count, parameter)
    if not lower < upper or count < 2 or count != int(count):
        raise InputError(
            f"{parameter}: expected LO:HI:N with LO below HI and an integer N of at least 2, "
            f"not {quote_value(value)}."
        )
    lower, upper = _parse_values([lower, upper], parameter, domain)
    return np.unique([float(f"{point:.12g}") for point in space(lower, upper, int(count))])


def _parse_range(value: Any, parameter: str, domain: _Domain) -> tuple[float, float] | None:
    if value is None:
        return None
    lower, upper = _parse_values(value, parameter, domain, 2)
    if lower >= upper:
        raise InputError(f"{parameter}: expected LO below HI, not {quote_value(value)}.")
    return float(lower), float(upper)


def _parse_scalar(value: Any, parameter: str, domain: _Domain) -> float | None:
    return None if value is None else float(_parse_values(value, parameter, domain, 1)[0])


def _parse_values(value: Any, parameter: str, domain: _Domain, count: int | None = None) -> Floats:
    values = parse_numbers(value, parameter, count)
    if not ((values >= domain.minimum) & (values <= domain.maximum)).all():
        raise InputError(
            f"{parameter}: expected values of {domain.symbol} from {domain.minimum:g} to "
            f"{domain.maximum:g}, not {quote_value(value)}."
        )
    return values
