"""Row selections on the study's tables, shared by claims and figures.

Scenarios are selected by their properties (two sequences, long sequences, many data sets), never
by name, so that any config feeds the claims and figures that it can.
"""

from collections import UserDict
from functools import cached_property

import numpy as np
import pandas as pd

from popmc.study.analysis.layout import MAIN_PARAMETERS, RUN_COLUMNS
from popmc.study.reporting.statistics import MIN_REPLICATES, compute_proportion_error
from popmc.theta.methods.registry import CHECKED_METHODS, METHODS, list_method_names
from popmc.theta.walls import scaled_wall

CELL_KEY = ["condition", "method", "theta0", "draws", "round"]
"""The columns that identify a cell: the replicates that are summarised together."""

SCALED = list_method_names(missing_data="scaled")
UNSCALED = list_method_names(missing_data="unscaled")
BACKWARD = list_method_names(family="backward")

MIN_LONG_SITE_COUNT = 100
"""A sequence with at least this many sites counts as long."""

PROPORTION_MEASURES = {
    "falls_short",
    "se_coverage",
    "coverage",
    "rejection",
    "wrong",
    "wrong_if_reliable",
    "ess_passes_wrong",
    "pareto_passes_wrong",
    "both_pass_wrong",
    "reliable_passes_wrong",
}

_NUMERIC_COLUMNS = [
    *CELL_KEY[2:],
    "theta",
    "estimate",
    "mcse",
    "mc_lower",
    "mc_upper",
    "replicates",
]


class Tables(UserDict[str, pd.DataFrame]):
    """A study's tables by name. Derived tables are cached, so the tables must not be modified."""

    @cached_property
    def performance(self) -> pd.DataFrame:
        """The performance table without its factors, with float columns even if it is empty."""
        table = self["performance"][[*CELL_KEY[:2], "parameter", "measure", *_NUMERIC_COLUMNS]]
        return table.astype(dict.fromkeys(_NUMERIC_COLUMNS, float) | {"measure": "category"})

    @cached_property
    def design(self) -> pd.DataFrame:
        """A row per cell, with its condition's settings and the columns of `annotate_design`."""
        cells = self.performance[CELL_KEY].drop_duplicates()
        return annotate_design(self["scenarios"].merge(cells, on="condition"))

    @cached_property
    def method_names(self) -> list[str]:
        """Every method of the study, also after `restrict`."""
        return list(self.design["method"].unique())

    @cached_property
    def runs_by_method(self) -> dict[str, pd.DataFrame]:
        """Each method's rows of the table `runs`, without the factors."""
        runs = self["runs"][RUN_COLUMNS].astype(dict.fromkeys(CELL_KEY[2:], float))
        return {str(method): part for method, part in runs.groupby("method", observed=True)}

    def restrict(self, cells: pd.DataFrame) -> "Tables":
        """Return a view in which selections give only `cells`, a subset of the rows of `design`."""
        view = Tables(self)
        view.performance, view.design, view.method_names = (
            self.performance,
            cells,
            self.method_names,
        )
        return view


def annotate_design(design: pd.DataFrame) -> pd.DataFrame:
    """Add derived columns to a table with a row per cell and the columns of scenarios.csv.

    They are `condition_index` (order in the config), `label` (the title with the factor levels),
    `has_finite_states`, `site_count` (over all loci), `is_driven` (has a θ0) and `is_primary`
    (represents its method in its condition).
    """
    design = design.astype(
        dict.fromkeys(CELL_KEY[2:], float) | {"misspecified": bool, "has_truth": bool}
    )
    title = design["title"].astype(object)
    title = title.mask(title.isna() | (title == ""), design["scenario"])
    levels = design["condition"].astype(str).str.extract(r"\[(.*)\]", expand=False)
    design = design.drop(columns="theta", errors="ignore").assign(
        title=title,
        label=title.astype(str) + (": " + levels.str.replace(",", ", ")).fillna(""),
        condition_index=pd.factorize(design["condition"])[0],
        has_finite_states=~design["model"].isin(["infinite-sites", "infinite-alleles", "lists"]),
        site_count=(design["sites"] * design["loci"]).astype(float).fillna(1),
        is_driven=design["theta0"].notna(),
    )
    return design.assign(is_primary=_mask_primary_cells(design))


