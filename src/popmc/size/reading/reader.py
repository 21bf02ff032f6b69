"""Read a table of cell counts, or of one row per person, as a `ListTable`."""

import math
import os
import unicodedata
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from popmc import limits
from popmc.arrays import Ints
from popmc.io.cells import is_total
from popmc.io.tables import Table, read_table
from popmc.io.text import quote_value
from popmc.size.reading.capture_histories import expand_indicators
from popmc.size.reading.columns import ColumnNames, ColumnRoles, assign_roles
from popmc.size.reading.indicators import parse_memberships
from popmc.size.reading.mark import is_mark_file, read_mark
from popmc.size.table import ListTable

TableSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame | ListTable

OBSERVED_LIMIT = limits.Limit(10**9, "people", "Check the count column.")


def read(
    source: TableSource,
    lists: ColumnNames = None,
    covariates: ColumnNames = None,
    count: str | None = None,
) -> ListTable:
    """Read a file or a DataFrame. `lists`, `covariates` and `count` override role detection.

    Omitted cells are zeros and repeated cells are summed. The cells on no list are unobserved: they
    may be omitted, blank or 0.
    """
    if isinstance(source, ListTable):
        return source
    rows = expand_indicators(_read_rows(source), covariates, count)
    roles = assign_roles(rows, lists, covariates, count)
    notes = [*rows.notes, *roles.notes]
    patterns = parse_memberships(rows, roles.lists) @ (1 << np.arange(len(roles.lists)))
    row_counts = _parse_row_counts(rows, roles, patterns)

    strata, levels = np.zeros(len(patterns), np.int64), {}
    for name in roles.covariates:
        codes, level_names = _encode_levels(rows, name)
        if len(level_names) == 1:
            notes.append(f"Column {quote_value(name)} is the same in every row, and was left out.")
            continue
        strata, levels[name] = strata * len(level_names) + codes, level_names
        cells = 2 ** len(roles.lists) * math.prod(map(len, levels.values()))
        limits.CELLS.check_count(cells, f"{rows.source}, column {quote_value(name)}")
    counts = np.zeros((2 ** len(roles.lists), math.prod(map(len, levels.values()))), np.int64)
    np.add.at(counts, (patterns, strata), row_counts)
    if roles.count is not None:
        _validate_no_total_level(rows, counts, levels)

    if roles.count is None:
        notes.append("There is no count column, so each row was read as one person.")
    elif np.count_nonzero(row_counts) > np.count_nonzero(counts):
        notes.append("Rows with the same lists and covariates were added up.")
    table = ListTable(roles.lists, counts, levels, rows.source, tuple(notes))
    if np.count_nonzero(table.list_sizes) < 2:
        raise rows.create_error(
            "fewer than two lists hold anyone. Give at least two lists with people."
        )
    return table


def _read_rows(source: str | os.PathLike[str] | pd.DataFrame) -> Table:
    if not isinstance(source, pd.DataFrame) and is_mark_file(Path(source)):
        return read_mark(Path(source))
    return read_table(source)


def _parse_row_counts(rows: Table, roles: ColumnRoles, patterns: Ints) -> Ints:
    """Return the number of people in each row: 1 if there is no count column."""
    row_counts: Ints = np.ones(len(patterns), np.int64)
    if roles.count is not None:
        row_counts = rows.parse_counts(roles.count, blank=0)
        if (blank := rows.mask_missing(roles.count) & (patterns > 0)).any():
            raise rows.create_error(
                "the count is missing, but only the count on no list is unknown. Write 0 for "
                "nobody.",
                rows.cells.index[blank.argmax()],
                roles.count,
            )
    if (unlisted := (row_counts > 0) & (patterns == 0)).any():
        subject = "this person is" if roles.count is None else "a positive count is"
        covariate_names = " or ".join(map(quote_value, roles.covariates))
        raise rows.create_error(
            f"{subject} on no list ({', '.join(roles.lists)}), and those on no list are what is to "
            "be estimated. "
            + (
                f"If {covariate_names} is a list, write it as yes/no. If not, remove"
                if covariate_names
                else "Remove"
            )
            + " the row.",
            rows.cells.index[unlisted.argmax()],
        )
    OBSERVED_LIMIT.check_count(row_counts.sum(dtype=float), rows.source)
    return row_counts


def _encode_levels(rows: Table, column: str) -> tuple[Ints, tuple[str, ...]]:
    """Return each row's level index and the level names, sorted to be independent of row order."""
    text = rows.cells[column]
    normalised = text.map({value: _normalise_level(value) for value in text.unique()})
    if (missing := rows.mask_missing(column) & (normalised != "none").to_numpy()).any():
        raise rows.create_error(
            "the covariate is missing. Give it a level, such as 'unknown', or choose the "
            'covariates with `covariates` (or `covariates="none"`).',
            text.index[missing.argmax()],
            column,
        )
    if (
        totals := text.isin(list(filter(is_total, text.unique()))).to_numpy()
    ).any() and not totals.all():
        row = text.index[totals.argmax()]
        raise rows.create_error(
            f"{quote_value(text[row])} looks like the sum of other rows, whose people would count "
            "twice. Remove such rows, or rename the level.",
            row,
            column,
        )
    codes, _ = pd.factorize(normalised, sort=True)
    return codes, tuple(text.iloc[np.unique(codes, return_index=True)[1]])


def _validate_no_total_level(rows: Table, counts: Ints, levels: dict[str, tuple[str, ...]]) -> None:
    """Reject a level, such as "both sexes", whose counts are the sum of the other levels."""
    cells = counts.reshape(len(counts), *map(len, levels.values()))
    for axis, (column, names) in enumerate(levels.items(), 1):
        by_level = np.moveaxis(cells, axis, 0).reshape(len(names), -1)
        is_sum = (2 * by_level == by_level.sum(axis=0)).all(axis=1)
        if is_sum.sum() == 1 and np.count_nonzero(by_level[is_sum]) > 2:
            raise rows.create_error(
                f"in every cell, {quote_value(names[is_sum.argmax()])} is the sum of the other "
                "levels, whose people would count twice. Remove its rows.",
                column=column,
            )


def _normalise_level(level: str) -> str:
    """Normalise case, spacing and Unicode form. Signs are kept, since <35 is not >35."""
    return " ".join(unicodedata.normalize("NFKC", level).casefold().split()).rstrip(".")
