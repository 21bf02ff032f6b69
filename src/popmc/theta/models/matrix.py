"""A user's own mutation matrix, and which allele each of its rows stands for."""

import os
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from popmc import limits
from popmc.arrays import Floats, Ints
from popmc.errors import InputError
from popmc.io.cells import normalise_label
from popmc.io.spreadsheets import format_cell, read_file_rows
from popmc.io.text import quote_value
from popmc.theta.models.labels import Labels, get_sort_key
from popmc.theta.mutation import BASES, MutationModel, from_matrix

_ROW_SUM_TOLERANCE = 0.002
"""How far a row's sum may be from 1, as that of 0.333, 0.333, 0.333 is."""


@dataclass(frozen=True, eq=False)
class MutationMatrix:
    """A checked matrix, with its alleles' names if it gave them."""

    source: str
    model: MutationModel
    names: list[str] | None

    def order_as_bases(self) -> MutationModel:
        """Return the model with its states in the order A, C, G, T."""
        names = [name.upper() for name in self.names or BASES]
        if self.model.states != 4 or sorted(names) != list(BASES):
            raise InputError(f"{self.source}: DNA needs a 4 × 4 matrix over A, C, G and T.")
        order = np.argsort(names)
        return from_matrix(self.model.transition[np.ix_(order, order)])

    def map_labels_to_states(
        self, columns: list[Labels], bounds: tuple[int, int] | None
    ) -> dict[Labels, Ints]:
        """Return the matrix row of each label of each column."""
        names = self.names or self._infer_names(columns, bounds)
        for column in columns:
            for label in sorted(set(column.values) - set(names))[:1]:
                raise column.create_error(
                    f"allele {quote_value(label)} has no row in {self.source}. Add it to the "
                    "matrix."
                )
        return {column: np.array([names.index(v) for v in column.values]) for column in columns}

    def _infer_names(self, columns: list[Labels], bounds: tuple[int, int] | None) -> list[str]:
        size = self.model.states
        if bounds:
            if bounds[1] - bounds[0] + 1 != size:
                raise InputError(f"{self.source}: it has {size} rows. Make `alleles` span as many.")
            return [str(bounds[0] + row) for row in range(size)]
        observed = sorted(
            {value for column in columns for value in column.values}, key=get_sort_key
        )
        if len(observed) == size:
            return observed
        numbered = [[str(first + row) for row in range(size)] for first in (0, 1)]
        candidates = [names for names in numbered if set(observed) <= set(names)]
        if len(candidates) != 1:
            raise InputError(
                f"{self.source}: nothing says which of its {size} rows are the {len(observed)} "
                "alleles "
                'seen. Head its columns with the alleles\' names, or give `alleles="LO:HI"`.'
            )
        return candidates[0]


def read_matrix(matrix: Any) -> MutationMatrix:
    """Read a file, DataFrame or array whose row i is the distribution of a mutant of allele i."""
    if isinstance(matrix, str | os.PathLike):
        source, rows = str(matrix), [cells for _, cells in read_file_rows(Path(matrix))]
    else:
        source, rows = "`matrix`", _format_rows(matrix)
    names, body = _split_names(rows, source)
    limits.ALLELES.check_count(len(body), source)
    transition = np.array([[_parse_probability(cell, source) for cell in row] for row in body])
    for row in np.flatnonzero(np.abs(transition.sum(axis=1) - 1) > _ROW_SUM_TOLERANCE)[:1]:
        raise InputError(
            f"{source}: row {row + 1} of the matrix adds up to {transition[row].sum():g}. "
            "Give each parent allele a row of probabilities that add up to 1."
        )
    if not _is_irreducible(transition):
        raise InputError(
            f"{source}: some allele can never lead to some other, so there is no equilibrium to "
            "draw the ancestor from. Allow a path between every two."
        )
    return MutationMatrix(
        source, from_matrix(transition / transition.sum(axis=1, keepdims=True)), names
    )


def _format_rows(matrix: Any) -> list[list[str]]:
    rows = [
        [format_cell(cell) for cell in np.ravel(row)]
        for row in np.atleast_1d(np.asarray(matrix, object))
    ]
    if not isinstance(matrix, pd.DataFrame) or isinstance(matrix.columns, pd.RangeIndex):
        return rows
    header = [format_cell(name) for name in matrix.columns]
    if isinstance(matrix.index, pd.RangeIndex):
        return [header, *rows]
    return [
        header,
        *([format_cell(name), *row] for name, row in zip(matrix.index, rows, strict=True)),
    ]


def _split_names(rows: list[list[str]], source: str) -> tuple[list[str] | None, list[list[str]]]:
    """Return the allele names, if given above or also beside the matrix, and its cells."""
    rows = [cells for row in rows if len(cells := [cell for cell in row if cell]) > 1]
    header, *body = rows or [[]]
    size, widths = len(body), {len(row) for row in body}
    names = [normalise_label(name) for name in header[-size:]]
    rows_by_name = {normalise_label(row[0]): row[1:] for row in body}
    if size > 1 and len(set(names)) == size:
        if widths == {size} and len(header) == size:
            return names, body
        has_corner = len(header) == size + 1 and not header[0][0].isdigit()
        if (
            widths == {size + 1}
            and (len(header) == size or has_corner)
            and set(rows_by_name) == set(names)
        ):
            return names, [rows_by_name[name] for name in names]
    if size and widths == {size + 1} == {len(header)}:
        return None, rows
    raise InputError(
        f"{source}: this is not a square matrix. Give a row and a column for each allele, with "
        "no blank cell, and their names above if you wish."
    )


def _parse_probability(cell: str, source: str) -> float:
    try:
        value = float(Fraction(cell)) if "/" in cell else float(cell.replace(",", "."))
    except (ValueError, ZeroDivisionError):
        value = np.nan
    if not 0 <= value <= 1:
        raise InputError(
            f"{source}: {quote_value(cell)} is not a probability. Give values from 0 to 1."
        )
    return value


def _is_irreducible(transition: Floats) -> bool:
    reachability = np.eye(len(transition)) + (transition > 0)
    for _ in range(len(transition).bit_length()):
        reachability = np.minimum(reachability @ reachability, 1)
    return bool(reachability.all())
