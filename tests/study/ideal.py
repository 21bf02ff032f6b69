"""Synthetic study tables in which every measure equals what theory predicts."""

from itertools import product

import numpy as np
import pandas as pd

from popmc.study.analysis import theory
from popmc.study.analysis.layout import COLUMNS
from popmc.study.reporting.queries import Tables
from popmc.study.reporting.statistics import add_normal_interval

GRID = np.array([0.5, 1, 1.25, 1.5, 2, 3, 10])
CONFIG = {"walls": {"n": [2, 4], "theta0": [0.5, 2]}}


def create_table(name, rows=()):
    table = pd.DataFrame(list(rows))
    table = table.reindex(columns=list(dict.fromkeys([*COLUMNS[name], *table.columns])))
    return add_normal_interval(table) if name == "performance" else table


def create_empty_tables():
    tables = Tables({name: create_table(name) for name in COLUMNS})
    return tables | {"walls": theory.build_threshold_table([], [])}


def create_condition(name, model="jc69", **settings):
    defaults = {"n": 2, "sites": 1, "loci": 1, "true_value": 1.0, "reference_theta": 1.0}
    defaults |= {"datasets": 1, "seeds": 400, "misspecified": False, "has_truth": False}
    return (
        {"scenario": name, "condition": name, "title": name, "model": model} | defaults | settings
    )


def create_cell(condition, method, theta0=np.nan, draws=1000, round=1):
    names = {"scenario": condition.partition("[")[0], "condition": condition, "method": method}
    parameter = "population" if condition == "lists" else "theta"
    return names | {"theta0": theta0, "draws": draws, "round": round, "parameter": parameter}


def iter_measure_rows(cell, grid, measures):
    """Yield performance rows whose Monte Carlo error is 1% of the estimate."""
    for measure, values in measures.items():
        for theta, value in zip(grid, np.broadcast_to(values, len(grid)), strict=True):
            row = {"theta": theta, "measure": measure, "estimate": value, "mcse": abs(value) / 100}
            yield cell | row | {"replicates": 4000, "failed": 0}


def create_surface_measures(draws, has_threshold):
    ratio = GRID if has_threshold else np.ones(len(GRID))
    error = (0.1 + np.abs(np.log(ratio))) * draws ** theory.compute_limiting_error_slope(ratio)
    moment = 1 + np.log(GRID) ** 2
    observed_moment = moment * draws ** np.maximum(0, 1 - 2 / ratio)
    error_measures = ["median_absolute_error", "median_absolute_error_likelihood"]
    error_measures += ["relative_median_absolute_error", "empirical_se"]
    return (
        dict.fromkeys(error_measures, error)
        | dict.fromkeys(
            ["weight_moment", "weight_moment_q10", "weight_moment_q90"], observed_moment
        )
        | dict.fromkeys(["median_pareto_k", "pareto_k_q10", "pareto_k_q90"], 1 - 1 / ratio)
        | dict.fromkeys(["wrong", "ess_passes_wrong", "pareto_passes_wrong"], 0.3 * has_threshold)
        | {
            "exact_weight_moment": np.where(ratio < 2, moment, np.inf),
            "falls_short": theory.compute_underestimation_probability(ratio),
            "median_error": -error,
            "reliable_passes_wrong": 0.0,
        }
    )


def create_point_measures(median, coverage, width=0.5):
    quantiles = {"median_ratio": median, "ratio_q10": 0.8 * median, "ratio_q90": 1.2 * median}
    bias = {"relative_bias": median - 1}
    rmse = dict.fromkeys(
        ["estimate_rmse", "relative_estimate_rmse"], np.hypot(median - 1, width / 4)
    )
    return quantiles | bias | rmse | {"coverage": coverage, "interval_width": width, "failure": 0}


