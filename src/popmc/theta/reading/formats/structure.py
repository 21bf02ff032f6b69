"""STRUCTURE's input: a label, optional columns such as the population, and then the alleles.

The layout is declared in a separate parameter file, so it is inferred here. An individual takes
two rows, or one row with two columns per locus; an optional first line names the loci.
"""

from pathlib import Path

import numpy as np

from popmc.errors import InputError
from popmc.io.cells import MISSING, is_number
from popmc.io.header import is_header
from popmc.io.spreadsheets import Row
from popmc.io.text import quote_value
from popmc.theta.raw_data import MIN_FRAGMENT_LENGTH, AlleleType
from popmc.theta.reading.genotypes import Genotypes, decode_alleles
from popmc.theta.reading.tables.genotypes import match_pair

_SAMPLE_ROWS = 200
_MAX_HEADER_ROWS = 4
"""A title, locus names, recessive alleles and map distances."""
_MAX_LEADING_COLUMNS = 6
_NAMES_HINT = "Add a first line with the names of the loci, and nothing else."


def parse_structure(rows: list[Row], path: Path) -> Genotypes | None:
    """Return the genotypes, or None if `rows` are not laid out as STRUCTURE's are."""
    sample = [" ".join(cells).split() for _, cells in rows[:_SAMPLE_ROWS]]
    widths = [len(cells) for cells in sample]
    width = max(set(widths), key=lambda w: (widths.count(w), w), default=0)
    start = widths.index(width) if width > 1 else len(sample)
    if start > _MAX_HEADER_ROWS or len(sample) < start + 2 or not _is_data(sample[start:]):
        return None
    if any(_is_table_header(cells, rows[start][1]) for _, cells in rows[:start]):
        return None
    labels = [cells[0] for cells in sample[start:]]
    is_two_row = _is_paired(labels)
    loci, span = _find_locus_names(sample[:start], width, 1 if is_two_row else 2)
    has_suffix = bool({".str", ".stru"} & set(path.suffixes))
    has_names = len(loci) > (0 if has_suffix else 1)  # One word may be a title.
    if not is_two_row and not (has_names and _is_one_row_layout(sample[start:], width - span)):
        if has_suffix and not (start and widths[0] >= width - 1):
            raise InputError(
                f"{path}: with one row per individual, nothing says which columns are loci. If "
                f"they are diploid: {_NAMES_HINT} If haploid: add a header such as id,pop,L1,L2."
            )
        return None

    cells = _build_grid(rows[start:], width, is_two_row, str(path))
    leading_count = width - span if loci else _count_leading_columns(cells, str(path))
    if (cells[:, 0, :leading_count] != cells[:, -1, :leading_count]).any():
        raise InputError(
            f"{path}: the header names {len(loci)} loci, but more columns hold alleles. "
            "Name every locus, or remove the header."
        )
    data = cells[:, :, leading_count:]
    data = data.swapaxes(1, 2) if is_two_row else data.reshape(len(data), -1, 2)
    alleles, _ = decode_alleles(data)
    loci = loci or [f"locus {index + 1}" for index in range(alleles.shape[1])]
    populations = list(cells[:, 0, 1]) if leading_count > 1 else []
    roles = ["the individual", "the population", *["not data"] * leading_count][:leading_count]
    note = ", ".join(f"column {index} is {role}" for index, role in enumerate(roles, 1))
    notes = (f"{note.capitalize()}.",)
    return Genotypes(
        str(path), "STRUCTURE", loci, alleles, populations, _infer_type(alleles), notes
    )


def _is_data(rows: list[list[str]]) -> bool:
    """Return whether the first row ends in an allele, and is no header of an ordinary table."""
    last = rows[0][-1]
    return (is_number(last) or last.lower() in MISSING) and not is_header(rows[0], rows[1:])


def _is_table_header(cells: list[str], first_row: list[str]) -> bool:
    """Return whether `cells` name every column, unlike a line of locus names."""
    filled = [index for index, cell in enumerate(cells) if cell]
    return len(filled) > 1 and filled[0] == 0 and filled[-1] >= len(first_row) - 1 > 0


