"""Tabulating a locus's mutation model for the compiled moves."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import TypeGuard

import numpy as np

from popmc.arrays import Floats
from popmc.theta.locus import FiniteLocus, InfiniteLocus, Locus, has_stepwise_states
from popmc.theta.mcmc.site_parameters import (
    GAMMA_SHAPE,
    IS_TRANSITION,
    KAPPA,
    LOG_KAPPA_MEAN,
    PAIR_COUNT,
    PARAMETER_COUNT,
)
from popmc.theta.mcmc.state import (
    MAX_EVENTS_PER_SITE,
    Ladder,
    SiteHistory,
    SiteModel,
    SiteParameters,
    Tree,
)
from popmc.theta.mutation import BASE_PAIRS, MutationModel, add_gamma_rates, gtr

EXTRA_SERIES_TERMS = 20
"""Terms of a series past `max_state_distance`: enough for its tolerance over one expected event."""

MAX_REGRAFT_SITES, MAX_REGRAFT_STATES = 64, 160
"""Longer loci rarely repeat a haplotype, and more states would need too large a table."""

MIN_VARIABLE_PROPORTION, MAX_STORED_BASES = 0.15, 2_000_000

MIN_LADDER_STATES = 21
"""Pruning over fewer is cheap, and moves far faster between a likelihood's peak and its plateau.

This also keeps every branch with event counts below the 4K² events at which `tabulate_steps` stops.
"""

SAMPLED_MIXING_EVENTS = 1e5
"""Enough events to reach stationarity at any plausible values of sampled exchange rates."""

_PARAMETER_INDICES: dict[str, Sequence[int]] = {
    "rates": range(PAIR_COUNT),
    "kappa": [KAPPA],
    "gamma_shape": [GAMMA_SHAPE],
}
_NO_PARAMETERS = SiteParameters(np.empty(0), np.empty(0, int), np.empty(0), 1.0)
_NO_LADDER = Ladder(0, np.empty((0, 0), int), np.empty((0, 0), bool))
_NO_HISTORY = SiteHistory(np.empty(0, int), np.empty((0, 0), int), np.empty(0, int))


def build_site_model(locus: Locus, with_pruning: bool = True) -> SiteModel:
    """Return the tables of the locus's model, which are empty under infinite sites.

    The stepwise model's moves need none either, so it has them only `with_pruning`.
    """
    vector, cube = np.empty(0), np.empty((0, 0, 0))
    is_stepwise = uses_ladder(locus)
    if isinstance(locus, InfiniteLocus) or (is_stepwise and not with_pruning):
        tables = np.empty((0, 0)), vector, vector, cube, cube, cube, cube
        rate = np.array([locus.model.rate if isinstance(locus, FiniteLocus) else 1], float)
        return SiteModel(*tables, rate, np.ones(1), 0, _NO_PARAMETERS, _NO_HISTORY, _NO_LADDER)
    model, pattern_count = locus.model, len(locus.repeats)
    category_count = len(model.category_rates)
    has_fixed_matrix = set(model.sampled_parameters) <= {"gamma_shape"}
    distance = _compute_max_state_distance(locus)
    term_count = distance + EXTRA_SERIES_TERMS
    transition, pim_distribution = model.transition, vector
    diagonals = powers = squares = np.empty((2, 0, 0))
    if model.is_parent_independent and has_fixed_matrix:
        pim_distribution = model.stationary
    else:
        transition = np.pad(transition, (0, -model.states % 4))
        matrices = transition, transition.T
        mixing_events = distance + 30 * model.rate / model.spectral_gap
        if not has_fixed_matrix:
            mixing_events = SAMPLED_MIXING_EVENTS
        squares = np.array([_compute_squares(m, term_count, mixing_events) for m in matrices])
        if np.triu(transition + transition.T, 2).any():
            powers = np.array([_compute_powers(matrix, term_count) for matrix in matrices])
        else:
            diagonals = np.repeat([_get_diagonals(m) for m in matrices], pattern_count, axis=2)
    stationary = np.pad(model.stationary, (0, len(transition) - model.states))
    return SiteModel(
        transition=np.array(transition, order="C"),
        root_distribution=np.tile(np.repeat(stationary, pattern_count), category_count)
        / category_count,
        pim_distribution=np.ascontiguousarray(pim_distribution),
        diagonals=diagonals,
        powers=powers,
        squared_transitions=squares,
        series=_compute_series(transition, distance) if supports_regraft(locus) else cube,
        rate=np.array([model.rate], float),
        category_rates=np.array(model.category_rates, float),
        max_state_distance=distance,
        parameters=_build_parameters(model) if model.sampled_parameters else _NO_PARAMETERS,
        history=_allocate_history(locus.n) if _requires_history(model) else _NO_HISTORY,
        ladder=_NO_LADDER,
    )


def copy_for_chain(model: SiteModel, locus: Locus, tree: Tree) -> SiteModel:
    """Return a copy for the chain of `tree` to change, or `model` itself if no move changes it."""
    if uses_ladder(locus):
        return model._replace(ladder=_create_ladder(locus, tree))
    return deepcopy(model) if model.history.invariant_counts.size else model


def count_site_parameters(locus: Locus) -> int:
    """Return the length of the locus's `SiteParameters.log_values`."""
    return PARAMETER_COUNT * (
        isinstance(locus, FiniteLocus) and any(locus.model.sampled_parameters)
    )


