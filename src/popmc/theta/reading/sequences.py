"""From named strings of bases, or of 0 and 1, to a sample."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popmc.errors import InputError
from popmc.io.text import format_count, quote_value
from popmc.theta.raw_data import IUPAC, UNKNOWN, Alignment, Haplotypes, RawLocus, check_size
from popmc.theta.site_patterns import split_rows

DNA_TEXT = re.compile(f"[{''.join(IUPAC)}U?. -]+", re.IGNORECASE)

MATCH_CHARACTER_NOTE = "A dot was read as the first sequence’s letter."

_DOT, _INVALID = 254, 255
_MISSING = dict.fromkeys("N-?X~", UNKNOWN) | {".": _DOT}
_AMINO_ACIDS_ONLY = set("EFILPQ")
PROTEIN_HINT = "this looks like protein. popmc models DNA: give the nucleotide sequences."


def _build_lookup(codes: dict[str, int]) -> bytes:
    return bytes(codes.get(chr(byte).upper(), _INVALID) for byte in range(256))


_DNA = _build_lookup({letter: code for code, letter in enumerate(IUPAC)} | {"U": 3} | _MISSING)
_BINARY = _build_lookup({"0": 0, "1": 1} | _MISSING)


def encode_sequences(source: str, format: str, records: Iterable[tuple[str, str]]) -> RawLocus:
    """Encode (name, sequence) records as an alignment, or as haplotypes if they are 0/1."""
    names, lengths, joined = [], [], bytearray()
    lookup = None
    for name, letters in records:
        letters = "".join(letters.split())
        names.append(name)
        lengths.append(len(letters))
        check_size(len(names), len(letters), source)
        if lookup is None and (first := letters.upper().lstrip("".join(_MISSING))[:1]):
            lookup = _BINARY if first in "01" else _DNA
        row = letters.encode("ascii", "replace").translate(lookup or _DNA)
        if _INVALID in row or not letters.isascii():
            raise _create_letter_error(source, name, letters, lookup or _DNA)
        joined += row
    _check_lengths(source, names, lengths)
    codes = np.frombuffer(joined, np.uint8).reshape(len(names), -1)
    notes = _resolve_dots(codes) if _DOT in joined else ()
    if lookup is _BINARY:
        return Haplotypes(source, format, names, codes, notes=notes)
    first_rows = codes[split_rows(codes)[0]]
    if np.count_nonzero(first_rows > UNKNOWN) > max(10, np.count_nonzero(first_rows < UNKNOWN) / 2):
        raise InputError(f"{source}: a third of the letters are not bases, so {PROTEIN_HINT}")
    return Alignment(source, format, names, codes, notes=notes)


def expand_haplotypes(raw: RawLocus, counts: ArrayLike, origin: str) -> RawLocus:
    """Repeat each of the collapsed sequences by its count. `origin` says where counts are from."""
    check_size(np.sum(counts, dtype=float), raw.codes.shape[1], raw.source)
    rows = np.repeat(np.arange(len(raw.codes)), np.asarray(counts, int))
    note = f"{format_count(len(set(rows)), 'haplotype')} repeated by the counts in {origin}."
    names = [raw.names[row] for row in rows.tolist()]
    return replace(
        raw, names=names, codes=raw.codes[rows], notes=(*raw.notes, note), is_expanded=True
    )


def _create_letter_error(source: str, name: str, letters: str, lookup: bytes) -> InputError:
    site = next(i for i, c in enumerate(letters) if not c.isascii() or lookup[ord(c)] == _INVALID)
    location = f"{source}: sequence {quote_value(name)} has {letters[site]!r} at site {site + 1}"
    if lookup is _BINARY:
        return InputError(f"{location}. Haplotypes hold 0 and 1 only, one row per chromosome.")
    if sum(map(letters.upper().count, _AMINO_ACIDS_ONLY)) > len(letters) / 20:
        return InputError(f"{location}: {PROTEIN_HINT}")
    return InputError(f"{location}, which is no base or IUPAC code. Correct it, or write N.")


def _check_lengths(source: str, names: list[str], lengths: list[int]) -> None:
    if not any(lengths):
        raise InputError(f"{source}: there are no sequences in this file. Check that it is whole.")
    modal_length = Counter(lengths).most_common(1)[0][0]
    for name, length in zip(names, lengths, strict=True):
        if length != modal_length:
            others = "the others" if lengths.count(modal_length) == len(names) - 1 else "others"
            raise InputError(
                f"{source}: sequence {quote_value(name)} has {length} sites and {others} "
                f"{modal_length}. Align the sequences first."
            )


def is_match_character(dots: NDArray[np.bool_], repeated: NDArray[np.bool_]) -> bool:
    """Return whether dots copy the first row. They are then common; otherwise they are gaps.

    `repeated` marks where a later row spells out a known letter of the first.
    """
    return not dots[0].any() and bool(not repeated.any() or dots[1:].mean() > 0.5)


def _resolve_dots(codes: NDArray[np.uint8]) -> tuple[str, ...]:
    dots = codes == _DOT
    copies = is_match_character(dots, (codes[1:] == codes[0])[:, codes[0] < UNKNOWN])
    np.copyto(codes, codes[0].copy() if copies else np.uint8(UNKNOWN), where=dots)
    return (MATCH_CHARACTER_NOTE if copies else "A dot was read as a gap.",)
