"""Tables as spreadsheets save them: CSV, TSV, xlsx or a DataFrame, with every cell kept as text.

Text keeps the leading zeros of a haplotype, and leaves the meaning of a column to the caller.
"""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from popmc import limits
from popmc.arrays import Bools, Ints
from popmc.errors import InputError
from popmc.io.cells import (
    MISSING,
    UNCOMPUTED_FORMULA,
    is_comment_name,
    is_error_value,
    is_number,
    is_total,
    normalise_column_name,
    parse_count,
)
from popmc.io.header import find_header_row, is_header
from popmc.io.spreadsheets import Row, format_cell, read_file_rows
from popmc.io.text import quote_value

DATAFRAME_NAME = "the DataFrame"
"""What messages call a DataFrame, which has no file name."""


@dataclass(frozen=True, eq=False)
class Table:
    """The body of a table, without title rows, empty rows and empty columns."""

    source: str
    """The file's name, for messages."""
    cells: pd.DataFrame
    """Stripped text, "" where blank, under distinct names. The index is the row in the file."""
    has_header: bool = True
    """False if the first row was numbers. The columns are then 'column 1', 'column 2', …"""
    notes: tuple[str, ...] = ()
    """Lines for the user on rows that were left out, such as a total."""
    repeated_header_row: int | None = None
    """The first row that repeats the header, as when tables are pasted one below another."""

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def create_error(
        self, reason: str, row: int | None = None, column: str | None = None
    ) -> InputError:
        """Return an error that names the file, and the row (an index of `cells`) and column."""
        location = [self.source]
        if row is not None:
            location.append(f"row {row}")
        if column is not None:
            location.append(f"column {quote_value(column)}")
        return InputError(f"{', '.join(location)}: {reason}")

    def mask_missing(self, column: str) -> Bools:
        """Return where `column` is blank, NA or the like."""
        codes, values = pd.factorize(self.cells[column])
        return np.array([value.lower() in MISSING for value in values], bool)[codes]

    def parse_counts(self, column: str, blank: int | None = None) -> Ints:
        """Return `column` as non-negative integers. Missing cells become `blank`, or raise."""
        codes, values = pd.factorize(self.cells[column])
        numbers = np.empty(len(values), np.int64)
        # A column with decimal commas has them in every cell, or in cells such as 2,5 that fail.
        comma_is_thousands = any(value.isdigit() for value in values)
        for code, value in enumerate(values):
            try:
                if blank is not None and value.lower() in MISSING:
                    numbers[code] = blank
                else:
                    numbers[code] = parse_count(value, comma_is_thousands)
            except ValueError as reason:
                row = self.cells.index[np.argmax(codes == code)]
                raise self.create_error(str(reason), row, column) from None
        return numbers[codes]


def read_table(source: str | os.PathLike[str] | pd.DataFrame) -> Table:
    """Read a CSV, TSV or xlsx file, gzipped or not, or take a DataFrame's cells as text."""
    if not isinstance(source, pd.DataFrame):
        return parse_rows(str(source), read_file_rows(Path(source)))
    name = DATAFRAME_NAME
    limits.TABLE_CELLS.check_count(source.size, name)
    limits.TABLE_ROWS.check_count(len(source), name)
    if any(level is not None for level in source.index.names):
        source = source.reset_index(allow_duplicates=True)
    values = source.astype(object).where(source.notna(), None).to_numpy()
    rows = [(number, [format_cell(cell) for cell in row]) for number, row in enumerate(values, 1)]
    header = None if isinstance(source.columns, pd.RangeIndex) else list(map(str, source.columns))
    return _build_table(name, header, [row for row in rows if any(row[1])])


