"""Equation 3 of Stephens (1999): a chain at one driving value θ0, reweighted to every θ.

With the genealogy in mutation units as the missing data this is `scaled`, the method of Kuhner et
al. (1995). With the genealogy in coalescent units it is `unscaled`.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from popmc.arrays import Bools, Floats
from popmc.montecarlo.weights import WeightAccumulator
from popmc.theta.demography import compute_log_coalescent_density
from popmc.theta.fit import MethodResult
from popmc.theta.locus import Locus
from popmc.theta.mcmc.sampler import CHAIN_COUNT, NO_SCALE_FACTORS, Chains, Draws, fix_theta
from popmc.theta.method import Estimate, Settings
from popmc.theta.methods.per_locus import fit_each_locus
from popmc.theta.multistate.problem import EstimationProblem
from popmc.theta.walls import Missing, has_infinite_variance

DEFAULT_DRAWS = {"scaled": 100_000, "unscaled": 20_000}
BURN_IN_DRAWS = 100

_WEIGHT_CHUNK_SIZE = 1 << 18


def fit_driven(missing_data: Missing, problem: EstimationProblem) -> MethodResult:
    return fit_each_locus(partial(estimate_driven_surface, missing_data), problem)


def compute_scaled_log_weights(draws: Draws, n: int, theta: Floats, theta0: float) -> Floats:
    """Return log P_θ(H)/P_θ0(H), with shape (chain, draw, θ).

    P(data | H) cancels, so only the coalescent densities remain.
    """
    log_density = partial(compute_log_coalescent_density, draws.sufficient_statistic, n - 1)
    return log_density(np.log(theta)) - log_density(np.log([theta0]))


def compute_unscaled_log_weights(draws: Draws) -> Floats:
    """Return log P_θ(data | G)/P_θ0(data | G), from the scale factors θ/θ0 followed by 1."""
    return draws.log_densities[..., :-1] - draws.log_densities[..., -1:]


def estimate_driven_surface(
    missing_data: Missing, locus: Locus, theta: Floats, settings: Settings
) -> Estimate:
    """Return the log mean weight, relative to the grid point nearest θ0 (default: Watterson's)."""
    is_scaled = missing_data == "scaled"
    chains = Chains(locus, settings.seed, settings.threads, with_pruning=not is_scaled)
    theta0 = settings.theta0 or chains.watterson_theta
    draw_count = math.ceil((settings.draws or DEFAULT_DRAWS[missing_data]) / CHAIN_COUNT)
    prior = fix_theta(theta0)
    scale_factors = NO_SCALE_FACTORS if is_scaled else np.append(theta / theta0, 1)
    chains.reset_theta(theta0)
    chains.warm_up(prior)
    chains.sample_draws(prior, BURN_IN_DRAWS)

    weights = WeightAccumulator(len(theta), draw_count, CHAIN_COUNT)
    while weights.draw_count < draw_count:
        chunk_size = min(draw_count - weights.draw_count, 1 + _WEIGHT_CHUNK_SIZE // len(theta))
        for block in chains.iter_blocks(prior, chunk_size, scale_factors):
            if is_scaled:
                weights.add_block(compute_scaled_log_weights(block, locus.n, theta, theta0))
            else:
                weights.add_block(compute_unscaled_log_weights(block))
            settings.progress(weights.draw_count / draw_count)

    reference = int(np.abs(np.log(theta / theta0)).argmin())
    has_finite_variance = ~has_infinite_variance(missing_data, locus, theta, theta0)
    estimate = create_driven_estimate(weights, reference, has_finite_variance)
    assert estimate.reliable is not None
    return replace(
        estimate,
        # The variance increases away from θ0, so a pass beyond a failure is a false negative.
        reliable=_mask_contiguous_run(estimate.reliable, reference),
        details={"draws": CHAIN_COUNT * draw_count, "theta0": theta0},
    )


def create_driven_estimate(
    weights: WeightAccumulator, reference: int, has_finite_variance: Bools
) -> Estimate:
    """Return the log mean weights relative to `reference`, reliable only if that point is too."""
    summary = weights.compute_summary()
    reliable = summary.passes_diagnostics & has_finite_variance
    return Estimate(
        summary.log_mean - summary.log_mean[reference],
        weights.compute_relative_se(reference),
        summary.ess,
        summary.pareto_k,
        reliable & reliable[reference],
        reference,
    )


def _mask_contiguous_run(mask: Bools, index: int) -> Bools:
    """Return `mask` reduced to its run of true values that contains `index`."""
    left = np.logical_and.accumulate(mask[index::-1])[:0:-1]
    return np.concatenate([left, np.logical_and.accumulate(mask[index:])])
