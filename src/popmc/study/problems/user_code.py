"""Importing the functions that a config names, and checking what an estimator returns."""

import importlib.util
import math
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from popmc.study.config.specs import UserFunction
from popmc.study.problems.base import RunResult


@cache
def load_user_function(user_function: UserFunction) -> Callable[..., Any]:
    """Import a user's function. It can import sibling modules only if `depends_on` tracks them."""
    file = user_function.file
    sys.path.extend(str(path.parent) for path in user_function.depends_on)
    spec = importlib.util.spec_from_file_location(f"popmc_user_{file.stem}", file)
    if spec is None or spec.loader is None:
        raise ImportError(f"{file} is not a Python file.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, user_function.function)


def parse_point_estimate(value: Any) -> RunResult:
    """Return the result of an estimator that gave a number, or (estimate, lower, upper)."""
    try:
        if not hasattr(value, "__len__") or getattr(value, "ndim", None) == 0:
            return RunResult(float(value), has_interval=False)
        estimate, lower, upper = (math.nan if item is None else float(item) for item in value)
    except (TypeError, ValueError):
        raise TypeError(
            f"the estimator returned {value!r:.60}, expected a number, (estimate, lower, upper) "
            "or, for θ, an Estimate."
        ) from None
    if lower > upper:
        raise ValueError("the estimator returned lower > upper, expected (estimate, lower, upper).")
    return RunResult(estimate, lower, upper)
