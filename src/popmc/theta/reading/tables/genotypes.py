"""Tables of diploid genotypes: cells such as 12/14, or two columns for each locus."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from popmc.io.cells import is_number, normalise_column_name
from popmc.io.header import MAX_TITLE_ROWS
from popmc.io.spreadsheets import Row
from popmc.io.tables import Table
from popmc.io.text import quote_value
from popmc.theta.reading.genotypes import Genotypes, decode_alleles

_GENOTYPE = re.compile(r"[\w.?*:-]+ ?[/|] ?[\w.?*:-]+|(?![01 -]+$)\d+ ?[ ,;:-] ?\d{2,}")
_SEPARATOR = re.compile(r" ?[/|] ?")
_OTHER_SEPARATOR = re.compile(r"(?<=\d) ?[,;:-] ?| ")
_GENERIC_STEM = re.compile(r".?|loc|locus|marker|str|ssr|msat|site|snp|gene|column")
_PAIR = re.compile(
    r"(?P<stem>.+?)( ?a,(?P=stem) ?b| 1,(?P=stem) 2| 0,(?P=stem) 1|,(?P=stem)( [12]| ?b)?"
    r"| (l|x|m|mat|maternal),(?P=stem) (r|y|p|pat|paternal)"
    r"|(?P<bare>(?<!\d)1,(?P=stem)2))"
)
_UNNAMED = re.compile(r"|Unnamed: \d+|\.\.\.\d+|X(\.\d+)?")
"""A blank column name, also as pandas, readr and R's read.csv complete it."""


def extract_genotypes(table: Table, body: pd.DataFrame) -> Genotypes | None:
    """Return the genotypes in the data columns `body`, or None if each cell is one chromosome."""
    values = set(body.to_numpy().ravel())
    if any(map(_GENOTYPE.fullmatch, values)):
        loci, cells = list(body.columns), _split_cells(table, body)
    elif not values <= {"0", "1", ""} and (
        columns := _match_column_pairs(table, list(body.columns))
    ):
        loci, cells = columns[::2], body[columns].to_numpy().reshape(len(body), -1, 2)
    else:
        return None
    alleles, labels = decode_alleles(cells)
    # No microsatellite has a single repeat, so alleles numbered from 1 are labels.
    return Genotypes(table.source, "table", loci, alleles, (), "codes" if "1" in labels else None)


def fill_paired_names(header: list[str]) -> list[str]:
    """Name the second column of each locus where it is blank, as in GenAlEx, or repeats the first.

    A single blank name is left as it is, since that column could be a count.
    """
    names = list(header)
    pairs = [
        index
        for index, (first, second) in enumerate(pairwise(header), 1)
        if not (_UNNAMED.fullmatch(first) or is_number(first))
        and (second == first or _UNNAMED.fullmatch(second))
    ]
    is_regular = all(step == 2 for step in np.diff(pairs))
    if is_regular and (len(pairs) > 1 or (pairs and header[pairs[0]] == header[pairs[0] - 1])):
        for index in pairs:
            names[index] = f"{header[index - 1]}.1"
    return names


def fill_paired_header(rows: list[Row]) -> list[Row]:
    """Return `rows` from the header on, if `fill_paired_names` completes it, or else as given."""
    top = rows[: MAX_TITLE_ROWS + 1]
    for index, ((number, cells), (_, below)) in enumerate(pairwise(top)):
        header = [*cells, *[""] * len(below)][: max(len(cells), len(below))]
        names = fill_paired_names(header)
        added = [j for j, name in enumerate(names) if name != header[j]]
        if any(map(is_number, cells)):
            continue
        if added and all(j < len(below) and is_number(below[j]) for j in added):
            return [(number, names), *rows[index + 1 :]]
        if len(cells) > 1 and all(cells):
            break
    return rows


def _split_cells(table: Table, body: pd.DataFrame) -> np.ndarray:
    """Return the (individual, locus, copy) alleles of cells that each hold two."""
    codes, values = pd.factorize(body.to_numpy().ravel())
    pairs = [_split_cell(value) for value in values]
    for code, pair in enumerate(pairs):
        if len(pair) != 2:
            row, column = divmod(int(np.argmax(codes == code)), body.shape[1])
            example = next(filter(_GENOTYPE.fullmatch, values))
            raise table.create_error(
                f"{quote_value(values[code])} is not a genotype like {quote_value(example)}. For "
                "diploids write both alleles in every cell, and remove columns that are not loci. "
                "For haploids remove loci with two copies.",
                body.index[row],
                body.columns[column],
            )
    return np.array(pairs, object)[codes].reshape(*body.shape, 2)


def _split_cell(cell: str) -> list[str]:
    if re.fullmatch(r"0*|-\d+|\*", cell):  # One code for a missing genotype.
        return [cell, cell]
    return (_SEPARATOR if _SEPARATOR.search(cell) else _OTHER_SEPARATOR).split(cell)


def match_pair(names: list[str]) -> re.Match[str] | None:
    """Match two column names that are the two copies of one locus."""
    return _PAIR.fullmatch(",".join(map(normalise_column_name, names)))


def _match_column_pairs(table: Table, columns: list[str]) -> list[str]:
    """Return `columns` in pairs such as vWA_1, vWA_2 or TH01, TH01.1; or none if they are not."""
    remaining = sorted(columns, key=normalise_column_name, reverse=True)
    pairs, unpaired = [], []
    while remaining:
        match = match_pair(remaining[:-3:-1])
        if match and (len(columns) > 2 or _is_lone_pair(match)):
            pairs.append((remaining.pop(), remaining.pop()))
        else:
            unpaired.append(remaining.pop())
    if unpaired and len(pairs) >= max(2, len(unpaired)):
        raise table.create_error(
            "most columns come in pairs, as unphased genotypes do, and this one has no partner. "
            "Remove it or name its partner. If each column is a haploid locus, rename the pairs.",
            column=unpaired[0],
        )
    pairs.sort(key=lambda pair: columns.index(pair[0]))
    return [] if unpaired else [column for pair in pairs for column in pair]


def _is_lone_pair(match: re.Match[str]) -> bool:
    """Return whether a table's only two columns are one locus, unlike Ssa1, Ssa2 or L_1, L_2."""
    stem = match["stem"].strip()
    return stem.endswith("allele") or not (match["bare"] or _GENERIC_STEM.fullmatch(stem))
