"""Finding a sequence that is misaligned over a short run of sites, such as its last 30."""

import numpy as np
from numpy.typing import NDArray

from popmc.io.text import quote_value
from popmc.theta.raw_data import UNKNOWN, RawLocus

_MAX_SHIFT = 30
_WINDOWS = ((20, 0.5), (12, 0.05))
"""Window lengths, each with the largest distance between two sequences at which it is used. An
exact match of 12 bases would occur by chance among the many mismatches of a distant sequence."""


def check_no_shifts(raw: RawLocus, reference_row: int) -> None:
    """Refuse a row that differs from the reference in half of a window, yet matches it shifted."""
    reference = raw.codes[reference_row]
    padded = np.pad(reference, _MAX_SHIFT, constant_values=UNKNOWN)
    is_known = reference < UNKNOWN
    for name, row in zip(raw.names, raw.codes, strict=True):
        mismatches = np.flatnonzero((row != reference) & (row < UNKNOWN) & is_known)
        for width, max_distance in _WINDOWS:
            if not width // 2 <= len(mismatches) <= max_distance * len(row):
                continue
            if match := _find_shift(row, padded, mismatches, width):
                first, last, shift = match
                raise raw.create_error(
                    f"sequence {quote_value(name)} is unaligned at sites "
                    f"{raw.get_column_name(first)} to {raw.get_column_name(last)}, where it "
                    f"matches {quote_value(raw.names[reference_row])} shifted by {abs(shift)}. "
                    "Each mismatch would count as a mutation. Align the sequences again."
                )


def _find_shift(
    row: NDArray[np.uint8], padded: NDArray[np.uint8], mismatches: NDArray[np.intp], width: int
) -> tuple[int, int, int] | None:
    """Return the first and last site of the shifted windows, and the shift."""
    step = width // 2 - 1
    starts = mismatches[:-step][mismatches[step:] - mismatches[:-step] < width]
    starts = np.minimum(starts, len(row) - width)
    if not len(starts) or len(row) < width:
        return None
    shifts = np.arange(-_MAX_SHIFT, _MAX_SHIFT + 1)
    starts, shifts = np.repeat(starts, len(shifts)), np.tile(shifts, len(starts))
    for offset in range(width):
        bases = row[starts + offset]
        is_match = (bases == padded[starts + offset + shifts + _MAX_SHIFT]) & (bases < UNKNOWN)
        starts, shifts = starts[is_match], shifts[is_match]
    return (int(starts[0]), int(starts[-1]) + width - 1, int(shifts[0])) if len(starts) else None
