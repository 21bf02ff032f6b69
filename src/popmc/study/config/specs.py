"""A validated study as plain values: its conditions, and the methods that each compares."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

Design = dict[str, Any]
"""Everything that simulated data depend on, under the config's own keys."""

ProblemName = Literal["theta", "history", "size"]

Level = str | float | None
"""One value of a factor, as it appears in tables."""


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class UserFunction:
    """A function in a user's file."""

    file: Path
    function: str
    depends_on: tuple[Path, ...] = ()

    @cached_property
    def digest(self) -> list[str]:
        """The function's name and a SHA-256 of each file, which do not depend on their paths."""
        return [self.function, *map(hash_file, (self.file, *self.depends_on))]


class MethodSettings(NamedTuple):
    """The settings shared by a group of a method's runs, which are summarised together."""

    theta0: float | None
    draws: int
    round: int


@dataclass(frozen=True)
class MethodSpec:
    """One method in one condition. Every seed runs each driving value at each number of draws."""

    name: str
    draws: tuple[int, ...]
    seed_count: int
    theta0: tuple[float | None, ...] = (None,)
    round_count: int = 1
    """Each round after the first is driven from the estimate of the previous round."""
    user_function: UserFunction | None = None

    def list_settings(self) -> list[MethodSettings]:
        rounds = range(1, self.round_count + 1)
        return [MethodSettings(*values) for values in product(self.theta0, self.draws, rounds)]


@dataclass(frozen=True)
class SurfaceSpec:
    """Where likelihood surfaces are estimated, and what they are compared with."""

    grid: tuple[float, ...]
    reference: float
    """The grid value relative to which surfaces are compared."""
    truth_draws: int | None = None
    """The length of the reference run where no exact solver applies. None for no true surface."""
    has_exact_moments: bool = False
    example_count: int = 0


@dataclass(frozen=True)
class FitSpec:
    """What estimators of θ are told. By default, the simulated model at constant size."""

    label: str | None = None
    """The config's `fit` in a few words."""
    model_options: dict[str, Any] = field(default_factory=dict)
    """Options of `popmc.theta.read`."""
    growth: float | Literal["auto"] | None = None
    fixes_parameters: bool = False
    """Whether point estimates replace the DNA parameters that some methods would sample."""


class HistorySpec(NamedTuple):
    """The times at which θ(t) is estimated, and the prior on g of the method `exponential`."""

    times: tuple[float, ...]
    growth_range: tuple[float, float] | None


@dataclass(frozen=True)
class Condition:
    """One combination of a scenario's factor levels, and the methods to run on its data sets."""

    scenario: str
    factors: dict[str, Level]
    root_seed: int
    problem: ProblemName
    design: Design
    true_values: dict[str, float]
    """By parameter, starting with θ or the population size. NaN if unknown."""
    methods: tuple[MethodSpec, ...]
    dataset_count: int
    seed_count: int
    batch_size: int
    """Replicates (data sets × seeds) per job."""
    simulator: UserFunction | None = None
    data_files: tuple[Path, ...] = ()
    """Observed data, which replace the simulation."""
    fit: FitSpec = field(default_factory=FitSpec)
    is_misspecified: bool = False
    """Whether the data may come from outside the fitted model."""
    surface: SurfaceSpec | None = None
    history: HistorySpec | None = None
    tests_constant_size: bool = False
    """Whether each run of the default method also tests constant size."""
    title: str = ""
    tags: tuple[str, ...] = ()

    @cached_property
    def label(self) -> str:
        """A name that is unique in the study: "sweep[n=10,theta=0.01]", or just the scenario's."""
        levels = ",".join(f"{name}={level}" for name, level in self.factors.items())
        return f"{self.scenario}[{levels}]" if levels else self.scenario

    @property
    def true_value(self) -> float:
        return next(iter(self.true_values.values()))

    @property
    def grid(self) -> tuple[float, ...]:
        return self.surface.grid if self.surface else ()


@dataclass(frozen=True)
class Study:
    """A validated config."""

    config: dict[str, Any]
    conditions: tuple[Condition, ...]
    walls: dict[str, list[float]]
    measures: dict[str, UserFunction]
    figures: dict[str, UserFunction]
