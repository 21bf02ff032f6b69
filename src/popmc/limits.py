"""The largest inputs that popmc accepts. Each is checked before its memory is allocated."""

from dataclasses import dataclass

from popmc.errors import InputError


@dataclass(frozen=True)
class Limit:
    """The maximum of a count, its unit, and the hint for input that exceeds it."""

    maximum: int
    unit: str
    hint: str

    def check_count(self, count: float, location: str) -> None:
        """Raise `InputError` if `count` exceeds the maximum. `location` is a file or parameter."""
        if count > self.maximum:
            raise InputError(
                f"{location}: more than the limit of {self.maximum:,} {self.unit}. {self.hint}"
            )


_SUBSAMPLE_HINT = "Use a random subsample, which loses little."
_REGION_HINT = "Use a shorter region or fewer samples."
_TABLE_HINT = "Keep only the rows and columns to be analysed, or give counts."

# Files. Sizes are those after decompression.
FILE_BYTES = Limit(500_000_000, "bytes in a file", _REGION_HINT)
TABLE_CELLS = Limit(20_000_000, "cells in a table", _TABLE_HINT)
TABLE_ROWS = Limit(2_000_000, "rows in a table", _TABLE_HINT)

# popmc theta
SEQUENCES = Limit(20_000, "sequences", _SUBSAMPLE_HINT)
SITES = Limit(10_000_000, "sites", "Use a shorter region.")
BASES = Limit(200_000_000, "sequences × sites", _REGION_HINT)
ALLELES = Limit(500, "alleles", "Check for stray values, or narrow `alleles`.")
LOCI = Limit(1_000, "unlinked loci", "Use fewer loci.")
GRID_POINTS = Limit(10_000, "grid points", "Use a coarser grid.")

# popmc size
LISTS = Limit(10, "lists", "Merge or drop the smallest lists.")
CELLS = Limit(16_384, "combinations of lists and covariate levels", "Merge or drop levels.")

# Both
DRAWS = Limit(1_000_000_000, "draws", "Ask for fewer.")
THREADS = Limit(1_024, "threads", "Ask for no more than the machine has cores.")
