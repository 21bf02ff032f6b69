"""The arrays of the compiled moves: a chain's state, the site model, and pruning's workspace."""

from typing import NamedTuple

from popmc.arrays import Bools, Floats, Ints

MAX_EVENTS_PER_SITE = 32.0
"""Expected events from root to tip, above which a tree's mutations are always marginalised."""

MAX_STEPS_PER_SITE = 512.0
"""The same under the stepwise model, whose events are cheaper to count."""

WINDOW_SIZE = 4
"""The states among which `stepwise_states.resample_states` chooses at each node."""

SPARE_ROW_COUNT = 5
"""Rows after the last node in each array of `Partials`, for proposals."""


class TimeBuckets(NamedTuple):
    """An index of the inner nodes' times, or their intensities, by interval of the time axis."""

    edges: Floats
    """(bucket − 1,): the increasing boundaries between buckets."""
    times: Floats
    """(bucket, slot)."""
    slots: Ints
    """(inner node,): each time's slot in its bucket."""
    slot_counts: Ints
    """(bucket,): used slots, vacated ones included."""
    counts: Floats
    """(bucket,): the number of times."""
    sums: Floats
    """(bucket,): the sum of the times."""


class Tree(NamedTuple):
    """One chain's genealogy. Tips are nodes 0 … n−1, and times are in mutation units.

    The root is node 2n−2.
    """

    parent: Ints
    children: Ints
    """(node, 2)."""
    time: Floats
    event_counts: Ints
    """(node,): events on the branch above it, silent ones included."""
    rank: Ints
    """(node,): 0 for a tip, and i for the i-th youngest inner node."""
    sorted_times: Floats
    """(rank,). Interval i runs from rank i to rank i+1 and has n−i lineages."""
    interval_event_counts: Ints
    """(interval,)."""
    intensities: Floats
    """(inner node,): I(time), as of `coalescent_prior.index_intensities`."""
    hazards: Floats
    """(2, interval): the current and the proposed cumulative hazards."""
    saved_time: Floats
    """(node,): scratch space for a second set of times."""
    node_list: Ints
    """(node,): scratch space for a traversal order or a stack."""
    buckets: TimeBuckets
    event_rate: Floats
    """(1,): Λ, the events per unit of branch length, summed over the sites."""
    max_root_height: float
    """The greatest root height at which events are counted."""


class Demography(NamedTuple):
    """θ(t) = `theta`·exp(−`growth`·t) or, if there are `epochs`, a step function."""

    theta: float
    """θ(0)."""
    growth: float
    """0 if there are epochs."""
    epochs: Floats
    """(epoch, 3): its start time, θ(0)/θ in it, and the intensity at its start; see `intensity`.

    The first row, if any, is (0, 1, 0).
    """


class LogThetaPrior(NamedTuple):
    """A prior on a coordinate u in [low, high], which determines log θ.

    With `spacing` 0, θ = exp(u) and the prior is flat; if also low = high, θ is fixed. Otherwise
    the range is divided into cells of that width, and log θ is the midpoint of u's cell.
    """

    low: float
    high: float
    spacing: float
    log_weight: Floats
    """(cell,)."""


class Schedule(NamedTuple):
    """The period, in sweeps, of each costly move."""

    resample_counts: int
    scale_tree: int
    traversal: int
    regraft: int
    site_parameters: int


class SiteParameters(NamedTuple):
    """One chain's DNA parameters. The arrays are empty if none is sampled."""

    log_values: Floats
    """See `site_parameters`."""
    sampled_indices: Ints
    """Increasing indices of `log_values`."""
    frequencies: Floats
    """(base,)."""
    substitution_rate: float
    """Per site and unit of time, at stationarity."""


class SiteHistory(NamedTuple):
    """Sufficient statistics of the events, for DNA with rate categories or sampled parameters."""

    invariant_counts: Ints
    """(base,): the sites that have this base throughout the tree. The others are variable."""
    transition_counts: Ints
    """(base before, base after): the events at variable sites."""
    tail_counts: Ints
    """(m,): the variable sites that have more than m events. The last entry is 0."""


class Ladder(NamedTuple):
    """One chain's states under the stepwise model. Under other models it is empty."""

    state_count: int
    states: Ints
    """(node, site)."""
    is_missing: Bools
    """(tip, site)."""


class SiteModel(NamedTuple):
    """The event matrix P, and tables for applying exp(t·Q), where Q = rate·(P − I).

    Only the fastest of `pim_distribution`, `diagonals` and `powers` is non-empty. A leading axis
    of length 2 is (P, Pᵀ). A model with a `history` or a `ladder` is part of one chain's state.
    """

    transition: Floats
    root_distribution: Floats
    """(category · state · pattern,): the stationary distribution, repeated for every pattern."""
    pim_distribution: Floats
    """(state,): the stationary distribution, under parent-independent mutation."""
    diagonals: Floats
    """(2, 3, state · pattern), if P is tridiagonal; each entry is repeated for every pattern."""
    powers: Floats
    """(2, power, state²), for any other P."""
    squared_transitions: Floats
    """(2, j, state²): the transition matrix over 2^j expected events, up to stationarity."""
    series: Floats
    """(state, state, k): P^k / k!, for regrafting."""
    rate: Floats
    """(1,): ρ, the events per site and unit of time at a relative rate of 1."""
    category_rates: Floats
    """(category,): the equally likely relative rates of a site."""
    max_state_distance: int
    """The greatest number of events needed to turn one observed state into another."""
    parameters: SiteParameters
    history: SiteHistory
    ladder: Ladder


class Partials(NamedTuple):
    """The data at the tips and pruning's workspace. Rows: (category, state, pattern), flat."""

    inside: Floats
    """By node: P(tips below | its state), divided by the `scale_factors` of its subtree."""
    branch_partials: Floats
    """By node: the same, given the state at the top of its branch."""
    outside: Floats
    """By node: P(all other tips, its state), up to a factor per pattern."""
    scale_factors: Floats
    """(node, pattern)."""
    pattern_counts: Ints
    """(pattern,): the number of sites. Empty under infinite sites."""
    site_states: Ints
    """(node,): one site's states, as indices of a row."""
    site_events: Ints
    """(branch with an event, 2): its node and its number of events at one site."""
    node_states: Ints
    """(node, site): scratch space, with no sites if the locus is too large for regrafting."""
    poisson_weights: Floats
    """Scratch space for the probabilities of 0, 1, … events."""
    scratch: Floats
    """(2, state · max(state, pattern))."""
    branch_tables: Floats
    """Four buffers for `state_moves`, or none. For DNA, a fifth holds the 4 × 4 identity."""
    window_weights: Floats
    """(node, site, parent's slot, own slot). The last of the parent's slots means no parent."""


class LocusState(NamedTuple):
    """All that one chain needs to update one of several loci."""

    tree: Tree
    model: SiteModel
    partials: Partials
    schedule: Schedule