def _is_paired(labels: list[str]) -> bool:
    """Return whether nearly all labels come in runs of exactly two."""
    boundaries = np.flatnonzero([a != b for a, b in zip(["", *labels], [*labels, ""], strict=True)])
    run_lengths = np.diff(boundaries)
    # A few sorted repeat counts may come in pairs by chance.
    min_runs = 5 if labels[0].isdecimal() and 1 < int(labels[0]) < MIN_FRAGMENT_LENGTH else 2
    return len(run_lengths) >= min_runs and np.mean(run_lengths == 2) > 0.8


def _find_locus_names(rows: list[list[str]], width: int, step: int) -> tuple[list[str], int]:
    """Return the row of locus names, if any, and their column count at `step` columns each."""
    for names in sorted(rows, key=len, reverse=True):
        is_word = [name.isalpha() and name.islower() for name in names]
        is_title = any(is_word) and not all(is_word)
        pairs = [match_pair(names[index : index + 2]) for index in range(0, len(names), 2)]
        if step == 2 and all(pair and not pair["bare"] for pair in pairs) and len(names) > 2:
            names = names[::2]  # Both columns of each locus are named.
        if 0 < width - step * len(names) <= _MAX_LEADING_COLUMNS and not is_title:
            return names, step * len(names)
    return [], 0


def _is_one_row_layout(rows: list[list[str]], leading_count: int) -> bool:
    """Return whether `rows` are a label, population codes and alleles, and no table of haploids."""
    alleles = {cell for cells in rows for cell in cells[leading_count:]}
    if alleles <= {"0", "1"} or not all(is_number(a) or a.lower() in MISSING for a in alleles):
        return False
    populations = {cells[1] for cells in rows if len(cells) > 1}
    return leading_count == 1 or "1" in populations or populations.isdisjoint(alleles)


def _build_grid(rows: list[Row], width: int, is_two_row: bool, source: str) -> np.ndarray:
    """Return the cells with shape (individual, row, column)."""
    grid = [" ".join(cells).split() for _, cells in rows]
    for index, ((number, _), cells) in enumerate(zip(rows, grid, strict=True)):
        if len(cells) != width:
            raise InputError(
                f"{source}, row {number}: {len(cells)} values, expected {width} as in the other "
                "rows of this STRUCTURE file. Write -9 for a missing allele."
            )
        if is_two_row and (index ^ 1 == len(grid) or cells[0] != grid[index ^ 1][0]):
            raise InputError(
                f"{source}, row {number}: individual {quote_value(cells[0])} does not have two "
                "rows, as the others in this STRUCTURE file do. Add or remove a row."
            )
    return np.array(grid, object).reshape(-1, 1 + is_two_row, width)


def _count_leading_columns(cells: np.ndarray, source: str) -> int:
    """Count the label, population and flag columns, which agree between an individual's rows."""
    is_repeated = (cells[:, 0] == cells[:, 1]).all(axis=0)
    count = int(np.argmin(is_repeated))
    min_allele = min(_parse_codes(decode_alleles(cells[:, :, count:])[0]), default=0)
    for index in range(1, count or cells.shape[2]):
        codes = _parse_codes(cells[:, 0, index])
        if not count or (codes and min(codes) > 1 and max(codes) >= min_allele - 2):
            raise InputError(
                f"{source}: column {index + 1} could be a population or a locus at which every "
                f"individual is homozygous. {_NAMES_HINT}"
            )
    return count


def _parse_codes(cells: np.ndarray) -> list[int]:
    return [int(cell) for cell in set(cells.ravel()) if cell.isdecimal()]


def _infer_type(alleles: np.ndarray) -> AlleleType:
    """Return "codes" unless the integers are plausible repeat counts: STRUCTURE allows any."""
    codes = _parse_codes(alleles)
    is_repeats = codes and min(codes) > 1 and np.median(codes) < MIN_FRAGMENT_LENGTH
    return None if is_repeats else "codes"
