"""NEXUS alignments, with the haplotype counts that PopART and DnaSP add.

The NEXUS parsers of DendroPy and Biopython loop over letters, at up to 100 times the cost of FASTA.
"""

import re
from dataclasses import replace
from itertools import takewhile
from typing import IO

import numpy as np

from popmc.errors import InputError
from popmc.io.cells import parse_integer
from popmc.io.text import quote_value
from popmc.theta.raw_data import IUPAC, RawLocus, check_size
from popmc.theta.reading.options import ReadOptions
from popmc.theta.reading.populations import select_population
from popmc.theta.reading.sequences import PROTEIN_HINT, encode_sequences, expand_haplotypes

_COMMENT = re.compile(r"\[[^\[\]]*\]")
_BLOCK = re.compile(r"(?is)\bbegin\s+(\w+)\s*;(.*?;)?\s*end(?:block)?\s*;")
_SETTING = re.compile(r"""(\w+)\s*=\s*["']?([^\s;"']+)""")
_BASE_SET = re.compile(r"(?i)[{(]([ACGT][ACGT ,]*)[})]")
_CODES = {frozenset(bases): code for code, bases in IUPAC.items()}
_WORD = re.compile(r"(?:'[^']*')+|[^\s;]+|[\n;]")
_TOKEN = re.compile(r"'([^']*)'|([^\s,']+)")


def read_nexus(text: IO[str], source: str, options: ReadOptions) -> RawLocus:
    """Read the one character matrix, with each haplotype repeated by its count if there is one."""
    content = uncommented = text.read().replace("\xa0", " ")
    for _ in range(3):  # Comments nest.
        uncommented = _COMMENT.sub("", uncommented)
    blocks = [(match[1].lower(), match[0]) for match in _BLOCK.finditer(uncommented + ";end;")]
    raw = encode_sequences(source, "NEXUS", _parse_matrix(blocks, source))
    if traits := dict(blocks).get("traits"):
        return _expand_traits(raw, traits, options.population)
    if re.search(r"(?i)\[\s*Hap#\s+Freq", content):
        counts = dict(re.findall(r"\[\s*([^\s:\[\]]+):\s+(\d+)", content))
        rows = _match_haplotypes(raw, {name: [count] for name, count in counts.items()})
        return expand_haplotypes(raw, rows[:, 0], "DnaSP's comment")
    if "geotags" in dict(blocks):
        raise raw.create_error("popmc does not read GEOTAGS. Give the counts in a TRAITS block.")
    return raw


def _parse_matrix(blocks: list[tuple[str, str]], source: str) -> list[tuple[str, str]]:
    """Return the (name, sequence) records of the DATA or CHARACTERS block among `blocks`."""

    def create_error(reason: str) -> InputError:
        return InputError(
            f"{source}: cannot read this as NEXUS ({reason}). "
            "Check that it is whole and aligned, or export it as FASTA."
        )

    matrices = [block for name, block in blocks if name in ("data", "characters")]
    if len(matrices) != 1 or len(parts := re.split(r"(?i);\s*matrix\b", matrices[0])) != 2:
        raise create_error("it does not have exactly one complete MATRIX")
    commands, rows = parts
    if re.search(r"(?i)\btranspose\b(?!\s*=\s*no)", commands):
        raise create_error("its MATRIX is transposed")
    declarations = _SETTING.findall(dict(blocks).get("taxa", "") + commands)
    settings = {key.lower(): value.lower() for key, value in declarations}
    if settings.get("datatype") == "protein":
        raise InputError(f"{source}: {PROTEIN_HINT}")
    row_count, site_count = (parse_integer(settings.get(key, "")) or 0 for key in ("ntax", "nchar"))
    check_size(row_count, site_count, source)
    unknown = {settings[key] for key in ("gap", "missing") if key in settings}
    is_interleaved = "interleave" in commands.lower() and settings.get("interleave") != "no"
    rows = _BASE_SET.sub(lambda bases: _CODES[frozenset(bases[1].upper()) - set(", ")], rows)
    sequences = _split_matrix(rows, site_count, is_interleaved)
    if len(sequences) != (row_count or len(sequences) or 1):
        raise create_error(f"it has {len(sequences)} sequences, expected NTAX={row_count}")
    match_character = "!" if "." in unknown else settings.get("matchchar", ".")[0].upper()
    table = {ord(symbol[0].upper()): "?" for symbol in unknown}
    first, records = next(iter(sequences.values())), []
    if match_character in first:
        raise create_error(f"its first sequence has the MATCHCHAR {match_character!r}")
    for name, letters in sequences.items():
        if len(letters) != site_count:
            found = f"sequence {quote_value(name)} has {len(letters)} sites"
            raise create_error(f"{found}, expected NCHAR={site_count}")
        if match_character in letters:
            pairs = zip(letters, first, strict=True)
            letters = "".join(base if own == match_character else own for own, base in pairs)
        records.append((name, letters.translate(table)))
    return records


