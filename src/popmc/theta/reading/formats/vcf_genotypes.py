"""The genotypes of VCF records as chromosomes. They must be haploid, or phased in one set."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from popmc import limits
from popmc.arrays import Bools
from popmc.errors import InputError
from popmc.io.text import quote_value

Calls = NDArray[np.int8]
"""(individual, copy): an index into REF and ALT, or −1 if missing."""

_ABSENT = -2
"""cyvcf2's code for a chromosome that an individual lacks."""
_PHASING_HINT = "Phase the genotypes first, with SHAPEIT or Beagle for example"


class GenotypeParser:
    """Parses records in order, and learns each individual's ploidy and phase set from them."""

    def __init__(self, source: str, individuals: list[str]) -> None:
        if not individuals:
            raise InputError(f"{source}: there are no samples. Give a VCF file with genotypes.")
        limits.SEQUENCES.check_count(len(individuals), source)
        self.source, self.individuals = source, individuals
        self.ploidy = np.zeros(len(individuals), int)
        self.phase_sets: dict[str, NDArray[np.object_]] = {}
        self.has_phased = self.has_diploid_alt = self.has_reference = self.has_missing = False

    def parse_record(self, record: Any) -> Calls:
        """Return the record's calls. Those that fail FORMAT/FT, or have no GT, are missing."""
        fields = record.FORMAT
        if "GT" not in fields:
            return np.full((len(self.individuals), 1), -1, np.int8)
        array = record.genotype.array()
        alleles, is_phased = array[:, :-1], array[:, -1] == 1
        if alleles.max() >= min(len(record.ALT) + 1, 127):
            raise self._create_error(
                record, None, "a genotype names an allele not in ALT. Correct it"
            )
        # A wholly missing genotype may be written as one dot, whatever its ploidy.
        ploidy = (alleles != _ABSENT).sum(axis=1) * (alleles >= 0).any(axis=1)
        is_changed = (ploidy * self.ploidy > 0) & (ploidy != self.ploidy)
        if is_changed.any():
            raise self._create_error(record, is_changed, "the ploidy changes. Keep one chromosome")
        self.ploidy = np.maximum(self.ploidy, ploidy)
        self.has_reference = self.has_reference or bool((alleles.max(axis=1) == 0).any())
        self.has_missing = self.has_missing or not ploidy.all()
        if "FT" in fields:
            alleles[~np.isin(_get_strings(record, "FT"), ["PASS", ".", ""])] = -1
        if alleles.shape[1] > 1:
            is_heterozygous = ((alleles != alleles[:, :1]) & (alleles != _ABSENT)).any(axis=1)
            if is_heterozygous.any():
                self._check_phase(record, is_heterozygous, is_phased)
            self.has_phased |= bool((is_phased & (ploidy > 1)).any())
            self.has_diploid_alt |= bool(alleles.max() > 0)
        return np.maximum(alleles, -1).astype(np.int8)

    def check_file(self) -> None:
        """Refuse what only shows once every record is parsed."""
        if not self.ploidy.any():
            raise InputError(f"{self.source}: no record has genotypes and passes FILTER. Add some.")
        if self.has_missing and not self.has_reference and np.count_nonzero(self.ploidy) > 1:
            raise InputError(
                f"{self.source}: every genotype has an ALT allele or is missing, as when files of "
                "one sample each are merged. Call the samples together, or merge them with "
                "bcftools merge --missing-to-ref."
            )
        if self.has_diploid_alt and not self.has_phased:
            raise InputError(
                f"{self.source}: every genotype is unphased and homozygous, as when haploids are "
                "called as diploids. Call them with ploidy 1, or phase them."
            )

    def flatten_calls(self, calls: Calls) -> NDArray[np.int8]:
        """Return one allele for each chromosome. Every record must have been parsed."""
        width = max(self.ploidy.max(), calls.shape[1])
        padded = np.full((len(self.ploidy), width), -1, np.int8)
        padded[:, : calls.shape[1]] = calls
        return padded[np.arange(width) < self.ploidy[:, None]]

    def list_chromosomes(self) -> list[str]:
        pairs = zip(self.individuals, self.ploidy, strict=True)
        return [f"{name} copy {copy + 1}" for name, ploidy in pairs for copy in range(ploidy)]

    def _check_phase(self, record: Any, is_heterozygous: Bools, is_phased: Bools) -> None:
        if (is_unphased := is_heterozygous & ~is_phased).any():
            raise self._create_error(
                record, is_unphased, f"the genotype is unphased. {_PHASING_HINT}"
            )
        # Phased genotypes that name no phase set form one set, here ".".
        current = np.full(len(self.individuals), ".", object)
        for field in {"PS", "PSL"} & set(record.FORMAT):
            names = [max(text.split(",")) or "." for text in _get_strings(record, field)]
            current = np.where(current == ".", np.array(names, object), current)
        previous = self.phase_sets.setdefault(record.CHROM, np.full(len(current), "", object))
        if (is_broken := is_heterozygous & (previous != "") & (previous != current)).any():
            raise self._create_error(
                record, is_broken, f"unphased between phase sets. {_PHASING_HINT}"
            )
        previous[is_heterozygous] = current[is_heterozygous]

    def _create_error(self, record: Any, mask: Bools | None, reason: str) -> InputError:
        location = f"{self.source}, position {record.POS}"
        if mask is not None:
            location += f", sample {quote_value(self.individuals[np.argmax(mask)])}"
        return InputError(f"{location}: {reason}.")


def _get_strings(record: Any, field: str) -> list[str]:
    """Return each individual's value of a FORMAT `field` as text, "." where missing."""
    values = record.format(field)
    if values.dtype.kind in "if":
        return [str(value) if value >= 0 else "." for value in values[:, 0]]
    return values.astype(str).tolist()
