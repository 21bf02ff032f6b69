"""Refusals of tables whose cells only look like alleles: sites, totals, dates, coded genotypes."""

import re

import pandas as pd

from popmc.io.cells import is_number, is_total, normalise_column_name
from popmc.io.tables import Table
from popmc.io.text import format_list, quote_value
from popmc.theta.reading.options import ReadOptions
from popmc.theta.reading.tables.roles import SEQUENCE_NAME

_SITE_NAME = re.compile(r"(snp|site|pos|position|variant|rs)( ?id| name)?")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(rf"\d{{4}}-\d\d-\d\d( .*)?|\d\d?-{_MONTH}|{_MONTH}-\d\d", re.IGNORECASE)
_MAX_DISTINCT_ALLELE_ROWS = 7
"""A longer column of distinct numbers is more likely to label the rows."""
_TWO_TOKENS = re.compile(r"\W*([^\W_]+)[\W_]+([^\W_]+)\W*|([A-Z])([A-Z])")
_JOINED_CODES = re.compile(r"\d{4}|\d{6}|0*")


def check_header(table: Table, options: ReadOptions) -> None:
    """Refuse a table that needs a header to tell its samples and loci from anything else."""
    name, *others = table.columns
    cells = table.cells[name]
    if not table.has_header:
        if len(others) > 1 and cells.is_unique and _is_ambiguous_layout(table, options):
            raise table.create_error(
                "without a header, a column could be a population, a haploid locus or half of a "
                "diploid one. Add a header that names each column, such as id,pop,L1,L2, or "
                "id,pop,L1a,L1b,L2a,L2b for diploids, with pop only if there is such a column."
            )
    elif not others and not SEQUENCE_NAME.fullmatch(normalise_column_name(name)):
        is_like_cells = set(map(len, cells)) == {len(name)} and not any(map(is_number, cells))
        if is_like_cells and not normalise_column_name(name).startswith("allele"):
            raise table.create_error(
                f"{quote_value(name)} could be a header or the first sample. "
                "Head the column 'allele' or 'haplotype'."
            )


def check_rows_are_not_sites(table: Table) -> None:
    name = table.columns[0]
    cells = table.cells[name]
    is_label = cells.is_unique and cells.str.len().max() > 1
    if _SITE_NAME.fullmatch(normalise_column_name(name)) and len(table.columns) > 2 and is_label:
        raise table.create_error(
            "the rows look like sites, and popmc needs a row per chromosome. Transpose the "
            "table, or name this column 'id' if it labels chromosomes.",
            column=name,
        )


def check_no_totals(table: Table, column: pd.Series) -> None:
    for row, cell in column.drop_duplicates().items():
        if is_total(cell) or is_total(cell.split(" ")[0]):
            raise table.create_error(
                f"{quote_value(cell)} looks like the sum of other rows. Remove the row, or rename "
                "it.",
                row,
                str(column.name),
            )


def check_no_dates(table: Table, body: pd.DataFrame) -> None:
    for date in filter(_DATE.fullmatch, pd.unique(body.to_numpy().ravel())):
        row, column = (body == date).stack().idxmax()
        raise table.create_error(
            f"{quote_value(date)} is a date, as a spreadsheet makes of 12/14. Format the column as "
            "text and enter it again, or name it 'date' if it is not a locus.",
            row,
            column,
        )


def check_alleles(table: Table, body: pd.DataFrame, has_counts: bool, options: ReadOptions) -> None:
    """Refuse columns that would be misread as one allele per row. A named model waives most."""
    first = body.iloc[:, 0]
    check_no_totals(table, first)
    if body.shape[1] > 1:
        _check_no_text_among_numbers(table, body)
    if options.has_explicit_model:
        return
    _check_no_coded_genotypes(table, body)
    if body.shape[1] > 1:
        return
    name = normalise_column_name(body.columns[0])
    is_any_text = not (has_counts or name.startswith("allele") or any(map(is_number, first)))
    if is_any_text and first.is_unique:
        raise table.create_error(
            "this is no alignment, VCF or table of alleles that popmc knows. "
            "If it lists alleles, head the column 'allele'."
        )
    if SEQUENCE_NAME.fullmatch(name) and "1" in set(first) and not options.expects_alleles:
        raise table.create_error(
            "these numbers look like labels, not repeat counts. Give the haplotypes themselves, "
            'or name `model="infinite-alleles"` for labels.',
            column=body.columns[0],
        )


def _is_ambiguous_layout(table: Table, options: ReadOptions) -> bool:
    """Return whether a label is followed by a population's code, or by loci that may be diploid."""
    numbers = table.cells.apply(pd.to_numeric, errors="coerce")
    labels, codes = numbers.iloc[:, 0], numbers.iloc[:, 1]
    min_allele = numbers.iloc[:, 2:].where(numbers > 1).min(axis=None)
    if pd.isna(min_allele):  # 0/1 sites, bases or words
        return False
    has_population = codes.is_monotonic_increasing and (
        codes.iloc[0] == 1 or codes.max() < min_allele
    )
    has_labels = labels.isna().all() or len(labels) > _MAX_DISTINCT_ALLELE_ROWS
    return bool(has_population or (has_labels and options.loci != "linked"))


def _check_no_text_among_numbers(table: Table, body: pd.DataFrame) -> None:
    """Refuse a column of names beside numeric loci, which a model for labels would accept."""
    values = {name: set(body[name]) - {""} for name in body.columns}
    if any(cells and all(map(is_number, cells)) for cells in values.values()):
        for name, cells in values.items():
            if not any(map(is_number, cells)) and max(map(len, cells), default=0) > 2:
                raise table.create_error(
                    "this is text, and other loci are numbers. Name it 'id' or 'population', or "
                    "remove it. If it is a locus, number its alleles.",
                    column=name,
                )


def _check_no_coded_genotypes(table: Table, body: pd.DataFrame) -> None:
    values = {value.upper() for value in pd.unique(body.to_numpy().ravel())} - {""}
    for value in filter(re.compile(r"\d+([/|]\d+){2,}").fullmatch, values):
        raise table.create_error(
            f"{quote_value(value)} looks like a polyploid genotype. Give a row per chromosome."
        )
    matches = [_TWO_TOKENS.fullmatch(value) for value in values]
    token_counts = {len(set(match.groups()) - {None}) if match else 0 for match in matches}
    if (
        token_counts == {1, 2}  # homozygotes and heterozygotes
        or (body.shape[1] > 1 and values == {"0", "1", "2"})
        or (all(map(_JOINED_CODES.fullmatch, values)) and any(len(v) > 3 for v in values))
        or normalise_column_name(body.columns[0]) in ("genotype", "genotypes")
    ):
        raise table.create_error(
            f"{format_list(sorted(values))} look like unphased genotypes. Write both alleles with "
            "a slash, as in 12/14. If each cell is one haploid allele, name a `model`."
        )
