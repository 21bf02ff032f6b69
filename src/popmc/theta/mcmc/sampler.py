"""Running several chains on one locus, in short compiled blocks."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np

from popmc.arrays import Floats
from popmc.montecarlo.parallel import map_threads
from popmc.montecarlo.seeds import create_rng
from popmc.theta.locus import FiniteLocus, Locus
from popmc.theta.mcmc.allocation import allocate_partials, allocate_tree, hash_clades
from popmc.theta.mcmc.initial_tree import InitialTreeBuilder, estimate_watterson_theta
from popmc.theta.mcmc.kernels import STATISTIC_COUNT, run_chain, sample_prior
from popmc.theta.mcmc.schedule import (
    Scheduler,
    estimate_pruning_cost,
)
from popmc.theta.mcmc.site_model import build_site_model, copy_for_chain, fix_site_parameters
from popmc.theta.mcmc.state import LocusState, LogThetaPrior, Partials, Schedule, SiteModel
from popmc.theta.mutation import MutationModel

CHAIN_COUNT = 4
WARM_UP_SWEEPS = 100

BLOCK_NANOSECONDS = 1e8
"""Approximately the longest that compiled code runs before Python can handle an interrupt."""

NO_SCALE_FACTORS = np.empty(0)


@dataclass(frozen=True, eq=False)
class Draws:
    """Statistics of each draw, with shape (chain, draw)."""

    theta: Floats
    sufficient_statistic: Floats
    """S = Σ k(k−1)·t_k, with times in mutation units."""
    root_height: Floats
    """In mutation units."""
    score: Floats
    """Its mean at a fixed θ is d log L / d log θ."""
    growth_score: Floats
    """The statistic of the test of constant size: see `compute_growth_score`."""
    site_parameters: Floats
    """(chain, draw, parameter), for `site_model.name_site_parameters`."""
    log_densities: Floats
    """(chain, draw, column), up to a term per draw: see `iter_blocks` and `iter_cell_densities`."""


def concatenate_draws(blocks: list[Draws]) -> Draws:
    names = [field.name for field in fields(Draws)]
    return Draws(*(np.concatenate([getattr(b, name) for b in blocks], 1) for name in names))


def fix_theta(theta: float) -> LogThetaPrior:
    """Return a point mass at `theta`."""
    return create_log_uniform_prior(theta, theta)


def create_log_uniform_prior(low: float, high: float) -> LogThetaPrior:
    """Return the prior that is flat in log θ, for θ from `low` to `high`."""
    return LogThetaPrior(math.log(low), math.log(high), 0.0, np.zeros(1))


class Chains:
    """Several chains, each with its own random stream, so that threads change no result.

    θ and its statistics are those that the loci share. Inside, the trees are in shared time units,
    under a θ that is `locus.size_factor` times as large.
    """

    def __init__(
        self,
        locus: Locus,
        seed: int,
        threads: int = 1,
        chain_count: int = CHAIN_COUNT,
        with_pruning: bool = False,
    ) -> None:
        """`with_pruning` is required for the `scale_factors` of `iter_blocks`."""
        self.locus, self.threads = locus, min(threads, chain_count)
        self.chain_count = chain_count
        self._rngs = [create_rng(seed, "chain", i) for i in range(chain_count)]
        if isinstance(locus, FiniteLocus) and locus.rate_factor != 1:
            scaled_model = replace(locus.model, rate=locus.model.rate * locus.rate_factor)
            locus = replace(locus, model=scaled_model, rate_factor=1.0)
        builder = InitialTreeBuilder(locus)
        self.watterson_theta = estimate_watterson_theta(self.locus, builder.mutation_count)
        self._coordinates = [
            math.log(self.watterson_theta * locus.size_factor) + rng.normal(0, 0.5)
            for rng in self._rngs
        ]
        self._trees = [
            builder.sample_tree(math.exp(coordinate), rng)
            for coordinate, rng in zip(self._coordinates, self._rngs, strict=True)
        ]
        model = build_site_model(locus, with_pruning)
        self._models = [copy_for_chain(model, locus, tree) for tree in self._trees]
        self._workspaces = _WorkspacePool(locus, model)
        self._scheduler = Scheduler(locus, model, builder.mutation_count)
        self._sweep_count = 0
        self._parameter_sums = np.zeros_like(model.parameters.log_values)

    def warm_up(self, prior: LogThetaPrior) -> None:
        """Discard `WARM_UP_SWEEPS` draws in which the marginal moves are frequent."""
        priors = [prior] * self.chain_count
        schedule = self._scheduler.warm_up_schedule
        for _ in self._iter_blocks(priors, WARM_UP_SWEEPS, NO_SCALE_FACTORS, schedule):
            pass

    def reset_theta(self, theta: float) -> None:
        """Set θ, and shrink the trees with it, because a tree that is far too tall mixes slowly.

        This does not preserve the posterior, so a burn-in must follow.
        """
        theta *= self.locus.size_factor
        for tree, coordinate in zip(self._trees, self._coordinates, strict=True):
            tree.time[:] *= min(1, theta / math.exp(coordinate))
        self._coordinates = [math.log(theta)] * self.chain_count

    def sample_draws(self, prior: LogThetaPrior, draw_count: int) -> Draws:
        """Return the next `draw_count` draws of each chain."""
        return concatenate_draws(list(self.iter_blocks(prior, draw_count)))

    def iter_blocks(
        self, prior: LogThetaPrior, draw_count: int, scale_factors: Floats = NO_SCALE_FACTORS
    ) -> Iterator[Draws]:
        """Yield the same in blocks, with log P(data | tree) at each of `scale_factors`."""
        schedule = self._choose_schedule(prior)
        return self._iter_blocks([prior] * self.chain_count, draw_count, scale_factors, schedule)

    def iter_cell_densities(self, prior: LogThetaPrior, draw_count: int) -> Iterator[Floats]:
        """Yield blocks (chain, draw, cell) of θ's log density given the counts of events."""
        priors, schedule = [prior] * self.chain_count, self._choose_schedule(prior)
        cell_count = len(prior.log_weight)
        for block in self._iter_blocks(priors, draw_count, NO_SCALE_FACTORS, schedule, cell_count):
            yield block.log_densities

    def advance_chains(self, theta: Floats) -> Draws:
        """Return one draw, with each chain held at its own θ."""
        priors = [fix_theta(value) for value in theta]
        return next(self._iter_blocks(priors, 1, NO_SCALE_FACTORS, self._default_schedule))

    def estimate_model(self) -> MutationModel:
        """Return the locus's model, with each sampled parameter fixed at its geometric mean."""
        assert isinstance(self.locus, FiniteLocus)
        means = self._parameter_sums / (self.chain_count * self._sweep_count)
        return fix_site_parameters(self.locus.model, means)

    def share_states(self, workspace_count: int) -> list[LocusState]:
        """Return each chain's state for another kernel. Chain c uses workspace c mod the count."""
        workspaces = [
            allocate_partials(self.locus, self._models[0]) for _ in range(workspace_count)
        ]
        schedule = self.joint_schedule
        return [
            LocusState(tree, self._models[chain], workspaces[chain % workspace_count], schedule)
            for chain, tree in enumerate(self._trees)
        ]

    @property
    def seconds_per_draw(self) -> float:
        """An approximate cost, from sizes alone."""
        return self._scheduler.estimate_sweep_cost(self._default_schedule) / 1e9

    @property
    def seconds_per_joint_draw(self) -> float:
        """The same for the states of `share_states`, without the moves of the demography."""
        return self._scheduler.estimate_sweep_cost(self.joint_schedule) / 1e9

    @property
    def total_branch_length(self) -> float:
        """The mean over the chains' current trees."""
        return float(np.mean([tree.sorted_times.sum() + tree.time[-1] for tree in self._trees]))

    @property
    def joint_schedule(self) -> Schedule:
        return self._scheduler.adapt_to_joint_chain(self._default_schedule)

    @property
    def _default_schedule(self) -> Schedule:
        return self._choose_schedule(fix_theta(self.watterson_theta))

    def _choose_schedule(self, prior: LogThetaPrior) -> Schedule:
        theta = self.watterson_theta * self.locus.size_factor
        return self._scheduler.choose_schedule(self._scale_prior(prior), theta)

    def _scale_prior(self, prior: LogThetaPrior) -> LogThetaPrior:
        shift = math.log(self.locus.size_factor)
        return prior._replace(low=prior.low + shift, high=prior.high + shift)

    def _iter_blocks(
        self,
        priors: list[LogThetaPrior],
        draw_count: int,
        scale_factors: Floats,
        schedule: Schedule,
        cell_count: int = 0,
    ) -> Iterator[Draws]:
        cost = self._scheduler.estimate_sweep_cost(schedule, len(scale_factors), cell_count)
        block_size = max(1, int(BLOCK_NANOSECONDS / cost))
        parameters_end = STATISTIC_COUNT + len(self._parameter_sums)
        for start in range(0, draw_count, block_size):
            size = min(block_size, draw_count - start)
            out = np.empty(
                (self.chain_count, size, parameters_end + len(scale_factors) + cell_count)
            )
            advance = partial(self._advance_chain, priors, schedule, scale_factors, out)
            map_threads(advance, range(self.chain_count), self.threads if cost * size > 3e5 else 1)
            self._sweep_count += size
            out[..., :3] /= self.locus.size_factor  # θ, S and the root height
            statistics = (out[..., column] for column in range(STATISTIC_COUNT))
            parameters = out[..., STATISTIC_COUNT:parameters_end]
            self._parameter_sums += parameters.sum(axis=(0, 1))
            yield Draws(*statistics, parameters, out[..., parameters_end:])  # type: ignore[call-arg]

    def _advance_chain(
        self,
        priors: list[LogThetaPrior],
        schedule: Schedule,
        scale_factors: Floats,
        out: Floats,
        chain: int,
    ) -> None:
        prior = self._scale_prior(priors[chain])
        coordinate = min(max(self._coordinates[chain], prior.low), prior.high)
        with self._workspaces.borrow_partials() as partials:
            self._coordinates[chain] = run_chain(
                self._trees[chain], self._models[chain], partials, prior, coordinate, schedule,
                self._sweep_count, scale_factors, self._rngs[chain], out[chain],
            )  # fmt: skip


