"""Refusals of a numeric column of unknown role, with the hint that fits the table's layout."""

from popmc.errors import InputError
from popmc.io.columns import is_id_column
from popmc.io.tables import Table
from popmc.io.text import format_list, quote_value


def check_no_unnamed_count(rows: Table, numeric: list[str]) -> None:
    """Refuse a table with no named count if one of the `numeric` columns could be the count.

    Rows that are distinct without a column are cells, and that column counts them. Rows that
    repeat but for an ID are people.
    """
    ids = [column for column in rows.columns if is_id_column(rows, column)]
    measurements = [c for c in numeric if 3 * rows.cells[c].nunique() > len(rows.cells)]
    candidates = [
        column
        for column in numeric
        if not rows.cells.drop(columns=[*ids, *measurements, column]).duplicated().any()
    ]
    if len(candidates) == 1:
        raise rows.create_error(
            "the rows look like cells, so this numeric column could be the count. "
            f'Give `count="{candidates[0]}"`.',
            column=candidates[0],
        )
    if candidates:
        raise rows.create_error(
            f"each row looks like a cell, and {format_list(list(map(quote_value, candidates)))} "
            "could each be the count. Name it with `count=NAME`. If each counts a group, give "
            "each group rows of its own."
        )
    if not any(ids):
        raise rows.create_error(
            f'this numeric column could be the count: if so, give `count="{numeric[0]}"`. If each '
            'row is a person, give `count="none"`.',
            column=numeric[0],
        )


def create_covariate_error(rows: Table, column: str, kinds: dict[str, str]) -> InputError:
    """Return the error for a numeric `column` that is not the count. `kinds` classifies each."""
    covariates = [name for name, kind in kinds.items() if kind == "text"]
    return rows.create_error(
        "this numeric column could be a covariate. Leave it out with "
        f'`covariates="{",".join(covariates) or "none"}"`, or make each value a level with '
        f'`covariates="{",".join([*covariates, column])}"`.',
        column=column,
    )
