"""The sequential stopping rule: extend a run geometrically until it converges."""

from collections.abc import Callable
from typing import NamedTuple

MIN_DRAW_FACTOR = 1.1
"""A smaller extension is not worth another convergence check."""


class ConvergenceStatus(NamedTuple):
    """The state of a run. Both factors are relative to the draws taken so far."""

    converged: bool
    required_draw_factor: float
    """The estimated total number of draws at convergence, including any safety margin."""
    budget_draw_factor: float
    """The total number of draws that the CPU budget allows."""

    @property
    def exceeds_budget(self) -> bool:
        """Whether the budget is spent, or a tenth is spent and convergence needs five budgets."""
        budget = self.budget_draw_factor
        return budget < MIN_DRAW_FACTOR or (budget < 10 and self.required_draw_factor > 5 * budget)


def run_until_converged(
    check_convergence: Callable[[], ConvergenceStatus],
    extend_run: Callable[[float], None],
    max_draw_factor: float,
) -> None:
    """Extend a run that has its first draws, until it converges or exceeds its budget.

    `extend_run(factor)` samples until there are `factor` times as many draws. `max_draw_factor`
    caps one extension, because a short run estimates the required draws poorly. The last call is
    always to `check_convergence`.
    """
    while not (status := check_convergence()).converged and not status.exceeds_budget:
        factor = max(status.required_draw_factor, MIN_DRAW_FACTOR)
        extend_run(min(factor, max_draw_factor, status.budget_draw_factor))
