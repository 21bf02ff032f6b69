"""Which of a table's columns is the count, and which are metadata."""

import re
from dataclasses import dataclass

from popmc.io.cells import is_comment_name, is_count_name, is_number, normalise_column_name
from popmc.io.columns import find_count_column, is_id_column, is_row_index
from popmc.io.tables import Table
from popmc.io.text import format_list, quote_value
from popmc.theta.reading.populations import PopulationSelection, select_population
from popmc.theta.reading.sequences import DNA_TEXT

LOCUS_NAME = re.compile(r"(locus|marker|gene)( ?id| name)?")
"""Names of a column that says which locus each row is about."""

SEQUENCE_NAME = re.compile(r"(haplotype|hap|sequence|seq|pattern)s?")
"""Names of a column that holds a whole sequence in each row, or else that sequence's label."""

_POPULATION_NAME = re.compile(
    r"(pop|population|deme|location|locality|region|country|species|group|colony|subpop(ulation)?"
    r"|(sampling )?site|popdata)( ?id| name| code)?"
)
_COUNT_HINT = "Name the counts 'count', with a row for each type, and any row numbers 'id'."
_TRAIT_NAME = re.compile(r"sex|age|date|year|lat(itude)?|lon(g|gitude)?|pop ?flag|locdata")


@dataclass(frozen=True)
class ColumnRoles:
    data: list[str]
    """In a table with a row per locus, the column of loci comes first."""
    count: str | None
    metadata: list[str]


def assign_roles(table: Table) -> ColumnRoles:
    """Return the count and the metadata, which are known by name. Every other column is data."""
    count = _choose_count_column(table)
    metadata = _find_metadata_columns(table, count)
    data = list(table.cells.columns.difference([count, *metadata], sort=False))
    if not data:
        raise table.create_error(
            f"no column holds alleles, only {format_list(list(map(quote_value, table.columns)))}. "
            "Name the column of data 'allele' or 'haplotype'."
        )
    first, last = normalise_column_name(data[0]), normalise_column_name(data[-1])
    if first == "allele" and LOCUS_NAME.fullmatch(last):
        data.reverse()
    return ColumnRoles(data, count, metadata)


def select_population_rows(table: Table, population: str | None) -> PopulationSelection:
    """Select by the population column that holds `population`, or else has the most labels."""
    columns = [
        table.cells[name].mask(table.mask_missing(name), "").tolist()
        for name in table.columns
        if _POPULATION_NAME.fullmatch(normalise_column_name(name))
    ]
    labels = max(
        columns,
        key=lambda c: (population in c, len(set(c) - {""})),
        default=[""] * len(table.cells),
    )
    return select_population(labels, population, table.source)


def _choose_count_column(table: Table) -> str | None:
    if not table.has_header:
        first = table.cells.iloc[:, 0]
        is_label = not first.map(is_number).all() or first.str.fullmatch("0[01]+").any()
        if len(table.columns) == 2 and is_label and first.is_unique:
            raise table.create_error(
                "without a header, the second column could be counts or alleles. "
                "Add a header such as allele,count or haplotype,count or id,allele."
            )
        return None
    name = find_count_column(table, table.columns, _COUNT_HINT)
    if name is not None:
        _check_count_column(table, name)
    return name


def _check_count_column(table: Table, name: str) -> None:
    rounding = min(len(table.cells) // 2, 2)
    if (
        "freq" in normalise_column_name(name)
        and abs(table.parse_counts(name).sum() - 100) <= rounding
    ):
        raise table.create_error(
            "these add up to about 100, so they could be percentages. θ needs the number of "
            "chromosomes of each type: give those in a column named 'count'.",
            column=name,
        )
    if table.repeated_header_row is not None:
        raise table.create_error(
            "the header appears again, as if a second table began. Give the rows of different "
            "loci a 'locus' column, or remove this row if they are one sample.",
            table.repeated_header_row,
        )


def _find_metadata_columns(table: Table, count_column: str | None) -> list[str]:
    """Return IDs, notes, proportions, populations, and empty columns."""
    names = table.columns
    is_empty = (table.cells.to_numpy() == "").all(axis=0)
    unused = [
        name
        for name, empty in zip(names, is_empty, strict=True)
        if name != count_column and (empty or _is_metadata(table, name))
    ]
    if names == ["", count_column]:
        return []  # pandas' value_counts leaves the alleles' column unnamed.
    if (
        names[0] not in (count_column, *unused)
        and len(names) > 1
        and _has_unnamed_id_column(table, count_column)
    ):
        unused.insert(0, names[0])
    return unused


def _is_metadata(table: Table, name: str) -> bool:
    key = normalise_column_name(name)
    if LOCUS_NAME.fullmatch(key):
        return False
    is_known = bool(_TRAIT_NAME.fullmatch(key) or _POPULATION_NAME.fullmatch(key))
    return is_known or is_id_column(table, name) or is_count_name(name) or is_comment_name(name)


def _has_unnamed_id_column(table: Table, count_column: str | None) -> bool:
    """Return whether the first column is an ID under an unknown name: a distinct word per row."""
    name, cells = table.columns[0], table.cells.iloc[:, 0]
    others = [other for other in table.columns[1:] if other != count_column]
    has_data = any(not _is_metadata(table, other) for other in others)
    names_haplotypes = has_data and SEQUENCE_NAME.fullmatch(normalise_column_name(name))
    if has_data and not count_column and normalise_column_name(name) == "label":
        return True
    if count_column and names_haplotypes and is_row_index(table, name, min_rows=2):
        return True
    if (has_data or not count_column) and is_row_index(table, name):
        raise table.create_error(
            "this could be row numbers or alleles. Name it 'id', or name the count 'count'.",
            column=name,
        )
    # With two columns these could be alleles, and in a few rows a locus's could all differ.
    is_large = min(len(cells) - 1, len(table.columns)) > 2
    return (
        bool(is_large or names_haplotypes)
        and cells.is_unique
        and not (
            LOCUS_NAME.fullmatch(normalise_column_name(name))
            or normalise_column_name(name) in ("allele", "alleles")
        )
        and not any(map(is_number, cells))
        and not all(map(DNA_TEXT.fullmatch, cells))
        and not cells.str.fullmatch(r"\d{1,3} ?[/| ] ?\d{1,3}").any()
    )
