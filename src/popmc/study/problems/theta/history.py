"""The `Problem` of estimating θ(t): averaged over histories, or under one fixed history."""

from dataclasses import dataclass

import numpy as np

from popmc.arrays import Floats
from popmc.study.config.specs import HistorySpec, MethodSpec
from popmc.study.problems.base import Dataset, Runner, RunResult
from popmc.study.problems.theta.models import create_fitted_data
from popmc.study.problems.theta.problem import ThetaProblem
from popmc.theta.locus import Data


@dataclass(frozen=True)
class HistoryProblem(ThetaProblem):
    """Its data sets are those of `ThetaProblem`."""

    def create_runner(self, method: MethodSpec, dataset: Dataset) -> Runner:
        def run_method(_theta0: float | None, draws: int, seed: int) -> RunResult:
            assert self.condition.history
            data = create_fitted_data(self.condition, dataset)
            log_theta = _sample_log_theta(method.name, data, self.condition.history, draws, seed)
            median, lower, upper = np.exp(np.quantile(log_theta, [0.5, 0.025, 0.975], axis=1))
            return RunResult(history_estimate=median, history_lower=lower, history_upper=upper)

        return run_method


def _sample_log_theta(method: str, data: Data, spec: HistorySpec, draws: int, seed: int) -> Floats:
    """Return the posterior of log θ(t), with shape (time, draw)."""
    from popmc import skyline, theta

    times = np.array(spec.times, float)
    if method == "skyline":
        sample = skyline.estimate(data, draws=draws, seed=seed, threads=1).sample
        return sample.evaluate_log_theta(times).reshape(len(times), -1)
    growth_range = spec.growth_range if method == "exponential" else None
    trace = theta.estimate(
        data, method="posterior", growth_range=growth_range, draws=draws, seed=seed, threads=1
    ).trace
    assert trace is not None
    return np.log(trace["theta"].to_numpy()) - times[:, None] * np.asarray(trace.get("growth", 0))
