"""The interface of an estimator for one locus, which is also that of a user's own estimator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from popmc.arrays import Bools, Floats
from popmc.montecarlo.options import ProgressCallback, ignore_progress
from popmc.theta.locus import Locus


@dataclass(frozen=True)
class Settings:
    """The validated options of a method."""

    seed: int
    draws: int | None = None
    """In total over chains, or per θ if each θ has its own run. None leaves it to the method."""
    theta0: float | None = None
    threads: int = 1
    prior_range: tuple[float, float] | None = None
    progress: ProgressCallback = ignore_progress
    growth0: float | None = None
    """The driving value of the growth rate g."""
    growth_range: tuple[float, float] | None = None
    """The bounds of a uniform prior on g."""
    max_cpu_seconds: float | None = None
    """The budget, estimated from sizes, of a growth fit that the caller did not request."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """A log-likelihood surface. Each array has one value per θ; the diagnostics are optional."""

    loglik: Floats
    se: Floats
    ess: Floats | None = None
    pareto_k: Floats | None = None
    reliable: Bools | None = None
    reference: int | None = None
    """The index of the θ at which a relative `loglik` and its `se` are 0. None if absolute."""
    details: dict[str, Any] = field(default_factory=dict)
    """JSON values for summary.json, such as the `draws` and `theta0` that were used."""


Estimator = Callable[[Locus, Floats, Settings], Estimate]
"""Takes one locus, an increasing grid of θ, and the settings."""


def sum_estimates(estimates: Sequence[Estimate]) -> Estimate:
    """Return the surface of unlinked loci: values and variances add; diagnostics are the worst."""
    if len(estimates) == 1:
        return estimates[0]
    reference = estimates[0].reference
    loglik = np.sum([estimate.loglik for estimate in estimates], axis=0)
    # Changing the reference adds at most the standard error between the two references.
    errors = [e.se if e.reference == reference else e.se + e.se[reference] for e in estimates]
    se = np.sqrt(np.sum(np.square(errors), axis=0))
    if reference is not None:
        loglik, se[reference] = loglik - loglik[reference], 0

    def reduce_diagnostic(name: str, operation: np.ufunc) -> Any:
        values = [getattr(estimate, name) for estimate in estimates]
        return None if any(value is None for value in values) else operation.reduce(values)

    ess, pareto_k = reduce_diagnostic("ess", np.minimum), reduce_diagnostic("pareto_k", np.fmax)
    reliable = reduce_diagnostic("reliable", np.logical_and)
    return Estimate(loglik, se, ess, pareto_k, reliable, reference, estimates[0].details)
