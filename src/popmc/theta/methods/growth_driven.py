"""`scaled` under growth: a chain at (θ0, g0) reweighted to every (θ, g), as in LAMARC."""

import math
from dataclasses import replace

import numpy as np

from popmc.arrays import Floats
from popmc.montecarlo.weights import WeightAccumulator
from popmc.theta.demography import compute_log_growth_density
from popmc.theta.fit import MethodResult
from popmc.theta.locus import Locus
from popmc.theta.mcmc.growth_sampler import GrowthChains, create_discrete_prior
from popmc.theta.mcmc.sampler import CHAIN_COUNT, Chains, fix_theta
from popmc.theta.method import Estimate, Settings
from popmc.theta.methods.driven import BURN_IN_DRAWS, DEFAULT_DRAWS, create_driven_estimate
from popmc.theta.methods.growth import find_nearest_point, fit_growth_by_locus
from popmc.theta.multistate.problem import EstimationProblem
from popmc.theta.walls import has_infinite_growth_variance

_WEIGHT_CHUNK_SIZE = 1 << 18


def fit_scaled_growth(problem: EstimationProblem) -> MethodResult:
    """Drive from `growth0`, which defaults to the fixed g if there is one, and otherwise to 0."""
    settings, growth = problem.settings, problem.requested_growth
    if settings.growth0 is None:
        growth0 = float(growth[0]) if growth is not None and len(growth) == 1 else 0.0
        problem = replace(problem, settings=replace(settings, growth0=growth0))
    return fit_growth_by_locus(estimate_driven_growth_surface, problem)


def estimate_driven_growth_surface(
    locus: Locus, theta: Floats, growth: Floats, settings: Settings
) -> Estimate:
    """Return the log mean of P_θ,g(H)/P_θ0,g0(H), relative to the point nearest (θ0, g0)."""
    constant_chains = Chains(locus, settings.seed, settings.threads)
    watterson_theta = constant_chains.watterson_theta
    theta0, growth0 = settings.theta0 or watterson_theta, settings.growth0 or 0.0
    constant_chains.warm_up(fix_theta(watterson_theta))
    chains = GrowthChains([constant_chains], math.log(watterson_theta), settings.seed)
    chains.move_to(math.log(theta0), growth0, 2 * BURN_IN_DRAWS)

    prior = create_discrete_prior(np.array([[math.log(theta0), growth0]]))
    points = np.append(theta, theta0), np.append(growth, growth0)
    draw_count = math.ceil((settings.draws or DEFAULT_DRAWS["scaled"]) / CHAIN_COUNT)
    weights = WeightAccumulator(len(theta), draw_count, CHAIN_COUNT)
    while weights.draw_count < draw_count:
        chunk_size = min(draw_count - weights.draw_count, 1 + _WEIGHT_CHUNK_SIZE // len(theta))
        for block in chains.iter_blocks(prior, chunk_size, record_times=True):
            log_densities = compute_log_growth_density(block.node_times, *points)
            weights.add_block(log_densities[..., :-1] - log_densities[..., -1:])
            settings.progress(weights.draw_count / draw_count)

    estimate = create_driven_estimate(
        weights,
        find_nearest_point(theta, growth, theta0, growth0),
        ~has_infinite_growth_variance(locus, theta, growth, theta0, growth0),
    )
    details = {"draws": CHAIN_COUNT * draw_count, "theta0": theta0, "growth0": growth0}
    return replace(estimate, details=details)
