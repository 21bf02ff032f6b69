"""Table rows that are sequences: one column of strings, or a column for each site."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from popmc.io.cells import is_number, normalise_column_name, normalise_label
from popmc.io.tables import Table
from popmc.io.text import quote_value
from popmc.theta.reading.options import ReadOptions
from popmc.theta.reading.sequences import DNA_TEXT, MATCH_CHARACTER_NOTE, is_match_character
from popmc.theta.reading.tables.roles import SEQUENCE_NAME

Sequences = tuple[list[str], tuple[str, ...]]
"""A string of letters for each row, and any notes."""

_BINARY = re.compile(r"[01?N -]+")
_ROUNDED = re.compile(r"1([.,][01]+)?[eE]\+?0*([5-9]|[1-9]\d+)")
_SAVED_AS_NUMBERS = (
    "haplotypes were saved as numbers, which loses leading zeros and last digits. "
    "Format the column as text (dtype=str in pandas) and enter them again."
)
_EXACT_DIGITS = 15
"""Spreadsheets round longer numbers."""


def expand_match_characters(
    cells: NDArray[np.object_],
) -> tuple[NDArray[np.object_], tuple[str, ...]]:
    """Replace dots by the first row's base, as published tables with a column per site intend."""
    if cells.shape[1] > 1 and all(cell.upper() in tuple("ACGTU") for cell in cells[:1].ravel()):
        dots = cells == "."
        if dots.any() and is_match_character(dots, cells[1:] == cells[0]):
            return np.where(dots, cells[0], cells), (MATCH_CHARACTER_NOTE,)
    return cells, ()


def extract_sequences(table: Table, body: pd.DataFrame, options: ReadOptions) -> Sequences | None:
    """Return the rows as strings of bases or of 0 and 1, or None if they are alleles."""
    if body.shape[1] == 1:
        return _extract_column_sequences(table, body.iloc[:, 0], options)
    for name in body.columns:
        if SEQUENCE_NAME.fullmatch(normalise_column_name(name)) or _is_lone_allele_column(
            name, body
        ):
            other = next(other for other in body.columns if other != name)
            raise table.create_error(
                f"what is this beside {quote_value(name)}? Name it 'count' or 'id', or remove it.",
                column=other,
            )
    codes, spellings = pd.factorize(body.to_numpy().ravel())
    letters = np.array([normalise_label(cell).upper() or "?" for cell in spellings], object)
    values = set(letters) - {"?"}
    if (
        not options.expects_alleles
        and (values & {"0", "1"})
        and values - {"0", "1", "N"}
        and all(value in "01" or not is_number(value) for value in values)
    ):
        invalid_index = np.argmax(~np.isin(letters, ["0", "1", "?"])[codes])
        row, column = divmod(int(invalid_index), body.shape[1])
        raise table.create_error(
            f"{quote_value(spellings[codes[invalid_index]])} is neither 0 nor 1. Correct it or "
            "drop the column.",
            body.index[row],
            body.columns[column],
        )
    is_binary = values - {"N"} <= {"0", "1"} and not options.expects_alleles
    if is_binary and options.loci == "unlinked" and not options.has_explicit_model:
        raise table.create_error(
            "0/1 columns could be one haplotype's sites or unlinked loci. "
            'Name `model="infinite-sites"` or `model="k-alleles"`.'
        )
    # A, B and C alone are as likely to be labels of alleles.
    has_bases = bool(values & {"G", "T"}) and values <= set("ACGTN")
    is_dna = options.expects_dna or (
        has_bases and not options.expects_alleles and options.loci != "unlinked"
    )
    if is_binary or (is_dna and all(len(v) == 1 and DNA_TEXT.match(v) for v in values)):
        return ["".join(letters[row]) for row in codes.reshape(body.shape)], ()
    return None


def _is_lone_allele_column(name: str, body: pd.DataFrame) -> bool:
    """Return whether `name` is the only allele column, so that no other can be a locus."""
    return (
        normalise_column_name(name) in ("allele", "alleles")
        and sum("allele" in normalise_column_name(c) for c in body.columns) == 1
    )


def _extract_column_sequences(
    table: Table, column: pd.Series, options: ReadOptions
) -> Sequences | None:
    cells = [cell.lstrip("'=").strip('"') for cell in column]  # How spreadsheets protect zeros.
    name, max_length = str(column.name), max(map(len, cells))
    is_named_sequence = (
        bool(SEQUENCE_NAME.fullmatch(normalise_column_name(name))) or options.expects_haplotypes
    )
    if _matches_majority(DNA_TEXT, cells) and (
        options.expects_dna or max_length >= (2 if is_named_sequence else 20)
    ):
        return (cells, ()) if not options.expects_labels else None
    for row, cell in zip(column.index, cells, strict=True):
        if _ROUNDED.fullmatch(cell):
            raise table.create_error(_SAVED_AS_NUMBERS, row, name)
    is_binary = all(map(_BINARY.fullmatch, cells))
    has_leading_zeros = any(len(cell) > 1 and cell[0] == "0" for cell in cells)
    is_long = max_length > 3 and not normalise_column_name(name).startswith("allele")
    if not (
        _matches_majority(_BINARY, cells)
        and (is_named_sequence or is_long or (has_leading_zeros and is_binary))
    ):
        return None
    if has_leading_zeros or not is_binary or min(map(len, cells)) == max_length:
        return cells, ()
    if max_length > _EXACT_DIGITS:
        raise table.create_error(_SAVED_AS_NUMBERS, column=name)
    note = "Haplotypes had lost their leading zeros, which were put back."
    return [cell.zfill(max_length) for cell in cells], (note,)


def _matches_majority(pattern: re.Pattern[str], cells: list[str]) -> bool:
    """Return whether most cells match, so that one mistyped cell cannot change the data type."""
    return 2 * sum(pattern.fullmatch(cell) is not None for cell in cells) > len(cells)
