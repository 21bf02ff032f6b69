"""A small-sample correction of the profile likelihood ratio in (θ, g).

With few coalescences the ratio is larger than χ² with one degree of freedom. Its distribution is
widest when the data fix the genealogy, and `benchmarks/profile_coverage.py` simulates that limit.
"""

from collections.abc import Iterable

MAX_CORRECTED_COALESCENCES = 8
"""With more, uncorrected 95% intervals cover at least 90%, even if the genealogy is known."""

_BARTLETT_COEFFICIENT = 1.7
"""Fitted to the ratio's 95% quantile for known genealogies."""


def compute_bartlett_factor(sample_sizes: Iterable[int]) -> float:
    """Return the divisor of log-likelihood ratios, for unlinked loci with these sample sizes."""
    coalescence_count = sum(n - 1 for n in sample_sizes)
    if coalescence_count > MAX_CORRECTED_COALESCENCES:
        return 1.0
    return 1 + _BARTLETT_COEFFICIENT / max(coalescence_count - 1, 1)
