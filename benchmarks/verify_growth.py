"""Calibration of the chain and the surface under growth, on simulated data.

    python -m benchmarks.verify_growth [--datasets N] [--surfaces N] [--seed N]

It exits 1 if the ranks of simulation-based calibration (Talts et al. 2018) are not uniform, or if
the surface's 95% Monte Carlo intervals do not cover 93% to 97% of the exact values.
"""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from benchmarks.process import print_table
from popmc.arrays import Floats
from popmc.montecarlo.seeds import create_rng, derive_seed
from popmc.study.problems.theta.simulation import simulate_locus
from popmc.theta import FiniteLocus, InfiniteLocus, Locus, Settings, exact, mutation
from popmc.theta.growth.bridging import bridge_points
from popmc.theta.growth.space import tune_continuous_prior
from popmc.theta.growth.tempering import GrowthTempering
from popmc.theta.mcmc.site_model import name_site_parameters
from popmc.theta.methods.growth import GrowthProblem
from popmc.theta.multistate.problem import EstimationProblem

FREQUENCIES = np.array([0.3, 0.2, 0.1, 0.4])
THETA_RANGE, GROWTH_RANGE = np.array([0.02, 0.5]), np.array([0.0, 100.0])
RANK_COUNT, THIN = 40, 25
MIN_P_VALUE = 0.001


def compute_ranks(seed: int) -> dict[str, int]:
    """Draw the parameters from their priors; return their ranks among posterior draws."""
    rng = create_rng(seed, "calibration")
    truth = {
        "theta": np.exp(rng.uniform(*np.log(THETA_RANGE))),
        "growth": rng.uniform(*GROWTH_RANGE),
        "kappa": rng.lognormal(1, 1.25),
        "gamma_shape": 0.05 + rng.exponential(),
    }
    design = {"model": "hky", "n": 8, "sites": 200, "frequencies": FREQUENCIES, **truth}
    model = mutation.add_gamma_rates(mutation.hky(3, FREQUENCIES), 1.0)
    model = replace(model, sampled_parameters=("kappa", "gamma_shape"))
    locus = FiniteLocus.from_codes(model, simulate_locus(design, rng))
    problem = GrowthProblem(EstimationProblem((locus,), None, Settings(seed)))
    prior, _ = tune_continuous_prior(
        problem.chains, problem.space, GROWTH_RANGE, np.log(THETA_RANGE), is_uniform_in_growth=True
    )
    sample = problem.chains.sample_draws(prior, RANK_COUNT // 4, THIN)
    draws = {"theta": np.exp(sample.parameters[..., 0]), "growth": sample.parameters[..., 1]}
    draws |= name_site_parameters(locus, sample.loci[..., 1:])
    return {name: int((draws[name].ravel()[1:] < value).sum()) for name, value in truth.items()}


def compute_z_scores(seed: int) -> Floats:
    """Return error over standard error at the reliable points of a default run's surface."""
    rng = create_rng(seed, "surface")
    theta, growth = np.exp(rng.uniform(np.log(2), np.log(20))), rng.choice([0, 0.1, 0.5])
    loci: list[Locus] = []
    if seed % 2:
        for _ in range(rng.integers(1, 5)):
            design = {"model": "infinite-sites", "n": 3, "theta": theta, "growth": growth}
            loci.append(InfiniteLocus(simulate_locus(design, rng).astype(bool)))
        unit = theta
    else:
        unit = theta / 100
        design = {"model": "hky", "kappa": 5, "frequencies": FREQUENCIES, "n": 3, "sites": 100}
        states = simulate_locus(design | {"theta": unit, "growth": 100 * growth}, rng)
        loci.append(FiniteLocus.from_codes(mutation.hky(5, FREQUENCIES), states))
    grid_theta, grid_growth = np.meshgrid(unit * np.array([0.5, 1, 2, 4]), [-0.5, 0, 1, 4] / unit)
    points = np.column_stack([np.log(grid_theta.ravel()), grid_growth.ravel()])
    settings = Settings(seed)
    problem = GrowthProblem(EstimationProblem(tuple(loci), None, settings))
    bridged = bridge_points(problem.chains, problem.space, points)
    estimate = GrowthTempering(problem.chains, bridged, len(points), settings).run_sampler()
    expected = np.sum([exact.log_likelihood(x, grid_theta, grid_growth) for x in loci], 0).ravel()
    errors = estimate.loglik - (expected - expected[estimate.reference])
    assert estimate.reliable is not None
    is_compared = estimate.reliable & (estimate.se > 0)
    return errors[is_compared] / estimate.se[is_compared]


def check_ranks(dataset_count: int, seed: int) -> bool:
    ranks = [compute_ranks(derive_seed(seed, index)) for index in range(dataset_count)]
    rows: list[dict[str, Any]] = []
    for name in ranks[0]:
        counts = np.bincount([10 * row[name] // RANK_COUNT for row in ranks], minlength=10)
        rows.append({"parameter": name, "deciles": counts, "p": stats.chisquare(counts).pvalue})
    print_table(f"Ranks of the true values in {dataset_count} data sets", rows)
    return all(row["p"] > MIN_P_VALUE for row in rows)


def check_coverage(surface_count: int, seed: int) -> bool:
    z_scores = [compute_z_scores(derive_seed(seed, index)) for index in range(surface_count)]
    counts = np.array([[np.sum(np.abs(z) < 1.96), len(z)] for z in z_scores])
    coverage = counts[:, 0].sum() / counts[:, 1].sum()
    # The points of one surface are correlated, so the error comes from whole runs.
    error = np.linalg.norm(counts[:, 0] - coverage * counts[:, 1]) / counts[:, 1].sum()
    outliers = np.mean(np.abs(np.concatenate(z_scores)) > 4)
    row = {"coverage %": 100 * coverage, "s.e.": 100 * error, "over 4 errors %": 100 * outliers}
    print_table(f"Monte Carlo intervals on {surface_count} surfaces", [row])
    return bool(0.93 <= coverage <= 0.97)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=300)
    parser.add_argument("--surfaces", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args(arguments)
    checks = (check_ranks, args.datasets), (check_coverage, args.surfaces)
    results = [check(count, args.seed) for check, count in checks if count]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
