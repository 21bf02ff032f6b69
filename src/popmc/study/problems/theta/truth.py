"""What estimated surfaces are compared with: an exact one, or a long run that another confirms."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from popmc import theta
from popmc.arrays import Floats
from popmc.errors import InputError
from popmc.montecarlo.seeds import derive_seed
from popmc.study.config.specs import Condition
from popmc.study.problems.base import Dataset
from popmc.study.problems.theta.models import create_fitted_data
from popmc.theta import exact
from popmc.theta.locus import Data
from popmc.theta.methods.registry import DEFAULT_METHOD, METHODS

MAX_DISAGREEMENT_Z = 4.0
"""The combined standard errors within which the two reference runs must agree."""


def compute_true_surface(condition: Condition, dataset: Dataset, index: int) -> pd.DataFrame:
    """Return a row per θ. Where the reference runs disagree, `se` includes their difference."""
    assert condition.surface
    data = create_fitted_data(condition, dataset)
    rows = pd.DataFrame({"dataset": index, "theta": condition.grid})
    if _has_exact_solver(data):
        loglik = theta.estimate(data, method="exact", theta=condition.grid).surface["loglik"]
        return rows.assign(
            loglik=loglik, se=0.0, absolute=True, source="exact", check_z=np.nan, confirmed=True
        )
    default, bridge = (
        theta.estimate(
            data,
            method=method,
            theta=condition.grid,
            theta0=condition.surface.reference,
            draws=condition.surface.truth_draws,
            seed=derive_seed(condition.root_seed, "truth", condition.scenario, index, method),
            threads=1,
        ).surface
        for method in (DEFAULT_METHOD, "bridge")
    )
    difference = default["loglik"] - bridge["loglik"]
    z = (difference / np.hypot(default["se"], bridge["se"])).where(difference != 0, 0.0)
    confirmed = z.abs() <= MAX_DISAGREEMENT_Z
    return rows.assign(
        loglik=default["loglik"],
        se=default["se"].where(confirmed, np.hypot(default["se"], difference)),
        absolute=False,
        source=DEFAULT_METHOD,
        check_z=z,
        confirmed=confirmed,
    )


def compute_weight_moment(
    data: Data, method_name: str, grid: Sequence[float], theta0: float | None
) -> Floats | None:
    """Return the exact E[w²]/E[w]² of a method's weights on one locus, or None without a solver."""
    locus, *other_loci = data.loci
    method = METHODS.get(method_name)
    if method is None or other_loci or not _has_exact_solver(data):
        return None
    if method.family == "backward":
        compute_moment = partial(exact.backward_second_moment, locus, method.name)
    elif method.missing_data == "scaled":
        compute_moment = partial(exact.scaled_moment, locus)
    elif method.missing_data == "unscaled":
        compute_moment = partial(exact.unscaled_moment, locus)
    else:
        return None
    try:
        return np.asarray(compute_moment(np.array(grid), theta0), float)
    except InputError:  # the moment's solver has tighter limits than the likelihood's
        return None


def _has_exact_solver(data: Data) -> bool:
    return all(exact.refusal(locus) is None for locus in data.loci)
