"""Writers of small input files, and a canonical form in which to compare what was read."""

import ast
import re

import numpy as np

_VCF_HEADER = """##fileformat=VCFv4.2
##INFO=<ID=AA,Number=1,Type=String,Description="">
##INFO=<ID=END,Number=1,Type=Integer,Description="">
##FORMAT=<ID=GT,Number=1,Type=String,Description="">
"""
_COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tann\tbob\n"


def format_fasta(rows):
    return "".join(f">s{i}\n{''.join(row)}\n" for i, row in enumerate(rows))


def format_vcf(*records, header="", field=("PS", "1", "Integer")):
    """Format lines of CHROM POS REF ALT INFO and two calls, whose second value is `field`."""
    lines = []
    for chrom, pos, ref, alt, info, *calls in map(str.split, records):
        keys = f"GT:{field[0]}" if ":" in calls[0] else "GT"
        lines.append("\t".join([chrom, pos, ".", ref, alt, ".", ".", info, keys, *calls]) + "\n")
    declaration = '##FORMAT=<ID={},Number={},Type={},Description="">\n'.format(*field)
    return _VCF_HEADER + declaration + header + _COLUMNS + "".join(lines)


def format_nexus(rows, before="", after="", datatype="dna"):
    matrix = "".join(f"Hap_{i} {row}\n" for i, row in enumerate(rows, 1))
    return (
        f"#NEXUS\n{before}begin data;\ndimensions ntax={len(rows)} nchar={len(rows[0])};\n"
        f"format datatype={datatype};\nmatrix\n{matrix};\nend;\n{after}"
    )


def list_columns(data):
    (locus,) = data.loci
    return sorted(map(tuple, np.repeat(locus.patterns, locus.repeats, axis=1).T.tolist()))


def summarise_loci(data):
    """Return each locus's model and data, in an order that does not depend on the format."""
    return [(locus.model_name, _sort_locus(locus)) for locus in data.loci]


def _sort_locus(locus):
    if hasattr(locus, "haplotypes"):
        return sorted(locus.haplotypes.tolist())
    if locus.sites == 1:
        return sorted(locus.patterns.tolist())
    return sorted(zip(locus.patterns.T.tolist(), locus.repeats.tolist(), strict=True))


def parse_hints(message, **placeholders):
    """Return the `name=value` hints of an error in order, with values such as N filled in."""
    return [
        {name: placeholders[value] if value in ("N", "NAME") else ast.literal_eval(value)}
        for name, value in re.findall(r"`(\w+)=([^`]+)`", message)
    ]
