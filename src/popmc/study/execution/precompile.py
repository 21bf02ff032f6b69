"""Compiling each family of samplers, by running it briefly on the smallest data."""

from typing import TYPE_CHECKING

import numpy as np

from popmc.study.config.specs import Condition, MethodSpec

if TYPE_CHECKING:
    from popmc.theta import Data

_THETA_METHODS = ("exact", "naive", "sd", "unscaled", "tempered")
"""Between them, these call all the compiled code for θ at constant size."""


def list_sampler_families(condition: Condition, method: MethodSpec) -> list[str]:
    """Return the families that `method` may run on the data of `condition`."""
    if condition.problem == "size":
        return ["size"]
    if method.name == "skyline":
        return ["theta", "skyline"]
    has_growth = condition.fit.growth is not None or method.name == "exponential"
    return ["theta", "growth"] if has_growth else ["theta"]


def compile_samplers(family: str) -> None:
    """Compile "size", "theta", "growth" or "skyline"."""
    if family == "size":
        from popmc import size
        from popmc.study.problems.size import create_list_table

        size.estimate(create_list_table([np.full(8, 10)]), draws=1000, seed=0)
    elif family == "skyline":
        from popmc import skyline

        skyline.estimate(_create_sample("infinite-sites"), draws=200, seed=0)
    else:
        from popmc import theta

        growth, methods = (1, ("tempered",)) if family == "growth" else (None, _THETA_METHODS)
        for sample in map(_create_sample, ("jc69", "infinite-sites")):
            for method in methods:
                theta.estimate(
                    sample, method=method, theta=[1, 2], theta0=1, growth=growth, draws=200, seed=0
                )


def _create_sample(model: str) -> "Data":
    from popmc.study.problems.theta.models import create_data

    return create_data({"model": model}, [np.array([[0, 0], [0, 1], [1, 0]], np.uint8)])
