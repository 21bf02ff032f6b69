"""Selecting one population, or pooling all, from a file that labels several."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popmc.arrays import Bools
from popmc.errors import InputError
from popmc.io.text import format_list, quote_value

ALL_POPULATIONS = "all"


class PopulationSelection(NamedTuple):
    mask: Bools
    """True for the rows to analyse."""
    name: str | None
    """The selected population, `ALL_POPULATIONS`, or None if there was nothing to select."""


def select_population(
    labels: Sequence[str], population: str | None, source: str
) -> PopulationSelection:
    """Select the rows whose label is `population`. The label "" belongs to no population.

    Where no label is a number, `population` may also be a position in the file, from 1.
    """
    names = [name for name in dict.fromkeys(labels) if name]
    if not names or (population is None and len(names) == 1):
        return PopulationSelection(np.ones(len(labels), bool), None)
    if population == ALL_POPULATIONS:
        return PopulationSelection(np.ones(len(labels), bool), ALL_POPULATIONS)
    choices = {name: name for name in names}
    if not any(map(str.isdigit, names)):
        choices |= {str(number): name for number, name in enumerate(names, 1)}
    if population not in choices:
        reason = f"there are several populations ({len(names):,}), and the model has one"
        if population is not None:
            reason = f"there is no population {quote_value(population)}"
        raise InputError(
            f"{source}: {reason}. Choose from {format_list(list(map(quote_value, names)), 50)} "
            'with `population=NAME`, or pool them with `population="all"`.'
        )
    name = choices[population]
    return PopulationSelection(np.array([label == name for label in labels]), name)
