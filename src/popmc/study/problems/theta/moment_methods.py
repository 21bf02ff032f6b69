"""Watterson's (1975) and Tajima's (1983) estimators of θ, with 95% intervals.

At constant size, under infinite sites and without recombination, each is unbiased for a locus's θ,
with variance aθ + bθ². The interval holds the θ that a two-sided test does not reject, taking the
estimate to be gamma distributed with these moments, with a continuity correction.
"""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammainc

from popmc.study.problems.base import RunResult
from popmc.theta.diversity import estimate_data_diversity
from popmc.theta.locus import Data

TAIL_PROBABILITY = 0.025


def run_moment_method(name: str, data: Data) -> RunResult:
    watterson, tajima = estimate_data_diversity(data)
    site_counts = np.array([getattr(locus, "sites", 1) for locus in data.loci])
    compute_terms = _compute_watterson_terms if name == "watterson" else _compute_tajima_terms
    a, b, step = np.transpose([compute_terms(locus.n) for locus in data.loci])
    # Per site, the estimate is a weighted mean over independent loci.
    total = site_counts.sum()
    linear, quadratic = a @ site_counts / total**2, b @ site_counts**2 / total**2
    estimate, half_step = watterson if name == "watterson" else tajima, step.min() / total / 2

    def solve_for_theta(value: float, probability: float) -> float:
        """Return the θ at which P(estimate ≤ `value`) is `probability`."""

        def compute_residual(log_theta: float) -> float:
            scale = linear + quadratic * math.exp(log_theta)
            return gammainc(math.exp(log_theta) / scale, value / scale) - probability

        return math.exp(brentq(compute_residual, math.log(value) - 20, math.log(value) + 20))

    is_positive = estimate > half_step
    lower = solve_for_theta(estimate - half_step, 1 - TAIL_PROBABILITY) if is_positive else 0.0
    return RunResult(estimate, lower, solve_for_theta(estimate + half_step, TAIL_PROBABILITY))


def _compute_watterson_terms(n: int) -> tuple[float, float, float]:
    """Return a, b, and the estimate's increase from one more singleton."""
    reciprocals = 1 / np.arange(1, n)
    harmonic = reciprocals.sum()
    return 1 / harmonic, np.square(reciprocals).sum() / harmonic**2, 1 / harmonic


def _compute_tajima_terms(n: int) -> tuple[float, float, float]:
    """Return a, b, and the estimate's increase from one more singleton."""
    return (n + 1) / (3 * (n - 1)), 2 * (n * n + n + 3) / (9 * n * (n - 1)), 2 / n
