"""Spreadsheet-like tables as raw data: sequences, genotypes, or a column of alleles per locus."""

from dataclasses import replace

import numpy as np
import pandas as pd

from popmc import limits
from popmc.arrays import Ints
from popmc.io.cells import MISSING, is_id_name, normalise_column_name
from popmc.io.tables import Table
from popmc.io.text import format_count, format_list, quote_value
from popmc.theta.raw_data import Alleles, RawLocus, check_size
from popmc.theta.reading.genotypes import split_genotypes
from popmc.theta.reading.options import ReadOptions
from popmc.theta.reading.sequences import encode_sequences
from popmc.theta.reading.tables import layout
from popmc.theta.reading.tables.genotypes import extract_genotypes
from popmc.theta.reading.tables.haplotypes import expand_match_characters, extract_sequences
from popmc.theta.reading.tables.roles import LOCUS_NAME, assign_roles, select_population_rows


def read_table_loci(table: Table, options: ReadOptions) -> list[RawLocus]:
    """Return one locus for a table of sequences, or one for each locus of alleles."""
    layout.check_header(table, options)
    layout.check_rows_are_not_sites(table)
    roles = assign_roles(table)
    is_selected, population = select_population_rows(table, options.population)
    body, notes = _extract_body(table, roles.data)
    notes += table.notes
    row_counts = is_selected * (table.parse_counts(roles.count) if roles.count else 1)
    is_missing = (body == "").all(axis=1).to_numpy()
    if missing_count := int(row_counts[is_missing].sum(dtype=float)):
        notes += (f"Left out {format_count(missing_count, 'sample')} with no data.",)
    is_used = (row_counts > 0) & ~is_missing
    if not is_used.any():
        raise table.create_error("every row is missing or has a count of 0. Give two samples.")
    body, row_counts = body[is_used], row_counts[is_used]
    layout.check_no_dates(table, body)

    if roles.metadata:
        names = format_list(list(map(quote_value, roles.metadata)), 8)
        notes += (f"Columns not used as data: {names}.",)
    if roles.count and normalise_column_name(roles.count) != "count":
        notes += (f"Column {quote_value(roles.count)} is the count.",)
    ids = next((c for c in roles.metadata if c and not roles.count and is_id_name(c)), None)
    is_long = len(roles.data) > 1 and LOCUS_NAME.fullmatch(normalise_column_name(roles.data[0]))
    build_loci = _build_long_format_loci if is_long else _build_loci
    raw_loci = build_loci(table, body, row_counts, ids, options)
    if len(raw_loci) > 1 and isinstance(raw_loci[0], Alleles):
        names = format_list([quote_value(raw.get_column_name(0)) for raw in raw_loci], 8)
        notes += (f"Loci: {names}.",)
    return [replace(raw, notes=raw.notes + notes, population=population) for raw in raw_loci]


def _extract_body(table: Table, columns: list[str]) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Return the data `columns` with "" for every spelling of missing, and any notes."""
    cells, notes = expand_match_characters(table.cells[columns].to_numpy())
    codes, values = pd.factorize(cells.ravel())
    values[[value.lower() in MISSING for value in values]] = ""
    cells = values[codes].reshape(cells.shape)
    return pd.DataFrame(cells, table.cells.index, columns, dtype=object), notes


def _build_loci(
    table: Table, body: pd.DataFrame, row_counts: Ints, id_column: str | None, options: ReadOptions
) -> list[RawLocus]:
    check_size(row_counts.sum(dtype=float), body.shape[1], table.source)
    rows = np.repeat(np.arange(len(body)), row_counts)
    if (genotypes := extract_genotypes(table, body)) is not None:
        layout.check_no_totals(table, body.iloc[:, 0])
        return split_genotypes(replace(genotypes, alleles=genotypes.alleles[rows]), options)
    names = [f"{table.source} row {row}" for row in body.index[rows]]
    if id_column:
        names = list(table.cells.loc[body.index, id_column])
    if (sequences := extract_sequences(table, body, options)) is not None:
        letters, notes = sequences
        records = zip((f"row {row}" for row in body.index), letters, strict=True)
        raw = encode_sequences(table.source, "table", records)
        check_size(len(rows), raw.codes.shape[1], table.source)
        sites = list(body.columns) if raw.codes.shape[1] == body.shape[1] > 1 else None
        codes = raw.codes[rows]
        return [replace(raw, names=names, codes=codes, columns=sites, notes=raw.notes + notes)]
    limits.LOCI.check_count(body.shape[1], table.source)
    layout.check_alleles(table, body, row_counts.max() > 1, options)
    return [
        Alleles(table.source, "table", names, body[[name]].to_numpy()[rows], [name])
        for name in body.columns
    ]


def _build_long_format_loci(
    table: Table, body: pd.DataFrame, row_counts: Ints, id_column: str | None, options: ReadOptions
) -> list[RawLocus]:
    """Split a table whose first data column names each row's locus."""
    loci = body.iloc[:, 0]
    layout.check_no_totals(table, loci)
    limits.LOCI.check_count(loci.nunique(), table.source)
    raw_loci = []
    for locus, rows in loci.groupby(loci, sort=False).indices.items():
        raw, *others = _build_loci(table, body.iloc[rows, 1:], row_counts[rows], id_column, options)
        if others or not locus or (body.shape[1] > 2 and raw.individual_count is None):
            raise table.create_error(
                f"with a column {quote_value(loci.name)}, give a locus and one allele or genotype "
                "in every row."
            )
        raw_loci.append(replace(raw, columns=[locus] if isinstance(raw, Alleles) else None))
    return raw_loci
