"""Importance sampling from a mixture over θ, in which every draw contributes to every θ.

S is sufficient for θ, so each weight is a function of S, and the draws are stored as a histogram
of log S.
"""

import math
from dataclasses import dataclass

import numpy as np

from popmc.arrays import Floats
from popmc.montecarlo.histogram import Histogram
from popmc.theta.demography import compute_log_coalescent_density
from popmc.theta.mcmc.sampler import CHAIN_COUNT
from popmc.theta.method import Estimate

BINS_PER_SPACING = 12

# A reliable point meets all three. No weight here reaches far from its own θ, so the limit on the
# tail shape is less strict than that for one driving value.
MIN_ESS = 100
MAX_PARETO_K = 0.7
MAX_RELIABLE_SE = 0.15

_WEIGHT_CHUNK_SIZE = 1 << 21


def compute_log_theta_spacing(information: float) -> float:
    """Return a step in log θ over which the posteriors of S overlap, given S/θ.

    S/θ is the Fisher information for log θ given the genealogy, and equals n − 1 plus the score.
    It is near n at the maximum, but grows with the number of mutations where θ is too small.
    """
    return min(0.25, 0.8 / math.sqrt(information))


def create_histogram(log_theta_spacing: float, mutation_count: float) -> Histogram:
    """Return an empty histogram of log S that resolves both the weights and the draws.

    The weights vary over `log_theta_spacing`, and the draws over as little as 1/√`mutation_count`.
    """
    bin_width = min(log_theta_spacing / BINS_PER_SPACING, 0.25 / math.sqrt(mutation_count))
    return Histogram(CHAIN_COUNT, bin_width)


def compute_log_mixture_density(
    sufficient_statistic: Floats, coalescence_count: int, log_theta: Floats, log_weights: Floats
) -> Floats:
    """Return log Σ_j π_j·P_θj(H), where `log_weights` is log π."""
    terms = compute_log_coalescent_density(sufficient_statistic, coalescence_count, log_theta)
    terms += log_weights
    shift = terms.max(axis=-1)
    return shift + np.log(np.exp(terms - shift[..., None]).sum(axis=-1))


@dataclass(frozen=True, eq=False)
class MixtureSample:
    """Draws of log S from the posterior whose prior is a mixture of coalescents."""

    histogram: Histogram
    coalescence_count: int
    """n − 1, summed over the same loci as S."""
    log_mixture_density: Floats
    """At the centre of each bin."""

    def compute_weights(self, log_theta: Floats) -> tuple[Floats, Floats]:
        """Return log L(θ) up to a constant, and normalised P_θ(H)/mixture(H) as (bin, θ)."""
        log_density = compute_log_coalescent_density(
            np.exp(self.histogram.centres), self.coalescence_count, log_theta
        )
        return self.histogram.normalise_weights(log_density - self.log_mixture_density[:, None])

    def compute_influence(self, weights: Floats) -> Floats:
        """Return the first-order contribution of a draw in each bin to the estimate of log L."""
        return weights

    def estimate_surface(self, log_theta: Floats, reference: int, fit_tails: bool) -> Estimate:
        """Return log L relative to `log_theta[reference]`, with `pareto_k` only if `fit_tails`."""
        reference_loglik, reference_weights = self.compute_weights(log_theta[[reference]])
        chunk_count = math.ceil(len(log_theta) * len(reference_weights) / _WEIGHT_CHUNK_SIZE)
        histogram, chunks = self.histogram, []
        for chunk in np.array_split(log_theta, min(chunk_count, len(log_theta))):
            loglik, weights = self.compute_weights(chunk)
            influence = self.compute_influence(weights - reference_weights)
            se = np.sqrt(histogram.batches.compute_variance(influence))
            pareto_k = histogram.estimate_pareto_k(weights) if fit_tails else np.nan * loglik
            chunks.append((loglik - reference_loglik, se, histogram.compute_ess(weights), pareto_k))
        loglik, se, ess, pareto_k = map(np.concatenate, zip(*chunks, strict=True))
        return create_relative_estimate(loglik, se, ess, pareto_k, reference)


def create_relative_estimate(
    loglik: Floats, se: Floats, ess: Floats, pareto_k: Floats, reference: int
) -> Estimate:
    """Return a surface that is reliable where both the point and `reference` pass diagnostics."""
    loglik[reference] = se[reference] = 0
    passes = (ess >= MIN_ESS) & ~(pareto_k >= MAX_PARETO_K) & (se <= MAX_RELIABLE_SE)
    return Estimate(loglik, se, ess, pareto_k, passes & passes[reference], reference)
