"""A user's own estimator as a method."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from popmc.arrays import Floats
from popmc.errors import InputError
from popmc.theta.locus import Locus
from popmc.theta.method import Estimate, Estimator, Settings
from popmc.theta.methods.per_locus import fit_each_locus
from popmc.theta.methods.registry import Method

_COLUMN_TYPES = {"loglik": float, "se": float, "ess": float, "pareto_k": float, "reliable": bool}


def create_custom_method(estimator: Estimator) -> Method:
    """Return a method that runs `estimator` on each locus and validates what it returns."""
    name = getattr(estimator, "__name__", "own")

    def estimate_surface(locus: Locus, theta: Floats, settings: Settings) -> Estimate:
        return _validate_estimate(estimator(locus, theta, settings), name, len(theta))

    return Method(name, partial(fit_each_locus, estimate_surface))


def _validate_estimate(estimate: Any, method: str, grid_size: int) -> Estimate:
    """Return `estimate` with its columns as arrays, or raise `InputError`."""
    columns: dict[str, Any] = {
        name: np.asarray(values, dtype)
        for name, dtype in _COLUMN_TYPES.items()
        if isinstance(estimate, Estimate) and (values := getattr(estimate, name)) is not None
    }
    has_grid_shape = all(column.shape == (grid_size,) for column in columns.values())
    if not ({"loglik", "se"} <= set(columns) and has_grid_shape):
        raise InputError(
            f"{method}: an estimator returns an Estimate with one loglik and se for each θ."
        )
    return replace(estimate, **columns)
