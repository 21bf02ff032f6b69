"""A score test of constant population size, calibrated by parametric bootstrap.

By Fisher's identity, the score of the data's likelihood is the posterior mean of the genealogy's
score, `Draws.growth_score`. A short chain estimates it for the observed data and, in the same way,
for each data set simulated at constant size. The chain's Monte Carlo error is thus part of the null
distribution: it costs power but does not affect the size.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from popmc.montecarlo.parallel import map_threads
from popmc.montecarlo.seeds import create_rng, derive_seed
from popmc.theta.locus import Locus
from popmc.theta.mcmc.sampler import Chains, create_log_uniform_prior
from popmc.theta.model_check.results import SIGNIFICANCE_LEVEL, ConstantSizeTest
from popmc.theta.model_check.simulation import LocusSimulator

MIN_REPLICATES, DEFAULT_REPLICATES, MAX_REPLICATES = 79, 199, 399
MIN_DRAWS, MAX_DRAWS = 20, 100
BURN_IN_DRAWS = 8
THETA_RANGE_FACTOR = 7.0
"""The chain samples each locus's θ within this factor of the fitted value."""

# The cost of a replicate's simulation, initial tree and first sweep, per locus.
_SETUP_SECONDS, _SETUP_DRAWS = 0.002, 30
_MIN_THREADED_SECONDS = 0.005
"""Cheaper chains are mostly Python, which threads do not speed up."""


def run_constant_size_test(
    loci: Sequence[Locus],
    theta: float,
    seed: int,
    threads: int = 1,
    cpu_seconds: float | None = None,
) -> ConstantSizeTest:
    """Test unlinked `loci` of at least three sequences, whose constant-size estimate is `theta`.

    `cpu_seconds` is a budget, compared with a cost estimated from the data's size, so that no
    result depends on a clock. Without it the test takes `MIN_DRAWS` and `DEFAULT_REPLICATES`.
    """
    seconds_per_draw = sum(Chains(locus, seed, chain_count=1).seconds_per_draw for locus in loci)
    draw_count, max_replicates = MIN_DRAWS, DEFAULT_REPLICATES
    if cpu_seconds is not None:
        setup_seconds = _SETUP_SECONDS * len(loci) + _SETUP_DRAWS * seconds_per_draw
        affordable_draws = (cpu_seconds / DEFAULT_REPLICATES - setup_seconds) / seconds_per_draw
        draw_count = int(np.clip(affordable_draws, MIN_DRAWS, MAX_DRAWS))
        affordable_replicates = cpu_seconds / (setup_seconds + draw_count * seconds_per_draw)
        max_replicates = round(np.clip(affordable_replicates, MIN_REPLICATES, MAX_REPLICATES))
    if draw_count * seconds_per_draw < _MIN_THREADED_SECONDS * len(loci):
        threads = 1
    simulators = [LocusSimulator(locus, theta) for locus in loci]

    def score_replicate(index: int) -> float:
        rng = create_rng(seed, "null data", index)
        simulated = [simulator.simulate_locus(rng) for simulator in simulators]
        return estimate_growth_score(simulated, theta, derive_seed(seed, index), draw_count)

    def iter_null_scores() -> Iterator[float]:
        for start in range(0, max_replicates, threads):
            yield from map_threads(score_replicate, range(start, start + threads), threads)

    observed = estimate_growth_score(loci, theta, derive_seed(seed, "observed"), draw_count)
    return run_sequential_test(observed, iter_null_scores(), max_replicates)


def estimate_growth_score(loci: Sequence[Locus], theta: float, seed: int, draw_count: int) -> float:
    """Return the sum over loci of the mean growth score in one chain of `draw_count` draws."""
    prior = create_log_uniform_prior(theta / THETA_RANGE_FACTOR, theta * THETA_RANGE_FACTOR)
    total = 0.0
    for index, locus in enumerate(loci):
        chain = Chains(locus, derive_seed(seed, "growth score", index), chain_count=1)
        draws = chain.sample_draws(prior, BURN_IN_DRAWS + draw_count)
        total += draws.growth_score[0, BURN_IN_DRAWS:].mean()
    return total


def run_sequential_test(
    observed: float, null_scores: Iterable[float], max_replicates: int
) -> ConstantSizeTest:
    """Return the two-sided sequential Monte Carlo test of Besag and Clifford (1991).

    It stops once both tails hold too many replicates for the full test to reject. The number of
    replicates is rounded down so that the size is exactly `SIGNIFICANCE_LEVEL`.
    """
    replicates_per_tail_count = round(2 / SIGNIFICANCE_LEVEL)
    tail_limit = (max_replicates + 1) // replicates_per_tail_count
    above_count = below_count = 0
    for count, score in enumerate(null_scores, 1):
        above_count += score >= observed
        below_count += score <= observed
        tail_count = min(above_count, below_count)
        if tail_count >= tail_limit or count + 1 == tail_limit * replicates_per_tail_count:
            break
    tail = tail_count / count if tail_count >= tail_limit else (tail_count + 1) / (count + 1)
    return ConstantSizeTest(min(1.0, float(2 * tail)), bool(above_count < below_count), count)
