"""The hierarchical log-linear models to average over.

A term is a tuple of factors, numbered lists first. A model is a flag per term of its `ModelSpace`.
"""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from popmc.arrays import Bools, Floats, Ints
from popmc.errors import InputError
from popmc.io.text import quote_value
from popmc.limits import Limit
from popmc.size.table import ListTable

Term = tuple[int, ...]
TermNames = str | Iterable[str]
"""Names such as "A:B", in a sequence or joined by commas."""

COEFFICIENT_LIMIT = Limit(
    300,
    "coefficients in the largest model",
    "Lower `max_order`, `exclude` terms, merge levels, or choose the `covariates` (or none).",
)


@dataclass(frozen=True, eq=False)
class ModelSpace:
    """Every hierarchical model that has the `forced` terms and no others than `terms`."""

    factors: tuple[str, ...]
    terms: tuple[Term, ...]
    """By increasing order, so the main effects come first."""
    forced: Bools
    shared_terms: tuple[Term, ...] = ()
    """The pairs and triples of lists that share one coefficient per order, in every model."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(":".join(self.factors[f] for f in term) for term in self.terms)

    @property
    def optional(self) -> Ints:
        return np.flatnonzero(~self.forced)

    @cached_property
    def margins(self) -> Ints:
        """(pair, 2): an optional term, and an optional term of one order less that it contains."""
        index = {self.terms[t]: t for t in self.optional}
        pairs = [
            (t, index[margin])
            for term, t in index.items()
            for margin in combinations(term, len(term) - 1)
            if margin in index
        ]
        return np.array(pairs, np.int64).reshape(-1, 2)

    def is_hierarchical(self, model: Bools) -> bool:
        return bool(np.all(model[self.margins[:, 0]] <= model[self.margins[:, 1]]))

    def list_interactions(self, model: Bools) -> tuple[str, ...]:
        return tuple(self.names[t] for t in np.flatnonzero(model)[len(self.factors) :])

    def format_model(self, model: Bools) -> str:
        smallest = "shared dependence only" if self.shared_terms else "independence"
        return " + ".join(self.list_interactions(model)) or smallest

    def draw_model(self, probability: float | Floats, rng: np.random.Generator) -> Bools:
        """Include each optional term with `probability`, provided that its margins are included."""
        model = self.forced | (rng.random(len(self.terms)) < probability)
        for term, margin in self.margins:
            model[term] &= model[margin]
        return model

    def __iter__(self) -> Iterator[Bools]:
        """Iterate over every model, lazily: ten lists have 2^45."""
        stack = [(self.forced, self.optional)]
        while stack:
            model, candidates = stack.pop()
            yield model
            for i, term in enumerate(candidates):
                larger = model.copy()
                larger[term] = True
                if self.is_hierarchical(larger):
                    stack.append((larger, candidates[i + 1 :]))


def build_model_space(
    table: ListTable,
    max_order: int | None = None,
    include: TermNames = (),
    exclude: TermNames = (),
    fixed: bool = False,
    shared_dependence: bool = False,
) -> ModelSpace:
    """Return the models up to `max_order`, or with `fixed` the one that `include` generates.

    An included term forces its margins, whatever its order; an excluded term removes the terms that
    contain it. A term that contains every list is not identified, and is omitted.

    The default order is 2; with `shared_dependence`, it is 3 for terms of lists alone.
    """
    if max_order is not None and max_order < 1:
        raise InputError(f"`max_order` is {max_order}. Give 1 for independence, or more.")
    all_lists = set(range(len(table.lists)))
    excluded = [set(term) for term in _parse_terms(table, exclude, "`exclude`")]
    if any(len(term) == 1 for term in excluded):
        raise InputError("`exclude`: every model has the main effects. Name interactions, as A:B.")

    forced: set[Term] = {(f,) for f in range(len(table.factors))}
    for term in _parse_terms(table, include, "`include`"):
        name = ":".join(table.factors[f] for f in term)
        if all_lists <= set(term):
            raise InputError(
                f"`include`: {name} holds every list, so no data can identify it. Leave it out."
            )
        if any(other <= set(term) for other in excluded):
            raise InputError(f"`include`: {name} needs a term that `exclude` names. Drop one.")
        forced.update(part for k in range(len(term)) for part in combinations(term, k + 1))

    def list_terms(factor_count: int, order: int) -> list[Term]:
        candidates = combinations(range(factor_count), order)
        return [term for term in candidates if not any(other <= set(term) for other in excluded)]

    terms, order_limit = set(forced), 1 if fixed else min(max_order or 2, len(table.factors))
    for order in range(2, order_limit + 1):
        _check_coefficient_count(table, terms)
        terms.update(list_terms(len(table.factors), order))
        terms = {term for term in terms if not all_lists <= set(term)}
    _check_coefficient_count(table, terms)

    shared_terms: list[Term] = []
    if shared_dependence and order_limit > 1 and len(all_lists) > 2:
        shared_terms = list_terms(len(all_lists), 2) + list_terms(len(all_lists), 3)
        if max_order is None and len(all_lists) > 3:
            terms.update(shared_terms)
    ordered = tuple(sorted(terms, key=lambda term: (len(term), term)))
    is_forced = np.array([term in forced for term in ordered])
    return ModelSpace(table.factors, ordered, is_forced, tuple(shared_terms))


def count_columns(table: ListTable, term: Term) -> int:
    """Return the term's degrees of freedom."""
    level_counts = [2] * len(table.lists) + list(map(len, table.covariates.values()))
    return math.prod(level_counts[f] - 1 for f in term)


def _parse_terms(table: ListTable, names: TermNames, parameter: str) -> list[Term]:
    # A factor's own name may hold a colon, so names are tried before splitting at one.
    factor_pattern = "|".join(map(re.escape, sorted(table.factors, key=len, reverse=True)))
    terms = []
    for name in re.split(r"[,+]", names) if isinstance(names, str) else names:
        if not name.strip(": "):
            continue
        parts = set(re.findall(rf"\s*({factor_pattern}|[^:]+?)\s*(?::|$)", name))
        if unknown := parts - set(table.factors):
            raise InputError(
                f"{parameter}: {min(unknown)!r} is not a list or covariate of {table.source}. "
                f"Write terms as A:B,A:C from {', '.join(table.factors)}."
            )
        terms.append(tuple(sorted(table.factors.index(part) for part in parts)))
    return terms


def _check_coefficient_count(table: ListTable, terms: set[Term]) -> None:
    location = table.source
    if table.covariates:  # The usual cause is a column, such as a date, not meant as a covariate.
        name = max(table.covariates, key=lambda name: len(table.covariates[name]))
        location += (
            f", where the covariate {quote_value(name)} has {len(table.covariates[name])} levels"
        )
    COEFFICIENT_LIMIT.check_count(sum(count_columns(table, term) for term in terms), location)
