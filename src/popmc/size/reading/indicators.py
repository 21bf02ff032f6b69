"""Parse yes/no columns, and classify a column by its cells."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from popmc.arrays import Bools, Ints
from popmc.io.cells import is_comment_name, is_number, parse_integer
from popmc.io.columns import is_id_column
from popmc.io.tables import Table
from popmc.io.text import quote_value

ABSENT, PRESENT, INVALID = 0, 1, -1
INDICATOR_WORDS = {
    **dict.fromkeys(["no", "n", "false", "f", "absent"], ABSENT),
    **dict.fromkeys(["yes", "y", "true", "t", "present"], PRESENT),
}


def parse_memberships(rows: Table, lists: Iterable[str]) -> Bools:
    """Return whether each row is on each list, with shape (row, list)."""
    columns = []
    for column in lists:
        indicators = parse_indicators(rows, column)
        if (indicators == INVALID).any():
            row = rows.cells.index[indicators.argmin()]
            value = rows.cells.at[row, column]
            raise rows.create_error(
                f"{quote_value(value) if value else 'a blank'} does not say whether this row is "
                "on the list. Write 0/1, yes/no or true/false; or, if this is a covariate or the "
                "count, name it with `covariates` or `count`.",
                row,
                column,
            )
        columns.append(indicators == PRESENT)
    return np.column_stack(columns)


def parse_indicators(rows: Table, column: str) -> Ints:
    """Return `PRESENT`, `ABSENT` or `INVALID` for each row."""
    codes, values = pd.factorize(rows.cells[column])
    parsed = (INDICATOR_WORDS.get(value.casefold(), parse_integer(value)) for value in values)
    return np.array(
        [indicator if indicator in (ABSENT, PRESENT) else INVALID for indicator in parsed]
    )[codes]


def classify_column(rows: Table, column: str) -> str:
    """Return "empty", "list", "id", "comment", "number", "label" or "text"."""
    indicators, has_value = parse_indicators(rows, column), ~rows.mask_missing(column)
    if not has_value.any():
        return "empty"
    if (indicators[has_value] != INVALID).all():
        return "list"
    if is_id_column(rows, column):
        return "id"
    if is_comment_name(column):
        return "comment"
    # A list with a few invalid values is still a list, so that the error can name their row.
    if (indicators != INVALID).mean() >= 2 / 3 and {ABSENT, PRESENT} <= set(indicators):
        return "list"
    values = rows.cells[column][has_value].unique()
    if 2 * sum(map(is_number, values)) >= len(values):
        return "number"
    return "label" if len(values) == len(indicators) else "text"
