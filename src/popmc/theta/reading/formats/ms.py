"""The output of Hudson's ms, and of simulators that imitate it, such as scrm and SLiM."""

import re
from typing import IO

import numpy as np

from popmc import limits
from popmc.errors import InputError
from popmc.theta.raw_data import Haplotypes, RawLocus, check_size
from popmc.theta.reading.options import ReadOptions
from popmc.theta.reading.populations import select_population
from popmc.theta.reading.sequences import encode_sequences

_RECOMBINATION = re.compile(
    r"\s(?:-r|--recombination)\s+(?!0*\.?0*\s)|initializeRecombinationRate\((?!0*\.?0*\))"
)
_SEPARATOR = re.compile(r"(?m)^[ \t]*//(?![ \t]*[A-Za-z]+[ (]).*$")
"""The line that begins a replicate. SLiM's comments start with the same two slashes."""


def read_ms(text: IO[str], source: str, options: ReadOptions) -> list[RawLocus]:
    """Return each replicate as an unlinked locus."""
    command, *replicates = _SEPARATOR.split(text.read())
    if not replicates:
        command, replicates = "", [command]
    limits.LOCI.check_count(len(replicates), source)
    if _RECOMBINATION.search(command) and not options.has_explicit_model:
        raise InputError(
            f"{source}: this was simulated with recombination, which popmc's models lack. "
            'Simulate without it, or name `model="infinite-sites"` to ignore it.'
        )
    declared = re.match(r"\s*.*?\S[ \t]+(\d+)[ \t]+\d+(\s|$)", command)
    n = int(declared[1]) if declared else None
    check_size(n or 0, 0, source)
    mask, population = select_population(_list_populations(command, n), options.population, source)
    raw_loci: list[RawLocus] = []
    for number, block in enumerate(replicates, 1):
        location = f"{source}, replicate {number}" if len(replicates) > 1 else source
        codes = _parse_replicate(block, location, n)
        codes = codes[mask] if population else codes
        names = [f"{location} row {row + 1}" for row in range(len(codes))]
        raw = Haplotypes(location, "ms", names, codes, is_unlinked=True, population=population)
        raw_loci.append(raw)
    return raw_loci


def _list_populations(command: str, n: int | None) -> list[str]:
    """Return each haplotype's population, from the option `-I npop n1 n2 …` if it is there."""
    match = re.search(r"\s-I\s+(\d+)((?:[ \t]+\d+\b)+)", command)
    sizes = list(map(int, match[2].split()[: int(match[1])])) if match else []
    if sum(sizes) != n:
        return []
    return [str(number) for number, size in enumerate(sizes, 1) for _ in range(size)]


def _parse_replicate(block: str, location: str, n: int | None) -> np.ndarray:
    """Return the (haplotype, site) codes, which end at the first line of words, such as SFS:."""
    match = re.search(
        r"(?s)segsites:\s*(\d+)\s*(?:positions:[^\n]*)?(.*?)(?:\n\s*[A-Za-z/#]|\Z)", block
    )
    if not match or (int(match[1]) == 0 and n is None):
        raise InputError(
            f"{location}: no haplotypes or sample size. Give ms's whole output, with -t."
        )
    site_count, rows = int(match[1]), match[2].split()
    check_size(n or 0, site_count, location)
    if site_count == 0:
        return np.zeros((n or 0, 0), np.uint8)
    if len(rows) != (n or len(rows)) or {len(row) for row in rows} != {site_count}:
        raise InputError(
            f"{location}: expected {n or 'some'} haplotypes of {site_count} sites, and found "
            f"{len(rows)} of up to {max(map(len, rows), default=0)}. Check that the file is whole."
        )
    return encode_sequences(location, "ms", ((str(i), row) for i, row in enumerate(rows, 1))).codes