def _mask_primary_cells(design: pd.DataFrame) -> pd.Series:
    """Per method: round 1, the θ0 nearest the reference θ, and the draws of most methods."""
    sort_keys = pd.DataFrame(
        {
            "round": design["round"],
            "distance": np.log(design["theta0"] / design["reference_theta"].astype(float)).abs(),
            "theta0": design["theta0"],
            "method_count": -design.groupby(["condition", "draws"])["method"].transform("nunique"),
            "draws": -design["draws"],
        }
    ).fillna(0)
    rank = sort_keys.groupby(list(sort_keys.columns)).ngroup()
    groups = [design[column] for column in ("condition", "method", "is_driven")]
    return rank == rank.groupby(groups).transform("min")


def select_measure(tables: Tables, measure: str, *parameters: str) -> pd.DataFrame:
    """Return the performance rows of `measure`, joined to `tables.design`.

    `parameters` default to the main one: θ, or the population size. Adds `theta_ratio` (θ/θ0) and
    `error`: the Monte Carlo standard error that claims use, which is never 0 for a proportion, and
    NaN with fewer than `MIN_REPLICATES` independent replicates.
    """
    rows = tables.performance[tables.performance["measure"] == measure]
    rows = rows[rows["parameter"].isin(parameters or MAIN_PARAMETERS)]
    rows = rows.merge(tables.design, on=CELL_KEY)
    rows = rows.sort_values(["condition_index", *CELL_KEY[1:], "theta"], ignore_index=True)
    error = rows["mcse"]
    if measure in PROPORTION_MEASURES:
        error = np.maximum(error, compute_proportion_error(rows["estimate"], rows["replicates"]))
    has_few_datasets = rows["datasets"].between(2, MIN_REPLICATES - 1)
    return rows.assign(
        error=error.where((rows["replicates"] >= MIN_REPLICATES) & ~has_few_datasets),
        theta_ratio=rows["theta"] / rows["theta0"],
    )


def select_runs(tables: Tables) -> pd.DataFrame:
    """Return the successful runs of the primary cells, with their condition's labels."""
    if "runs" not in tables:
        return pd.DataFrame()
    columns = [*CELL_KEY, "dataset", "seed", "parameter", "truth", "estimate", "lower", "upper"]
    runs = tables["runs"].loc[tables["runs"]["failure"].isna(), columns]
    cells = tables.design[tables.design["is_primary"]]
    cells = cells.sort_values("is_driven", kind="stable").drop_duplicates(CELL_KEY[:2])
    labels = ["scenario", "title", "label", "condition_index"]
    return runs.astype(dict.fromkeys(CELL_KEY[2:], float)).merge(cells[[*CELL_KEY, *labels]])


def group_runs(
    runs: pd.DataFrame, keys: list[str], max_panels: int, per_method: bool = False
) -> list[tuple[str, pd.DataFrame]]:
    """Return the title and runs of each group, for a figure with a panel per group (and method).

    Each parameter's runs are grouped by the first of `keys` that gives at most `max_panels`
    panels, and otherwise all pooled.
    """
    groups = []
    for _, part in runs.groupby("parameter", sort=False) if len(runs) else ():
        titles = pd.Series("All scenarios", part.index)
        key_values = titles
        for key in reversed(keys):
            if len(part.drop_duplicates([key, "method"] if per_method else key)) <= max_panels:
                key_values, titles = part[key], part["label" if key == "condition" else "title"]
        groups += [
            (titles[group.index[0]], group) for _, group in part.groupby(key_values, sort=False)
        ]
    return groups


def mask_pairs(rows: pd.DataFrame) -> pd.Series:
    """Two sequences of one site, where feasible runs reach the asymptotic theory."""
    is_pair = (rows["n"] == 2) & rows["has_finite_states"] & (rows["site_count"] == 1)
    return is_pair & ~rows["misspecified"]


def mask_repeated_datasets(rows: pd.DataFrame) -> pd.Series:
    """Estimates of θ on several unconditioned samples from the fitted model, larger than a pair."""
    is_repeated = (rows["model"] != "lists") & (rows["datasets"] > 1) & rows["segregating"].isna()
    is_excluded = rows["misspecified"] | mask_tag(rows, "robustness") | mask_growth_fits(rows)
    return is_repeated & (rows["n"] > 2) & ~is_excluded


