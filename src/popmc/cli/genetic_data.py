"""What `popmc theta` and `popmc skyline` share: the options for their data and for real units."""

import argparse
from typing import TYPE_CHECKING

from popmc.cli.options import print_message

if TYPE_CHECKING:
    from popmc.theta.locus import Data

_DATA_OPTIONS = {
    "model": (
        "NAME",
        "jc69, hky or gtr, each with +g for gamma rates; stepwise, infinite-alleles, k-alleles or "
        "infinite-sites (default: by data; hky+g for DNA)",
    ),
    "loci": ("linked|unlinked", "whether several loci share one genealogy"),
    "locus_scales": ("A,B,…", "each unlinked locus's inheritance factor, as 0.25 for mtDNA"),
    "locus_rates": ("A,B,…", "each unlinked locus's relative mutation rate"),
    "population": ("NAME|all", "the population to analyse, if a file has several, or all pooled"),
    "empty_contigs": ("invariant|omit", "whether a VCF's contigs with no record were sequenced"),
    "sites": ("N", "full length of a sequence of which only the variable columns are given"),
    "kappa": ("X", "hky's ratio of transition to transversion rates (default: sampled)"),
    "rates": ("AC,AG,AT,CG,CT,GT", "gtr's exchange rates (default: sampled)"),
    "gamma_shape": ("X", "shape of the rate distribution of a +g model (default: sampled)"),
    "frequencies": ("A,C,G,T", "base frequencies for hky and gtr (default: estimated)"),
    "alleles": ("LO:HI", "range of possible alleles (default: unbounded, or those seen)"),
    "repeat_length": ("N", "motif length, if microsatellites are given as fragment lengths"),
    "matrix": ("FILE", "your own matrix of mutation probabilities, a row per parent allele"),
    "ancestral": ("NAME", "for infinite sites: the ancestral sequence's name, or 'ref' in a VCF"),
}
UNIT_OPTIONS = {
    "mutation_rate": ("MU", "mutations per generation: per site for alignments, else per locus"),
    "ploidy": ("1|2", "copies of a locus in an individual; needed with --mutation-rate"),
    "generation_time": ("YEARS", "also give times in years"),
}


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="+",
        metavar="DATA",
        help="FASTA, PHYLIP, NEXUS, Clustal, VCF, ms, .trees, GENEPOP, STRUCTURE or FSTAT files, "
        "or CSV, TSV or xlsx tables",
    )
    _add_group(parser, "the data and their model", _DATA_OPTIONS)


def add_unit_arguments(parser: argparse.ArgumentParser) -> None:
    _add_group(parser, "effective sizes, generations and years", UNIT_OPTIONS)


def read_data(args: argparse.Namespace) -> "Data":
    """Read the data and print what was assumed, so that the user can interrupt a wrong run."""
    from popmc.theta.reading import read

    data = read(args.data, **{name: getattr(args, name) for name in _DATA_OPTIONS})
    print_message("\n".join(data.notes))
    return data


def print_report(report: str, data: "Data") -> None:
    """Print a result's report, without the notes that `read_data` printed."""
    print_message(report.removeprefix("\n".join(data.notes)).removeprefix("\n").rstrip())


def _add_group(
    parser: argparse.ArgumentParser, title: str, options: dict[str, tuple[str, str]]
) -> None:
    group = parser.add_argument_group(title)
    for name, (metavar, description) in options.items():
        group.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=description)
