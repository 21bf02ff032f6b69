"""Microsatellites: repeat counts told from fragment lengths, and bounds too wide to matter."""

import math

import numpy as np

from popmc import limits
from popmc.arrays import Ints
from popmc.io.cells import parse_integer
from popmc.io.text import quote_value
from popmc.theta.models.labels import Labels
from popmc.theta.models.options import DataOptions
from popmc.theta.raw_data import MIN_FRAGMENT_LENGTH

_MISSING_CODES = (0, -1, -9, -99, -999, 99, 999)
_MIN_PADDING = 10


def parse_repeat_counts(column: Labels, motif: int | None, options: DataOptions) -> Ints:
    """Return each label's repeat count, up to a constant if labels are lengths of a `motif`."""
    numbers = column.parse_numbers()
    if numbers is None:
        label = next(value for value in column.values if parse_integer(value) is None)
        raise column.create_error(
            f"{quote_value(label)} is not a whole number of repeats. Correct it or leave it blank. "
            'If every allele here is only a label, use `model="infinite-alleles"`.'
        )
    if column.allele_type == "repeats" and motif is None:
        return numbers
    if options.alleles is None:
        _check_missing_codes(column, numbers)
    if motif is None:
        if options.alleles is None:
            _check_not_lengths(column, numbers, has_explicit_model=options.model is not None)
        return numbers
    mode = numbers[np.argmax(column.counts)]
    for number in numbers[(numbers - mode) % motif != 0][:1]:
        raise column.create_error(
            f"{number} and {mode} are not a whole number of {motif}-base repeats apart. "
            'Correct the lengths or `repeat_length`, or use `model="infinite-alleles"` instead.'
        )
    return numbers // motif


def pad_repeat_range(group: list[Labels], repeats: list[Ints]) -> tuple[int, list[Ints]]:
    """Return a state count that behaves as unbounded, and each linked column centred in it.

    A bound m steps beyond the sample changes the likelihood by about exp(−2m·√(2/θ)), the
    probability that a lineage reaches it and returns. So m = 3·√θ keeps this under 0.001 up to θ.
    That θ lies above the 95% interval: it is the moment estimate, twice the variance, times a
    factor that grows for the smallest samples, whose likelihood falls slowly.
    """
    spread = max(int(np.ptp(counts)) for counts in repeats)
    limits.ALLELES.check_count(spread + 1 + 2 * _MIN_PADDING, group[0].location)
    padding = _MIN_PADDING
    for column, counts in zip(group, repeats, strict=True):
        repeat_counts = np.repeat(counts - counts.min(), column.counts)
        max_theta = (2 * repeat_counts.var(ddof=1) + 0.5) * (8 + 11_000 / len(repeat_counts) ** 4)
        padding = max(padding, math.ceil(3 * math.sqrt(max_theta)))
    size = min(spread + 1 + 2 * padding, limits.ALLELES.maximum)
    return size, [counts - counts.min() + (size - 1 - np.ptp(counts)) // 2 for counts in repeats]


def _check_missing_codes(column: Labels, numbers: Ints) -> None:
    for code in set(_MISSING_CODES) & {numbers[0], numbers[-1]}:
        others = numbers[numbers != code]
        gap = np.min(others - code if code <= 0 else code - others, initial=10**6)
        if len(others) and others[0] > 0 and gap > (4 if code <= 0 else 30):
            raise column.create_error(
                f"{code} lies far from the other alleles, like a code for missing. "
                'Leave such cells blank, or give `alleles="LO:HI"` if it is an allele.'
            )


def _check_not_lengths(column: Labels, numbers: Ints, has_explicit_model: bool) -> None:
    """Lengths step by the motif's, so θ would come out about its square times too high."""
    step = int(np.gcd.reduce(numbers - numbers[0]))
    are_long = numbers[0] >= MIN_FRAGMENT_LENGTH
    is_periodic = step > 1 and (are_long or len(numbers) > (4 if step == 2 else 3))
    if is_periodic or (are_long and not has_explicit_model):
        steps = f" in steps of {step}" if step > 1 else ""
        raise column.create_error(
            f"alleles from {numbers[0]} to {numbers[-1]}{steps} look like fragment lengths, not "
            "repeat counts. Give the motif's length with `repeat_length=N`, or 1 if they are "
            "counts."
        )
