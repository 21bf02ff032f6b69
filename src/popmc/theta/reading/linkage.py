"""Whether several loci share one genealogy. Only the user, or a simulator's file, can say."""

from dataclasses import replace

import numpy as np

from popmc import limits
from popmc.errors import InputError
from popmc.io.text import format_list, quote_value
from popmc.theta.raw_data import Alleles, RawLocus, check_size


def resolve_linkage(
    raw_loci: list[RawLocus], linkage: str | None, source: str
) -> tuple[list[RawLocus], str]:
    """Return unlinked loci, joining linked ones, and a clause that states the assumption."""
    first = raw_loci[0]
    for raw in raw_loci:
        if type(raw) is not type(first):
            raise raw.create_error(
                f"this holds {raw.kind} and {first.source} holds {first.kind}, "
                "whose θ have different units. Run them apart."
            )
        if len(raw.codes) < 2:
            raise raw.create_error("there is only one sample. θ needs at least two.")
    if len(raw_loci) == 1:
        return raw_loci, ""
    if linkage == "linked":
        return [_join_loci(raw_loci, source)], f", from {len(raw_loci):,} linked loci"
    if linkage is None and not all(raw.is_unlinked for raw in raw_loci):
        is_one_table = isinstance(first, Alleles) and raw_loci[-1].source == first.source
        names = (
            f" ({format_list([quote_value(s.get_column_name(0)) for s in raw_loci])})"
            if is_one_table
            else ""
        )
        raise InputError(
            f"{source}: there are {len(raw_loci):,} loci{names} and nothing to say whether they "
            'share a genealogy. Give `loci="linked"` (Y or mitochondrial) or `loci="unlinked"`.'
            + (" If a column is a count or an ID, name it 'count' or 'id'." if is_one_table else "")
        )
    limits.LOCI.check_count(len(raw_loci), source)
    return raw_loci, f", in {len(raw_loci):,} unlinked loci that share one θ"


def _join_loci(raw_loci: list[RawLocus], source: str) -> RawLocus:
    first = raw_loci[0]
    check_size(len(first.codes), sum(raw.codes.shape[1] for raw in raw_loci), source)
    codes = np.hstack([_match_rows(raw, first) for raw in raw_loci])
    is_one_file = all(raw.source == first.source for raw in raw_loci)
    columns = [
        raw.get_column_name(index)
        if is_one_file
        else f"{raw.get_column_name(index)} of {raw.source}"
        for raw in raw_loci
        for index in range(raw.codes.shape[1])
    ]
    length = None
    if any(raw.length for raw in raw_loci):
        length = sum(raw.length or raw.codes.shape[1] for raw in raw_loci)
    return replace(first, source=source, codes=codes, columns=columns, length=length)


def _match_rows(raw: RawLocus, first: RawLocus) -> np.ndarray:
    """Return the codes of `raw`, with rows matched by name to those of `first`."""
    if list(raw.names) == list(first.names):
        return raw.codes
    rows = {name: row for row, name in enumerate(raw.names)}
    unmatched = sorted(rows.keys() ^ set(first.names))
    if unmatched or not len(rows) == len(raw.names) == len(first.names):
        reason = (
            f"{quote_value(unmatched[0])} is in only one" if unmatched else "a name is repeated"
        )
        raise raw.create_error(
            f"its samples cannot be matched to those of {first.source}: {reason}. "
            "Linked loci need the same named samples, or one table with a column per locus."
        )
    return raw.codes[[rows[name] for name in first.names]]