def name_site_parameters(locus: Locus, log_values: Floats) -> dict[str, Floats]:
    """Return the sampled parameters by name, from `SiteParameters.log_values` on the last axis.

    GTR rates are relative to that of GT.
    """
    values = {}
    for name in locus.model.sampled_parameters if isinstance(locus, FiniteLocus) else ():
        if name == "rates":
            log_rates = log_values[..., :PAIR_COUNT] + LOG_KAPPA_MEAN * IS_TRANSITION
            for index, pair in enumerate(BASE_PAIRS[:-1]):
                values[f"rate_{pair.lower()}"] = np.exp(log_rates[..., index] - log_rates[..., -1])
        else:
            values[name] = np.exp(log_values[..., _PARAMETER_INDICES[name][0]])
    return values


def fix_site_parameters(model: MutationModel, log_values: Floats) -> MutationModel:
    """Return `model` with its sampled parameters fixed at `SiteParameters.log_values`."""
    names, fixed = model.sampled_parameters, replace(model, sampled_parameters=())
    if "kappa" in names or "rates" in names:
        log_rates = log_values[:PAIR_COUNT] + log_values[KAPPA] * IS_TRANSITION
        unit = gtr(np.exp(log_rates - log_rates.max()), model.stationary)
        fixed = replace(fixed, transition=unit.transition, rate=unit.rate * model.substitution_rate)
    if "gamma_shape" in names:
        fixed = add_gamma_rates(fixed, float(np.exp(log_values[GAMMA_SHAPE])))
    return fixed


def uses_ladder(locus: Locus) -> TypeGuard[FiniteLocus]:
    """Return whether the chain keeps every node's state, as in `stepwise_states`."""
    return has_stepwise_states(locus) and locus.model.states >= MIN_LADDER_STATES


def supports_regraft(locus: FiniteLocus) -> bool:
    is_small = locus.sites <= MAX_REGRAFT_SITES and locus.model.states <= MAX_REGRAFT_STATES
    is_supported = not _requires_history(locus.model) and not uses_ladder(locus)
    return locus.n > 4 and is_small and is_supported


def supports_base_moves(locus: Locus) -> TypeGuard[FiniteLocus]:
    """Return whether `locus` is DNA that `supports_regraft` leaves to `dna_states`.

    Where few sites vary, repeated mutations are too rare for those moves to be of use.
    """
    if not isinstance(locus, FiniteLocus) or locus.model.states != 4 or supports_regraft(locus):
        return False
    if (
        locus.n <= 4
        or locus.n * locus.sites > MAX_STORED_BASES
        or not np.triu(locus.model.transition, 2).any()
    ):
        return False
    return locus.variable_site_count > MIN_VARIABLE_PROPORTION * locus.sites


