"""What a file holds before a mutation model is chosen: the readers' output, the models' input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from popmc import limits
from popmc.errors import InputError
from popmc.theta.mutation import BASES

IUPAC = {
    **{base: base for base in BASES},
    **{"N": "ACGT", "R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC"},
    **{"B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG"},
}
"""The bases that each letter stands for. A letter's code is its index here."""

UNKNOWN = 4
"""The code of a missing base, and of a missing state in a haplotype."""

MIN_FRAGMENT_LENGTH = 60
"""Base pairs. Two primers and a few repeats are longer, and few loci have as many repeats."""

AlleleType = Literal["repeats", "labels", "codes"] | None
"""What a format says about integer alleles. "codes" may be labels, repeat counts or lengths."""


@dataclass(frozen=True, eq=False)
class RawLocus:
    """Columns that are known to share one genealogy."""

    source: str
    """Their location, for messages."""
    format: str
    names: Sequence[str]
    """The rows' names, by which linked loci are joined."""
    codes: NDArray[Any]
    """(chromosome, column)."""
    columns: Sequence[object] | None = None
    """The columns' names or positions. None numbers them from 1."""
    notes: tuple[str, ...] = ()
    is_unlinked: bool = False
    """Whether the file's format implies that its loci are unlinked."""
    length: int | None = None
    """The full number of sites, if the file gives it beside the variable ones."""
    population: str | None = None
    """The population that was selected, or "all", if the file labels its populations."""
    individual_count: int | None = None
    """The number of individuals, if the file holds genotypes."""
    allele_type: AlleleType = None
    is_expanded: bool = False
    """Whether the file gave each distinct sequence once, with its count."""

    kind: ClassVar[str]
    row_noun: ClassVar[str] = "sequence"

    def get_column_name(self, index: int | np.integer[Any]) -> str:
        return str(index + 1 if self.columns is None else self.columns[int(index)])

    def create_error(self, reason: str) -> InputError:
        return InputError(f"{self.source}: {reason}")


class Alignment(RawLocus):
    """Codes index `IUPAC`."""

    kind = "DNA sequences"


class Haplotypes(RawLocus):
    """Codes are 0 (ancestral), 1 (derived) or `UNKNOWN`."""

    kind = "0/1 haplotypes"


class TwoAlleleSites(RawLocus):
    """Codes are 0, 1 or `UNKNOWN`, at sites that may mutate repeatedly. `length` is known."""

    kind = "two-allele sites"


class Alleles(RawLocus):
    """Codes are the alleles' labels, "" where missing. A column is a locus."""

    kind = "alleles"
    row_noun = "chromosome"


class Site(NamedTuple):
    """One VCF record or tree-sequence site."""

    position: object
    alleles: Sequence[str]
    genotypes: NDArray[Any]
    """(chromosome,): an index into `alleles`, or −1 if missing."""
    ancestral: str | None


@dataclass(frozen=True, eq=False)
class Variants:
    """The sites of one contig, which a model may encode as an alignment or as 0/1 haplotypes."""

    source: str
    format: str
    names: Sequence[str]
    sites: Sequence[Site]
    notes: tuple[str, ...] = ()
    length: int | None = None
    """The number of sites covered, if the file gives it."""
    is_discrete: bool = True
    """Whether positions are whole base pairs, and not rounded or real-valued."""
    is_recurrent: bool = False
    """Whether the file records several mutations at one site."""
    population: str | None = None


def check_size(sequence_count: float, site_count: float, source: str) -> None:
    """Refuse a locus past the limits, before it is allocated."""
    limits.SEQUENCES.check_count(sequence_count, source)
    limits.SITES.check_count(site_count, source)
    limits.BASES.check_count(sequence_count * site_count, source)
