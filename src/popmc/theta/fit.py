"""The typed result of a method on all loci together."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from popmc.arrays import Floats
from popmc.theta.method import Estimate
from popmc.theta.mle import LOG_LIKELIHOOD_CUTOFF, MaximumLikelihoodEstimate, mask_confidence_region


@dataclass(frozen=True)
class ParameterSummary:
    """The marginal posterior of one parameter, with its equal-tailed 95% interval."""

    mean: float
    median: float
    interval: list[float]
    ess: float
    rhat: float


@dataclass(frozen=True, eq=False)
class PosteriorSample:
    """The draws of `posterior`, and their summaries by column of `trace`."""

    prior_range: tuple[float, float]
    parameters: dict[str, ParameterSummary]
    trace: pd.DataFrame
    growth_range: tuple[float, float] | None = None
    """The bounds of the uniform prior on g, if it was sampled."""


@dataclass(frozen=True, eq=False)
class MethodResult:
    """A surface, its maximum, and how they were obtained.

    Under growth, point i of the surface is (`theta[i]`, `growth[i]`), θ is the present-day value,
    and the intervals are profile intervals.
    """

    theta: Floats
    estimate: Estimate
    mle: MaximumLikelihoodEstimate
    is_complete: bool
    """Whether the maximum was sought over all θ, not only over a requested grid or prior range."""
    draw_count: int | None = None
    theta0: float | None = None
    """The driving value, if one was used."""
    converged: bool | None = None
    """Whether the run met its convergence criterion. None if the method has no such criterion."""
    posterior: PosteriorSample | None = None
    warnings: tuple[str, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)
    """Further JSON values for summary.json."""
    growth: Floats | None = None
    """None at constant size."""
    growth_mle: MaximumLikelihoodEstimate | None = None
    """None unless g was estimated."""
    growth0: float | None = None
    interval_cutoff: float = LOG_LIKELIHOOD_CUTOFF
    """The fall in log-likelihood that bounds the intervals."""
    seconds_per_draw: float = 0.0
    """The approximate cost of a multistate method's draw at every locus, from sizes alone."""

    @cached_property
    def surface(self) -> pd.DataFrame:
        """A row per point: `theta`, any `growth`, `loglik`, `se`, `ess`, `pareto_k`, `reliable`."""
        estimate = self.estimate
        return pd.DataFrame(
            {
                "theta": self.theta,
                **({} if self.growth is None else {"growth": self.growth}),
                "loglik": estimate.loglik,
                "se": estimate.se,
                "ess": np.nan if estimate.ess is None else estimate.ess,
                "pareto_k": np.nan if estimate.pareto_k is None else estimate.pareto_k,
                "reliable": False if estimate.reliable is None else estimate.reliable,
            }
        )

    @property
    def reference_theta(self) -> float | None:
        reference = self.estimate.reference
        return None if reference is None else float(self.theta[reference])

    @property
    def reference_growth(self) -> float | None:
        reference = self.estimate.reference
        return None if reference is None or self.growth is None else float(self.growth[reference])

    @property
    def is_reliable(self) -> bool:
        """Whether the estimate and its interval depend on reliable grid points only."""
        if self.converged is not None:
            return self.converged
        return bool(self.surface["reliable"][mask_confidence_region(self.estimate.loglik)].all())
