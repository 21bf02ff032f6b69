"""The names and columns of a study's tables."""

from collections.abc import Iterable

CONDITION_KEY = ["scenario", "condition"]
GROUP_COLUMNS = [*CONDITION_KEY, "method", "theta0", "draws", "round"]
"""The key of a group of runs, which are summarised together."""

MAIN_PARAMETERS = ("theta", "population")
"""The other values of `parameter` are "growth", "theta(TIME)" and "history"."""

COLUMNS = {
    "scenarios": [
        *(*CONDITION_KEY, "model", "n", "sites", "loci", "segregating", "interactions"),
        *("growth", "gamma_shape", "recombination", "demography", "fit", "misspecified"),
        *("heterogeneity", "class_proportion", "covariate_levels", "covariate_effect"),
        *("true_value", "reference_theta", "has_truth", "moments", "examples", "factors"),
        *(
            "datasets",
            "seeds",
            "title",
            "tags",
            "test_constant_size",
            "times",
            "root_seed",
            "format_version",
        ),
    ],
    "performance": [
        *(*GROUP_COLUMNS, "parameter", "theta", "measure"),
        *("estimate", "mcse", "mc_lower", "mc_upper", "replicates", "failed"),
    ],
    "truth": [
        *(*CONDITION_KEY, "dataset", "theta", "loglik", "se"),
        *("absolute", "source", "check_z", "confirmed"),
    ],
    "surfaces": [
        *(*GROUP_COLUMNS, "dataset", "seed", "theta", "loglik", "se"),
        *("truth", "error", "ess", "pareto_k", "reliable"),
    ],
    "timings": [*GROUP_COLUMNS, "runs", "cpu_seconds", "total_cpu_seconds"],
    "failures": [*GROUP_COLUMNS, "message", "count"],
}
"""The CSV tables of the summary. Each also has a column per factor."""

RUN_COLUMNS = [
    *(*GROUP_COLUMNS, "dataset", "seed", "parameter"),
    *("truth", "estimate", "lower", "upper", "failure"),
]
"""Those of runs.parquet, which also has a column per factor."""


def name_factor_columns(factors: Iterable[str], columns: Iterable[str]) -> dict[str, str]:
    """Return each factor's column. Beside a grid point's `theta`, the factor is `true_theta`."""
    has_grid = "theta" in columns
    return {name: "true_theta" if has_grid and name == "theta" else name for name in factors}
