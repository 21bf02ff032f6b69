"""A result of `popmc theta` in effective sizes, generations and years."""

from typing import Any

import numpy as np

from popmc.theta.fit import MethodResult
from popmc.theta.mle import MaximumLikelihoodEstimate
from popmc.theta.units import Units, format_interval

_LABELS = {
    "effective_size": "Effective size",
    "growth_per_generation": "Growth rate per generation",
    "growth_per_year": "Growth rate per year",
    "tmrca_generations": "Generations to the common ancestor (posterior median)",
    "tmrca_years": "Years to the common ancestor (posterior median)",
}


def convert_fit(fit: MethodResult, units: Units, size_factor: float) -> dict[str, dict[str, Any]]:
    """Return each quantity's "estimate" and 95% "interval". `size_factor` is the first locus's."""

    def scale_estimate(estimate: MaximumLikelihoodEstimate, factor: float) -> dict[str, Any]:
        value, *interval = (None if x is None else x * factor for x in estimate)
        return {"estimate": value, "interval": interval}

    quantities = {"effective_size": scale_estimate(fit.mle, units.convert_theta(1.0))}
    if fit.growth_mle is not None:
        for name, time in units.convert_time(np.array(1.0)).items():
            quantities[f"growth_per_{name[:-1]}"] = scale_estimate(fit.growth_mle, 1 / float(time))
    if fit.posterior and "tmrca" in (trace := fit.posterior.trace):
        heights = np.quantile(
            trace["tmrca"] * trace["theta"] * size_factor / 2, [0.5, 0.025, 0.975]
        )
        for name, times in units.convert_time(heights).items():
            quantities[f"tmrca_{name}"] = scale_estimate(MaximumLikelihoodEstimate(*times), 1)
    return quantities


def format_quantities(quantities: dict[str, dict[str, Any]], qualifier: str = "") -> list[str]:
    """Return a line for each of `convert_fit`'s quantities."""
    return [
        f"{_LABELS[name]}{qualifier}: {format_interval(value['estimate'], *value['interval'])}."
        for name, value in quantities.items()
    ]
