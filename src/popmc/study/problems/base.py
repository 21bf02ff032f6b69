"""The interface between a problem and the code that plans, runs and stores its replicates."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from numpy.random import Generator

from popmc.arrays import Bools, Floats, Ints
from popmc.study.config.specs import Condition, MethodSpec

Dataset = list[Ints]
"""For θ, a (sequence, site) matrix of states per unlinked locus.

For lists, a vector of counts per covariate level. It is empty for a condition with `data_files`.
"""


@dataclass(frozen=True)
class RunResult:
    """What one run estimated. The fields are columns of a raw table; None is a missing value."""

    estimate: float | None = None
    """Of θ or N. A maximum beyond the grid's lower or upper edge is 0 or infinity."""
    lower: float | None = None
    upper: float | None = None
    """An end that is None is open, if `has_interval`."""
    has_interval: bool = True
    growth_estimate: float | None = None
    growth_lower: float | None = None
    growth_upper: float | None = None
    history_estimate: Floats | None = None
    """θ(t) at each of the condition's times."""
    history_lower: Floats | None = None
    history_upper: Floats | None = None
    rejects_constant_size: bool | None = None
    rhat: float | None = None
    reference: int | None = None
    """The index of the θ at which `loglik` is 0, or None if it is absolute."""
    loglik: Floats | None = None
    se: Floats | None = None
    ess: Floats | None = None
    pareto_k: Floats | None = None
    reliable: Bools | None = None


Runner = Callable[[float | None, int, int], RunResult]
"""Runs one method on one data set, given θ0, the number of draws and a seed."""


class Problem(Protocol):
    """How to simulate and analyse the data sets of one condition.

    The workflow imports every problem in order to plan, so samplers are imported on first use.
    """

    def __init__(self, condition: Condition) -> None: ...

    def simulate_dataset(self, rng: Generator) -> Dataset: ...

    def create_runner(self, method: MethodSpec, dataset: Dataset) -> Runner: ...

    def compute_weight_moment(
        self, method: MethodSpec, dataset: Dataset, theta0: float | None
    ) -> Floats | None:
        """Return the exact E[w²]/E[w]² of the method's weights on the grid, if it is known."""

    def count_states(self) -> int:
        """Return the number of array elements in a data set, for a job's memory request."""

    def estimate_draw_cost(self, method: MethodSpec) -> float:
        """Return the cost of a draw, in updates of one sequence, for a job's time request."""
