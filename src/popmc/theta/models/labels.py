"""One column of alleles, as its distinct labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from popmc import limits
from popmc.arrays import Ints
from popmc.errors import InputError
from popmc.io.cells import normalise_label, parse_integer
from popmc.io.text import quote_value
from popmc.theta.raw_data import UNKNOWN, Alleles, AlleleType, RawLocus


@dataclass(frozen=True, eq=False)
class Labels:
    """The alleles at one locus."""

    location: str
    values: list[str]
    """The distinct labels: whole numbers in order, then words in order."""
    codes: Ints
    """For each chromosome an index into `values`, or −1 if missing."""
    allele_type: AlleleType = None

    @classmethod
    def from_cells(cls, cells: np.ndarray, location: str, allele_type: AlleleType) -> "Labels":
        codes, spellings = pd.factorize(cells)
        labels = [normalise_label(cell) for cell in spellings]
        values = sorted(set(labels) - {""}, key=get_sort_key)
        limits.ALLELES.check_count(len(values), location)
        index = {value: code for code, value in enumerate(values)} | {"": -1}
        column = cls(
            location, values, np.array([index[label] for label in labels], int)[codes], allele_type
        )
        if np.sum(column.codes >= 0) < 2:
            raise column.create_error("fewer than two alleles are known. Remove the column.")
        return column

    @property
    def counts(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0])

    def parse_numbers(self) -> Ints | None:
        """Return the labels as integers, or None if one is not an integer."""
        numbers = [parse_integer(value) for value in self.values]
        return None if None in numbers else np.array(numbers)

    def get_states(self, low: int, high: int, numbers: Ints | None = None) -> Ints:
        """Return each label's state in the range `low` to `high`. Non-integers come first."""
        numbers = self.parse_numbers() if numbers is None else numbers
        if numbers is None:
            numbers = low + np.arange(len(self.values))
        for index in np.flatnonzero((numbers < low) | (numbers > high))[:1]:
            raise self.create_error(
                f"allele {quote_value(self.values[index])} does not fit in "
                f'`alleles="{low}:{high}"`. Widen the range.'
            )
        return numbers - low

    def create_error(self, reason: str) -> InputError:
        return InputError(f"{self.location}: {reason}")


def label_sequences(raw: RawLocus) -> RawLocus:
    """Return each distinct sequence as an allele, comparing the sites known in all of them."""
    is_complete = (raw.codes < UNKNOWN).all(axis=0)
    if 2 * is_complete.sum() < is_complete.size:
        raise raw.create_error(
            "most sites are missing in some sequence, so haplotypes cannot be told apart. Remove "
            "the incomplete sequences, or leave out `model`."
        )
    codes, _ = pd.factorize(np.array([row[is_complete].tobytes() for row in raw.codes], object))
    labels = np.array([[f"haplotype {code + 1}"] for code in codes], object)
    return Alleles(raw.source, raw.format, raw.names, labels, ["haplotype"])


def get_sort_key(label: str) -> tuple[bool, int, str]:
    number = parse_integer(label)
    return number is None, number or 0, label