def mask_growth_fits(rows: pd.DataFrame) -> pd.Series:
    """Estimates of θ and g together, on data from the fitted model."""
    fits_growth = rows["fit"].map(lambda fit: "growth=auto" in str(fit)).astype(bool)
    return fits_growth & ~rows["misspecified"]


def mask_histories(rows: pd.DataFrame) -> pd.Series:
    """Estimates of θ(t). Tables of an earlier release lack the column `times`."""
    return rows.reindex(columns=["times"])["times"].notna()


def mask_custom_methods(rows: pd.DataFrame) -> pd.Series:
    """Methods outside the registry, such as users' estimators."""
    return ~rows["method"].isin(METHODS)


def mask_tag(rows: pd.DataFrame, tag: str) -> pd.Series:
    return rows["tags"].map(lambda tags: tag in str(tags).split()).astype(bool)


def select_pairs(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[mask_pairs(rows)]


def select_informative_points(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep primary cells, without the reference θ, where a relative surface is 0 by definition."""
    is_reference = np.isclose(rows["theta"], rows["reference_theta"].astype(float))
    return rows[rows["is_primary"] & ~is_reference & (rows["method"] != "exact")]


def select_surface_errors(tables: Tables) -> pd.DataFrame:
    """Return the median absolute error of log L(θ)/L(reference), which every method estimates."""
    return select_informative_points(select_measure(tables, "relative_median_absolute_error"))


def select_ranking_errors(
    tables: Tables, measure: str = "relative_median_absolute_error"
) -> pd.DataFrame:
    """Return `measure` for the primary cells, to rank methods by.

    One data set cannot decide a ranking, so its `error` is NaN. The exception is a pair of
    sequences of one site, where data sets with the same `segregating` differ only in labels.
    """
    rows = select_measure(tables, measure)
    rows = select_informative_points(rows) if "relative" in measure else rows[rows["is_primary"]]
    return rows.assign(error=rows["error"].where((rows["datasets"] > 1) | mask_pairs(rows)))


def mask_default_method(rows: pd.DataFrame) -> pd.Series:
    """Mask the rows of `auto` or, if it has none, of `tempered`, which estimates the same."""
    method = next((name for name in CHECKED_METHODS if rows["method"].eq(name).any()), None)
    return rows["method"] == method


def select_repeated_datasets(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep estimates of θ over several data sets. Adds `theta0_ratio`, θ0 over the true θ."""
    rows = rows[mask_repeated_datasets(rows)]
    return rows.assign(theta0_ratio=rows["theta0"] / rows["true_value"])


def select_size_measure(tables: Tables, measure: str) -> pd.DataFrame:
    """Return `measure` for the estimates of population size."""
    rows = select_measure(tables, measure)
    return rows[(rows["model"] == "lists") & rows["is_primary"]]


def select_history_measure(tables: Tables, measure: str) -> pd.DataFrame:
    """Return `measure` for the estimates of θ(t). Adds `time`, from the parameter "theta(TIME)"."""
    names = map(str, tables.performance["parameter"].unique())
    times = {name: float(name[len("theta(") : -1]) for name in names if name.startswith("theta(")}
    rows = select_measure(tables, measure, *times)
    return rows.assign(time=rows["parameter"].map(times))[rows["is_primary"]]


def select_extreme_rows(
    rows: pd.DataFrame, column: str, by: list[str], largest: bool = True
) -> pd.DataFrame:
    """Keep, in each group of `by`, the row where `column` is largest (or smallest)."""
    ordered = rows.dropna(subset=column).sort_values(column, ascending=not largest, kind="stable")
    return ordered.drop_duplicates(by).sort_index()


def compute_scaled_threshold(row: pd.Series) -> float:
    """Return the θ from which scaled weights have infinite variance; ∞ if `n` is unknown."""
    if pd.isna(row["n"]):
        return np.inf
    theta0 = row["theta0"] if row["is_driven"] else row["reference_theta"]
    return scaled_wall(int(row["n"]), float(theta0), not row["has_finite_states"])
