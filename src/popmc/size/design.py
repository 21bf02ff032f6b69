"""The design matrix X of the largest model, kept as a product of list signs and contrasts.

A term's columns are orthogonal, and span what sum-to-zero coding spans. They are scaled so that
their coefficients are Normal(0, σ²I) a priori. With mean square 1, that is Normal(0, σ²·c·(X'X)⁻¹)
under any coding, for a table of c cells.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from popmc.arrays import Bools, Floats, Ints
from popmc.size.models import ModelSpace, Term
from popmc.size.priors import TermScales
from popmc.size.table import ListTable, list_memberships

SHARED_NAMES = {2: "shared pairwise", 3: "shared three-way"}


@dataclass(frozen=True, eq=False)
class Design:
    """X[(pattern, stratum), j] = (−1)^(lists in both pattern and mask j) · contrast[j, stratum].

    The first columns are `shared` instead, and have 0 for their masks and contrasts.
    """

    masks: Ints
    contrasts: Floats
    shared: Floats
    """(shared column, cell): sums over the space's `shared_terms` of one order; 0 on no list."""
    column_terms: Ints
    """(column,): each column's term. That of a shared column is 0, which is in every model."""
    names: tuple[str, ...]
    """Of the reported coefficients, such as `S1:eth[other]`."""
    conversion: Floats
    """(column, column): β times this is the reported coefficients, in sum-to-zero coding."""

    @property
    def is_dependence(self) -> Bools:
        """(column,): whether the column is an interaction between lists."""
        return (np.bitwise_count(self.masks) > 1) | (np.arange(len(self.masks)) < len(self.shared))

    def compute_rows(self, cells: Ints) -> Floats:
        """Return X[cells], with shape (cell, column), for flat indices into the counts."""
        patterns, strata = np.divmod(cells, self.contrasts.shape[1])
        is_odd = np.bitwise_count(patterns[:, None] & self.masks) % 2
        rows = np.where(is_odd, -1.0, 1.0) * self.contrasts.T[strata]
        rows[:, : len(self.shared)] = self.shared.T[cells]
        return rows


class _Block(NamedTuple):
    """The columns of one term."""

    term_index: int
    mask: int
    contrasts: Floats
    names: list[str]
    conversion: Floats


def build_design(table: ListTable, space: ModelSpace, scales: TermScales | None) -> Design:
    """Build the shared columns, then those of each term. A list is +1 if present, −1 if absent."""
    blocks = [_build_block(table, term, t, scales) for t, term in enumerate(space.terms)]
    shared = []
    if scales is not None:
        # `mcmc.cache` conditions on single columns, which is cheapest when they are the last.
        blocks.sort(key=lambda b: not space.forced[b.term_index] and len(b.names) == 1)
        for order in sorted(set(map(len, space.shared_terms))):
            scale = scales.shared_pairwise if order == 2 else scales.shared_three_way
            shared.append(scale * _sum_shared_terms(table, space, order))
            zeros = np.zeros((1, table.counts.shape[1]))
            blocks.insert(
                order - 2, _Block(0, 0, zeros, [SHARED_NAMES[order]], np.array([[scale]]))
            )
    widths = [len(block.names) for block in blocks]
    conversion = np.zeros((sum(widths), sum(widths)))
    for block, end, width in zip(blocks, np.cumsum(widths), widths, strict=True):
        conversion[end - width : end, end - width : end] = block.conversion
    return Design(
        masks=np.repeat([block.mask for block in blocks], widths),
        contrasts=np.concatenate([block.contrasts for block in blocks]),
        shared=np.array(shared).reshape(-1, table.counts.size),
        column_terms=np.repeat([block.term_index for block in blocks], widths),
        names=tuple(name for block in blocks for name in block.names),
        conversion=conversion,
    )


def _build_block(table: ListTable, term: Term, index: int, scales: TermScales | None) -> _Block:
    lists = [f for f in term if f < len(table.lists)]
    covariates = [f - len(table.lists) for f in term[len(lists) :]]
    levels, stratum_levels = list(table.covariates.items()), table.stratum_levels
    contrasts, effects, names = [], [], []
    for choice in product(*(range(len(levels[c][1]) - 1) for c in covariates)):
        contrast = effect = np.full(table.counts.shape[1], (-1.0) ** len(lists))
        parts = [table.lists[f] for f in lists]
        for c, level in zip(covariates, choice, strict=True):
            name, level_names = levels[c]
            orthogonal, sum_to_zero = _build_codings(len(level_names))
            # Unit length gives each level's effect the same variance, however many there are.
            length = np.sqrt(len(level_names)) if scales is None else 1.0
            contrast = contrast * orthogonal[stratum_levels[c], level] * length
            effect = effect * sum_to_zero[stratum_levels[c], level]
            parts.append(f"{name}[{level_names[level]}]")
        contrasts.append(contrast)
        effects.append(effect)
        names.append(":".join(parts))
    scaled = np.array(contrasts) * (scales.get_scale(len(lists), len(covariates)) if scales else 1)
    mask = sum(1 << f for f in lists)
    return _Block(index, mask, scaled, names, scaled @ np.linalg.pinv(np.array(effects)))


def _sum_shared_terms(table: ListTable, space: ModelSpace, order: int) -> Floats:
    """Return Σ s_i·s_j/4 over pairs or Σ x_i·x_j·x_k over triples, for s = ±1 and x = 0 or 1."""
    memberships = list_memberships(len(table.lists))
    codes = memberships - 0.5 if order == 2 else memberships
    terms = [term for term in space.shared_terms if len(term) == order]
    totals = codes[:, terms].prod(axis=2).sum(axis=1)
    return np.repeat(totals - totals[0], table.counts.shape[1])


@cache
def _build_codings(levels: int) -> tuple[Floats, Floats]:
    """Return orthonormal and sum-to-zero contrasts, each with shape (level, levels − 1)."""
    sum_to_zero = np.vstack([np.eye(levels - 1), -np.ones(levels - 1)])
    return np.linalg.qr(sum_to_zero).Q, sum_to_zero
