"""Base frequencies, κ and exchange rates, estimated from an alignment's columns with no tree.

On a genealogy of length T, a site whose commonest base is a also shows b with a probability near
1 − exp(−T·q_ab). Inverting this counts the a↔b changes, repeated ones included. Each estimate
has a small prior count, so that little data give moderate values and never 0 or infinity.
"""

import numpy as np

from popmc.arrays import Floats
from popmc.theta.site_patterns import SitePatterns

_PAIRS = np.triu_indices(4, 1)
_IS_TRANSITION = np.array([False, True, False, False, True, False])
_PRIOR_SITES = 0.5
_PRIOR_CHANGES = 3.0


def estimate_frequencies(loci: list[SitePatterns]) -> Floats:
    """Return the proportions of A, C, G and T, with half a site added to each."""
    sites = np.full(4, _PRIOR_SITES) + sum(
        locus.pattern_counts @ locus.base_counts / locus.n for locus in loci
    )
    return sites / np.sum(sites)


def estimate_kappa(loci: list[SitePatterns], frequencies: Floats) -> float:
    """Return κ: changes per pair frequency, transitions over transversions. About 2 a priori."""
    changes, pair_frequencies = _estimate_changes(loci), _compute_pair_frequencies(frequencies)
    transitions, transversions = (
        (changes[kind].sum() + 0.5) / pair_frequencies[kind].sum()
        for kind in (_IS_TRANSITION, ~_IS_TRANSITION)
    )
    return float(transitions / transversions)


def estimate_rates(loci: list[SitePatterns], frequencies: Floats) -> Floats:
    """Return exchange rates AC, AG, AT, CG, CT, GT relative to GT, shrunk towards HKY's."""
    pair_frequencies = _compute_pair_frequencies(frequencies)
    under_hky = np.where(_IS_TRANSITION, estimate_kappa(loci, frequencies), 1) * pair_frequencies
    exchange = (
        _estimate_changes(loci) + _PRIOR_CHANGES * under_hky / under_hky.sum()
    ) / pair_frequencies
    return exchange / exchange[-1]


def _compute_pair_frequencies(frequencies: Floats) -> Floats:
    return np.outer(frequencies, frequencies)[_PAIRS]


def _estimate_changes(loci: list[SitePatterns]) -> Floats:
    """Return the estimated number of changes between each pair of bases."""
    changes = np.zeros((4, 4))
    for locus in loci:
        is_observed = locus.base_counts > 0
        is_major = is_observed & (locus.base_counts == locus.base_counts.max(axis=1, keepdims=True))
        ties = np.maximum(is_major.sum(axis=1, keepdims=True), 1)
        weight = is_major / ties * locus.pattern_counts[:, None]
        sites = weight.sum(axis=0)[:, None] + 1
        changes -= sites * np.log1p(-(weight.T @ is_observed) / sites)
    return (changes + changes.T)[_PAIRS]
