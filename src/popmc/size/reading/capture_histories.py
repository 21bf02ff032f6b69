"""Expand ticks and capture histories into one 0/1 indicator column per list."""

from dataclasses import replace

import pandas as pd

from popmc import limits
from popmc.io.cells import is_comment_name, is_count_name
from popmc.io.columns import is_id_column
from popmc.io.tables import Table
from popmc.io.text import quote_value
from popmc.size.reading.columns import ColumnNames, resolve_column_names
from popmc.size.reading.indicators import ABSENT, PRESENT, classify_column, parse_indicators

TICKS = ("x", "×", "✓", "✔", "✔\N{VARIATION SELECTOR-16}", "✅", "√")
UNTICKED = ("", "-", "–", "—")


def expand_indicators(rows: Table, covariates: ColumnNames, count: str | None) -> Table:
    """Return `rows` with 0/1 list columns; unchanged if any list has an explicit "no" or 0.

    In a table with explicit absences, a blank is a missing value and a ticked column is not a list.
    """
    assigned = resolve_column_names(rows, covariates, "`covariates`")
    assigned += resolve_column_names(rows, None if count is None else [count], "`count`")
    unassigned = [
        c for c in rows.columns if not (c in assigned or is_count_name(c) or is_comment_name(c))
    ]
    if any(
        classify_column(rows, c) == "list" and ABSENT in parse_indicators(rows, c)
        for c in unassigned
    ):
        return rows
    unassigned = [column for column in unassigned if not is_id_column(rows, column)]
    ticked = [column for column in unassigned if _is_ticked(rows, column)]
    if len(ticked) > 1 and rows.cells[ticked].isin(UNTICKED).any(axis=None):
        return _expand_ticks(rows, ticked)
    histories = [column for column in unassigned if rows.cells[column].str.fullmatch("[01]+").all()]
    return _expand_histories(rows, histories[0]) if len(histories) == 1 else rows


def _is_ticked(rows: Table, column: str) -> bool:
    text = rows.cells[column].str.lower()
    if {"x", "y"} <= set(text):  # two levels of a covariate, and not two ways to say yes
        return False
    return bool((text.isin(TICKS + UNTICKED) | (parse_indicators(rows, column) == PRESENT)).all())


def _expand_ticks(rows: Table, columns: list[str]) -> Table:
    cells, unticked = rows.cells.copy(), rows.cells[columns].isin(UNTICKED)
    cells[columns] = cells[columns].mask(unticked, "0").where(unticked, "1")
    note = "No list says no, so a blank or a dash was read as not being on that list."
    return replace(rows, cells=cells, notes=(*rows.notes, note))


def _expand_histories(rows: Table, column: str) -> Table:
    histories = rows.cells[column]
    lengths = histories.str.len()
    list_count = int(lengths.max())
    limits.LISTS.check_count(list_count, f"{rows.source}, column {quote_value(column)}")
    names = [f"{column}{i + 1}" for i in range(list_count)]
    if list_count < 2 or set(names) & set(rows.columns):
        return rows
    note = f"Column {quote_value(column)} was read as capture histories, with a digit for each list"
    if (lengths < list_count).any():
        # A spreadsheet strips every leading zero. If one is left, a short history is a typo.
        if histories.str.match("0.").any():
            row = lengths.index[(lengths != lengths.mode().max()).argmax()]
            cause = "the capture histories differ in length. Give each a digit for every list."
            raise rows.create_error(cause, row, column)
        note += ", and their leading zeros were restored"
    digits = list(map(list, histories.str.zfill(list_count)))
    cells = rows.cells.drop(columns=column).join(pd.DataFrame(digits, histories.index, names))
    return replace(rows, cells=cells, notes=(*rows.notes, note + "."))
