"""Importance sampling of histories, backwards from the sample: Stephens (1999), equation 2.

A history is the order of the coalescences and mutations, without their times. Its probability
depends on θ only through the number of mutations at each number of lineages, so the kernels keep
just those, and a history drawn at θ0 has a weight at every θ.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from popmc.arrays import Floats
from popmc.errors import InputError
from popmc.montecarlo.parallel import map_threads
from popmc.montecarlo.seeds import create_rng
from popmc.theta.backward import alleles, partition, sites
from popmc.theta.backward.histories import Histories
from popmc.theta.exact import ewens, linked
from popmc.theta.exact.genetree import build_gene_tree, compute_huw_rates
from popmc.theta.exact.proposals import HUW, PROPOSALS, SD
from popmc.theta.locus import FiniteLocus, InfiniteLocus, Locus, has_infinite_alleles

__all__ = [
    "PROPOSALS",
    "Histories",
    "compute_log_weights",
    "get_unsupported_reason",
    "sample_histories",
]

MAX_HUW_SEQUENCES = 1000
MAX_SD_TABLE_ENTRIES = 25_000_000

_MAX_BLOCK_DRAWS = 1 << 14
_MAX_BLOCK_ENTRIES = 1 << 20

Sampler = Callable[[Histories, np.random.Generator], int]


def get_unsupported_reason(proposal: str, locus: Locus) -> str | None:
    """Return the reason why `proposal` does not apply to `locus`, or None."""
    if isinstance(locus, InfiniteLocus):
        too_many = proposal == "huw" and locus.n > MAX_HUW_SEQUENCES
        return f"it takes at most {MAX_HUW_SEQUENCES:,} sequences" if too_many else None
    if proposal == "huw":
        return "it is defined for infinite sites only"
    if has_infinite_alleles(locus):
        return None
    if reason := linked.get_unsupported_reason(locus):
        return reason
    masks, counts = linked.tabulate_observations(locus)
    if len(counts) == 0 or (masks.sum(axis=1) > 1).any():
        return "some sequences have missing or ambiguous sites"
    row_count = 2 if _is_one_ladder(locus) else masks.shape[1]
    if proposal == "sd" and counts.sum() * row_count * masks.shape[1] > MAX_SD_TABLE_ENTRIES:
        return f"its tables, of sequences × types², would exceed {MAX_SD_TABLE_ENTRIES:,} entries"
    return None


def sample_histories(
    locus: Locus, proposal: str, theta0: float, draws: int, seed: int, threads: int = 1
) -> Iterator[Histories]:
    """Yield `draws` independent histories in blocks, identical for any number of threads.

    Each block has its own generator, and is shorter if its kernel reaches WORK_PER_CALL.
    """
    if reason := get_unsupported_reason(proposal, locus):
        raise InputError(f"The method {proposal} does not fit: {reason}. Use the default method.")
    n, sampler = _create_sampler(locus, PROPOSALS[proposal], float(theta0))
    block_size = min(_MAX_BLOCK_DRAWS, 1 + _MAX_BLOCK_ENTRIES // n, draws)

    def sample_block(block_index: int) -> Histories:
        histories = Histories(np.zeros(block_size), np.zeros((block_size, n - 1)))
        draw_count = sampler(histories, create_rng(seed, proposal, float(theta0), block_index))
        if draw_count == 0:
            raise InputError(
                f"At θ = {theta0:g}, a history of {proposal} has millions of mutations. "
                "Lower `theta` or `theta0`, or use the default method."
            )
        return Histories(histories.log_base[:draw_count], histories.mutations[:draw_count])

    next_block, remaining_draws, expected_draws = 0, draws, block_size
    while remaining_draws:
        block_indices = range(
            next_block, next_block + min(threads, -(-remaining_draws // expected_draws))
        )
        next_block = block_indices.stop
        for block_histories in map_threads(sample_block, block_indices, len(block_indices)):
            expected_draws = len(block_histories.log_base)
            if remaining_draws:
                yield Histories(
                    block_histories.log_base[:remaining_draws],
                    block_histories.mutations[:remaining_draws],
                )
            remaining_draws -= min(expected_draws, remaining_draws)


def compute_log_weights(locus: Locus, histories: Histories, theta: Floats) -> Floats:
    """Return log P_θ(data, history)/Q(history), with shape (draw, theta).

    Each event among m lineages contributes 1/(m(m−1+θ)), and a mutation also contributes θ.
    """
    if has_infinite_alleles(locus):
        return histories.log_base[:, None] + ewens.compute_log_history_factor(locus, theta)
    rate = theta if isinstance(locus, InfiniteLocus) else theta * (locus.model.rate * locus.sites)
    m = np.arange(2, histories.mutations.shape[1] + 2)[:, None]
    log_event = -np.log(m * (m - 1 + rate))
    # BLAS is faster for a grid. For one θ its threads would only busy-wait.
    log_mutations = np.einsum(
        "dm,mt->dt", histories.mutations, log_event + np.log(rate), optimize=len(theta) > 1
    )
    return histories.log_base[:, None] + log_event.sum(axis=0) + log_mutations


def _create_sampler(locus: Locus, kind: int, theta0: float) -> tuple[int, Sampler]:
    """Return the number of lineages, and the kernel bound to its data and proposal."""
    if has_infinite_alleles(locus):
        rate = theta0 * locus.model.rate
        return locus.n, partial(partition.draw_histories, ewens.count_alleles(locus), kind, rate)
    if isinstance(locus, FiniteLocus):
        return _create_allele_sampler(locus, kind, theta0)
    carrier_rates, noncarrier_rates = compute_huw_rates(
        locus.n if kind == HUW else 0, np.array([theta0])
    )
    proposal = sites.Proposal(kind, theta0, carrier_rates[0], noncarrier_rates[0])
    return locus.n, partial(sites.draw_histories, build_gene_tree(locus), proposal)


def _is_one_ladder(locus: FiniteLocus) -> bool:
    return locus.sites == 1 and locus.model.is_stepwise


def _create_allele_sampler(locus: FiniteLocus, kind: int, theta0: float) -> tuple[int, Sampler]:
    types = linked.build_type_model(locus)
    masks, counts = linked.tabulate_observations(locus)
    n, rate = int(counts.sum()), theta0 * types.rate
    other_counts = np.arange(1, n if kind == SD else 1)
    if _is_one_ladder(locus):
        table = linked.compute_stepwise_conditionals(masks.shape[1], other_counts / rate)
        conditionals = np.maximum(table, linked.MIN_PROBABILITY)[:, None]
    else:
        conditionals = np.empty((len(other_counts), masks.shape[1], masks.shape[1]))
        for count, conditional in zip(other_counts.tolist(), conditionals, strict=True):
            conditional[:] = linked.compute_conditional_distribution(types, count, rate)
    proposal = alleles.Proposal(kind, rate, conditionals)
    return n, partial(alleles.draw_histories, types, counts @ masks, proposal)
