"""The rows of a delimited text file or an xlsx workbook, as stripped text."""

import csv
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from popmc import limits
from popmc.errors import InputError
from popmc.io.cells import UNCOMPUTED_FORMULA
from popmc.io.text import open_bytes, open_text, quote_value

Row = tuple[int, list[str]]
"""A row's number in its file, from 1, and its cells."""

_XLSX, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DELIMITERS = "\t;,| "
_BLANK = " \t\n\r\x0b\x0c\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"
_SAMPLE_BYTES = 1 << 16


def read_file_rows(path: Path) -> list[Row]:
    """Return the non-empty rows. The file's content, not its name, decides the format."""
    with open_bytes(path) as stream:
        start = stream.read(4)
        if start == _XLSX:
            return _read_workbook(stream, str(path))
    if start == _XLS:
        raise InputError(f"{path}: this is an old or locked Excel file. Save it as .xlsx or CSV.")
    with open_text(path) as text:
        return _collect_rows(_parse_delimited(text, str(path)), str(path))


def format_cell(value: object) -> str:
    """Return a typed cell as stripped text: 3.0 is "3"."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(value).strip(_BLANK)


def _collect_rows(rows: Iterable[Row], source: str) -> list[Row]:
    filled_rows, cells = [], 0
    for row in rows:
        cells += len(row[1])
        limits.TABLE_CELLS.check_count(cells, source)
        limits.TABLE_ROWS.check_count(row[0], source)
        if any(row[1]):
            filled_rows.append(row)
    return filled_rows


def _parse_delimited(text: IO[str], source: str) -> Iterator[Row]:
    csv.field_size_limit(limits.FILE_BYTES.maximum)
    sample = text.read(_SAMPLE_BYTES)
    if "\0" in sample:
        raise InputError(f"{source}: this is not UTF-8 text. Save it as 'CSV UTF-8' or .xlsx.")
    text.seek(0)
    delimiter = _detect_delimiter(
        [line[:_SAMPLE_BYTES] for line in islice(text, 100) if line.strip()]
    )
    text.seek(0)
    reader = _split_lines(_check_line_lengths(text, delimiter, source), delimiter)
    number = 1
    for cells in reader:
        cells = [cell.strip(_BLANK) for cell in cells]
        if not _is_comment(cells):
            yield number, cells
        number = reader.line_num + 1


def _check_line_lengths(text: IO[str], delimiter: str, source: str) -> Iterator[str]:
    for line in text:
        limits.TABLE_CELLS.check_count(line.count(delimiter), source)
        yield line


def _split_lines(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _is_comment(cells: list[str]) -> bool:
    """Match Excel's `sep=;` line, a code fence or a `# ` comment. A lone `#` is a header."""
    return bool(cells) and cells[0].startswith(("sep=", "# ", "##", "```"))


def _detect_delimiter(lines: list[str]) -> str:
    """Return the delimiter that gives most lines the same width, with space as a fallback."""
    lines = [line for line in lines if not _is_comment([line])]

    def count_consistent_lines(delimiter: str) -> int:
        widths = Counter(len(cells) for cells in _split_lines(lines, delimiter))
        return max((line_count for width, line_count in widths.items() if width > 1), default=0)

    best = max(_DELIMITERS[:-1], key=count_consistent_lines)
    best_count, space_count = count_consistent_lines(best), count_consistent_lines(" ")
    is_spaced = 2 * best_count < min(len(lines), space_count) and len(lines) < 2 * space_count
    return " " if is_spaced else best


def _read_workbook(stream: IO[bytes], source: str) -> list[Row]:
    import openpyxl

    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(stream).infolist())
        limits.FILE_BYTES.check_count(unpacked, source)
        with warnings.catch_warnings(action="ignore"):  # About styles, which are not used.
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            formulas = openpyxl.load_workbook(stream, read_only=True)
            sheets = {
                sheet.title: _collect_rows(_read_sheet(sheet, formulas[sheet.title]), source)
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            }
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError):
        raise InputError(
            f"{source}: this is not a readable xlsx workbook. Save it again as .xlsx or CSV."
        ) from None
    filled = {title: rows for title, rows in sheets.items() if rows}
    tables = {title: rows for title, rows in filled.items() if not _is_notes_sheet(rows)} or filled
    if len(tables) > 1:
        raise InputError(
            f"{source}: sheets {' and '.join(map(quote_value, list(tables)[:2]))} both hold data. "
            "Save the one to be analysed as a file of its own."
        )
    return next(iter(tables.values()), [])


def _read_sheet(values: Any, formulas: Any) -> Iterator[Row]:
    """Yield a sheet's stored values. Its `formulas` are parsed only as far as a blank value."""
    from openpyxl.cell.read_only import EMPTY_CELL

    for sheet in (values, formulas):
        sheet.reset_dimensions()  # Some programs store a wrong size.
    formula_rows = enumerate(formulas.iter_rows(), 1)
    for number, cells in enumerate(values.iter_rows(), 1):
        texts = [_format_workbook_cell(cell) for cell in cells]
        # A formula whose result is "" has the type of a string.
        if any(c.value is None and c.data_type == "n" and c is not EMPTY_CELL for c in cells):
            row = next(row for index, row in formula_rows if index == number)
            for index, (cell, formula) in enumerate(zip(cells, row, strict=True)):
                if cell.value is None and (cell.data_type, formula.data_type) == ("n", "f"):
                    texts[index] = UNCOMPUTED_FORMULA
        yield number, texts


def _format_workbook_cell(cell: Any) -> str:
    """Return the displayed text: a number formatted as 00000 keeps its leading zeros."""
    text = format_cell(cell.value)
    if cell.data_type == "n" and text.isdigit() and re.fullmatch("00+", cell.number_format):
        return text.zfill(len(cell.number_format))
    return text


def _is_notes_sheet(rows: list[Row]) -> bool:
    """Return whether a sheet has under three rows, or only phrases with one to a row."""
    return len(rows) < 3 or (
        all(sum(map(bool, cells)) == 1 for _, cells in rows)
        and any(" " in "".join(cells) for _, cells in rows[1:])
    )
