"""The cache of the Laplace approximations that proposals use.

An approximation is a function of the model alone, not of the chain's history or the cache's
contents. So it may be inexact, evicted and recomputed without biasing the chain.

Newton's method costs O(d³) for d columns. Where `Posterior.conditioned_terms` names terms, it runs
only for parent models, which have them all. Any other model's approximation is its parent's,
conditioned on the absent coefficients being 0. That costs O(d²) if their columns are the last.
"""

import math
from typing import NamedTuple

import numpy as np

from popmc.arrays import Bools, Floats, Ints
from popmc.jit import jit_internal
from popmc.size.mcmc.laplace import run_newton
from popmc.size.mcmc.state import Posterior, Workspace
from popmc.size.mcmc.triangular import (
    compute_cholesky,
    compute_dot_product,
    multiply_upper,
    solve_lower,
    solve_upper,
)

CACHE_BYTES = 48 * 2**20
PROPOSAL_TOLERANCE = 0.2


class LaplaceCache(NamedTuple):
    """Direct-mapped: a collision evicts the old entry. Parent models have slots of their own."""

    codes: Ints
    """(term,): a model's slot is the sum of its terms' codes, modulo `slot_count`."""
    slot_count: int
    """A power of 2. Any slots of parent models follow these, and are as many."""
    model: Bools
    dimension: Ints
    columns: Ints
    centre: Floats
    factor: Floats
    """(slot, column, column): lower triangular L, where LL' is the precision."""
    log_determinant: Floats
    """(slot,): log |L|."""

    @classmethod
    def allocate(cls, posterior: Posterior) -> "LaplaceCache":
        column_count, term_count = len(posterior.masks), len(posterior.log_prior_odds)
        section_count = 2 if len(posterior.conditioned_terms) else 1
        slot_bytes = 8 * column_count * (column_count + 3) * section_count
        bit_count = min(len(posterior.optional), int(np.log2(CACHE_BYTES / slot_bytes)))
        codes = np.random.default_rng(0).integers(1 << bit_count, size=term_count)
        # Terms that distinguish parent models are the first to get a bit of their own.
        is_conditioned = np.isin(posterior.optional, posterior.conditioned_terms)
        terms = posterior.optional[np.argsort(is_conditioned, kind="stable")]
        codes[terms[:bit_count]] = 1 << np.arange(bit_count)
        slot_count = section_count << bit_count
        return cls(
            codes=codes,
            slot_count=1 << bit_count,
            model=np.zeros((slot_count, term_count), bool),
            dimension=np.zeros(slot_count, np.int64),
            columns=np.empty((slot_count, column_count), np.int64),
            centre=np.empty((slot_count, column_count)),
            factor=np.empty((slot_count, column_count, column_count)),
            log_determinant=np.empty(slot_count),
        )


@jit_internal
def get_cache_slot(
    posterior: Posterior, model: Bools, cache: LaplaceCache, workspace: Workspace
) -> int:
    """Return the slot of the model's approximation, which is valid until the next call."""
    slot, is_hit = assign_slot(posterior, model, cache, False)
    if is_hit:
        return slot
    parent, is_parent_hit = slot, False
    if len(posterior.conditioned_terms):
        for term in range(len(model)):
            workspace.parent_model[term] = model[term]
        for term in posterior.conditioned_terms:
            workspace.parent_model[term] = True
        parent, is_parent_hit = assign_slot(posterior, workspace.parent_model, cache, True)
    if not is_parent_hit:
        columns = cache.columns[parent][: cache.dimension[parent]]
        centre, factor = cache.centre[parent], cache.factor[parent]
        run_newton(posterior, columns, centre, factor, PROPOSAL_TOLERANCE, workspace)
    if parent != slot:
        condition_approximation(cache, parent, slot, workspace)
    cache.log_determinant[slot] = 0.0
    for j in range(cache.dimension[slot]):
        cache.log_determinant[slot] += math.log(abs(cache.factor[slot, j, j]))
    return slot


@jit_internal
def assign_slot(
    posterior: Posterior, model: Bools, cache: LaplaceCache, is_parent: bool
) -> tuple[int, bool]:
    """Return the model's slot and whether it was there. If not, write its terms and columns."""
    code = mismatch_count = 0
    for term in range(len(model)):
        code += cache.codes[term] * model[term]
    slot = (code & (cache.slot_count - 1)) + is_parent * cache.slot_count
    for term in range(len(model)):
        mismatch_count += cache.model[slot, term] != model[term]
    if mismatch_count:
        for term in range(len(model)):
            cache.model[slot, term] = model[term]
        d = 0
        for column, term in enumerate(posterior.column_terms):
            if model[term]:
                cache.columns[slot, d] = column
                d += 1
        cache.dimension[slot] = d
    return slot, mismatch_count == 0


@jit_internal
def condition_approximation(
    cache: LaplaceCache, parent: int, slot: int, workspace: Workspace
) -> None:
    """Fill `slot` with its `parent`'s normal distribution, given 0 in the columns that it lacks.

    With H and b the parent's precision and centre, and S the remaining columns, the precision is
    H[S, S] and the centre solves H[S, S]·x = (Hb)[S]. The rows of L before the first absent column
    are the parent's.
    """
    d, parent_d, rows = cache.dimension[slot], cache.dimension[parent], workspace.parent_rows
    centre, factor, parent_factor = cache.centre[slot], cache.factor[slot], cache.factor[parent]
    count = first = 0
    for row in range(parent_d):
        workspace.direction[row] = cache.centre[parent, row]
        if count < d and cache.columns[parent, row] == cache.columns[slot, count]:
            first += row == count
            rows[count] = row
            count += 1
    multiply_upper(parent_factor, parent_d, workspace.direction)
    for i in range(d):
        source, target = parent_factor[rows[i]], factor[i]
        centre[i] = compute_dot_product(source, workspace.direction, rows[i] + 1)
        for k in range(min(i + 1, first)):
            target[k] = source[k]
        for k in range(first, i + 1):
            other = parent_factor[rows[k]]
            product = compute_dot_product(source[first:], other[first:], rows[k] + 1 - first)
            workspace.matrix[i - first, k - first] = product
    compute_cholesky(workspace.matrix, d - first, workspace.matrix, 0.0)
    for i in range(first, d):
        for k in range(first, i + 1):
            factor[i, k] = workspace.matrix[i - first, k - first]
    solve_lower(factor, d, centre)
    solve_upper(factor, d, centre)
    workspace.work[0] += 2 * d * d + (d - first) ** 2 * (parent_d - first) / 2
