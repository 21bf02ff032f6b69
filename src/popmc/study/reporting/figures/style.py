"""A colour and a marker for each method, the same in every figure of a study."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any, NamedTuple

import pandas as pd

from popmc.study.reporting.queries import Tables
from popmc.theta.methods.registry import METHODS


class MethodStyle(NamedTuple):
    color: str
    marker: str


# From Okabe and Ito's and Paul Tol's colour-blind-safe sets. No two methods of one family share a
# marker, so that figures also read in greyscale.
METHOD_STYLES = {
    "naive": MethodStyle("#777777", "X"),
    "gt": MethodStyle("#CC79A7", "<"),
    "sd": MethodStyle("#117733", ">"),
    "huw": MethodStyle("#999933", "^"),
    "scaled-iid": MethodStyle("#882255", "^"),
    "scaled": MethodStyle("#D55E00", "o"),
    "unscaled-iid": MethodStyle("#997700", "d"),
    "unscaled": MethodStyle("#E69F00", "s"),
    "posterior": MethodStyle("#44AA99", "v"),
    "bridge": MethodStyle("#56B4E9", "p"),
    "path": MethodStyle("#332288", "h"),
    "tempered": MethodStyle("#0072B2", "D"),
    "auto": MethodStyle("#000000", "*"),
    "exact": MethodStyle("#444444", "."),
    "watterson": MethodStyle("#009E73", "^"),
    "tajima": MethodStyle("#AA4499", "v"),
    "independence": MethodStyle("#CC6677", "s"),
    "best-bic": MethodStyle("#DDAA33", "o"),
    "hierarchical": MethodStyle("#6699CC", "^"),
    "averaged": MethodStyle("#004488", "D"),
    "skyline": MethodStyle("#0077BB", "D"),
    "constant": MethodStyle("#BB5566", "s"),
    "exponential": MethodStyle("#CCBB44", "o"),
}
SPARE_COLOURS = (
    *("#EE3377", "#E69F00", "#56B4E9", "#663333"),
    *("#999933", "#332288", "#D55E00", "#117733", "#777777", "#225555"),
)
SPARE_MARKERS = "*PsoXd<>ph"

REFERENCE_LINE: dict[str, Any] = {"color": "#BBBBBB", "linewidth": 2.5, "zorder": 1}
"""For an exact, theoretical or ideal value, drawn behind the estimates."""
GUIDE_LINE: dict[str, Any] = {"color": "black", "linewidth": 0.5, "linestyle": ":"}
THRESHOLD_COLOUR = "#B2182B"


def get_method_styles(tables: Tables) -> dict[str, MethodStyle]:
    """Return a style for each method of the study, in the order of every legend.

    Registered methods come first. A method without a fixed style takes a colour not yet in use.
    """
    present = set(tables.method_names)
    ordered = dict.fromkeys([*METHODS, *METHOD_STYLES, *sorted(present)])
    used = {style.color for name, style in METHOD_STYLES.items() if name in present}
    colours = cycle(sorted(SPARE_COLOURS, key=used.__contains__))
    spare_styles = map(MethodStyle, colours, cycle(SPARE_MARKERS))
    return {
        name: METHOD_STYLES.get(name) or next(spare_styles) for name in ordered if name in present
    }


def iter_methods(
    rows: pd.DataFrame, tables: Tables
) -> Iterator[tuple[str, pd.DataFrame, MethodStyle]]:
    """Yield the name, rows and style of each method in `rows`, in the order of every legend."""
    groups = dict(iter(rows.groupby("method", observed=True)))
    for name, style in get_method_styles(tables).items():
        if name in groups:
            yield name, groups[name], style
