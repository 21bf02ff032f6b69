"""The part of the data that the checks use."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from popmc.montecarlo.seeds import create_rng
from popmc.theta.locus import InfiniteLocus, Locus
from popmc.theta.model_check.simulation import merge_equal_rows

MIN_SEQUENCES = 3
"""Per locus. A genealogy of two has one interval, and so no shape."""
MAX_SEQUENCES = 1000
"""Over all loci. More would cost time and add little power."""


def select_checked_loci(loci: Sequence[Locus]) -> list[Locus]:
    """Return the first loci of at least `MIN_SEQUENCES`, with at most `MAX_SEQUENCES` in all."""
    eligible = [_subsample_sequences(locus) for locus in loci if locus.n >= MIN_SEQUENCES]
    totals = np.cumsum([locus.n for locus in eligible])
    return eligible[: np.searchsorted(totals, MAX_SEQUENCES, side="right")]


def _subsample_sequences(locus: Locus) -> Locus:
    if locus.n <= MAX_SEQUENCES:
        return locus
    rows = create_rng(0, "subsample").choice(locus.n, MAX_SEQUENCES, replace=False)
    if isinstance(locus, InfiniteLocus):
        haplotypes = locus.haplotypes[rows]
        is_segregating = haplotypes.any(axis=0) & ~haplotypes.all(axis=0)
        return replace(locus, haplotypes=np.ascontiguousarray(haplotypes[:, is_segregating]))
    patterns, pattern_counts = merge_equal_rows(locus.patterns[rows].T, locus.repeats)
    return replace(locus, patterns=np.ascontiguousarray(patterns.T), repeats=pattern_counts)
