"""The input of every method: ordered samples with their mutation model, one per unlinked locus."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeGuard

import numpy as np

from popmc.arrays import Bools, Ints
from popmc.errors import InputError
from popmc.theta.mutation import (
    ALLELE_PROBABILITY,
    INFINITE_ALLELES,
    MutationModel,
    create_infinite_alleles_model,
)


@dataclass(frozen=True, eq=False)
class FiniteLocus:
    """Linked sites that share a genealogy, each with finitely many states and its own θ/2.

    Equal columns are stored once. An allele is one site; linked microsatellites are several.
    """

    model: MutationModel
    patterns: Ints
    """(sequence, pattern): a row index of `state_masks`. Code i < `model.states` is state i."""
    repeats: Ints
    """(pattern,): the number of sites with each pattern."""
    state_masks: Bools
    """(code, state): the states that match a code. A gap matches all of them."""
    pattern_indices: Ints | None = None
    """(site,): each site's column of `patterns`, if the order of the sites is known."""
    size_factor: float = 1.0
    rate_factor: float = 1.0
    """Its effective size and mutation rate, relative to other loci; see `locus_factors`."""

    @classmethod
    def from_codes(
        cls, model: MutationModel, codes: Ints, allowed: Bools | None = None
    ) -> "FiniteLocus":
        """Build a locus from a (sequence, site) matrix of codes.

        `allowed` becomes `state_masks`. By default the code `model.states` means missing.
        """
        if allowed is None:
            allowed = np.vstack([np.eye(model.states, dtype=bool), np.ones(model.states, bool)])
        columns = np.ascontiguousarray(np.transpose(codes), dtype=np.int16)
        as_bytes = columns.view(np.dtype((np.void, 2 * columns.shape[1]))).ravel()
        _, first, indices, repeats = np.unique(
            as_bytes, return_index=True, return_inverse=True, return_counts=True
        )
        return cls(model, np.ascontiguousarray(columns[first].T), repeats, allowed, indices)

    @classmethod
    def from_labels(cls, labels: Ints) -> "FiniteLocus":
        """Build an infinite-alleles locus from integer labels, (sequence,) or (sequence, column).

        Only equality matters. Linked columns are joined into haplotypes, with θ per column. A
        negative label means missing, and its sequence is omitted.
        """
        labels = np.reshape(labels, (len(labels), -1))
        complete = labels[(labels >= 0).all(axis=1)]
        if len(complete) < 2:
            raise InputError(
                "Fewer than two sequences have an allele in every linked column. "
                "Remove the columns with missing alleles."
            )
        haplotypes, codes = np.unique(complete, axis=0, return_inverse=True)
        model = create_infinite_alleles_model(len(haplotypes), float(labels.shape[1]))
        return cls.from_codes(model, codes.reshape(-1, 1))

    @property
    def n(self) -> int:
        return len(self.patterns)

    @property
    def matrix(self) -> Ints:
        """(sequence, site): the codes. Without `pattern_indices`, equal columns are adjacent."""
        if self.pattern_indices is None:
            return np.repeat(self.patterns, self.repeats, axis=1)
        return self.patterns[:, self.pattern_indices]

    @property
    def sites(self) -> int:
        return int(self.repeats.sum())

    @property
    def model_name(self) -> str:
        return self.model.name

    @cached_property
    def variable_site_count(self) -> int:
        """The number of sites that need a mutation."""
        is_present = np.zeros((len(self.repeats), len(self.state_masks)), np.float32)
        is_present[np.arange(len(self.repeats)), self.patterns] = 1
        excluding_codes = is_present @ ~self.state_masks  # (pattern, state)
        return int(self.repeats @ excluding_codes.all(axis=1))

    @property
    def is_polymorphic(self) -> bool:
        return self.variable_site_count > 0


@dataclass(frozen=True, eq=False)
class InfiniteLocus:
    """Haplotypes under infinite sites, where θ is for the whole locus."""

    haplotypes: Bools
    """(sequence, site): true where derived. Every site segregates and all fit one rooted tree."""
    size_factor: float = 1.0
    rate_factor: float = 1.0
    """Its effective size and mutation rate, relative to other loci; see `locus_factors`."""

    @property
    def n(self) -> int:
        return len(self.haplotypes)

    @property
    def matrix(self) -> Ints:
        """(sequence, site): 0 where ancestral and 1 where derived."""
        return self.haplotypes.astype(np.int16)

    @property
    def model_name(self) -> str:
        return "infinite-sites"

    @property
    def variable_site_count(self) -> int:
        return self.haplotypes.shape[1]

    @property
    def is_polymorphic(self) -> bool:
        return self.variable_site_count > 0


Locus = FiniteLocus | InfiniteLocus


def get_theta_factor(locus: Locus) -> float:
    """Return the locus's θ, in its own mutation units, over the θ that all loci share."""
    return locus.size_factor * locus.rate_factor


def has_infinite_alleles(locus: Locus) -> TypeGuard[FiniteLocus]:
    """Return whether `locus` comes from `FiniteLocus.from_labels`."""
    return locus.model_name == INFINITE_ALLELES


def has_stepwise_states(locus: Locus) -> TypeGuard[FiniteLocus]:
    """Return whether `locus` has the stepwise model, with each allele either known or missing."""
    if not isinstance(locus, FiniteLocus) or not locus.model.is_stepwise:
        return False
    is_unambiguous = bool(locus.state_masks[locus.model.states :].all())
    return len(locus.model.category_rates) == 1 and is_unambiguous


def compute_log_likelihood_offset(locus: Locus) -> float:
    """Return the constant to add to a pruning log-likelihood: −k·log ε for k infinite alleles."""
    if has_infinite_alleles(locus):
        return float(-(locus.model.states - 1) * np.log(ALLELE_PROBABILITY))
    return 0.0


@dataclass(frozen=True, eq=False)
class Data:
    """Unlinked loci under one kind of model, with a description of how they were read."""

    loci: tuple[Locus, ...]
    source: str = "data"
    """The files' names, for messages."""
    notes: tuple[str, ...] = ()
    """Lines that say what was read and assumed: samples, sites, model and the unit of θ."""
    details: dict[str, Any] = field(default_factory=dict)
    """The same as plain values for summary.json: κ, frequencies, Watterson's estimate, …"""

    @property
    def model_name(self) -> str:
        return self.loci[0].model_name
