"""Running several chains over θ, the growth rate and all loci, in short compiled blocks."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from popmc.arrays import Floats, Ints
from popmc.theta.mcmc.growth_kernel import GrowthOutput, GrowthPrior, run_growth_chain
from popmc.theta.mcmc.joint_sampler import JointChains
from popmc.theta.mcmc.sampler import BLOCK_NANOSECONDS, CHAIN_COUNT, Chains

_EVALUATIONS_PER_SWEEP = 10
_NO_PATHS = np.empty((CHAIN_COUNT, 0), int)


def create_discrete_prior(points: Floats, log_weight: Floats | None = None) -> GrowthPrior:
    """Return a prior on `points` (point, 2) of log θ and g. By default it is uniform."""
    log_weight = np.zeros(len(points)) if log_weight is None else log_weight
    points = np.ascontiguousarray(points, float)
    return GrowthPrior(points, log_weight, np.zeros((2, 2)), 1.0, False, np.zeros(2), np.zeros(2))


class GrowthChains(JointChains):
    """Chains that start at (`log_theta`, g = 0). Their output has the chain as a first axis."""

    def __init__(
        self, loci: Sequence[Chains], log_theta: float, seed: int, threads: int = 1
    ) -> None:
        super().__init__(loci, seed, threads, _EVALUATIONS_PER_SWEEP)
        self._parameters = np.tile([log_theta, 0.0], (CHAIN_COUNT, 1))

    def move_to(self, log_theta: float, growth: float, sweep_count: int) -> None:
        """Set (θ, g) with the hazards fixed, and discard `sweep_count` sweeps there."""
        prior = create_discrete_prior(np.array([[log_theta, growth]]))
        self.sample_draws(prior, sweep_count, paths=np.zeros((CHAIN_COUNT, sweep_count), int))

    def sample_draws(
        self, prior: GrowthPrior, draw_count: int, thin: int = 1, paths: Ints = _NO_PATHS
    ) -> GrowthOutput:
        """Return the blocks of `iter_blocks` as one."""
        blocks = self.iter_blocks(prior, draw_count, thin, paths)
        return GrowthOutput(*(np.concatenate(field, 1) for field in zip(*blocks, strict=True)))

    def iter_blocks(
        self,
        prior: GrowthPrior,
        draw_count: int,
        thin: int = 1,
        paths: Ints = _NO_PATHS,
        record_times: bool = False,
    ) -> Iterator[GrowthOutput]:
        """Yield the next `draw_count` draws of each chain, `thin` sweeps apart.

        `paths` (chain, draw) holds each draw at one point of a discrete prior.
        """
        point_count = len(prior.points)
        seconds = thin * self.seconds_per_sweep + point_count * self.seconds_per_evaluation
        block_size = max(1, int(BLOCK_NANOSECONDS / 1e9 / seconds))
        time_count = (self._sample_sizes[0] - 1) * record_times
        widths = 2, self._locus_column_count, point_count, time_count
        for start in range(0, draw_count, block_size):
            size = min(block_size, draw_count - start)
            out = GrowthOutput(*(np.empty((CHAIN_COUNT, size, width)) for width in widths))
            advance = partial(self._advance_chain, prior, thin, paths[:, start : start + size], out)
            self._advance_chains(advance, size * thin)
            yield out

    def _advance_chain(
        self, prior: GrowthPrior, thin: int, paths: Ints, out: GrowthOutput, chain: int
    ) -> None:
        run_growth_chain(
            *self._states[chain], prior, self._parameters[chain], paths[chain].copy(),
            self._sweep_count, thin, self._rngs[chain], GrowthOutput(*(x[chain] for x in out)),
        )  # fmt: skip
