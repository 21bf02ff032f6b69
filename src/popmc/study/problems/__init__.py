"""The estimation problems that a study can pose: θ, its history, and the size of a population."""

from popmc.study.config.specs import Condition
from popmc.study.problems.base import Problem
from popmc.study.problems.size import SizeProblem
from popmc.study.problems.theta.history import HistoryProblem
from popmc.study.problems.theta.problem import ThetaProblem

_PROBLEMS: dict[str, type[Problem]] = {
    "theta": ThetaProblem,
    "history": HistoryProblem,
    "size": SizeProblem,
}


def create_problem(condition: Condition) -> Problem:
    return _PROBLEMS[condition.problem](condition)