def create_ideal_tables():
    """Return a pair with a user's estimator "mine", many data sets, growth, and dependent lists."""
    surface_cells = [create_cell("pair", "scaled-iid", 1.0, draws) for draws in (100, 1000, 10000)]
    surface_cells += [create_cell("pair", method, 1.0) for method in ("scaled", "gt", "mine")]
    surface_cells += [create_cell("pair", method) for method in ("tempered", "gt", "naive")]
    points = [
        (create_cell("many", "scaled", 0.1), (0.4, 0.3)),
        (create_cell("many", "scaled", 0.1, round=2), (0.9, 0.85)),
        (create_cell("many", "scaled", 1.0), (1.0, 0.95)),
        (create_cell("many", "mine", 1.0), (1.0, 0.9)),
        (create_cell("many", "tempered"), (1.0, 0.95)),
        (create_cell("wrong[growth=0]", "tempered"), (1.0, 0.95)),
        (create_cell("wrong[growth=0]", "tajima"), (1.0, 0.95, 0.8)),
        (create_cell("wrong[growth=9]", "tempered"), (0.5, 0.2)),
        (create_cell("wrong[growth=9]", "tajima"), (0.3, 0.2)),
        (create_cell("lists", "averaged"), (1.0, 0.95, 0.6)),
        (create_cell("lists", "hierarchical"), (0.9, 0.8, 0.4)),
        (create_cell("lists", "best-bic"), (0.9, 0.7, 0.3)),
        (create_cell("lists", "independence"), (0.7, 0.1, 0.1)),
    ]
    performance = []
    for cell, values in points:
        performance += iter_measure_rows(cell, [np.nan], create_point_measures(*values))
    for cell in surface_cells:
        measures = create_surface_measures(cell["draws"], cell["theta0"] == 1)
        performance += iter_measure_rows(cell, GRID, measures)
    repeated = {"n": 10, "datasets": 4000, "seeds": 1}
    wrong = repeated | {
        "scenario": "wrong",
        "title": "wrong",
        "factors": "growth",
        "tags": "robustness",
    }
    conditions = [
        create_condition("pair", has_truth=True),
        create_condition("many", **repeated),
        create_condition("wrong[growth=0]", growth=0, **wrong),
        create_condition("wrong[growth=9]", growth=9, misspecified=True, **wrong),
        create_condition("lists", "lists", reference_theta=np.nan, interactions=1, **repeated),
    ]
    truth = [{"condition": "pair", "dataset": 0, "theta": x, "loglik": -1 / x} for x in GRID]
    return create_empty_tables() | {
        "scenarios": create_table("scenarios", conditions),
        "performance": create_table("performance", performance),
        "truth": create_table("truth", truth),
        "timings": create_table(
            "timings", [cell | {"cpu_seconds": 0.01} for cell in surface_cells]
        ),
        "walls": theory.build_threshold_table(**CONFIG["walls"]),
    }


def create_sweep_tables(sample_sizes, thetas, methods, dataset_count=20):
    """Return a sweep in which the method at index i has the relative bias i/n."""
    rng = np.random.default_rng(1)
    conditions, performance, runs = [], [], []
    for n, theta in product(sample_sizes, thetas):
        name = f"sweep[n={n},theta={theta}]"
        settings = {"scenario": "sweep", "title": "sweep", "factors": "n theta", "n": n}
        settings |= {"theta": theta, "true_value": theta, "datasets": dataset_count, "seeds": 1}
        conditions.append(create_condition(name, sites=100, **settings))
        for index, method in enumerate(methods):
            cell, ratio = create_cell(name, method), 1 + index / n
            measures = create_point_measures(ratio, 0.9)
            performance += iter_measure_rows(cell, [np.nan], measures)
            for dataset, estimate in enumerate(
                theta * ratio * rng.lognormal(0, 0.3, dataset_count)
            ):
                interval = {"estimate": estimate, "lower": estimate / 1.8, "upper": estimate * 1.8}
                runs.append(cell | interval | {"dataset": dataset, "seed": 0, "truth": theta})
    return create_empty_tables() | {
        "scenarios": create_table("scenarios", conditions),
        "performance": create_table("performance", performance),
        "runs": pd.DataFrame(runs).assign(failure=None),
    }


def replace_performance(tables, query, **columns):
    """Return a copy in which the performance rows that match `query` have new values."""
    performance = tables["performance"].copy()
    # In a query, `round` is a function.
    is_selected = performance.rename(columns={"round": "round_number"}).eval(query)
    assert is_selected.any()
    for name, value in columns.items():
        performance.loc[is_selected, name] = value
    return tables | {"performance": add_normal_interval(performance)}