def _split_matrix(matrix: str, site_count: int, is_interleaved: bool) -> dict[str, str]:
    """Return each name's letters, which end at `site_count` or, if interleaved, with the line."""
    sequences: dict[str, str] = {}
    words = takewhile(lambda word: word != ";", _WORD.findall(matrix))
    for label in filter(str.strip, words):
        name, letters = label[1:-1].replace("''", "'") if label[0] == "'" else label, ""
        for word in words:
            letters += word.strip()
            if len(letters) >= site_count or (is_interleaved and letters and word == "\n"):
                break
        sequences[name] = sequences.get(name, "") + letters.upper()
    return sequences


def _expand_traits(raw: RawLocus, block: str, population: str | None) -> RawLocus:
    """Apply PopART's TRAITS matrix, which counts each haplotype in each population."""

    def get_command(name: str) -> str:
        match = re.search(rf"(?is);\s*{name}\b(.*?);", block)
        return match[1] if match else ""

    def split_tokens(line: str) -> list[str]:
        return [quoted or bare for quoted, bare in _TOKEN.findall(line)]

    rows = [tokens for line in get_command("matrix").splitlines() if (tokens := split_tokens(line))]
    rows = [row for row in rows if [token.lower() for token in row] != ["end"]]  # No semicolon.
    if re.search(r"(?i)labels\s*=\s*no|nolabels", get_command("format")):
        rows = [[name, *row] for name, row in zip(raw.names, rows, strict=False)]
    counts = _match_haplotypes(raw, {name: row for name, *row in rows})
    if len(rows) > len(counts):
        raise raw.create_error(
            f"the TRAITS block has {len(rows)} rows for {len(counts)} sequences. Give each "
            "haplotype one sequence and one row."
        )
    labels = split_tokens(get_command("traitlabels"))
    if len(labels) != counts.shape[1]:
        labels = [str(index + 1) for index in range(counts.shape[1])]
    mask, name = select_population(labels, population, raw.source)
    raw = expand_haplotypes(raw, counts[:, mask].sum(axis=1), "the TRAITS block")
    return replace(raw, population=name)


def _match_haplotypes(raw: RawLocus, rows: dict[str, list[str]]) -> np.ndarray:
    """Return the (sequence, population) counts in `rows`, which are keyed by sequence name."""
    rows = {
        name.lower(): ["0" if cell == "?" else cell for cell in row] for name, row in rows.items()
    }
    width = max(map(len, rows.values()), default=0) or 1
    for name in raw.names:
        row = rows.get(name.lower(), [])
        if len(row) != width or not all(map(str.isdecimal, row)):
            raise raw.create_error(
                f"sequence {quote_value(name)} lacks its counts in the TRAITS block or frequency "
                f"comment. Give every haplotype {width} whole number(s) there."
            )
    return np.array([rows[name.lower()] for name in raw.names], float)
