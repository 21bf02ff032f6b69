"""Data simulated from a fitted model, with the sample size and missing data of an observed locus.

Only sites with a mutation event are simulated, so the cost does not grow with invariant sites.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from popmc.arrays import Floats, Ints
from popmc.theta.demography import invert_intensity
from popmc.theta.locus import (
    FiniteLocus,
    InfiniteLocus,
    Locus,
    get_theta_factor,
    has_infinite_alleles,
)
from popmc.theta.model_check.kernels import apply_events, build_branches


class LocusSimulator:
    """Simulates loci like `template`. Its ambiguous states become missing states."""

    def __init__(self, template: Locus, theta: float, growth: float = 0.0) -> None:
        self._template, self._theta = template, theta * get_theta_factor(template)
        self._growth = growth / template.rate_factor
        if isinstance(template, FiniteLocus):
            is_missing = template.model.states <= template.patterns.T
            self._missing_masks, self._mask_counts = merge_equal_rows(is_missing, template.repeats)

    def simulate_locus(self, rng: Generator) -> Locus:
        template = self._template
        tip_ranges, lengths = self._simulate_branches(rng)
        tip_order = rng.permutation(template.n)
        if isinstance(template, FiniteLocus) and not has_infinite_alleles(template):
            states = _simulate_mutated_sites(template, tip_ranges, lengths, rng)
            return self._complete_alignment(template, states[:, tip_order], rng)
        rate = template.model.rate if isinstance(template, FiniteLocus) else 1
        start, stop = np.repeat(tip_ranges, rng.poisson(rate * lengths), axis=0).T
        haplotypes = (start <= tip_order[:, None]) & (tip_order[:, None] < stop)
        if isinstance(template, InfiniteLocus):
            return replace(template, haplotypes=haplotypes)
        # An allele is identified by its latest mutation, which is the first column it carries.
        locus = FiniteLocus.from_labels(np.c_[haplotypes, np.ones(template.n)].argmax(axis=1))
        factors = {"size_factor": template.size_factor, "rate_factor": template.rate_factor}
        return replace(locus, model=replace(locus.model, rate=rate), **factors)  # type: ignore[arg-type]

    def _simulate_branches(self, rng: Generator) -> tuple[Ints, Floats]:
        """Return each branch's range of tips and length, given that the sample coalesces."""
        n = self._template.n
        lineage_counts = np.arange(n, 1, -1)
        mean_intensities = self._theta / (lineage_counts * (lineage_counts - 1))
        times = np.array([np.inf])
        while np.isinf(times[-1]):
            times = invert_intensity(np.cumsum(rng.exponential(mean_intensities)), self._growth)
        tip_ranges, lengths = np.empty((2 * n - 2, 2), int), np.empty(2 * n - 2)
        build_branches(times, rng.permutation(n - 1), tip_ranges, lengths)
        return tip_ranges, lengths

    def _complete_alignment(self, template: FiniteLocus, states: Ints, rng: Generator) -> Locus:
        """Add the sites without an event to `states` (site, sequence), and mask missing data."""
        state_count = template.model.states
        mutated_counts = rng.multivariate_hypergeometric(self._mask_counts, len(states))
        masks = rng.permutation(np.repeat(np.arange(len(mutated_counts)), mutated_counts))
        invariant_counts = rng.multinomial(
            self._mask_counts - mutated_counts, _get_root_distribution(template)
        )
        invariant_masks, invariant_states = np.nonzero(invariant_counts)
        columns = np.vstack([states, np.repeat(invariant_states[:, None], template.n, axis=1)])
        columns[self._missing_masks[np.append(masks, invariant_masks)]] = state_count
        site_counts = np.append(np.ones(len(states), int), invariant_counts[invariant_counts > 0])
        patterns, pattern_counts = merge_equal_rows(columns.astype(np.int16), site_counts)
        return replace(
            template,
            patterns=np.ascontiguousarray(patterns.T),
            repeats=pattern_counts,
            state_masks=np.vstack([np.eye(state_count, dtype=bool), np.ones(state_count, bool)]),
        )


def merge_equal_rows(rows: np.ndarray, counts: Ints) -> tuple[np.ndarray, Ints]:
    """Return the distinct `rows`, and the sum of `counts` for each."""
    rows = np.ascontiguousarray(rows)
    keys = rows.view(np.dtype((np.void, rows.shape[1] * rows.itemsize))).ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], np.bincount(inverse, counts).astype(int)


def _simulate_mutated_sites(
    template: FiniteLocus, tip_ranges: Ints, lengths: Floats, rng: Generator
) -> Ints:
    """Return the (site, tip) states of the sites that have at least one event."""
    model = template.model
    category_count = len(model.category_rates)
    site_counts = rng.multinomial(template.sites, np.full(category_count, 1 / category_count))
    event_counts = rng.poisson(np.outer(lengths, model.rate * model.category_rates * site_counts))
    # Reversed, so that the events on a branch precede those of its descendants.
    cells = np.repeat(np.arange(event_counts.size), event_counts.ravel())[::-1]
    branches, categories = np.divmod(cells, category_count)
    sites = categories * template.sites + rng.integers(site_counts[categories])
    mutated_sites, rows = np.unique(sites, return_inverse=True)
    roots = rng.choice(model.states, len(mutated_sites), p=_get_root_distribution(template))
    states = np.repeat(roots.astype(np.int16)[:, None], template.n, axis=1)
    cumulative_transition = np.cumsum(model.transition, axis=1)
    apply_events(states, rows, tip_ranges[branches], cumulative_transition, rng.random(len(rows)))
    return states


def _get_root_distribution(locus: FiniteLocus) -> Floats:
    """Return the stationary distribution or, for the stepwise model, the observed alleles.

    The stepwise model's bounds are usually padding, which a simulation must not start near.
    """
    if locus.model_name != "stepwise":
        return locus.model.stationary.clip(min=0)
    counts = np.bincount(locus.patterns.ravel(), minlength=locus.model.states)[: locus.model.states]
    return counts / counts.sum()