def _create_ladder(locus: FiniteLocus, tree: Tree) -> Ladder:
    """Start each node midway between its children, which precede it in an initial tree."""
    state_count, is_missing = locus.model.states, locus.matrix >= locus.model.states
    states = np.zeros((len(tree.time), locus.sites))
    states[: locus.n] = np.where(is_missing, 0, locus.matrix)
    means = states.sum(axis=0) / (~is_missing).sum(axis=0).clip(min=1)
    states[: locus.n] += is_missing * means
    for node, (first, second) in enumerate(tree.children[locus.n :].tolist(), locus.n):
        states[node] = (states[first] + states[second]) / 2
    return Ladder(state_count, states.round().astype(int), np.ascontiguousarray(is_missing))


def _requires_history(model: MutationModel) -> bool:
    return len(model.category_rates) > 1 or bool(model.sampled_parameters)


def _allocate_history(n: int) -> SiteHistory:
    # An augmented tree is shorter than n·max_root_height, which bounds a site's expected events.
    max_event_count = int(2 * MAX_EVENTS_PER_SITE * (n + 4))
    return SiteHistory(np.zeros(4, int), np.zeros((4, 4), int), np.zeros(max_event_count, int))


def _build_parameters(model: MutationModel) -> SiteParameters:
    log_rates = np.log((model.transition / model.stationary)[np.triu_indices(4, 1)])
    log_values = np.zeros(PARAMETER_COUNT)
    is_hky = "kappa" in model.sampled_parameters
    log_values[KAPPA] = log_rates[1] - log_rates[0] if is_hky else LOG_KAPPA_MEAN
    log_values[:PAIR_COUNT] = log_rates - log_values[KAPPA] * IS_TRANSITION
    log_values[GAMMA_SHAPE] = np.log(model.gamma_shape or 1)
    indices = sorted(i for name in model.sampled_parameters for i in _PARAMETER_INDICES[name])
    return SiteParameters(
        log_values, np.array(indices), np.array(model.stationary), model.substitution_rate
    )


def _compute_series(transition: Floats, max_state_distance: int) -> Floats:
    term_count = max_state_distance + int(2.5 * MAX_EVENTS_PER_SITE)
    factorials = np.cumprod(np.arange(term_count, dtype=float).clip(min=1))
    series = _compute_powers(transition, term_count) / factorials[:, None]
    return np.ascontiguousarray(series.T).reshape(*transition.shape, term_count)


def _get_diagonals(matrix: Floats) -> Floats:
    """Return matrix[a, a − 1], matrix[a, a] and matrix[a, a + 1] for each a; 0 past the edge."""
    return np.array([np.pad(np.diagonal(matrix, d), (max(0, -d), max(0, d))) for d in (-1, 0, 1)])


def _compute_powers(matrix: Floats, count: int) -> Floats:
    powers = [np.eye(len(matrix))]
    for _ in range(count - 1):
        powers.append(powers[-1] @ matrix)
    return np.reshape(powers, (count, -1))


def _compute_squares(transition: Floats, term_count: int, total_events: float) -> Floats:
    """Return the matrices over 1, 2, 4, … expected events, until those add up to `total_events`."""
    exponential = identity = np.eye(len(transition))
    for k in range(term_count, 0, -1):
        exponential = identity + 1 / k * transition @ exponential
    squares = [exponential * np.exp(-1.0)]
    while 2 ** len(squares) - 1 < total_events:
        squares.append(squares[-1] @ squares[-1])
    return np.reshape(squares, (len(squares), -1))


def _compute_max_state_distance(locus: FiniteLocus) -> int:
    """Return the greatest number of events that separate two observed states; at least 1."""
    masks = locus.state_masks[np.flatnonzero(np.bincount(locus.patterns.ravel()))]
    observed = masks[~masks.all(axis=1)].any(axis=0)
    adjacency = (locus.model.transition > 0) + np.eye(locus.model.states)
    reachable = adjacency[observed] > 0
    for event_count in range(1, locus.model.states):
        if reachable[:, observed].all():
            return event_count
        reachable = reachable @ adjacency > 0
    return locus.model.states
