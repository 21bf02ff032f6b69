"""Several chains from scattered histories, run for a number of draws or until they converge."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from popmc.limits import Limit
from popmc.montecarlo.options import RunOptions
from popmc.montecarlo.stopping import ConvergenceStatus, run_until_converged
from popmc.skyline.draws import HistoryDraws, concatenate_draws
from popmc.skyline.history import POSITION, HistoryPrior
from popmc.skyline.kernel import MOVES_PER_PARAMETRISATION, run_history_chain
from popmc.theta.locus import FiniteLocus
from popmc.theta.mcmc.joint_sampler import JointChains
from popmc.theta.mcmc.sampler import BLOCK_NANOSECONDS, CHAIN_COUNT, Chains, fix_theta
from popmc.theta.multistate.convergence import MAX_CPU_SECONDS
from popmc.theta.multistate.pilot_run import PilotRun

TARGET_ESS, MAX_RHAT = 1000, 1.01
STORED_VALUES = Limit(200_000_000, "stored values (draws × columns)", "Ask for fewer draws.")

_BURN_IN_SWEEPS, _INITIAL_DRAWS = 300, 1000
_INITIAL_CHANGE_COUNTS = 0, 1, 2, 4
_MAX_TIME_PER_DEPTH, _TIME_SCALE_PER_DEPTH = 2.0, 1 / 30


def create_prior(pilot_run: PilotRun) -> HistoryPrior:
    """Return the prior, scaled to the θ and the greatest root height of a constant-size fit."""
    estimate = pilot_run.find_mode(200)
    depth = 0.0
    for chains in pilot_run.chains:
        chains.reset_theta(math.exp(estimate))
        heights = chains.sample_draws(fix_theta(math.exp(estimate)), 100).root_height[:, 50:]
        depth = max(depth, float(np.median(heights)) * chains.locus.size_factor)
    log_span = math.log1p(_MAX_TIME_PER_DEPTH / _TIME_SCALE_PER_DEPTH)
    return HistoryPrior(_TIME_SCALE_PER_DEPTH * depth, log_span, estimate)


def is_converged(draws: HistoryDraws) -> bool:
    return draws.ess >= TARGET_ESS and draws.rhat < MAX_RHAT


class HistoryChains(JointChains):
    """Chains that start from 0, 1, 2 and 4 random changes, and are burnt in on construction."""

    def __init__(
        self, loci: Sequence[Chains], prior: HistoryPrior, seed: int, threads: int = 1
    ) -> None:
        super().__init__(loci, seed, threads, 2 * MOVES_PER_PARAMETRISATION // 3)
        self._prior, self._histories = prior, []
        self._scaling_period = 0
        if all(isinstance(chains.locus, FiniteLocus) for chains in loci):
            schedules = [chains.joint_schedule for chains in loci]
            self._scaling_period = math.lcm(
                *(math.lcm(s.resample_counts, s.regraft) for s in schedules)
            )
        for rng, count in zip(self._rngs, _INITIAL_CHANGE_COUNTS, strict=True):
            count = min(count, prior.max_change_count)
            positions = np.append(0, np.sort(rng.random(count)))
            levels = prior.log_theta_mean + rng.standard_normal(count + 1)
            self._histories.append(np.column_stack([positions, levels]))
        for _ in self._iter_blocks(_BURN_IN_SWEEPS):
            pass

    def sample_draws(self, options: RunOptions) -> HistoryDraws:
        """Take `options.draws` draws, or else sample until `is_converged` or the budget ends."""
        values_per_draw = CHAIN_COUNT * (self._locus_column_count + 2 * 10)
        STORED_VALUES.check_count((options.draws or 0) / CHAIN_COUNT * values_per_draw, "`draws`")
        blocks: list[HistoryDraws] = []
        draw_count = 0

        def sample_until(total: int, final_progress: float) -> None:
            nonlocal draw_count
            for block in self._iter_blocks(total - draw_count):
                blocks.append(block)
                draw_count += block.histories.shape[1]
                options.progress(final_progress * draw_count / total)
            blocks[:] = [concatenate_draws(blocks)]

        def check_convergence() -> ConvergenceStatus:
            draws = blocks[0]
            factor = max(TARGET_ESS / draws.ess, min((draws.rhat - 1) / (MAX_RHAT - 1), 3))
            max_draws = min(
                MAX_CPU_SECONDS / (CHAIN_COUNT * self.seconds_per_sweep),
                STORED_VALUES.maximum / values_per_draw,
            )
            return ConvergenceStatus(is_converged(draws), 1.2 * factor, max_draws / draw_count)

        if options.draws:
            sample_until(math.ceil(options.draws / CHAIN_COUNT), 1)
        else:
            sample_until(_INITIAL_DRAWS, 0.2)
            run_until_converged(
                check_convergence, lambda f: sample_until(math.ceil(f * draw_count), 0.9), 4
            )
        return blocks[0]

    def _iter_blocks(self, draw_count: int) -> Iterator[HistoryDraws]:
        block_size = max(1, int(BLOCK_NANOSECONDS / 1e9 / self.seconds_per_sweep))
        for start in range(0, draw_count, block_size):
            yield self._sample_block(min(block_size, draw_count - start))

    def _sample_block(self, size: int) -> HistoryDraws:
        histories = np.full((CHAIN_COUNT, size, self._prior.max_change_count + 1, 2), np.inf)
        columns = np.empty((CHAIN_COUNT, size, self._locus_column_count))

        def advance_chain(chain: int) -> None:
            run_history_chain(
                *self._states[chain], self._prior, self._histories[chain], self._sweep_count,
                self._scaling_period, self._rngs[chain], histories[chain], columns[chain],
            )  # fmt: skip
            last = histories[chain, -1]
            self._histories[chain] = last[np.isfinite(last[:, POSITION])]

        self._advance_chains(advance_chain, size)
        epoch_count = np.isfinite(histories[..., POSITION]).sum(axis=-1).max()
        stored = histories[:, :, :epoch_count].astype(np.float32)
        return HistoryDraws(self._prior, len(self._sample_sizes), stored, columns)
