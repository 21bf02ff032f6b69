"""Writing and reading a study's tables."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from popmc.io.output import write_csv
from popmc.study.analysis.migration import migrate_tables, rebuild_runs
from popmc.study.execution.storage import write_atomically, write_parquet

_TEXT_COLUMNS = dict.fromkeys(
    (
        "scenario",
        "condition",
        "method",
        "measure",
        "title",
        "tags",
        "message",
        "factors",
        "fit",
        "demography",
        "data",
    ),
    str,
)


def write_table(path: str | Path, table: pd.DataFrame) -> None:
    """Write a CSV file, to eight significant digits: more than any Monte Carlo error allows."""
    floats = table.select_dtypes("float")
    rounded = {name: floats[name].map(lambda value: float(f"{value:.8g}")) for name in floats}
    with write_atomically(path) as temporary_path:
        write_csv(table.assign(**rounded), temporary_path)


def write_runs(path: str | Path, runs: pd.DataFrame, provenance: dict[str, Any]) -> None:
    table = pa.Table.from_pandas(runs.astype({"failure": "string"}), preserve_index=False)
    write_parquet(path, table, provenance)


def read_tables(source: str | Path | Iterable[str]) -> dict[str, pd.DataFrame]:
    """Return the tables in a study's tables/ directory, or in the files given, by name.

    A directory in an earlier layout is migrated in memory, with `runs` if raw/ is beside it.
    """
    if not isinstance(source, str | Path):
        return {Path(path).stem: read_table(path) for path in source}
    directory = Path(source)
    tables = read_tables(map(str, sorted([*directory.glob("*.csv"), *directory.glob("*.parquet")])))
    if "scenarios" in tables and "condition" not in tables["scenarios"]:
        tables = migrate_tables(tables)
        if (runs := rebuild_runs(tables, directory.parent / "raw")) is not None:
            tables["runs"] = runs
    return tables


def read_table(path: str | Path) -> pd.DataFrame:
    """Read a table. In a CSV file only an empty field is missing: a scenario may be called NA."""
    if Path(path).suffix == ".parquet":
        return pd.read_parquet(path)
    return pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=_TEXT_COLUMNS)
