"""Watterson's and Tajima's estimates of θ, and Tajima's D."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from popmc.arrays import Floats
from popmc.theta.locus import Data, InfiniteLocus, Locus
from popmc.theta.site_patterns import SitePatterns


def estimate_diversity(loci: list[SitePatterns], per_site: bool) -> tuple[float, float]:
    """Return Watterson's and Tajima's estimates of θ, per site or per locus."""
    unit_count = len(loci)
    if per_site:
        unit_count = sum(
            int(locus.pattern_counts[locus.base_counts.sum(axis=1) > 1].sum()) for locus in loci
        )
    watterson = (
        sum(_estimate_watterson(locus, locus.state_counts > 1) for locus in loci) / unit_count
    )
    tajima = sum(_compute_pairwise_differences(locus) for locus in loci) / unit_count
    return watterson, tajima


def estimate_data_diversity(data: Data) -> tuple[float, float]:
    """Return Watterson's and Tajima's estimates in the unit of θ, under any mutation model."""
    per_site = not isinstance(data.loci[0], InfiniteLocus)
    return estimate_diversity([count_states(locus) for locus in data.loci], per_site)


def count_states(locus: Locus) -> SitePatterns:
    """Return the columns of `locus` with the number of sequences in each of its states."""
    if isinstance(locus, InfiniteLocus):
        return SitePatterns.from_patterns(locus.haplotypes.astype(np.uint8))
    counts = [np.count_nonzero(locus.patterns == i, axis=0) for i in range(locus.model.states)]
    return SitePatterns(locus.patterns, locus.repeats, np.transpose(counts))  # type: ignore[arg-type]


def describe_diversity(
    loci: list[SitePatterns], per_site: bool
) -> tuple[list[str], dict[str, Any]]:
    """Return a note and summary values for both estimates, per site or per locus, and for D."""
    watterson, tajima = estimate_diversity(loci, per_site)
    note = f"Watterson's estimate of θ is {watterson:.3g} and Tajima's is {tajima:.3g}."
    return [note], {"watterson": watterson, "tajima": tajima, "tajima_d": compute_tajima_d(loci)}


def compute_tajima_d(loci: list[SitePatterns]) -> float | None:
    """Return Tajima's (1989) D, averaged over the loci with four sequences and a mutation.

    A column with k states counts as k − 1 mutations, and one with missing bases is weighted as if
    it were complete.
    """
    values = []
    for locus in loci:
        if locus.n > 3 and (locus.state_counts > 1).any():
            expected = _estimate_watterson(locus, np.maximum(locus.state_counts - 1, 0))
            mutation_count = round(expected * _compute_harmonic_numbers(locus.n)[-1])
            difference = _compute_pairwise_differences(locus) - expected
            values.append(difference / _compute_tajima_sd(locus.n, mutation_count))
    return float(np.mean(values)) if values else None


def _compute_harmonic_numbers(n: int, power: int = 1) -> Floats:
    """Return an array whose element m − 2 is Σ 1/i^power over i < m."""
    return np.cumsum(1 / np.arange(1.0, n) ** power)


def _estimate_watterson(locus: SitePatterns, mutations: NDArray[Any]) -> float:
    """Return Σ mutations/a_m over sites, m being the number of bases known at the site."""
    known_counts = np.maximum(locus.base_counts.sum(axis=1), 2)
    return float(
        locus.pattern_counts @ (mutations / _compute_harmonic_numbers(locus.n)[known_counts - 2])
    )


def _compute_pairwise_differences(locus: SitePatterns) -> float:
    """Return π, the mean pairwise difference, among the bases known at each site."""
    known_counts = locus.base_counts.sum(axis=1)
    differing_pairs = known_counts**2 - (locus.base_counts**2).sum(axis=1)
    return float(
        locus.pattern_counts @ (differing_pairs / np.maximum(known_counts * (known_counts - 1), 1))
    )


def _compute_tajima_sd(n: int, mutations: int) -> float:
    """Return Tajima's estimate of the standard deviation of π − θ_W."""
    a1, a2 = _compute_harmonic_numbers(n)[-1], _compute_harmonic_numbers(n, 2)[-1]
    c1 = (n + 1) / (3 * (n - 1)) - 1 / a1
    c2 = 2 * (n * n + n + 3) / (9 * n * (n - 1)) - (n + 2) / (a1 * n) + a2 / a1**2
    return float(np.sqrt(c1 / a1 * mutations + c2 / (a1**2 + a2) * mutations * (mutations - 1)))
