"""VCF files, through cyvcf2: a locus for each contig, with records split into single sites."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from popmc import limits
from popmc.errors import InputError
from popmc.io.text import format_list, open_text, quote_value
from popmc.theta.raw_data import Variants, check_size
from popmc.theta.reading.formats.vcf_genotypes import GenotypeParser
from popmc.theta.reading.formats.vcf_records import Record, measure_coverage, split_record
from popmc.theta.reading.options import ReadOptions


def read_vcf(path: Path, options: ReadOptions) -> list[Variants]:
    """Return the sites of each contig that has a record, or that was sequenced and has none."""
    source = str(path)
    contigs: dict[str, list[Record]] = {}
    filtered_count = 0
    with _open_vcf(path) as vcf:
        header = vcf.raw_header
        # Simulators write the ancestral allele as REF, and may put distinct sites at one position.
        is_simulated = re.search(r"(?m)^##source=(tskit|SLiM)", header) is not None
        parser = GenotypeParser(source, vcf.samples)
        for record_count, record in enumerate(vcf, 1):
            records = contigs.setdefault(record.CHROM, [])
            limits.LOCI.check_count(len(contigs), source)
            if record.FILTER:
                filtered_count += 1
                continue
            records.append(_convert_record(record, parser, is_simulated))
            check_size(records[-1].calls.size, record_count - filtered_count, source)
    parser.check_file()
    names = parser.list_chromosomes()
    notes = []
    if filtered_count:
        notes.append(f"Records that failed FILTER were left out: {filtered_count:,}.")
    lengths = {contig: measure_coverage(records) for contig, records in contigs.items()}
    if not any(lengths.values()):
        contigs = _add_empty_contigs(contigs, header, options, source, notes)
    loci = []
    for contig, records in contigs.items():
        location = f"{path}, chromosome {quote_value(contig)}" if len(contigs) > 1 else source
        length = lengths.get(contig)
        check_size(len(names), length or 0, location)
        records = [record._replace(calls=parser.flatten_calls(record.calls)) for record in records]
        sites = [site for record in records for site in split_record(record)]
        loci.append(Variants(location, "VCF", names, sites, tuple(notes), length, not is_simulated))
    return loci


@contextmanager
def _open_vcf(path: Path) -> Iterator[Any]:
    """Open a normalised copy, because htslib stops at a byte-order mark or an empty line."""
    import cyvcf2

    cyvcf2.cyvcf2.set_htslib_log_level(0)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".vcf") as copy:
        with open_text(path) as text:
            copy.writelines(_normalise_lines(text, str(path)))
        copy.flush()
        try:
            yield cyvcf2.VCF(copy.name)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # cyvcf2 raises bare Exceptions.
            part = "its header" if isinstance(error, OSError) else "a record"
            raise InputError(
                f"{path}: cannot read this as VCF: there is a fault in {part}. Check that it is "
                "whole, has tabs between columns, and has genotypes (GT)."
            ) from None


def _normalise_lines(text: IO[str], source: str) -> Iterator[str]:
    """Yield the non-empty lines, stripped. Lines that would crash cyvcf2 are refused."""
    column_count = 0
    for number, line in enumerate(map(str.strip, text), 1):
        if not line.strip("\x1a"):
            continue
        count = line.count("\t") + 1
        if column_count and line.startswith("#"):
            raise InputError(
                f"{source}, line {number}: a header line follows the column names, as when files "
                "are joined with cat. Join them with bcftools concat."
            )
        if column_count and count != column_count:
            raise InputError(
                f"{source}, line {number}: cannot read this VCF record, which has {count} columns, "
                f"expected {column_count}. Check that it is whole and has tabs between columns."
            )
        column_count = count if line.startswith("#CHROM") else column_count
        yield line + "\n"


def _convert_record(record: Any, parser: GenotypeParser, is_simulated: bool) -> Record:
    calls = parser.parse_record(record)
    ancestral = str(record.INFO.get("AA") or (record.REF if is_simulated else ""))
    alleles = [record.REF, *record.ALT]
    end = int(record.INFO.get("END") or record.POS)
    if "DP" in record.FORMAT:  # GATK calls 0/0 where there are no reads.
        calls[np.ravel(record.format("DP")) == 0] = -1
    return Record(record.POS, end, alleles, calls, ancestral)


def _add_empty_contigs(
    contigs: dict[str, list[Record]],
    header: str,
    options: ReadOptions,
    source: str,
    notes: list[str],
) -> dict[str, list[Record]]:
    """Add the declared contigs with no record, if they were sequenced, and say so in `notes`.

    Omitting invariant loci inflates θ. But a header usually declares the whole reference, so
    they count only if the user says so, or if `sites` is the declared length of every contig.
    """
    declared = {}
    for line in re.findall(r"(?m)^##contig=<(.*)>", header):
        fields = dict(re.findall(r"(\w+)=([^,]*)", line))
        declared[fields.get("ID", "")] = fields.get("length")
    empty = [contig for contig in declared if contig not in contigs]
    is_one_locus = options.loci != "unlinked" or (options.has_several_files and len(contigs) == 1)
    if not empty or (is_one_locus and options.empty_contigs != "invariant"):
        return contigs
    sites = [str(length) for length in options.sites or ()]
    is_whole = list(declared.values()) == sites or (
        len(sites) == 1 and set(declared.values()) - {None} == set(sites)
    )
    choice = options.empty_contigs
    if choice is None and is_whole and not options.has_several_files:
        choice = "invariant"
    if choice is None:
        raise InputError(
            f"{source}: {len(empty):,} declared contigs have no record "
            f"({format_list(list(map(quote_value, empty)))}). Give "
            '`empty_contigs="invariant"` if they were sequenced, or `empty_contigs="omit"` if not.'
        )
    verb = "were left out" if choice == "omit" else "count as invariant loci"
    notes.append(f"Declared contigs with no record {verb}: {len(empty):,}.")
    if choice == "omit":
        return contigs
    limits.LOCI.check_count(len(contigs) + len(empty), source)
    return {contig: [] for contig in declared} | contigs
