"""Estimating a population size from overlapping lists.

A data set has a vector of counts per covariate level. Entry r counts those who are on list i if
and only if bit i of r is set.
"""

from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.random import Generator

from popmc import limits
from popmc.arrays import Ints
from popmc.errors import InputError
from popmc.study.config.size_scenarios import VARIATION_KEYS
from popmc.study.config.specs import Condition, Design, MethodSpec, UserFunction
from popmc.study.problems.base import Dataset, Runner, RunResult
from popmc.study.problems.user_code import load_user_function, parse_point_estimate

if TYPE_CHECKING:
    from popmc.size import ListTable


class SizeSettings(NamedTuple):
    """How a user's estimator of a population size is to run."""

    seed: int
    draws: int


DRAW_COST = 10
"""A draw costs about as much as one on a genealogy of this many sequences, per covariate level."""


@dataclass(frozen=True)
class SizeProblem:
    condition: Condition

    def simulate_dataset(self, rng: Generator) -> Dataset:
        condition = self.condition
        if condition.simulator:
            counts = load_user_function(condition.simulator)(deepcopy(condition.design), rng)
            return [_validate_counts(f"scenarios.{condition.scenario}.simulator", counts)]
        return [] if condition.data_files else _simulate_dataset(condition.design, rng)

    def create_runner(self, method: MethodSpec, dataset: Dataset) -> Runner:
        from popmc import size

        files = self.condition.data_files
        table = size.read(files[0]) if files else create_list_table(dataset)
        if method.user_function:
            return partial(_run_user_estimator, table, method.user_function)
        return partial(_run_method, table, method.name)

    def compute_weight_moment(
        self, method: MethodSpec, dataset: Dataset, theta0: float | None
    ) -> None:
        return None

    def count_states(self) -> int:
        return 2**limits.LISTS.maximum * self.condition.design.get("covariate_levels", 1)

    def estimate_draw_cost(self, method: MethodSpec) -> float:
        return DRAW_COST * self.condition.design.get("covariate_levels", 1)


def _simulate_dataset(design: Design, rng: Generator) -> Dataset:
    from popmc.size.simulation import Population, simulate_counts

    options = {key: design[key] for key in VARIATION_KEYS if key in design}
    population = Population(
        design["population"], design["capture"], design["interactions"], **options
    )
    return list(simulate_counts(population, rng).T)


def create_list_table(dataset: Dataset) -> "ListTable":
    """Return the observed table, which omits those who are on no list."""
    from popmc.size.simulation import create_observed_table

    return create_observed_table(np.column_stack(dataset))


def _validate_counts(key: str, value: Any) -> Ints:
    counts = np.asarray(value)
    shapes = [(2**list_count,) for list_count in range(2, limits.LISTS.maximum + 1)]
    if counts.shape not in shapes or counts.dtype.kind not in "iu" or (counts < 0).any():
        raise InputError(
            f"{key}: returned {counts.dtype} values with shape {counts.shape}, expected a vector "
            "of 2^lists non-negative integer counts."
        )
    return counts.astype(np.int64)


def _run_user_estimator(
    table: "ListTable", function: UserFunction, _theta0: float | None, draws: int, seed: int
) -> RunResult:
    estimator = load_user_function(function)
    return parse_point_estimate(estimator(deepcopy(table), SizeSettings(seed, draws)))


def _run_method(
    table: "ListTable", method: str, _theta0: float | None, draws: int, seed: int
) -> RunResult:
    from popmc import size

    options: dict[str, Any] = {}
    if method == "independence":
        options = {"max_order": 1}
    elif method == "hierarchical":
        options = {"prior": "hierarchical"}
    elif method == "best-bic":
        options = {"include": size.best_by_bic(table), "fixed": True}
    result = size.estimate(table, draws=draws, seed=seed, threads=1, **options)
    lower, upper = result.interval
    return RunResult(float(result.median), float(lower), float(upper), rhat=float(result.rhat))
