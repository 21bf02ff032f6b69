"""The columns of a table that are not data: the count of each row, and row identifiers."""

from collections.abc import Sequence

import numpy as np

from popmc.io.cells import (
    is_count_name,
    is_id_name,
    is_number,
    is_number_sign,
    is_proportion_name,
    normalise_column_name,
    parse_integer,
)
from popmc.io.tables import Table
from popmc.io.text import quote_value

_MIN_SHUFFLED_SERIAL_ROWS = 8


def find_count_column(table: Table, candidates: Sequence[str], hint: str) -> str | None:
    """Return the one of `candidates` that counts each row's individuals, or None if none does.

    A count is recognised by its name. Raises `InputError`, ending in `hint`, if two columns
    qualify, if the column could hold row numbers, or if the table gives only proportions.
    """
    names = [name for name in candidates if is_count_name(name)]
    if len(names) > 1:
        names = (
            [name for name in names if normalise_column_name(name) in ("count", "counts")]
            or [name for name in names if not _is_indicator(table, name)]
            or names
        )
    if len(names) > 1:
        raise table.create_error(
            f"columns {quote_value(names[0])} and {quote_value(names[1])} could each be the "
            f"count. {hint}"
        )
    if names:
        ambiguous = [name for name in names if _is_possible_serial_number(table, name)]
    else:
        _reject_proportions(table)
        ambiguous = [n for n in candidates if is_number_sign(n) and not is_id_column(table, n)]
    if ambiguous:
        raise table.create_error(
            f"this could be the count or a serial number. {hint}", column=ambiguous[0]
        )
    return next(iter(names), None)


def has_plain_count_name(column: str) -> bool:
    """Return whether `column` is a name that only counts have, unlike `n` or `total`."""
    return normalise_column_name(column) in ("count", "counts", "freq", "frequency")


def is_id_column(table: Table, column: str) -> bool:
    """Return whether `column` labels the rows. `#` and `No.` head counts as often as indices."""
    if not is_number_sign(column):
        return is_id_name(column)
    is_index = column == table.columns[0] and is_row_index(table, column, min_rows=2)
    return is_index or any(map(is_count_name, table.columns))


def is_row_index(table: Table, column: str, min_rows: int = 5) -> bool:
    """Return whether `column` runs 1, 2, 3, … or 0, 1, 2, …, with few gaps."""
    return table.cells[column].iloc[0] in ("0", "1") and _is_serial(table, column, min_rows)


def has_duplicate_rows(table: Table, count_column: str) -> bool:
    """Return whether two rows differ only in count and ID, as in a table of individuals."""
    others = [c for c in table.columns if c != count_column and not is_id_column(table, c)]
    return bool(table.cells[others].duplicated().any())


def _is_indicator(table: Table, column: str) -> bool:
    """Return whether `column` holds no number but 0 and 1."""
    numbers = filter(is_number, table.cells[column].unique())
    return set(map(parse_integer, numbers)) <= {0, 1}


def _is_serial(table: Table, column: str, min_rows: int) -> bool:
    """Return whether at least `min_rows` rows increase strictly, mostly in steps of 1."""
    cells = table.cells[column]
    if len(cells) < min_rows or not cells.is_unique:
        return False
    steps = np.diff(np.array([parse_integer(cell) for cell in cells], float))
    return bool((steps > 0).all() and (steps == 1).mean() > 0.5)


def _is_possible_serial_number(table: Table, column: str) -> bool:
    """Return whether a column with a count's name may number the rows, in order or shuffled."""
    cells, is_plain = table.cells[column], has_plain_count_name(column)
    if not has_duplicate_rows(table, column):
        return not is_plain and _is_serial(table, column, min_rows=5)
    is_shuffled = len(cells) >= _MIN_SHUFFLED_SERIAL_ROWS and cells.is_unique
    return _is_serial(table, column, min_rows=4) or (is_shuffled and not is_plain)


def _reject_proportions(table: Table) -> None:
    """Refuse a table with proportions and no count, whose rows would count as 1 each."""
    for column in filter(is_proportion_name, table.columns):
        data = table.cells.drop(columns=column)
        has_ids = any(name and is_id_column(table, name) for name in data)
        if not (has_ids or data.duplicated().any() or table.mask_missing(column).all()):
            raise table.create_error(
                "proportions do not give the sample size. Give the numbers themselves in a "
                "column named 'count', or remove this column if each row is one individual.",
                column=column,
            )
