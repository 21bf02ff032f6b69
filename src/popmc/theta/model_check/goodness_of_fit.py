"""Comparing summary statistics of the data with those of simulations from a fitted model.

The parameters were fitted to the same data, so the p-values are conservative.
"""

from collections.abc import Sequence

import numpy as np

from popmc.arrays import Floats, Ints
from popmc.montecarlo.seeds import create_rng
from popmc.theta.locus import InfiniteLocus, Locus
from popmc.theta.model_check.results import GoodnessOfFit, StatisticComparison
from popmc.theta.model_check.simulation import LocusSimulator

REPLICATE_COUNTS = 79, 399
"""The second is used only if a p-value from the first is under `_EXTENSION_P_VALUE`."""
_EXTENSION_P_VALUE = 0.1
_OCTAVE_COUNT = 15


def compare_with_simulations(
    loci: Sequence[Locus], theta: float, growth: float, seed: int
) -> GoodnessOfFit:
    """Compare the segregating sites, haplotypes and frequency spectrum, summed over `loci`.

    The spectrum's statistic is the χ² distance of its proportions from their simulated means.
    """
    simulators = [LocusSimulator(locus, theta, growth) for locus in loci]
    rng = create_rng(seed, "goodness of fit")
    rows = [np.sum([compute_statistics(locus) for locus in loci], axis=0)]
    for replicate_count in REPLICATE_COUNTS:
        while len(rows) <= replicate_count:
            rows.append(np.sum([compute_statistics(s.simulate_locus(rng)) for s in simulators], 0))
        table = np.array(rows)
        statistics = {
            "segregating_sites": _compare_statistic(table[:, 0], tail_count=2),
            "haplotypes": _compare_statistic(table[:, 1], tail_count=2),
            "frequency_spectrum": _compare_statistic(_compute_distances(table[:, 2:]), 1),
        }
        if min(statistic.p_value for statistic in statistics.values()) >= _EXTENSION_P_VALUE:
            break
    return GoodnessOfFit(statistics)


def compute_statistics(locus: Locus) -> Floats:
    """Return the numbers of segregating sites and of haplotypes, then the folded spectrum.

    The spectrum counts the alleles, other than each site's commonest, with 1, 2–3, 4–7, … copies.
    In haplotypes, a missing or ambiguous state counts as the site's commonest.
    """
    codes: Ints
    if isinstance(locus, InfiniteLocus):
        codes, state_count = locus.haplotypes.view(np.uint8), 2
        site_counts = np.ones(codes.shape[1], int)
    else:
        codes, state_count, site_counts = locus.patterns, locus.model.states, locus.repeats
    column_count = codes.shape[1]
    cells = np.minimum(codes, state_count) + (state_count + 1) * np.arange(column_count)
    counts = np.bincount(cells.ravel(), minlength=(state_count + 1) * column_count)
    counts = counts.reshape(column_count, state_count + 1)[:, :-1]
    major_states = counts.argmax(axis=1)
    counts[np.arange(column_count), major_states] = 0
    columns, minor_states = np.nonzero(counts)
    octaves = np.log2(counts[columns, minor_states]).astype(int)
    spectrum = np.bincount(octaves, site_counts[columns], _OCTAVE_COUNT)
    haplotypes = {row.tobytes() for row in np.where(codes < state_count, codes, major_states)}
    return np.array([site_counts[counts.any(axis=1)].sum(), len(haplotypes), *spectrum], float)


def _compute_distances(spectra: Floats) -> Floats:
    """Return each row's Σ (proportion − mean)²/variance, with moments over all rows."""
    proportions = spectra / spectra.sum(axis=1, keepdims=True).clip(min=1)
    squares = (proportions - proportions.mean(axis=0)) ** 2
    return (squares / squares.mean(axis=0).clip(min=1e-12)).sum(axis=1)


def _compare_statistic(values: Floats, tail_count: int) -> StatisticComparison:
    """Compare `values[0]`, the observed one, with the others, in both tails or the upper one."""
    observed = values[0]
    p_value = np.mean(values >= observed)
    if tail_count == 2:
        p_value = min(1, 2 * p_value, 2 * np.mean(values <= observed))
    probabilities = [0.025, 0.975] if tail_count == 2 else [0, 0.95]
    lower, upper = np.quantile(values[1:], probabilities, method="nearest")
    return StatisticComparison(*map(float, (observed, lower, upper, p_value)))
