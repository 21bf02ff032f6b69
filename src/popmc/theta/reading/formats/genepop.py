"""GENEPOP and FSTAT, which write a genotype as two allele codes of 1 to 3 digits, with 0 missing.

Neither says whether a code is a repeat count, a fragment length or a mere label. Biopython's
GENEPOP parser is not used, because it misreads files whose loci differ in digits or ploidy.
"""

import re
from collections import Counter
from typing import IO

import numpy as np

from popmc import limits
from popmc.errors import InputError
from popmc.io.text import quote_value
from popmc.theta.reading.genotypes import Genotypes

Line = tuple[int, str]

_POP_LINE = re.compile(r"pop(?:\s[^,]*|_?\d+)?", re.IGNORECASE)
_INDIVIDUAL = re.compile(r"(.*?),([\d\s,]*|[^,]*)")
_DIGITS_BY_WIDTH = {2: 2, 3: 3, 4: 2, 6: 3}


def parse_genepop(text: IO[str], source: str) -> Genotypes:
    """Parse a title, locus names, and blocks of `name, genotypes` lines that begin with `Pop`."""
    lines = _read_lines(text)
    lines = lines[1:] if lines[0][0] == 1 else lines  # The title may be blank.
    starts = [i for i, (_, line) in enumerate(lines) if _POP_LINE.fullmatch(line)]
    if not starts:
        raise InputError(f"{source}: no 'Pop' line follows the loci. Check the GENEPOP layout.")
    header = [line for _, line in lines[: starts[0]]]
    blocks = [lines[i:j] for i, j in zip(starts, [*starts[1:], len(lines)], strict=True)]
    individuals = [_join_continuations(block[1:]) for block in blocks]
    rows = [(number, _split_individual(line)[1]) for b in individuals for number, line in b]
    loci = [name.strip() for line in header for name in line.split(",") if name.strip()]
    if len(loci) == 1 and rows and len(rows[0][1]) > 1:
        loci = loci[0].split()
    # By convention a population is named after its last individual.
    names = [
        block[0][1][3:].strip("_ \t") or _split_individual(block[-1][1])[0] for block in blocks
    ]
    if len(set(names) - {""}) < len(names):
        names = [str(number + 1) for number in range(len(names))]
    populations = [name for name, block in zip(names, individuals, strict=True) for _ in block]
    alleles = _parse_codes(rows, loci, None, source)
    return Genotypes(source, "GENEPOP", loci, alleles, populations, "codes")


def parse_fstat(text: IO[str], source: str) -> Genotypes:
    """Parse a line of four sizes, the locus names, and `population genotypes` lines."""
    (_, sizes), *lines = _read_lines(text)
    _, locus_count, _, digits = map(int, sizes.split()[:4])
    loci = [name for _, name in lines[:locus_count]]
    rows = [(number, line.split()) for number, line in lines[locus_count:]]
    alleles = _parse_codes([(number, row[1:]) for number, row in rows], loci, digits, source)
    return Genotypes(source, "FSTAT", loci, alleles, [row[0] for _, row in rows], "codes")


def _read_lines(text: IO[str]) -> list[Line]:
    lines = enumerate((line.strip().strip("\x1a") for line in text), 1)
    return [(number, line) for number, line in lines if line]


def _split_individual(line: str) -> tuple[str, list[str]]:
    """Return the name and the genotypes. Both may contain commas, and a spreadsheet adds quotes."""
    match = _INDIVIDUAL.fullmatch(line.replace('"', ""))
    return (match[1].strip(), match[2].replace(",", " ").split()) if match else ("", line.split())


def _join_continuations(lines: list[Line]) -> list[Line]:
    """Join each line that has no comma to the individual above it."""
    joined: list[Line] = []
    for number, line in lines:
        if "," in line or not joined:
            joined.append((number, line))
        else:
            joined[-1] = joined[-1][0], f"{joined[-1][1]} {line}"
    return joined


def _parse_codes(
    rows: list[tuple[int, list[str]]], loci: list[str], digits: int | None, source: str
) -> np.ndarray:
    """Return (individual, locus, copy) labels. Without `digits`, each locus's width gives them."""
    if not rows or not loci:
        raise InputError(f"{source}: there are no genotypes. Check that the file is whole.")
    limits.LOCI.check_count(len(loci), source)
    limits.TABLE_CELLS.check_count(len(rows) * len(loci), source)
    for number, codes in rows:
        if len(codes) != len(loci):
            raise InputError(
                f"{source}, line {number}: {len(codes)} genotypes, expected {len(loci)}. "
                "Give one for each locus, with 0 for missing."
            )
    alleles = np.full((len(rows), len(loci), 2), "", object)
    loci_by_width = {}
    for j, locus in enumerate(loci):
        typed = [
            (i, row[j]) for i, (_, row) in enumerate(rows) if row[j].strip("0") not in ("", "NA")
        ]
        widths = Counter(len(code) for _, code in typed)
        width = 2 * digits if digits else max(widths, key=widths.__getitem__, default=0)
        if width != 3 or all(code[0] != "0" for _, code in typed):
            loci_by_width[width] = locus
        for i, code in typed:
            size = digits or _DIGITS_BY_WIDTH.get(width)
            code = code.zfill(width) if digits else code  # FSTAT allows dropping leading zeros.
            if not (size and len(code) == width and code.isdecimal()):
                raise InputError(
                    f"{source}, line {rows[i][0]}, locus {quote_value(locus)}: {quote_value(code)} "
                    "is not a genotype like the others. Write each allele with the same number "
                    "of digits, as in 0912, and 0 for missing."
                )
            alleles[i, j] = code[:-size].lstrip("0"), code[-size:].lstrip("0")
    if {3, 4} <= loci_by_width.keys():
        raise InputError(
            f"{source}, locus {quote_value(loci_by_width[3])}: its genotypes have 3 digits and "
            "others have 4, as when a spreadsheet drops the zero of 0912. Restore the zeros; or, "
            "if it is haploid, write every allele in the file with 3 digits."
        )
    is_haploid = (alleles[:, :, 0] == "").all()
    return alleles[:, :, 1:] if is_haploid else alleles