def parse_rows(source: str, rows: list[Row]) -> Table:
    """Split a file's rows into titles, the header and the body."""
    if not rows:
        raise InputError(f"{source}: the file is empty. Check that it is the right one.")
    start = find_header_row(rows)
    first = rows[start][1]
    if not is_header(first, [cells for _, cells in rows[start + 1 : start + 1000]]):
        return _build_table(source, None, rows[start:])
    body = [row for row in rows[start + 1 :] if row[1] != first]
    body_range = range(body[0][0], body[-1][0]) if body else ()
    repeated_header_row = next(
        (number for number, cells in rows if cells == first and number in body_range), None
    )
    if body and set(body[0][1]) <= {"-", ""}:
        body = body[1:]  # A row for units, of which there are none.
    if body and all(len(cells) == len(first) + 1 and cells[-1] for _, cells in body):
        first = ["", *first]  # R's write.table gives the row names no header.
    table = _build_table(source, first, body)
    if repeated_header_row is None:
        return table
    note = (
        f"Row {repeated_header_row} repeats the header. The rows above and below it were read as "
        "one table."
    )
    return replace(table, notes=(note, *table.notes), repeated_header_row=repeated_header_row)


def _build_table(source: str, header: list[str] | None, body: list[Row]) -> Table:
    body, notes = _strip_footer(body)
    if not body:
        raise InputError(f"{source}: the table has no rows of data. Check that it is complete.")
    width = max(len(header or ()), *(len(cells) for _, cells in body))
    limits.TABLE_CELLS.check_count(width * len(body), source)
    grid = np.full((len(body), width), "", object)
    for i, (_, cells) in enumerate(body):
        grid[i, : len(cells)] = cells
    numbers = [number for number, _ in body]
    used = (grid != "").any(axis=0)
    if header is None:
        column_indices = np.flatnonzero(used)
        names = [f"column {j + 1}" for j in range(len(column_indices))]
    else:
        header = [" ".join(name.split()) for name in header] + [""] * (width - len(header))
        column_indices = np.flatnonzero(used | [bool(name) for name in header])
        for j in column_indices[1:]:
            if not header[j]:
                i = int(np.argmax(grid[:, j] != ""))
                raise InputError(
                    f"{source}, row {numbers[i]}: {quote_value(grid[i, j])} is in column {j + 1}, "
                    "which has no name. Give the header a name for each column, in order."
                )
        names = [header[j] for j in column_indices]
        _check_unique_names(source, names)
    for j, name in zip(column_indices, names, strict=True):
        if not is_comment_name(name):
            _check_no_errors(source, grid[:, j], numbers, int(j))
    cells = pd.DataFrame(grid[:, column_indices], index=numbers, columns=names, dtype=object)
    return Table(source, cells, header is not None, notes)


def _check_no_errors(source: str, cells: np.ndarray, row_numbers: list[int], index: int) -> None:
    """Refuse a spreadsheet's error value in the column `index`, naming its cell as in B5."""
    for value in filter(is_error_value, pd.unique(cells)):
        from openpyxl.utils import get_column_letter

        row = row_numbers[np.argmax(cells == value)]
        cell = f"cell {get_column_letter(index % 18_278 + 1)}{row}"
        if value == UNCOMPUTED_FORMULA:
            raise InputError(
                f"{source}, row {row}: {cell} is a formula with no stored result. Open the "
                "workbook in a spreadsheet program and save it again."
            )
        raise InputError(
            f"{source}, row {row}: {cell} holds the spreadsheet error {value}. Correct it, or "
            "leave it blank if the value is missing."
        )


def _check_unique_names(source: str, names: Iterable[str]) -> None:
    name, name_count = Counter(names).most_common(1)[0]
    if name_count > 1:
        raise InputError(
            f"{source}: {name_count} columns are named {quote_value(name)}. "
            "Start the table with a header that gives each column its own name."
        )


def _strip_footer(body: list[Row]) -> tuple[list[Row], tuple[str, ...]]:
    """Drop a closing total and closing comments (a phrase alone in its row), with notes."""
    notes: list[str] = []
    end = len(body)
    while end > 1:
        number, cells = body[end - 1]
        first, *rest = [cell for cell in cells if cell]
        is_numeric = all(is_number(cell.strip("(%) ")) or cell.lower() in MISSING for cell in rest)
        # "All" may be the name of an allele or a level.
        is_total_row = is_numeric and is_total(first) and normalise_column_name(first) != "all"
        is_comment_row = not rest and " " in first and " " not in "".join(body[0][1][:1])
        if not (is_total_row or is_comment_row):
            break
        notes.insert(0, f"Row {number} ({quote_value(first)}) was left out as a total or a remark.")
        end -= 1
    return body[:end], tuple(notes)
