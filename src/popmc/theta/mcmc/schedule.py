"""How often the chain makes each move, and what a sweep costs.

Costs are estimated from sizes alone: a clock would make results depend on the machine's load.
"""

import math

from popmc.theta.locus import FiniteLocus, Locus
from popmc.theta.mcmc.site_model import MAX_REGRAFT_SITES, supports_base_moves, uses_ladder
from popmc.theta.mcmc.state import LogThetaPrior, Schedule, SiteModel

_MIN_JOINT_PERIODS = Schedule(1, 8, 4, 4, 0)
_MAX_JOINT_PERIODS = Schedule(4, 24, 12, 12, 4)
_JOINT_COST_FACTOR = 5
"""Under growth or a size history, the moves that need no pruning cost this many times as much."""

SITE_PARAMETER_COST = 5000
"""Nanoseconds for one round of `update_site_parameters`, given the history."""


class Scheduler:
    """The cost model of one locus, in nanoseconds."""

    def __init__(self, locus: Locus, model: SiteModel, mutation_count: float) -> None:
        self._locus = locus
        self._pruning_cost = estimate_pruning_cost(locus, model)
        self._is_stepwise = uses_ladder(locus)
        self._moves_bases = supports_base_moves(locus)
        self._pass_cost = self._pruning_cost
        """Of one pass over the branches by a move that sums out the event counts."""
        if isinstance(locus, FiniteLocus) and self._is_stepwise:
            self._pass_cost = locus.n * (150 + 40 * locus.sites)
        self._augmented_cost = locus.n * (100 + min(locus.n, 1000) / 8) + 15 * mutation_count
        self._has_history = model.history.invariant_counts.size > 0
        self._has_categories = len(model.category_rates) > 1

    @property
    def warm_up_schedule(self) -> Schedule:
        """Frequent marginal moves, to repair the initial tree. Categories make them costlier."""
        return Schedule(2, 16, 8, 8, 1) if self._has_categories else Schedule(1, 4, 4, 2, 1)

    def estimate_sweep_cost(
        self, schedule: Schedule, scale_factor_count: int = 0, cell_count: int = 0
    ) -> float:
        pass_count = (
            (2 + 2 * self._moves_bases) / schedule.resample_counts
            + 5 / schedule.scale_tree
            + 7 / schedule.traversal
            + (6 + self._is_stepwise * self._locus.n / 30) / schedule.regraft
        )
        cost = self._augmented_cost + self._pass_cost * pass_count
        cost += scale_factor_count * (100 + self._pruning_cost)
        cost += cell_count * (50 + 3 * self._locus.n)
        return cost + self._has_history * SITE_PARAMETER_COST / schedule.site_parameters

    def choose_schedule(self, prior: LogThetaPrior, watterson_theta: float) -> Schedule:
        """Return the periods of the moves that need pruning.

        Unobserved events matter in proportion to the events per site. Where they are few, those
        moves get about as much time as the augmented ones. Scaling pays on a wide range of θ.
        """
        locus = self._locus
        if not isinstance(locus, FiniteLocus):
            return Schedule(1, 1, 1, 1, 1)
        if self._is_stepwise:
            scale = 2 if prior.high - prior.low > 6 else 8
            regraft = 4 * (1 + locus.n // 400)  # A round costs n².
            return Schedule(1, scale, 4, regraft, 1)
        theta = max(math.exp((prior.low + prior.high) / 2), watterson_theta)
        events_per_site = locus.model.rate * theta * math.log(2 * locus.n)
        period = (2 if locus.sites <= MAX_REGRAFT_SITES else 6) / events_per_site
        # The history leaves out most silent events, so only repeated substitutions become stale.
        max_period = min(12 + locus.n // 8, 48) if self._has_history else 12
        cost_ratio = self._pruning_cost / self._augmented_cost
        # Substitutions repeat more often at the fastest sites.
        count_period = period / 2 if self._has_categories else period
        counts = max(1, int(min(4 * cost_ratio, count_period, max_period)))
        long_period = min(counts * max(1, int(min(period / 2, 12))), 288)
        if locus.model.rate > 1.05 and not self._has_history:
            counts = min(counts, 5)  # Stale silent events constrain the tree's length.
        parameters = 1 + int(SITE_PARAMETER_COST / self._augmented_cost)
        is_wide = prior.high - prior.low > 4
        min_periods = (1, 4, 2) if is_wide else (8, 8, 4)
        scale, traversal, regraft = (max(long_period, minimum) for minimum in min_periods)
        if self._moves_bases and not is_wide:  # Those moves do most of the traversal's work.
            counts = max(counts, min(int(cost_ratio / 6), 16))
            scale = regraft = counts * max(math.ceil(regraft / counts), 4)
            traversal = 4 * regraft
        return Schedule(counts, scale, traversal, regraft, parameters)

    def adapt_to_joint_chain(self, schedule: Schedule) -> Schedule:
        """Return `schedule` for a joint chain, with the costly moves given most of the time.

        Frequent marginal moves matter most on small trees, whose topology otherwise mixes slowly.
        On divergent data they need not be due more often than the demography can follow them.
        """
        factor = max(1, round(self._pass_cost / (_JOINT_COST_FACTOR * self._augmented_cost)))
        if self._moves_bases:
            return Schedule(factor, 32 * factor, 32 * factor, 2 * factor, schedule.site_parameters)
        bounds = zip(schedule, _MIN_JOINT_PERIODS, _MAX_JOINT_PERIODS, strict=True)
        size_multiplier = max(1, self._locus.n // 25)
        return Schedule(
            *(min(max(a, factor * low), factor * size_multiplier * high) for a, low, high in bounds)
        )


def estimate_pruning_cost(locus: Locus, model: SiteModel) -> float:
    """Return the approximate nanoseconds of one pass of pruning."""
    state_count, row_size = len(model.transition), len(model.root_distribution)
    if not row_size:
        return 0.0
    category_count = len(model.category_rates)
    if model.pim_distribution.size:
        return 2 * locus.n * (category_count * (40 + 8 * state_count) + row_size)
    if model.powers.size:
        overhead = category_count * (60 + state_count**2)
        return 2 * locus.n * (overhead + row_size * (1 + state_count / 8))
    return 2 * locus.n * (model.max_state_distance + 10) * (15 + row_size / 5)
