"""What a VCF record says about each position: substitutions, an indel, or a reference block."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from popmc.theta.mutation import BASES
from popmc.theta.raw_data import Site

_PLACEHOLDERS = frozenset({"*", "<*>", "<NON_REF>", "<X>"})
"""ALT values that are no allele of their own: a deletion recorded upstream, or any other base."""


class Record(NamedTuple):
    position: int
    end: int
    """INFO/END, or else `position`."""
    alleles: Sequence[str]
    calls: NDArray[np.int8]
    ancestral: str
    """INFO/AA, or "" if it is unknown."""

    @property
    def is_invariant(self) -> bool:
        return _PLACEHOLDERS.issuperset(self.alleles[1:])

    @property
    def is_block(self) -> bool:
        """Whether this is a gVCF block of reference positions."""
        return self.end > self.position and self.is_invariant


def measure_coverage(records: list[Record]) -> int | None:
    """Return the number of positions covered, or None if `records` are only selected sites.

    In an all-sites file or a gVCF, most positions are invariant and follow another position.
    """
    covered = invariant = run_count = 0
    end = -1
    for record in sorted(records, key=lambda record: record.position):
        last = record.end if record.is_block else record.position + len(record.alleles[0]) - 1
        if (record.is_block and record.calls.max() < 0) or last <= end:
            continue
        added = last - max(end, record.position - 1)
        covered += added
        invariant += added * record.is_invariant
        run_count += record.position > end + 1
        end = last
    return covered if invariant and 2 * invariant >= covered >= 2 * run_count else None


def split_record(record: Record) -> Iterator[Site]:
    """Yield a single-base site for each substitution, and one more site for any other alleles."""
    position, _, alleles, calls, stated = record
    alleles = [allele.upper() for allele in alleles]
    reference, ancestral = alleles[0], stated.split("|")[0].upper()
    if record.is_block:
        # Blocks called in every sample are filled in as invariant sites. The others need columns,
        # and their bases are not recorded.
        if calls.min() < 0 == calls.max():
            for index in range(position, record.end + 1):
                yield Site(index, (BASES[index % 4],), calls, None)
        return
    if not reference.isalpha():  # Simulators may write 0 and 1, or mutation numbers.
        yield Site(position, alleles, calls, ancestral)
        return
    is_aligned = [len(allele) == len(reference) and allele.isalpha() for allele in alleles]
    if len(reference) == 1 and all(is_aligned):
        yield Site(position, alleles, calls, ancestral)
        return
    for offset, base in enumerate(reference):
        # An indel shares its first base with REF. Its other bases are unknown.
        bases = [
            allele[offset] if is_same_length or (offset == 0 and allele[0] == base) else ""
            for allele, is_same_length in zip(alleles, is_aligned, strict=True)
        ]
        if set(bases) - {base, ""} or record.is_invariant:
            is_stated = len(ancestral) == len(reference)
            yield _build_site(
                position + offset, bases, calls, ancestral[offset] if is_stated else None
            )
    others = [
        reference if is_same_length else "" if allele in _PLACEHOLDERS else allele
        for allele, is_same_length in zip(alleles, is_aligned, strict=True)
    ]
    if set(others) - {reference, ""}:
        yield _build_site(position, others, calls, _find_ancestral_indel(stated, others))


def _build_site(
    position: int, alleles: list[str], calls: NDArray[np.int8], ancestral: str | None
) -> Site:
    """Merge equal `alleles`, and make the calls of "" missing."""
    distinct = [allele for allele in dict.fromkeys(alleles) if allele]
    lookup = np.array([distinct.index(allele) if allele else -1 for allele in [*alleles, ""]])
    return Site(position, distinct, lookup[calls].astype(np.int8), ancestral)


def _find_ancestral_indel(stated: str, alleles: list[str]) -> str:
    """Read the 1000 Genomes form `AA|REF|ALT|IndelType`, whose alleles lack their first base."""
    ancestral, *fields = stated.upper().split("|")
    if len(fields) < 2 or not fields[0]:
        return ancestral
    return alleles[0] if ancestral == fields[0] else alleles[1] if ancestral == fields[1] else ""
