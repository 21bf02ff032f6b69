"""Choosing a mutation model for raw data, from the options and the kind of data. No file is parsed
here except the user's mutation matrix."""

from popmc.theta.models.alleles import choose_allele_model
from popmc.theta.models.dna import choose_dna_model
from popmc.theta.models.infinite_sites import choose_haplotype_model
from popmc.theta.models.labels import label_sequences
from popmc.theta.models.options import DataOptions
from popmc.theta.models.plausibility import check_not_collapsed, check_phased
from popmc.theta.models.selection import ModelSelection
from popmc.theta.models.two_alleles import choose_two_allele_model
from popmc.theta.raw_data import Alignment, Haplotypes, RawLocus, TwoAlleleSites


def choose_model(raw_loci: list[RawLocus], options: DataOptions) -> ModelSelection:
    """Return one model for unlinked loci that all hold the same kind of data."""
    if isinstance(raw_loci[0], TwoAlleleSites):
        return choose_two_allele_model(raw_loci, options)
    if isinstance(raw_loci[0], Alignment | Haplotypes):
        for raw in raw_loci:
            check_not_collapsed(raw)
            check_phased(raw)
        if options.model == "infinite-alleles":
            return choose_allele_model([label_sequences(raw) for raw in raw_loci], options)
    if isinstance(raw_loci[0], Alignment):
        return choose_dna_model(raw_loci, options)
    if isinstance(raw_loci[0], Haplotypes):
        return choose_haplotype_model(raw_loci, options)
    return choose_allele_model(raw_loci, options)
