"""Detecting a file's format from its content, and parsing it into raw data."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from popmc.errors import InputError
from popmc.io.spreadsheets import read_file_rows
from popmc.io.tables import parse_rows, read_table
from popmc.io.text import open_bytes, open_text
from popmc.theta.raw_data import RawLocus, Variants
from popmc.theta.reading.formats.alignments import read_clustal, read_fasta, read_phylip
from popmc.theta.reading.formats.genepop import parse_fstat, parse_genepop
from popmc.theta.reading.formats.ms import read_ms
from popmc.theta.reading.formats.nexus import read_nexus
from popmc.theta.reading.formats.structure import parse_structure
from popmc.theta.reading.formats.tree_sequence import read_tree_sequence
from popmc.theta.reading.formats.vcf import read_vcf
from popmc.theta.reading.genotypes import split_genotypes
from popmc.theta.reading.options import ReadOptions
from popmc.theta.reading.tables import read_table_loci
from popmc.theta.reading.tables.genotypes import fill_paired_header, fill_paired_names

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_HEAD_BYTES = 1 << 16
_START = rb"\A(?:\xef\xbb\xbf)?\s*"
_SIGNATURES = {
    "tskit": rb"\A\x89KAS",
    "xlsx": rb"\APK\x03\x04",
    "VCF": _START + rb"(?:##fileformat=VCF|(?:##.*\n)*#CHROM)",
    "NEXUS": _START + rb"(?i:#NEXUS)",
    "Clustal": _START + rb"(?:CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|Kalign)",
    "BCF": rb"\ABCF\x02",
    "BAM or SAM": rb"\A(?:BAM\x01|@(?:HD|SQ)\t)",
    "PLINK": rb"\A\x6c\x1b[\x00\x01]"
    + rb"|\A(?:\S+[ \t]+){4}[012][ \t]+(?:-9|[012])(?:[ \t]+[ACGT]){2}\s",
    "HapMap": _START + rb"rs#\s+alleles",
    "GENETIX": _START + rb"\d+\b.*\n\d+\b.*\n[A-Za-z].*\n\d+(?:[ \t]+\d{3})+\s*\n(?s:.*)\s\d{6}\s",
    "BayeScan": _START + rb"\[loci\]=",
    "fastsimcoal SFS": _START + rb"\d+ observations?\b",
    "MSF": rb"\bMSF: +\d+ +Type:",
    "MAF": _START + rb"##maf",
    "GFF": _START + rb"##gff",
    "XML": _START + rb"<(?:\?xml|beast)",
    "Newick": _START + rb"\(.*\).*;",
    "GenBank": _START + rb"LOCUS {3}",
    "EMBL": _START + rb"ID {3}.*;",
    "Stockholm": _START + rb"# STOCKHOLM",
    "MEGA": _START + rb"(?i:#mega)",
    "Arlequin": rb"(?im)^\s*\[Profile\]",
    "FASTQ": _START + rb"@.*\n.*\n\+",
    "GENEPOP": rb'(?im)\npop(?:[ \t][^,\n]*|_?\d+)?\n.*,"?[ \t]*(?:0|\d{2,6})(?:[ \t,]|$)',
    "ms": rb"(?m)^(?:\xef\xbb\xbf)?\s*(?://.*\s+[\[(tp]|segsites:)",
    "FASTA": _START + rb">|(?m:^[ \t]*>.*\s+[A-Za-z?-]{10})",
    "FSTAT": _START + rb"(?:\d+[ \t]+){3}[123][ \t]*\n(?:\S+|[A-Za-z].*)[ \t]*\n",
    # After the numbers of populations and loci come either the lengths of the loci, and then a
    # population's size and name; or that size and name, and then genotypes such as 14.17.
    "Migrate": _START
    + rb"(?:[a-z][ \t]+)?\d+[ \t]+\d+(?:[ \t].*)?\n"
    + rb"(?:(?:\(s)?\d[\d \t()s]*\n[\d \t]*\d[ \t]+[A-Za-z].*\n\S.{9}[ \t]*[A-Za-z?-]{4}"
    + rb"|\d+[ \t]+[A-Za-z].*\n.*[ \t]\d+[./]\d+\s)",
    "PHYLIP": _START + rb"\d+[ \t]+\d+[ \tA-Za-z]*\n\s*(?![\d.-]+[ \t]+[\d.-]{1,2}\s*(?m:$))\S",
}
_ALIGNMENT_READERS = {"FASTA": read_fasta, "PHYLIP": read_phylip, "Clustal": read_clustal}
_GENOTYPE_PARSERS = {"GENEPOP": parse_genepop, "FSTAT": parse_fstat}


def read_source(source: Source, options: ReadOptions) -> Sequence[RawLocus | Variants]:
    """Return the loci in one file or DataFrame."""
    if isinstance(source, pd.DataFrame):
        if not isinstance(source.columns, pd.RangeIndex):
            source = source.set_axis(fill_paired_names(list(map(str, source.columns))), axis=1)
        return read_table_loci(read_table(source), options)
    path = Path(source)
    format = _detect_format(path)
    if format in (None, "xlsx"):
        rows = fill_paired_header(read_file_rows(path))
        if (genotypes := parse_structure(rows, path)) is not None:
            return split_genotypes(genotypes, options)
        return read_table_loci(parse_rows(str(path), rows), options)
    if format == "tskit":
        return [read_tree_sequence(path, options)]
    if format == "VCF":
        return read_vcf(path, options)
    with open_text(path) as text:
        if format == "ms":
            return read_ms(text, str(path), options)
        if format == "NEXUS":
            return [read_nexus(text, str(path), options)]
        if format in _ALIGNMENT_READERS:
            return [_ALIGNMENT_READERS[format](text, str(path))]
        if format in _GENOTYPE_PARSERS:
            return split_genotypes(_GENOTYPE_PARSERS[format](text, str(path)), options)
    raise InputError(
        f"{path}: popmc does not read the {format} format. Convert it to FASTA, VCF, GENEPOP or "
        "a table."
    )


def _detect_format(path: Path) -> str | None:
    with open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    head = re.sub(rb"\n\s+", b"\n", head)
    return next((name for name, start in _SIGNATURES.items() if re.search(start, head)), None)
