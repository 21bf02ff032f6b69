"""Tables and values that summarise the draws of the size history."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from popmc.arrays import Floats
from popmc.skyline.draws import HistoryDraws
from popmc.skyline.history import LOG_THETA
from popmc.theta.locus import Locus
from popmc.theta.methods.posterior import name_site_columns
from popmc.theta.trace import create_trace
from popmc.theta.units import Units

_QUANTILES = 0.5, 0.025, 0.975
_BAND_COLUMNS = "median", "lower", "upper"


def tabulate_skyline(draws: HistoryDraws, units: Units | None) -> pd.DataFrame:
    """Return a row per time, with the median of θ(t) and its pointwise 95% band."""
    quantiles = np.exp(np.quantile(draws.log_theta, _QUANTILES, axis=(1, 2)))
    band = dict(zip(_BAND_COLUMNS, quantiles, strict=True))
    columns = {"time": draws.times, **band}
    if units:
        columns |= units.convert_time(draws.times)
        columns |= {f"size_{name}": units.convert_theta(theta) for name, theta in band.items()}
    return pd.DataFrame(columns)


def tabulate_changes(draws: HistoryDraws) -> pd.DataFrame:
    """Return a row per interval between reported times, with the probability of each change in it.

    Forwards in time, an `increase` leaves the population larger, and a `decrease` smaller.
    """
    steps = np.diff(draws.log_theta, axis=0)
    return pd.DataFrame(
        {
            "start": draws.times[:-1],
            "end": draws.times[1:],
            "increase": (steps < 0).mean(axis=(1, 2)),
            "decrease": (steps > 0).mean(axis=(1, 2)),
        }
    )


def tabulate_trace(draws: HistoryDraws, loci: Sequence[Locus]) -> pd.DataFrame:
    columns: dict[str, Any] = {
        "theta": np.exp(draws.histories[..., 0, LOG_THETA].astype(float)),
        "change_count": draws.change_counts,
        "root_height": draws.root_heights,
    }
    if len(loci) > 1:
        columns |= {f"root_height{i + 1}": draws.locus_columns[..., i] for i in range(len(loci))}
    return create_trace(columns | name_site_columns(loci, draws.locus_columns[..., len(loci) :]))


def summarise_times(times: Floats, units: Units | None) -> dict[str, Any]:
    """Return the median and 95% interval in mutation units, and in any real units."""

    def summarise_values(values: Floats) -> dict[str, Any]:
        median, *interval = np.quantile(values, _QUANTILES).tolist()
        return {"median": median, "interval": interval}

    converted = units.convert_time(times) if units else {}
    return summarise_values(times) | {k: summarise_values(v) for k, v in converted.items()}


def summarise_largest_change(draws: HistoryDraws, units: Units | None) -> dict[str, Any] | None:
    """Summarise each draw's largest change since its common ancestor. None if no draw has one."""
    levels = draws.histories[..., LOG_THETA]
    with np.errstate(invalid="ignore"):
        steps = levels[..., :-1] - levels[..., 1:]
    steps = np.where(draws.change_times < draws.root_heights[..., None], steps, 0)
    has_change = (steps != 0).any(axis=-1)
    if not has_change.any():
        return None
    steps, times = steps[has_change], draws.change_times[has_change]
    largest = np.arange(len(steps)), np.abs(steps).argmax(axis=1)
    return {
        "probability": float(has_change.mean()),
        "increase_probability": float((steps[largest] > 0).mean()),
        "time": summarise_times(times[largest], units),
    }
