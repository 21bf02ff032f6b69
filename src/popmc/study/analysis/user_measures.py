"""Performance measures that come from a user's file."""

import math

import numpy as np
import pandas as pd

from popmc.errors import InputError
from popmc.study.analysis.measures import MISSING, Measure, estimate_mean
from popmc.study.config.specs import UserFunction
from popmc.study.problems.user_code import load_user_function


def apply_user_measure(
    name: str, function: UserFunction, runs: pd.DataFrame, cluster_column: str
) -> Measure:
    """Call `function` on one group's successful runs for one parameter.

    It returns a value per run, which are averaged; a number; a tuple (estimate, mcse); or None.
    """
    runs = runs[runs["failure"].isna()].reset_index(drop=True)
    if runs.empty:
        return MISSING
    try:
        value = load_user_function(function)(runs.copy())
        if value is None:
            return MISSING
        if isinstance(value, tuple):
            estimate, mcse = map(float, value)
            return Measure(estimate, mcse, len(runs))
        values = np.asarray(value, float)
        if values.ndim == 0:
            return Measure(float(values), math.nan, len(runs))
        if values.shape != (len(runs),):
            raise ValueError(f"returned shape {values.shape}, expected {len(runs)} values or one")
    except Exception as error:
        group = f"{runs['method'].iloc[0]} in {runs['condition'].iloc[0]}"
        raise InputError(f"measures.{name}: {type(error).__name__} on {group}: {error}") from error
    return estimate_mean(values, runs[cluster_column].to_numpy())