def sample_prior_log_likelihoods(
    locus: Locus,
    theta: Floats,
    draw_count: int,
    seed: int,
    threads: int,
    growth: Floats | float = 0.0,
) -> Iterator[Floats]:
    """Yield blocks (draw, point) of log P(data | G), for G from the coalescent at each (θ, g)."""
    growth_rates = np.full(len(theta), growth, float)
    model = build_site_model(locus)
    workspaces = _WorkspacePool(locus, model)
    cost = 50 * locus.n + len(theta) * (200 + estimate_pruning_cost(locus, model))
    block_size = max(1, int(BLOCK_NANOSECONDS / cost))

    def sample_block(start: int) -> Floats:
        out = np.empty((min(block_size, draw_count - start), len(theta)))
        tree, clades, rng = allocate_tree(locus), hash_clades(locus), create_rng(seed, start)
        with workspaces.borrow_partials() as partials:
            sample_prior(tree, model, partials, clades, theta, growth_rates, rng, out)
        return out

    for first in range(0, draw_count, block_size * threads):
        starts = range(first, draw_count, block_size)[:threads]
        yield from map_threads(sample_block, starts, threads)


class _WorkspacePool:
    """Pruning's arrays are most of the memory, so there is one set per thread, not per chain."""

    def __init__(self, locus: Locus, model: SiteModel) -> None:
        self._locus, self._model = locus, model
        self._idle: list[Partials] = []

    @contextmanager
    def borrow_partials(self) -> Iterator[Partials]:
        try:
            partials = self._idle.pop()
        except IndexError:
            partials = allocate_partials(self._locus, self._model)
        yield partials
        self._idle.append(partials)
