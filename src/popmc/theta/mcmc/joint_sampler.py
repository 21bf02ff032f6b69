"""What the samplers share whose chains each hold the genealogies of all loci."""

from collections.abc import Callable, Sequence

import numpy as np

from popmc.montecarlo.parallel import map_threads
from popmc.montecarlo.seeds import create_rng
from popmc.theta.mcmc.joint_moves import JointState
from popmc.theta.mcmc.sampler import CHAIN_COUNT, Chains
from popmc.theta.mcmc.typed_lists import create_typed_list

_SECONDS_PER_INTERVAL, _SECONDS_PER_LOCUS = 50e-9, 200e-9
"""The approximate costs of solving a tree's waiting times from its hazards."""


class JointChains:
    """`CHAIN_COUNT` chains that take over the genealogies of each locus's constant-size chains."""

    def __init__(
        self, loci: Sequence[Chains], seed: int, threads: int, evaluations_per_sweep: int
    ) -> None:
        self._threads = min(threads, CHAIN_COUNT)
        states = list(zip(*(chains.share_states(self._threads) for chains in loci), strict=True))
        size_factors = np.array([chains.locus.size_factor for chains in loci], float)
        self._states = [
            JointState(create_typed_list(s), create_typed_list([x.tree for x in s]), size_factors)
            for s in states
        ]
        self._rngs = [create_rng(seed, "joint", chain) for chain in range(CHAIN_COUNT)]
        self._sample_sizes = [chains.locus.n for chains in loci]
        self._locus_column_count = sum(1 + len(s.model.parameters.log_values) for s in states[0])
        """The length of a row of `record_loci`."""
        self._sweep_count = 0
        self.seconds_per_evaluation = sum(
            _SECONDS_PER_LOCUS + _SECONDS_PER_INTERVAL * n for n in self._sample_sizes
        )
        """The approximate cost of one state's density under one demography."""
        self.seconds_per_sweep = sum(chains.seconds_per_joint_draw for chains in loci)
        self.seconds_per_sweep += evaluations_per_sweep * self.seconds_per_evaluation

    def _advance_chains(self, advance_chain: Callable[[int], None], sweep_count: int) -> None:
        """Call `advance_chain` with each chain. Those that share a workspace share a thread."""

        def advance_group(workspace: int) -> None:
            for chain in range(workspace, CHAIN_COUNT, self._threads):
                advance_chain(chain)

        map_threads(advance_group, range(self._threads), self._threads)
        self._sweep_count += sweep_count
