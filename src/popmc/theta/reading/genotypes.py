"""Unphased genotypes, from any format, as a sample of chromosomes at each locus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from popmc import limits
from popmc.errors import InputError
from popmc.io.cells import MISSING, normalise_label
from popmc.io.text import format_list, quote_value
from popmc.theta.raw_data import Alleles, AlleleType, RawLocus
from popmc.theta.reading.options import ReadOptions
from popmc.theta.reading.populations import select_population

_MIN_SNP_PANEL_LOCI = 10
_MIN_EXPECTED_HETEROZYGOTES = 10


@dataclass(frozen=True, eq=False)
class Genotypes:
    """The genotypes of one file."""

    source: str
    format: str
    loci: Sequence[str]
    alleles: NDArray[np.object_]
    """(individual, locus, copy): labels, "" where missing."""
    populations: Sequence[str] = ()
    """Each individual's population, if the file gives it."""
    allele_type: AlleleType = None
    notes: tuple[str, ...] = ()


def split_genotypes(genotypes: Genotypes, options: ReadOptions) -> list[RawLocus]:
    """Return each locus's chromosomes. Diploid loci are unlinked, since their phase is unknown."""
    source, alleles, population = genotypes.source, genotypes.alleles, None
    if genotypes.populations:
        mask, population = select_population(genotypes.populations, options.population, source)
        alleles = alleles[mask]
    individual_count, locus_count, ploidy = alleles.shape
    limits.SEQUENCES.check_count(individual_count * ploidy, source)
    limits.LOCI.check_count(locus_count, source)
    if ploidy > 1:
        _check_diploids(replace(genotypes, alleles=alleles), options)
    is_typed = (alleles != "").sum(axis=(0, 2)) > 1
    if not is_typed.any():
        raise InputError(f"{source}: no locus has two known alleles. Check the genotypes.")
    notes = genotypes.notes
    if untyped := [
        quote_value(genotypes.loci[index]) for index in np.flatnonzero(~is_typed).tolist()
    ]:
        notes += (f"Left out loci with fewer than two known alleles: {format_list(untyped)}.",)
    names = [f"{source} chromosome {row + 1}" for row in range(individual_count * ploidy)]
    return [
        Alleles(
            source,
            genotypes.format,
            names,
            alleles[:, index].reshape(-1, 1),
            [genotypes.loci[index]],
            notes,
            is_unlinked=ploidy > 1,
            population=population,
            individual_count=individual_count,
            allele_type=genotypes.allele_type,
        )
        for index in np.flatnonzero(is_typed).tolist()
    ]


def decode_alleles(cells: NDArray[Any]) -> tuple[NDArray[np.object_], set[str]]:
    """Return `cells` as labels with "" for missing, and the set of labels.

    Missing is NA or the like, *, a negative number, 999 or 0. But 0 is an allele beside the allele
    1 if there is no third allele, or if a negative number already marks missing data.
    """
    codes, spellings = pd.factorize(cells.ravel())
    labels = [normalise_label(spelling) for spelling in spellings]
    negative = {label for label in labels if label.startswith("-") and label[1:].isdigit()}
    alleles = {label for label in labels if label.lower() not in MISSING} - negative - {"999", "*"}
    if not ("1" in alleles and (negative or alleles <= {"0", "1"})):
        alleles.discard("0")
    decoded = np.array([label if label in alleles else "" for label in labels], object)
    return decoded[codes].reshape(cells.shape), alleles


def _check_diploids(genotypes: Genotypes, options: ReadOptions) -> None:
    source, alleles = genotypes.source, genotypes.alleles
    if options.loci == "linked" and len(genotypes.loci) > 1:
        raise InputError(
            f"{source}: these are unphased genotypes, and linked loci need haplotypes. Give "
            '`loci="unlinked"`, or a table with a row per phased chromosome. If each column is a '
            "haploid locus, give the columns unrelated names."
        )
    pairs = [locus[(locus != "").all(axis=1)] for locus in alleles.swapaxes(0, 1)]
    counts = [np.bincount(pd.factorize(locus.ravel())[0]) for locus in pairs if len(locus)]
    expected = sum(n.sum() / 2 * (1 - np.sum((n / n.sum()) ** 2)) for n in counts)
    has_heterozygote = any((locus[:, 0] != locus[:, 1]).any() for locus in pairs)
    if expected >= _MIN_EXPECTED_HETEROZYGOTES and not has_heterozygote:
        raise InputError(
            f"{source}: every genotype is homozygous, as when haploids or inbred lines are coded "
            "as diploids. Give a table with one allele per individual and locus."
        )
    known_counts = (alleles != "").sum(axis=2)
    single_counts = (known_counts == 1).sum(axis=0) * (known_counts == 2).any(axis=0)
    if single_counts.sum() > 1 and not any((locus[:, 0] == locus[:, 1]).any() for locus in pairs):
        raise InputError(
            f"{source}, locus {quote_value(genotypes.loci[int(single_counts.argmax())])}: some "
            "genotypes have one allele and none is homozygous, as in GeneMapper's tables. Write a "
            "homozygote's allele twice, and an incomplete genotype as wholly missing."
        )
    labels = set(alleles.ravel()) - {""}
    is_snp_coded = labels == {"0", "1"} or (labels <= set("ACGT") and bool(labels & set("GT")))
    is_panel = sum(len(n) == 2 for n in counts) >= max(_MIN_SNP_PANEL_LOCI, 0.8 * len(counts))
    if (is_snp_coded or is_panel) and not options.has_explicit_model:
        raise InputError(
            f"{source}: these look like unphased SNP genotypes. SNPs are chosen for being "
            "variable, so θ would be far too high. Give phased sequences; or, if the loci were "
            "chosen without regard to variation, name a `model`."
        )
