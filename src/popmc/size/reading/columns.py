"""Assign each column a role: list, covariate, count or label. An ambiguous column is an error."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from popmc import limits
from popmc.arrays import Ints
from popmc.errors import InputError
from popmc.io.cells import normalise_column_name
from popmc.io.columns import (
    find_count_column,
    has_duplicate_rows,
    has_plain_count_name,
    is_id_column,
)
from popmc.io.tables import Table
from popmc.io.text import quote_value
from popmc.size.reading.indicators import ABSENT, PRESENT, classify_column, parse_memberships
from popmc.size.reading.numeric_columns import check_no_unnamed_count, create_covariate_error

ColumnNames = str | Iterable[str] | None
"""Column names, in a sequence or comma-separated. "none" selects none; None detects them."""

_COUNT_HINT = (
    'Name it with `count`, or give `lists` with `count="none"` `covariates="none"` if each row '
    "is a person."
)
MIN_LIST_SIZE_FOR_CHECK = 10
"""A list of at least this size is expected to have a singleton: someone on no other list."""

_COVARIATE_NAME = re.compile(
    r"(is )?(sex|gender|male|female|man|woman|age|adult|young|old|urban|rural)"
)


@dataclass(frozen=True)
class ColumnRoles:
    lists: tuple[str, ...]
    covariates: tuple[str, ...]
    count: str | None
    """None if each row is a person."""
    notes: tuple[str, ...]


def assign_roles(
    rows: Table, lists: ColumnNames, covariates: ColumnNames, count: str | None
) -> ColumnRoles:
    """Detect the roles: yes/no columns are lists, other text is a covariate, the count is named.

    An argument that is not None is exhaustive: no other column is given its role.
    """
    list_columns = resolve_column_names(rows, lists, "`lists`")
    covariate_columns = resolve_column_names(rows, covariates, "`covariates`")
    count_columns = resolve_column_names(rows, None if count is None else [count], "`count`")
    assigned = [*list_columns, *covariate_columns, *count_columns]
    if len(set(assigned)) < len(assigned):
        raise rows.create_error(
            "a column is named twice in `lists`, `covariates` and `count`. Drop one."
        )
    unassigned = [column for column in rows.columns if column not in assigned]
    if count is None:
        count_columns = _find_count_columns(rows, unassigned)

    kinds = {c: classify_column(rows, c) for c in unassigned if c not in count_columns}
    if numeric := [column for column, kind in kinds.items() if kind == "number"]:
        if count is None and not count_columns:
            check_no_unnamed_count(rows, numeric)
        if covariates is None:
            raise create_covariate_error(rows, numeric[0], kinds)

    notes = [
        f"Column {quote_value(c)} is the count."
        for c in count_columns
        if normalise_column_name(c) != "count"
    ]
    for column, kind in kinds.items():
        if kind == "list" and lists is None and not parse_memberships(rows, [column]).any():
            notes.append(f"Column {quote_value(column)} holds nobody, and was left out.")
        elif kind == "list" and lists is None:
            list_columns.append(column)
            limits.LISTS.check_count(len(list_columns), rows.source)
        elif kind == "text" and covariates is None:
            covariate_columns.append(column)
        else:
            if kind == "id" and not count_columns and count is None:
                _validate_unique_ids(rows, column)
            role = "labels the rows" if kind in ("id", "label") else "was not used"
            notes.append(f"Column {quote_value(column)} {role}.")

    limits.LISTS.check_count(len(list_columns), rows.source)
    if len(list_columns) < 2:
        description = (
            f"only one list, {quote_value(list_columns[0])}" if list_columns else "no list"
        )
        raise rows.create_error(
            f"found {description}, and the estimate needs two or more. Give each list a column "
            "of 0/1, yes/no or true/false."
        )
    roles = ColumnRoles(
        tuple(list_columns), tuple(covariate_columns), next(iter(count_columns), None), tuple(notes)
    )
    if count is None and roles.count is not None:
        _validate_count_column(rows, roles.lists, roles.count)
    if count is None and roles.count is None:
        _validate_individual_rows(rows, roles.lists)
    if lists is None:
        _validate_list_columns(rows, roles)
    return roles


def resolve_column_names(rows: Table, names: ColumnNames, parameter: str) -> list[str]:
    """Return the columns that `names` selects, matching exactly or else after normalisation."""
    if isinstance(names, str):
        names = [names] if names in rows.columns else names.split(",")
    columns = []
    for name in (str(name).strip() for name in names or ()):
        matches = (
            [name]
            if name in rows.columns
            else [
                c for c in rows.columns if normalise_column_name(c) == normalise_column_name(name)
            ]
        )
        if len(matches) == 1 and name:
            columns += matches
        elif name.lower() not in ("", "none"):
            raise InputError(
                f"{parameter}: {rows.source} has no column {quote_value(name)}. "
                f"Choose from {', '.join(rows.columns[:30])}."
            )
    return columns


def _find_count_columns(rows: Table, unassigned: list[str]) -> list[str]:
    # A column such as "number of samples" is an attribute of one person.
    candidates = [c for c in unassigned if "samples" not in normalise_column_name(c)]
    column = find_count_column(rows, candidates, _COUNT_HINT)
    return [] if column is None else [column]


def _validate_count_column(rows: Table, lists: tuple[str, ...], count: str) -> None:
    """Reject a detected count column that could be an attribute of one person per row."""
    memberships, row_counts = parse_memberships(rows, lists), rows.parse_counts(count, blank=0)
    is_plain, has_duplicates = has_plain_count_name(count), has_duplicate_rows(rows, count)
    if is_plain and not has_duplicates:
        return
    if (row_counts == memberships.sum(axis=1)).mean() >= 0.9:
        alternative = "the number of lists that each person is on"
    elif set(row_counts) == {ABSENT, PRESENT}:
        alternative = "a list"
    elif has_duplicates and not is_plain and any(c and is_id_column(rows, c) for c in rows.columns):
        alternative = "a fact about each person"
    else:
        return
    raise rows.create_error(
        f"this could be the count or {alternative}. {_COUNT_HINT}", column=count
    )


def _validate_individual_rows(rows: Table, lists: tuple[str, ...]) -> None:
    """Reject unique, unlabelled rows, which are probably cells whose count column is missing."""
    if len(rows.cells) >= 2 ** len(lists) - 1 and not rows.cells.duplicated().any():
        labels = [c for c in rows.columns if classify_column(rows, c) in ("id", "label")]
        if not labels:
            raise rows.create_error(
                "no two rows are alike, as in a table of counts, but there is no count column. "
                "Add one named 'count', or give `count=\"none\"` if each row is a person."
            )


def _validate_list_columns(rows: Table, roles: ColumnRoles) -> None:
    """Reject a detected list without singletons, which could be a covariate coded 0/1."""
    if len(roles.lists) < 3:
        return
    memberships = parse_memberships(rows, roles.lists)
    row_counts: Ints = np.ones(len(memberships), np.int64)
    has_count = np.ones(len(memberships), bool)
    if roles.count is not None:
        row_counts, has_count = (
            rows.parse_counts(roles.count, blank=0),
            ~rows.mask_missing(roles.count),
        )
    zero_is_unknown = (has_count & ~memberships.any(axis=1)).any()
    for j, column in enumerate(roles.lists):
        is_singleton = memberships[:, j] & (memberships.sum(axis=1) == 1)
        if row_counts[is_singleton].any() or (
            has_count[is_singleton].any() and not zero_is_unknown
        ):
            continue
        if row_counts @ memberships[:, j] >= MIN_LIST_SIZE_FOR_CHECK or _COVARIATE_NAME.fullmatch(
            normalise_column_name(column)
        ):
            raise rows.create_error(
                "nobody is on this list alone, so it could be a list or a covariate. "
                "Say which with `lists` or `covariates`.",
                column=column,
            )


def _validate_unique_ids(rows: Table, column: str) -> None:
    is_duplicate = rows.cells[column].duplicated().to_numpy() & ~rows.mask_missing(column)
    if is_duplicate.any():
        row = rows.cells.index[is_duplicate.argmax()]
        raise rows.create_error(
            f"{quote_value(rows.cells.at[row, column])} appears twice. Merge each person into "
            'one row; or give `count="none"` if these are different people, or `covariates` if it '
            "is one.",
            row,
            column,
        )
