"""Point estimates of the DNA parameters, for the methods that cannot sample them."""

from dataclasses import replace
from typing import Any

import numpy as np

from popmc.montecarlo.seeds import derive_seed
from popmc.theta.locus import Data, FiniteLocus
from popmc.theta.mcmc.sampler import Chains, create_log_uniform_prior
from popmc.theta.models.dna import describe_parameters
from popmc.theta.mutation import add_gamma_rates

SHAPE_DRAWS = 500
"""Per chain, in the run that estimates the gamma shape."""


def fix_parameters(data: Data) -> Data:
    """Return `data` with one point estimate of each sampled parameter, and a note of the values.

    κ and the GTR rates keep the values that the reader counted. The gamma shape shows only in
    repeated changes on a tree, so it is the geometric mean of short chains, with a fixed seed.
    """
    loci = [locus for locus in data.loci if isinstance(locus, FiniteLocus)]
    names = loci[0].model.sampled_parameters if loci else ()
    if not names:
        return data
    models = [replace(locus.model, sampled_parameters=()) for locus in loci]
    details: dict[str, Any] = data.details | {"sampled_parameters": []}
    if "gamma_shape" in names:
        log_shapes = np.log([_estimate_shape(locus, index) for index, locus in enumerate(loci)])
        details["gamma_shape"] = shape = float(f"{np.exp(log_shapes.mean()):.3g}")
        models = [add_gamma_rates(model, shape) for model in models]
    values = describe_parameters({name: details[name] for name in names if name in details})
    return replace(
        data,
        loci=tuple(replace(locus, model=m) for locus, m in zip(loci, models, strict=True)),
        notes=(*data.notes, f"This method needs fixed parameters, and uses estimates: {values}."),
        details=details,
    )


def _estimate_shape(locus: FiniteLocus, index: int) -> float:
    chains = Chains(locus, derive_seed(0, "gamma shape", index))
    prior = create_log_uniform_prior(chains.watterson_theta / 10, chains.watterson_theta * 100)
    chains.warm_up(prior)
    chains.sample_draws(prior, SHAPE_DRAWS)
    return chains.estimate_model().gamma_shape or np.nan
