"""Allocating a locus's tree and pruning workspace."""

import numpy as np

from popmc.arrays import Ints
from popmc.montecarlo.seeds import create_rng
from popmc.theta.locus import FiniteLocus, Locus
from popmc.theta.mcmc.site_model import (
    EXTRA_SERIES_TERMS,
    supports_base_moves,
    supports_regraft,
    uses_ladder,
)
from popmc.theta.mcmc.state import (
    MAX_EVENTS_PER_SITE,
    MAX_STEPS_PER_SITE,
    SPARE_ROW_COUNT,
    WINDOW_SIZE,
    Partials,
    SiteModel,
    TimeBuckets,
    Tree,
)
from popmc.theta.mcmc.stepwise_transitions import compute_table_length

NODES_PER_BUCKET = 256
"""Reading fewer times per query would save less than the extra buckets cost."""

_NO_PARTIALS = Partials(
    inside=np.empty((0, 0)),
    branch_partials=np.empty((0, 0)),
    outside=np.empty((0, 0)),
    scale_factors=np.empty((0, 0)),
    pattern_counts=np.empty(0, int),
    site_states=np.empty(0, int),
    site_events=np.empty((0, 0), int),
    node_states=np.empty((0, 0), int),
    poisson_weights=np.empty(0),
    scratch=np.empty((0, 0)),
    branch_tables=np.empty((0, 0)),
    window_weights=np.empty((0, 0, 0, 0)),
)


def allocate_tree(locus: Locus) -> Tree:
    """Return a tree's arrays, with no branch yet."""
    n, node_count = locus.n, 2 * locus.n - 1
    event_rate, max_root_height = locus.rate_factor, np.inf
    if isinstance(locus, FiniteLocus):
        event_rate = locus.model.rate * locus.sites
        # No relative rate exceeds the number of categories.
        max_root_height = MAX_EVENTS_PER_SITE / locus.model.rate / len(locus.model.category_rates)
    if uses_ladder(locus):
        max_root_height = MAX_STEPS_PER_SITE / locus.model.rate
    return Tree(
        parent=np.full(node_count, node_count - 1),
        children=np.zeros((node_count, 2), int),
        time=np.zeros(node_count),
        event_counts=np.zeros(node_count, int),
        rank=np.zeros(node_count, int),
        sorted_times=np.zeros(n),
        interval_event_counts=np.zeros(n - 1, int),
        intensities=np.zeros(n - 1),
        hazards=np.zeros((2, n - 1)),
        saved_time=np.zeros(node_count),
        node_list=np.zeros(node_count, int),
        buckets=allocate_buckets(n - 1, 1 + n // NODES_PER_BUCKET),
        event_rate=np.array([event_rate], float),
        max_root_height=float(max_root_height),
    )


def allocate_buckets(time_count: int, bucket_count: int) -> TimeBuckets:
    """Return empty buckets, each with a slot for every time."""
    return TimeBuckets(
        edges=np.zeros(bucket_count - 1),
        times=np.zeros((bucket_count, time_count)),
        slots=np.zeros(time_count, int),
        slot_counts=np.zeros(bucket_count, int),
        counts=np.zeros(bucket_count),
        sums=np.zeros(bucket_count),
    )


def allocate_partials(locus: Locus, model: SiteModel) -> Partials:
    """Return the moves' workspace, which is empty under infinite sites.

    It holds only the tips' data between two sweeps, so chains can share it.
    """
    partials = _NO_PARTIALS
    if isinstance(locus, FiniteLocus) and model.root_distribution.size:
        partials = _allocate_pruning_arrays(locus, model)
    if supports_base_moves(locus):
        tables = np.zeros((5, 64 * len(model.category_rates)))
        tables[4, :16] = np.eye(4).ravel()
        return partials._replace(
            node_states=np.zeros((2 * locus.n - 1, locus.sites), int), branch_tables=tables
        )
    if not uses_ladder(locus):
        return partials
    shape = 2 * locus.n - 1, locus.sites
    return partials._replace(
        pattern_counts=locus.repeats.astype(int),
        node_states=np.zeros(shape, int),
        branch_tables=np.zeros((4, compute_table_length(locus.model.states))),
        window_weights=np.zeros((*shape, WINDOW_SIZE + 1, WINDOW_SIZE)),
    )


def _allocate_pruning_arrays(locus: FiniteLocus, model: SiteModel) -> Partials:
    state_count, pattern_count = len(model.transition), len(locus.repeats)
    row_count = 2 * locus.n - 1 + SPARE_ROW_COUNT
    inside, branch_partials, outside = np.zeros((3, row_count, len(model.root_distribution)))
    state_masks = np.pad(locus.state_masks, ((0, 0), (0, state_count - locus.model.states)))
    tips = state_masks[locus.patterns].transpose(0, 2, 1).reshape(locus.n, -1)
    inside[: locus.n] = np.tile(tips, len(model.category_rates))
    return _NO_PARTIALS._replace(
        inside=inside,
        branch_partials=branch_partials,
        outside=outside,
        scale_factors=np.ones((row_count, pattern_count)),
        pattern_counts=locus.repeats.astype(int),
        site_states=np.zeros(row_count, int),
        site_events=np.zeros((row_count, 2), int),
        node_states=np.zeros((row_count, locus.sites * supports_regraft(locus)), int),
        poisson_weights=np.zeros(model.max_state_distance + EXTRA_SERIES_TERMS),
        scratch=np.zeros((2, state_count * max(state_count, pattern_count))),
    )


def hash_clades(locus: Locus) -> tuple[Ints, Ints, Ints]:
    """Return random keys for the nodes, and the hash and site count of each clade in the data."""
    keys = create_rng(0, "clades").integers(1 << 62, size=2 * locus.n - 1)
    if isinstance(locus, FiniteLocus):
        return keys, keys[:0], keys[:0]
    site_hashes = [np.bitwise_xor.reduce(keys[: locus.n][column]) for column in locus.haplotypes.T]
    hashes, site_counts = np.unique(np.array(site_hashes, int), return_counts=True)
    return keys, hashes, site_counts
