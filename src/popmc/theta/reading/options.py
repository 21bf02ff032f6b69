"""What the readers are told about the data, for files that can be read in more than one way."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """The part of the user's options that bears on parsing. The defaults leave it to the file."""

    expects_dna: bool = False
    expects_haplotypes: bool = False
    expects_alleles: bool = False
    expects_labels: bool = False
    """Whether even a string of bases is only the name of an allele."""
    has_explicit_model: bool = False
    """Whether the user named a model, which overrides refusals of merely suspicious data."""
    has_several_files: bool = False
    loci: str | None = None
    population: str | None = None
    empty_contigs: str | None = None
    sites: tuple[int, ...] | None = None
