"""Program MARK's .inp files: a capture history, a frequency per group, any covariates, and `;`."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from popmc import limits
from popmc.errors import InputError
from popmc.io.cells import parse_integer
from popmc.io.tables import Table, parse_rows
from popmc.io.text import open_bytes, open_text, quote_value

Record = tuple[int, str, list[str]]
"""A line number, a capture history, and the values after it."""

_HEAD_BYTES = 1 << 16
_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)")
_FIRST_RECORD = re.compile(r"\s*(?:[\d.]{2,}|(?=\w*0)[0A-Z]{2,})(?:[ \t]+[-+.\d]+)+\s*;")
"""Also matches the dots and state letters of other MARK models, so that the error can name them."""
_RECORD = re.compile(r"[01]{2,}(?:\s+[-+.\deE]+)+\s*")


def is_mark_file(path: Path) -> bool:
    """Return whether the first text outside comments is a history, numbers and a semicolon."""
    with open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES).decode("utf-8-sig", "replace")
    return _FIRST_RECORD.match(_COMMENT.sub(" ", head)) is not None


def read_mark(path: Path) -> Table:
    """Return a table with the columns `ch` and `count`, and `group` if there are several."""
    records = _split_records(path)
    group_count = _count_groups([values for _, _, values in records])
    _check_frequencies(records, group_count, path)
    rows = [(0, ["ch", "count", "group"][: 2 + (group_count > 1)])]
    for _, history, values in records:
        for group, count in enumerate(values[:group_count], 1):
            if parse_integer(count) != 0:
                rows.append((len(rows), [history, count, f"group {group}"][: len(rows[0][1])]))
    table = parse_rows(str(path), rows)
    note = f"Read as a MARK file with {group_count} column(s) of frequencies."
    if covariate_count := len(records[0][2]) - group_count:
        note += f" The {covariate_count} after them were left out as individual covariates."
    return replace(table, notes=(note, *table.notes))


def _check_frequencies(records: list[Record], group_count: int, path: Path) -> None:
    """Refuse losses, and integer covariates: a table of groups would list each history once."""
    has_duplicates = len({history for _, history, _ in records}) < len(records)
    for number, _, values in records:
        frequencies = [value for value in values[:group_count] if parse_integer(value) != 0]
        if negative := [value for value in frequencies if value.startswith("-")]:
            raise InputError(
                f"{path}, line {number}: the frequency {negative[0]} marks a loss on capture, and "
                "the model assumes a closed population. Remove these animals, and add them "
                "to the estimate."
            )
        if has_duplicates and len(frequencies) > 1:
            raise InputError(
                f"{path}, line {number}: the numbers after the first could be frequencies of "
                "groups or individual covariates. Remove the covariates, or give each group's "
                "frequency a record of its own, with 0 for the other groups."
            )


def _split_records(path: Path) -> list[Record]:
    with open_text(path) as text:
        content = _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text.read())
    limits.TABLE_ROWS.check_count(content.count(";"), str(path))
    records: list[Record] = []
    for number, line in enumerate(content.split("\n"), 1):
        for record in filter(None, map(str.strip, line.strip("\x1a").split(";"))):
            history, *values = record.split()
            _, first_history, first_values = records[0] if records else (0, history, values)
            is_like_first = (len(history), len(values)) == (len(first_history), len(first_values))
            if not (_RECORD.fullmatch(record) and is_like_first):
                raise InputError(
                    f"{path}, line {number}: cannot read the MARK record {quote_value(record)}. "
                    f"Give {len(first_history)} digits of 0 or 1, then {len(first_values)} "
                    "number(s)."
                )
            records.append((number, history, values))
    return records


def _count_groups(rows: list[list[str]]) -> int:
    """Return how many leading columns are frequencies, which the file does not declare.

    Individual covariates need a record per animal, whose frequencies add up to 1.
    """
    values = np.array([[parse_integer(value) for value in row] for row in rows], float)
    is_individual = (np.abs(values).cumsum(axis=1) == 1).all(axis=0)
    if is_individual.any():
        return int(np.argmax(is_individual)) + 1
    is_integer = ~np.isnan(values).any(axis=0)
    return max(1, int(np.cumprod(is_integer).sum()))
