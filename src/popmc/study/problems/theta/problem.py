"""The `Problem` of estimating θ."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.random import Generator

from popmc.arrays import Floats, Ints
from popmc.errors import InputError
from popmc.study.config.specs import Condition, MethodSpec
from popmc.study.config.theta_design import count_states
from popmc.study.problems.base import Dataset, Runner
from popmc.study.problems.theta.models import create_fitted_data
from popmc.theta.methods.registry import METHODS

MAX_ATTEMPTS = 20_000
"""Loci simulated in search of one with the number of segregating sites that a design requests."""


@dataclass(frozen=True)
class ThetaProblem:
    condition: Condition

    def simulate_dataset(self, rng: Generator) -> Dataset:
        locus_count = 0 if self.condition.data_files else self.condition.design["loci"]
        return [self._simulate_conditioned_locus(rng) for _ in range(locus_count)]

    def create_runner(self, method: MethodSpec, dataset: Dataset) -> Runner:
        from popmc.study.problems.theta.estimation import run_method

        # Deferred, so that data which the fitted model refuses give failed runs, not a failed job.
        get_data = cache(partial(create_fitted_data, self.condition, dataset))
        return lambda *arguments: run_method(self.condition, method, get_data(), *arguments)

    def compute_weight_moment(
        self, method: MethodSpec, dataset: Dataset, theta0: float | None
    ) -> Floats | None:
        from popmc.study.problems.theta.truth import compute_weight_moment

        data = create_fitted_data(self.condition, dataset)
        return compute_weight_moment(data, method.name, self.condition.grid, theta0)

    def count_states(self) -> int:
        return count_states(self.condition.design)

    def estimate_draw_cost(self, method: MethodSpec) -> float:
        design = self.condition.design
        # Summing over many alleles at every site outweighs the moves on the tree.
        site_cost = max(1, design.get("alleles", 0) * design.get("sites", 1) / 20)
        family = METHODS[method.name].family if method.name in METHODS else None
        runs_at_each_theta = family in ("naive", "backward") and None in method.theta0
        run_count = len(self.condition.grid) if runs_at_each_theta else 1
        return design["n"] * design["loci"] * site_cost * run_count

    def _simulate_conditioned_locus(self, rng: Generator) -> Ints:
        from popmc.study.problems.theta.simulation import run_user_simulator, simulate_locus

        requested = self.condition.design["segregating"]
        for _ in range(MAX_ATTEMPTS):
            if self.condition.simulator:
                states = run_user_simulator(self.condition, rng)
            else:
                states = simulate_locus(self.condition.design, rng)
            if requested is None or np.any(states != states[0], axis=0).sum() == requested:
                return states
        raise InputError(
            f"scenarios.{self.condition.scenario}.segregating: none of {MAX_ATTEMPTS} samples had "
            f"{requested} variable sites. Choose a number that is likely at this θ."
        )
