"""A finished study, read from its output directory."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from popmc import FORMAT_VERSION
from popmc.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from popmc.study.config.specs import Study


@dataclass(frozen=True)
class StudyResult:
    """The results in the directory `out`. Heavy imports wait, as every job imports this module."""

    out: Path
    configfiles: tuple[Path, ...] = field(default=(), compare=False)
    """They locate the files of users' figures. A study that was loaded runs no user code."""

    @property
    def tables(self) -> "dict[str, DataFrame]":
        """Each table, by name."""
        from popmc.study.analysis.tables import read_tables

        return read_tables(self.out / "tables")

    @property
    def claims(self) -> "DataFrame":
        return self.tables["claims"]

    @property
    def runs(self) -> "DataFrame":
        """A row per run and parameter: its condition, method, truth, estimate and interval."""
        from popmc.study.analysis.tables import read_table

        if (path := self.out / "tables" / "runs.parquet").exists():
            return read_table(path)
        if (runs := self.tables.get("runs")) is None:
            raise InputError(
                f"{self.out}: there is no tables/runs.parquet, and raw/ lacks the files to rebuild "
                "it from. Run the study again."
            )
        return runs

    def plot(self, name: str | None = None) -> "Figure":
        """Draw the figure `name`; by default the first in the report."""
        from popmc.study.config.parsing import read_study
        from popmc.study.reporting.plots import draw_figure

        config = json.loads((self.out / "provenance.json").read_bytes())["config"]
        has_user_figures = self.configfiles and config.get("figures")
        user_figures = read_study(*self.configfiles).figures if has_user_figures else {}
        return draw_figure(name, self.tables, config, user_figures)


@dataclass(frozen=True, kw_only=True)
class FigureResult(StudyResult):
    """The runs behind the figures `names`. Their tables are computed from raw/ on first use."""

    study: "Study" = field(repr=False)
    names: list[str]

    @cached_property
    def tables(self) -> "dict[str, DataFrame]":
        from popmc.study.execution.plan import plan_study
        from popmc.study.reporting.claims import evaluate_claims
        from popmc.study.reporting.selection import select_figure_plan, summarise_selection

        plan = select_figure_plan(plan_study(self.study, self.out), self.names)
        tables = summarise_selection(plan, self.names, self.out)
        return tables | {"claims": evaluate_claims(tables)}

    @property
    def runs(self) -> "DataFrame":
        return self.tables["runs"]

    def plot(self, name: str | None = None) -> "Figure":
        from popmc.study.reporting.plots import draw_figure

        return draw_figure(
            name or self.names[0], self.tables, self.study.config, self.study.figures
        )


def load(directory: str | Path) -> StudyResult:
    """Open the study that is stored in `directory`, without running or writing anything."""
    path = Path(directory, "provenance.json")
    try:
        version = int(json.loads(path.read_bytes())["format_version"])
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Give the output directory of a finished study."
        ) from None
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path}: this is not a study's provenance record.") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{path}: format version {version} needs a later release of popmc.")
    return StudyResult(Path(directory))
