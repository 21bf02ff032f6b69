"""The coverage of the profile intervals for θ and g.

    python -m benchmarks.profile_coverage [--fits N]

The first table is for known genealogies, the limit of many mutations, where θ = 1 loses no
generality. `--fits` adds that many runs of the default method on each of several designs.
"""

import argparse
from collections.abc import Sequence

import numpy as np
import pandas as pd

from popmc.montecarlo.seeds import create_rng
from popmc.study.problems.theta.simulation import simulate_locus
from popmc.theta import InfiniteLocus, estimate
from popmc.theta.demography import compute_intensity, invert_intensity
from popmc.theta.growth.calibration import compute_bartlett_factor
from popmc.theta.mle import LOG_LIKELIHOOD_CUTOFF

KNOWN_DESIGNS = [(3, 1), (4, 1), (5, 1), (7, 1), (9, 1), (10, 1), (20, 1), (2, 3), (2, 6), (2, 9)]
"""Sequences and loci."""
FITTED_DESIGNS = [(4, 30, 0), (4, 1000, 0), (10, 3, 0), (10, 40, 1)]
"""Sequences, θ and g, under infinite sites."""
GENEALOGY_COUNT = 2000


def measure_known_coverage(n: int, loci: int, growth: float) -> dict[str, float]:
    """Return the coverage for θ and g, without and with the correction."""
    k, count = np.arange(n, 1, -1), loci * (n - 1)
    waits = create_rng(1, n, loci).exponential(1 / (k * (k - 1)), (GENEALOGY_COUNT, loci, n - 1))
    times = invert_intensity(waits.cumsum(axis=2), growth).reshape(GENEALOGY_COUNT, -1)
    rates = np.sinh(np.linspace(-5, 7, 400)) / times.max(axis=1, keepdims=True)
    rates = np.column_stack([np.full(GENEALOGY_COUNT, growth), rates])
    statistic = compute_intensity(times[:, None], rates[..., None]) @ np.tile(2.0 * (k - 1), loci)
    linear_term = rates * times.sum(axis=1, keepdims=True)
    profile = linear_term - count * (np.log(statistic / count) + 1)  # at θ = S_g/count
    ratios = {
        "θ": profile.max(axis=1) - (linear_term - statistic).max(axis=1),
        "g": profile.max(axis=1) - profile[:, 0],
    }
    factors = {"": 1, " corrected": compute_bartlett_factor([n] * loci)}
    return {
        name + suffix: float(np.mean(ratio < LOG_LIKELIHOOD_CUTOFF * factor))
        for suffix, factor in factors.items()
        for name, ratio in ratios.items()
    }


def measure_fitted_coverage(n: int, theta: float, growth: float, count: int) -> dict[str, float]:
    design = {"model": "infinite-sites", "n": n, "theta": theta, "growth": growth}
    covered = []
    for seed in range(count):
        locus = InfiniteLocus(simulate_locus(design, create_rng(seed, n)) > 0)
        result = estimate(locus, growth="auto", draws=400, seed=seed, threads=1)
        fit = result.summary()["growth_fit"]
        intervals = np.array([fit[name]["interval"] for name in ("theta", "growth")], float)
        lower, upper = intervals.T  # NaN if open
        covered.append(~((lower > [theta, growth]) | (upper < [theta, growth])))
    return dict(zip(("θ covered", "g covered"), np.mean(covered, axis=0), strict=True))


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fits", type=int, default=0)
    fit_count = parser.parse_args(argv).fits
    with np.errstate(over="ignore"):
        rows = [
            {"n": n, "loci": loci, "g·θ": growth} | measure_known_coverage(n, loci, growth)
            for n, loci in KNOWN_DESIGNS
            for growth in (0.0, 100.0)
        ]
    print(pd.DataFrame(rows).to_string(index=False), flush=True)
    for design in FITTED_DESIGNS if fit_count else ():
        print("n, θ, g =", design, measure_fitted_coverage(*design, fit_count), flush=True)


if __name__ == "__main__":
    main()
