"""Mutation among finitely many states, as a Poisson process of events that each apply a matrix.

Time is in mutation units: a lineage that mutates at rate θ/2 for a coalescent time t has length
θt/2. Every state has the same event rate (uniformisation), so an event may be silent.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from popmc.arrays import Floats
from popmc.theta.gamma_rates import compute_category_rates

BASES = "ACGT"
BASE_PAIRS = ("AC", "AG", "AT", "CG", "CT", "GT")

INFINITE_ALLELES = "infinite-alleles"
ALLELE_PROBABILITY = 1e-12
"""ε of `create_infinite_alleles_model`. Its error in a log-likelihood is below θ·ε·n."""


@dataclass(frozen=True, eq=False)
class MutationModel:
    """The rate matrix `rate · (transition − I)`, with the root drawn from `stationary`."""

    name: str
    transition: Floats
    """(parent, child): the state after one event. It need not be reversible."""
    stationary: Floats
    rate: float = 1.0
    """Events per site and unit of time: 1 unless silent events were added to equalise the rates."""
    category_rates: Floats = field(default_factory=lambda: np.ones(1))
    """The equally likely relative rates of a site, with mean 1."""
    gamma_shape: float | None = None
    """The shape that gave `category_rates`, if there are several."""
    sampled_parameters: tuple[str, ...] = ()
    """Which of "kappa", "rates" and "gamma_shape" a chain samples, starting from this model."""

    @property
    def states(self) -> int:
        return len(self.stationary)

    @property
    def substitution_rate(self) -> float:
        """Changes of state per site and unit of time, at stationarity."""
        return float(self.rate * self.stationary @ (1 - np.diagonal(self.transition)))

    @cached_property
    def is_parent_independent(self) -> bool:
        """Whether the probability of mutating to a state is the same from every other state."""
        changes = np.ma.array(self.transition, mask=np.eye(self.states, dtype=bool))
        return bool(changes.ptp(axis=0).max() < 1e-15)

    @cached_property
    def is_stepwise(self) -> bool:
        """Whether the matrix is that of `stepwise`."""
        return np.array_equal(self.transition, stepwise(self.states).transition)

    @cached_property
    def spectral_gap(self) -> float:
        """The slowest rate, per unit of time, of convergence to the stationary distribution."""
        if self.is_stepwise:
            return float(self.rate * (1 - np.cos(np.pi / self.states)))
        return float(self.rate * (1 - np.sort(np.linalg.eigvals(self.transition).real)[-2]))


def gtr(rates: Floats, frequencies: Floats, name: str = "gtr") -> MutationModel:
    """Return DNA with exchange `rates` AC, AG, AT, CG, CT, GT and one substitution per unit."""
    stationary = np.asarray(frequencies, float) / np.sum(frequencies)
    exchange = np.zeros((4, 4))
    exchange[np.triu_indices(4, 1)] = rates
    rate_matrix = (exchange + exchange.T) * stationary
    rate_matrix /= stationary @ rate_matrix.sum(axis=1)
    exit_rates = rate_matrix.sum(axis=1)
    rate = float(exit_rates.max())
    return MutationModel(name, (rate_matrix + np.diag(rate - exit_rates)) / rate, stationary, rate)


def hky(kappa: float, frequencies: Floats) -> MutationModel:
    """Return DNA in which transitions (A↔G, C↔T) are `kappa` times as fast as transversions."""
    return gtr(np.array([1, kappa, 1, 1, kappa, 1]), frequencies, "hky")


def jc69() -> MutationModel:
    """Return DNA in which a mutation moves to one of the other three bases, uniformly."""
    return MutationModel("jc69", k_alleles(4).transition, np.full(4, 0.25))


def add_gamma_rates(model: MutationModel, shape: float) -> MutationModel:
    """Return the DNA `model` with four rate categories from a gamma distribution of this shape."""
    if model.states != len(BASES):
        raise ValueError(f"`model` has {model.states} states; gamma rates need the 4 of DNA.")
    name, rates = model.name.removesuffix("+g") + "+g", compute_category_rates(shape)
    return replace(model, name=name, category_rates=rates, gamma_shape=shape)


def k_alleles(states: int) -> MutationModel:
    """Return the model in which a mutation moves to one of the other alleles, uniformly."""
    transition = (1 - np.eye(states)) / (states - 1)
    return MutationModel("k-alleles", transition, np.full(states, 1 / states))


def create_infinite_alleles_model(allele_count: int, rate: float = 1.0) -> MutationModel:
    """Return the model in which every mutation creates a new allele, as a finite model.

    The states are the observed alleles and, last, one state for all others. A mutation gives each
    observed allele with a probability ε so small that none arises twice. A likelihood is then
    ε^`allele_count` times that of infinite alleles, on any genealogy.
    """
    stationary = np.full(allele_count + 1, ALLELE_PROBABILITY)
    stationary[-1] = 1 - allele_count * ALLELE_PROBABILITY
    transition = np.tile(stationary, (allele_count + 1, 1))
    return MutationModel(INFINITE_ALLELES, transition, stationary, rate)


def stepwise(states: int) -> MutationModel:
    """Return the model of one repeat up or down. A step past a bound is silent."""
    transition = (np.eye(states, k=1) + np.eye(states, k=-1)) / 2
    transition[0, 0] += 0.5
    transition[-1, -1] += 0.5
    return MutationModel("stepwise", transition, np.full(states, 1 / states))


def from_matrix(transition: Floats) -> MutationModel:
    """Return the model of an irreducible transition matrix whose rows sum to 1."""
    transition = np.ascontiguousarray(transition, float)
    stationary = np.linalg.solve(
        transition.T - np.eye(len(transition)) + 1, np.ones(len(transition))
    )
    return MutationModel("matrix", transition, stationary.astype(float))
