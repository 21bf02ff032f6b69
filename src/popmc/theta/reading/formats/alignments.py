"""FASTA, PHYLIP and Clustal, through Biopython."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import IO, Any

from popmc.errors import InputError
from popmc.io.text import quote_value
from popmc.theta.raw_data import RawLocus, check_size
from popmc.theta.reading.sequences import encode_sequences, expand_haplotypes

_DOT = "\x01"
"""A substitute for the dot, which Biopython's PHYLIP readers refuse."""
_COUNT_TAG = re.compile(r"(?i)(?:;size|(?<![^\W_])(?:count|freq|frequency|n))=(\d+)(?![.,]?\d)")


def read_fasta(text: IO[str], source: str) -> RawLocus:
    """Read FASTA. If every title has a tag such as `;size=14`, the sequences are collapsed."""
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    tags = []

    def iter_records() -> Iterator[tuple[str, str]]:
        lines = (line.lstrip() for line in text if not line.startswith((";", "#", "\x1a")))
        for title, letters in SimpleFastaParser(line for line in lines if line):
            tags.append(_COUNT_TAG.search(title))
            yield (title.split() or [""])[0], letters

    raw = encode_sequences(source, "FASTA", iter_records())
    counts = [int(tag[1]) for tag in tags if tag]
    if counts and not all(tags):
        raise raw.create_error(
            f"sequence {quote_value(raw.names[tags.index(None)])} has no count in its title, and "
            "others do. Give every title a tag such as ;size=1, or none."
        )
    return expand_haplotypes(raw, counts, "their titles") if counts else raw


def read_phylip(text: IO[str], source: str) -> RawLocus:
    """Read PHYLIP in whichever of its four dialects gives the declared shape."""
    from Bio.AlignIO import PhylipIO

    header, content = _read_content(text).split("\n", 1)
    shape = [int(number) for number in header.split()[:2]]
    check_size(shape[0], shape[1], source)
    content = f"{shape[0]} {shape[1]}\n{content.lstrip().replace('.', _DOT)}"
    relaxed, sequential = PhylipIO.RelaxedPhylipIterator, PhylipIO.SequentialPhylipIterator
    parsers = [
        relaxed,
        PhylipIO.PhylipIterator,
        sequential,
        type("Both", (relaxed, sequential), {}),
    ]
    return _parse_alignment(content, parsers, shape, source, "PHYLIP")


def read_clustal(text: IO[str], source: str) -> RawLocus:
    from Bio.AlignIO.ClustalIO import ClustalIterator

    # Biopython requires a consensus line to have its trailing spaces.
    content = re.sub(r"(?m)^ [ *:.]+$", "", _read_content(text))
    return _parse_alignment(content, [ClustalIterator], None, source, "Clustal")


def _read_content(text: IO[str]) -> str:
    return "\n".join(line.rstrip().replace("\xa0", " ") for line in text).strip() + "\n"


def _parse_alignment(
    content: str, parsers: list[Any], shape: list[int] | None, source: str, format: str
) -> RawLocus:
    reasons = []
    for parser in parsers:
        try:
            with warnings.catch_warnings(action="ignore"):
                alignment, *others = parser(io.StringIO(content))
        except UnicodeEncodeError as error:
            context = error.object[max(0, error.start - 10) : error.start + 10]
            reasons.append(f"{error.object[error.start]!r} in {context!r} is not a base")
            continue
        except Exception as error:  # Biopython's parsers raise many kinds.
            reason = " ".join(str(error).split())[:100]
            reasons.append(reason if reason and "unpack" not in reason else "unexpected layout")
            continue
        if others:
            reasons.append("it holds several alignments")
        elif shape in (None, [len(alignment), alignment.get_alignment_length()]):
            records = ((r.id.replace(_DOT, "."), str(r.seq).replace(_DOT, ".")) for r in alignment)
            return encode_sequences(source, format, records)
        else:
            reasons.append(f"the first line declares {shape} sequences and sites")
    raise InputError(
        f"{source}: cannot read this as {format} ({reasons[0]}). "
        "Check that it is whole and aligned, or export it as FASTA."
    )
