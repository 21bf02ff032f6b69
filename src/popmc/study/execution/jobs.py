"""The jobs that write raw files: what their numbers depend on, and what they ask of a cluster."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

from popmc.study.config.specs import Condition, MethodSpec, hash_file
from popmc.study.execution.provenance import compute_code_digest
from popmc.study.problems import create_problem

BASE_MEMORY_MB = 800
"""The imports, and the compiler in case a job is the first on its kind of processor."""
BASE_MINUTES = 5
SECONDS_PER_RUN = 0.05
SECONDS_PER_DRAW_AND_SEQUENCE = 2e-5
"""Several times the cost on a laptop: a request is a limit, not a forecast."""


@dataclass(frozen=True)
class DataJob:
    """Simulates a range of a condition's data sets."""

    condition: Condition
    datasets: range
    path: str

    @property
    def state_count(self) -> int:
        return len(self.datasets) * create_problem(self.condition).count_states()

    @property
    def minutes(self) -> int:
        return BASE_MINUTES + len(self.datasets) // 100 + self.state_count // 10**8

    @property
    def memory_mb(self) -> int:
        return BASE_MEMORY_MB + 2 * self.state_count // 10**6


@dataclass(frozen=True)
class RunJob:
    """Runs one method with a range of seeds on a batch of data sets, or computes their truth."""

    condition: Condition
    method: MethodSpec
    data: DataJob
    seeds: range
    path: str

    @property
    def dependencies(self) -> dict[str, Any]:
        return get_run_dependencies(self.condition, self.method)

    @property
    def replicate_count(self) -> int:
        return len(self.data.datasets) * len(self.seeds)

    @property
    def run_count(self) -> int:
        return self.replicate_count * len(self.method.list_settings())

    @property
    def minutes(self) -> int:
        draw_count = self.replicate_count * sum(one.draws for one in self.method.list_settings())
        draw_cost = create_problem(self.condition).estimate_draw_cost(self.method)
        seconds = self.run_count * SECONDS_PER_RUN
        seconds += draw_count * draw_cost * SECONDS_PER_DRAW_AND_SEQUENCE
        return BASE_MINUTES + math.ceil(seconds / 60)

    @property
    def memory_mb(self) -> int:
        """Enough for the data, the rows, and a few (draw, θ) arrays."""
        floats_per_point = 4 * max(self.method.draws) + 20 * self.run_count
        float_count = floats_per_point * max(len(self.condition.grid), 10)
        return self.data.memory_mb + 8 * float_count // 10**6


def get_data_dependencies(condition: Condition) -> dict[str, Any]:
    """Return all that a condition's data sets depend on, as JSON values."""
    return {
        "scenario": condition.scenario,
        "seed": condition.root_seed,
        "design": condition.design,
        "simulator": condition.simulator and condition.simulator.digest,
        "data": [hash_file(path) for path in condition.data_files],
        "code": compute_code_digest(condition.problem),
    }


def get_run_dependencies(condition: Condition, method: MethodSpec) -> dict[str, Any]:
    """Return all that a method's runs depend on, as JSON values."""
    surface = condition.surface
    return get_data_dependencies(condition) | {
        "method": method.name,
        "draws": method.draws,
        "theta0": method.theta0,
        "rounds": method.round_count,
        "own": method.user_function and method.user_function.digest,
        "fit": asdict(replace(condition.fit, label=None)),
        "test": condition.tests_constant_size,
        "history": condition.history,
        "grid": condition.grid,
        "reference": surface and surface.reference,
        "moments": bool(surface and surface.has_exact_moments),
    }
