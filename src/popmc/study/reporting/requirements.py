"""The cells that each figure needs, as masks over `queries.annotate_design`'s table.

They depend on the config alone, so they also decide what `--figure` runs.
"""

import pandas as pd

from popmc.study.reporting.queries import (
    BACKWARD,
    SCALED,
    UNSCALED,
    mask_custom_methods,
    mask_growth_fits,
    mask_histories,
    mask_pairs,
    mask_repeated_datasets,
    mask_tag,
)
from popmc.theta.methods.registry import CHECKED_METHODS, METHODS


def _expand_to_conditions(design: pd.DataFrame, is_key_cell: pd.Series) -> pd.Series:
    """Return a mask of all cells of the conditions that have a key cell."""
    return design["condition"].isin(design.loc[is_key_cell, "condition"])


def _mask_methods(design: pd.DataFrame, is_key_cell: pd.Series, methods: list[str]) -> pd.Series:
    """Return a mask of `methods` and users' estimators, in the conditions that have a key cell."""
    is_method = design["method"].isin(methods) | mask_custom_methods(design)
    return _expand_to_conditions(design, is_key_cell) & is_method


def _count_distinct(design: pd.DataFrame, column: str) -> pd.Series:
    """Return, per cell, how many values of `column` its method has in its condition."""
    return design.groupby(["condition", "method"])[column].transform("nunique")


def _mask_surface_errors(design: pd.DataFrame) -> pd.Series:
    """Built-in Monte Carlo estimates of a likelihood surface whose truth is computed."""
    return design["has_truth"] & design["method"].isin(METHODS.keys() - {"exact"})


def mask_simulated_estimates(design: pd.DataFrame) -> pd.Series:
    """Estimates of a known value: over several unconditioned data sets, if the study has any."""
    is_simulated = design["true_value"].notna() & ~mask_histories(design)
    is_repeated = is_simulated & (design["datasets"] > 1) & design["segregating"].isna()
    return is_repeated if is_repeated.any() else is_simulated


def mask_fixed_data(design: pd.DataFrame) -> pd.Series:
    """A user's data, or several seeds on one data set that is larger than a pair of sites."""
    has_seeds = (design["datasets"] == 1) & (design["seeds"] > 1) & ~mask_pairs(design)
    return design["true_value"].isna() | (has_seeds & ~mask_histories(design))


def mask_pair_weights(design: pd.DataFrame) -> pd.Series:
    return _mask_methods(design, mask_pairs(design) & design["method"].isin(SCALED), SCALED)


def mask_pair_errors(design: pd.DataFrame) -> pd.Series:
    return mask_pair_weights(design) & design["has_truth"]


def mask_pair_draw_counts(design: pd.DataFrame) -> pd.Series:
    is_key_cell = mask_pair_errors(design) & design["method"].isin(SCALED)
    is_key_cell &= _count_distinct(design, "draws") > 1
    return is_key_cell | _mask_methods(design, is_key_cell, [])


def mask_missing_data_comparison(design: pd.DataFrame) -> pd.Series:
    is_key_cell = design["has_truth"] & design["method"].isin(["scaled", "unscaled"])
    return _mask_methods(design, is_key_cell, ["scaled", "unscaled", "tempered"])


def mask_method_comparison(design: pd.DataFrame) -> pd.Series:
    """Conditions with a surface that the figure on missing data does not show."""
    is_surface = _mask_surface_errors(design)
    is_further = is_surface & ~design["method"].isin([*SCALED, *UNSCALED, *CHECKED_METHODS])
    return _mask_methods(design, is_further if is_further.any() else is_surface, list(METHODS))


def mask_backward_samplers(design: pd.DataFrame) -> pd.Series:
    is_key_cell = design["has_truth"] & design["method"].isin(BACKWARD)
    return _mask_methods(design, is_key_cell, [*BACKWARD, "naive"])


def mask_driving_value_sweep(design: pd.DataFrame) -> pd.Series:
    """Conditions with many data sets and a method run from several θ0, or over several rounds."""
    is_swept = (_count_distinct(design, "theta0") > 1) | (design["round"] > 1)
    return _expand_to_conditions(design, mask_repeated_datasets(design) & is_swept)


def mask_diagnostics(design: pd.DataFrame) -> pd.Series:
    return _mask_methods(design, _mask_surface_errors(design), list(METHODS))


def mask_robustness(design: pd.DataFrame) -> pd.Series:
    return mask_tag(design, "robustness") & design["true_value"].notna() & ~mask_histories(design)


def mask_growth_calibration(design: pd.DataFrame) -> pd.Series:
    is_relevant = mask_growth_fits(design) | design["test_constant_size"].eq(True)
    return is_relevant & design["method"].isin(CHECKED_METHODS) & (design["datasets"] > 1)


def mask_size_comparison(design: pd.DataFrame) -> pd.Series:
    return (design["model"] == "lists") & design["true_value"].notna()
