"""Run several chains from overdispersed models, for a fixed number of draws or to convergence."""

import math

import numpy as np

from popmc.montecarlo.options import ProgressCallback, RunOptions, ignore_progress
from popmc.montecarlo.parallel import map_threads
from popmc.montecarlo.seeds import create_rng
from popmc.montecarlo.stopping import ConvergenceStatus, run_until_converged
from popmc.size.mcmc.cache import LaplaceCache
from popmc.size.mcmc.chain import advance_chain
from popmc.size.mcmc.draws import TARGET_ESS, Draws, concatenate_draws, thin_draws
from popmc.size.mcmc.state import ChainState, Posterior, Workspace
from popmc.size.models import ModelSpace

INITIAL_TERM_PROBABILITIES = (0.0, 1.0, 0.3, 0.7)
"""Per chain: times a term's prior odds, the probability that the first model includes it."""
CHAIN_COUNT = len(INITIAL_TERM_PROBABILITIES)
WARM_UP_SWEEPS = 150
INITIAL_SWEEPS = 400
MAX_WORK = 150e9
"""The budget of each chain in a default run, in the unit of `Workspace.work`."""
WORK_PER_CALL = 0.1e9
MAX_STORED_DRAWS = 400_000
MAX_STORED_VALUES = 12_000_000


def sample_posterior(posterior: Posterior, space: ModelSpace, options: RunOptions) -> Draws:
    """Return `options.draws` sweeps in total, or if that is None, sample until convergence."""
    sampler = _Sampler(posterior, space, options)
    if options.draws is None:
        return sampler.sample_until_converged()
    return sampler.sample_fixed(options.draws)


class _Sampler:
    """Warmed-up chains, each with its own generator and cache, so that threads change nothing."""

    def __init__(self, posterior: Posterior, space: ModelSpace, options: RunOptions) -> None:
        self._posterior, self._term_count, self._options = posterior, len(space.terms), options
        self._chains = []
        for index, probability in enumerate(INITIAL_TERM_PROBABILITIES):
            rng = create_rng(options.seed, "size", index)
            model = space.draw_model(probability * np.exp(posterior.log_prior_odds), rng)
            state = ChainState.from_model(posterior, model)
            cache, workspace = LaplaceCache.allocate(posterior), Workspace.allocate(posterior)
            self._chains.append((state, cache, workspace, rng))
        values_per_draw = len(posterior.masks) + len(posterior.upper_bounds)
        max_draws = min(MAX_STORED_DRAWS, MAX_STORED_VALUES // values_per_draw)
        self._max_draws_per_chain = max_draws // CHAIN_COUNT
        self._advance_chains(1, thin=WARM_UP_SWEEPS)

    def sample_fixed(self, sweep_count: int) -> Draws:
        """Run `sweep_count` sweeps, rounded up to a multiple of the chains and the thinning."""
        sweeps_per_chain = math.ceil(sweep_count / CHAIN_COUNT)
        thin = math.ceil(sweeps_per_chain / self._max_draws_per_chain)
        draw_count = math.ceil(sweeps_per_chain / thin)
        return self._advance_chains(draw_count, thin, self._options.progress)

    def sample_until_converged(self) -> Draws:
        """Run until the draws have converged, or until that would exceed `MAX_WORK`."""
        draws = self._advance_chains(INITIAL_SWEEPS, thin=1)

        def check_convergence() -> ConvergenceStatus:
            self._options.progress(min(draws.ess / TARGET_ESS, 0.99))
            work = max(workspace.work[0] for _, _, workspace, _ in self._chains)
            required_factor = 1.05 * TARGET_ESS / draws.ess
            return ConvergenceStatus(draws.converged, required_factor, MAX_WORK / work)

        def extend_run(factor: float) -> None:
            nonlocal draws
            while draws.log_size.shape[1] * factor > self._max_draws_per_chain:
                draws = thin_draws(draws, (draws.log_size.size + 1) // 2)
            draw_count = math.ceil(draws.log_size.shape[1] * (factor - 1))
            draws = concatenate_draws(draws, self._advance_chains(draw_count, draws.thin))

        run_until_converged(check_convergence, extend_run, max_draw_factor=3)
        return draws

    def _advance_chains(
        self, draw_count: int, thin: int, progress: ProgressCallback = ignore_progress
    ) -> Draws:
        """Return `draw_count` more draws of each chain, `thin` sweeps apart."""
        shape = CHAIN_COUNT, draw_count
        draws = Draws(
            log_size=np.zeros(shape),
            models=np.zeros((*shape, self._term_count), bool),
            beta=np.zeros((*shape, len(self._posterior.masks))),
            imputed=np.zeros((*shape, len(self._posterior.upper_bounds))),
            thin=thin,
        )
        sweep_counts = [0] * CHAIN_COUNT

        def resume_chain(index: int) -> int:
            chain, outputs = self._chains[index], [array[index] for array in draws.arrays]
            return advance_chain(
                self._posterior, thin, sweep_counts[index], WORK_PER_CALL, *chain, *outputs
            )

        while sum(sweep_counts) < draws.sweep_count:
            sweep_counts = map_threads(resume_chain, range(CHAIN_COUNT), self._options.threads)
            progress(sum(sweep_counts) / draws.sweep_count)
        return draws
