"""An estimator of your own: Stephens–Donnelly sampling from θ0 and from 4·θ0, joined.

It gets one locus, an increasing grid of θ, and settings with `seed`, `draws` and `theta0`.
"""

import numpy as np

from popmc.arrays import Floats
from popmc.montecarlo.seeds import derive_seed
from popmc.theta import estimate
from popmc.theta.locus import Locus
from popmc.theta.method import Estimate, Settings


def two_drivers(locus: Locus, theta: Floats, settings: Settings) -> Estimate:
    theta0, draws = settings.theta0 or 1.0, (settings.draws or 10_000) // 2
    low, high = (
        estimate(locus, method="sd", theta=theta, theta0=driver, draws=draws, seed=seed).surface
        for driver in (theta0, 4 * theta0)
        for seed in [derive_seed(settings.seed, driver)]
    )
    # Weights have their heavy tail above the driving value, so switch early.
    rows = low.where(low["theta"] <= 1.5 * theta0, high)
    columns = {name: np.asarray(rows[name], float) for name in ("loglik", "se", "ess", "pareto_k")}
    return Estimate(**columns)
