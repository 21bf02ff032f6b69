"""The posterior of N and of the models. Each table is computed when first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from popmc import FORMAT_VERSION, __version__
from popmc.io.output import OutputSpec, PathLike, stage_outputs, write_csv, write_json
from popmc.montecarlo.options import RunOptions
from popmc.montecarlo.seeds import create_rng
from popmc.size import dependence, predictive, summaries
from popmc.size.mcmc.draws import Draws
from popmc.size.notes import list_notes
from popmc.size.problem import LogLinearProblem
from popmc.size.report import PosteriorSummary, format_report, list_warnings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OUTPUT_FILES = OutputSpec(
    names=(
        "summary.json",
        "trace.tsv",
        "models.csv",
        "terms.csv",
        "levels.csv",
        "fit.csv",
        "posterior.png",
    ),
    summary_key="median",
)


@dataclass(frozen=True, eq=False, repr=False)
class SizeResult:
    """What `estimate` returns."""

    problem: LogLinearProblem
    sample: Draws
    options: RunOptions
    precise: bool
    """False only if a default run did not converge. `median` and `interval` are then NaN."""
    inputs: tuple[PathLike, ...] = ()

    @property
    def seed(self) -> int:
        return self.options.seed

    @property
    def observed(self) -> int:
        return self.problem.table.observed

    @property
    def median(self) -> float:
        """The posterior median of N, observed and unobserved. N may have no mean."""
        return self._size.median

    @property
    def interval(self) -> tuple[float, float]:
        """Equal-tailed, 95%."""
        return self._size.interval

    @property
    def se(self) -> tuple[float, ...]:
        """Monte Carlo errors of the median and of the interval's bounds."""
        return self._size.se

    @property
    def chao_lower_bound(self) -> float:
        """An estimated lower bound on N, if lists depend only on one catchability per person."""
        return dependence.compute_chao_bound(self.problem.table, self.problem.censored)

    @property
    def dependence_proportion(self) -> float:
        """The proportion of the interval's width that is due to uncertain dependence."""
        return self._width.proportion

    @property
    def draws(self) -> int:
        return self.sample.sweep_count

    @property
    def ess(self) -> float:
        """Effective draws of N, rank-normalised."""
        return self.sample.ess

    @property
    def rhat(self) -> float:
        return self.sample.rhat

    @property
    def converged(self) -> bool:
        """Whether N has 10,000 effective draws and R-hat under 1.01."""
        return self.sample.converged

    @property
    def models(self) -> pd.DataFrame:
        """model, probability, se, and each model's own median, lower and upper."""
        return self.ranking.table

    @cached_property
    def ranking(self) -> summaries.ModelRanking:
        return summaries.rank_models(self.problem, self.sample, self.options)

    @cached_property
    def terms(self) -> pd.DataFrame:
        """term, probability, se."""
        return summaries.tabulate_terms(self.problem.space, self.sample)

    @cached_property
    def levels(self) -> pd.DataFrame:
        """covariate, level, observed, median, lower, upper."""
        return predictive.tabulate_levels(
            self.problem, self.sample, create_rng(self.seed, "levels")
        )

    @cached_property
    def check(self) -> predictive.PredictiveCheck:
        return predictive.run_predictive_check(
            self.problem, self.sample, create_rng(self.seed, "check")
        )

    @cached_property
    def trace(self) -> pd.DataFrame:
        """Up to 5,000 joint draws: state, chain, N, model and the coefficients."""
        return summaries.tabulate_trace(self.problem, self.sample)

    @property
    def warnings(self) -> tuple[str, ...]:
        return list_warnings(self.problem.table, self.sample, self._posterior_summary)

    def report(self) -> str:
        """The text that `popmc size` prints."""
        return format_report(self.problem, self.sample, self.seed, self._posterior_summary)

    def plot(self) -> "Figure":
        """The averaged posterior over the leading models' own; the chains, if not `precise`."""
        from popmc.size import plot

        if not self.precise:
            return plot.plot_chains(self.sample)
        is_averaged = len(self.problem.space.optional) > 0
        return plot.plot_posterior(self.sample, self._size, self.ranking, is_averaged)

    def summary(self) -> dict[str, Any]:
        """The contents of summary.json."""
        table = self.problem.table
        return {
            "format_version": FORMAT_VERSION,
            "popmc_version": __version__,
            "seed": self.seed,
            "observed": self.observed,
            "median": self.median,
            "interval": list(self.interval),
            "median_se": self.se[0],
            "interval_se": list(self.se[1:]),
            "chao_lower_bound": self.chao_lower_bound,
            "dependence_proportion": self.dependence_proportion,
            "ess": self.ess,
            "rhat": self.rhat,
            "converged": self.converged,
            "draws": self.draws,
            "lists": list(table.lists),
            "covariates": {name: list(levels) for name, levels in table.covariates.items()},
            "prior": self.problem.prior,
            "prior_range": self.problem.prior_range,
            "censored": self.problem.censored,
            "predictive_p": self.check.p_value if self.precise else None,
            "notes": list(list_notes(self.problem)),
            "warnings": list(self.warnings),
        }

    def write(self, out: PathLike) -> None:
        """Write every file or none. A run that is not `precise` leaves only its diagnostics."""
        with stage_outputs(out, OUTPUT_FILES, self.inputs) as directory:
            write_json(self.summary(), directory / "summary.json")
            write_csv(_round_table(self.trace), directory / "trace.tsv", sep="\t")
            self.plot().savefig(directory / "posterior.png", dpi=130)
            if self.precise:
                write_csv(self.models, directory / "models.csv")
                write_csv(self.terms, directory / "terms.csv")
                write_csv(_round_table(self.check.cells), directory / "fit.csv")
                if self.problem.table.covariates:
                    write_csv(self.levels, directory / "levels.csv")

    def __repr__(self) -> str:
        return f"SizeResult(median={self.median}, interval={self.interval}, seed={self.seed})"

    @cached_property
    def _size(self) -> summaries.SizeEstimate:
        if not self.precise:
            return summaries.SizeEstimate()
        return summaries.summarise_size(self.sample.log_size)

    @cached_property
    def _width(self) -> dependence.WidthDecomposition:
        if not self.precise:
            return dependence.WidthDecomposition()
        return dependence.decompose_width(self.problem, self.sample)

    @cached_property
    def _posterior_summary(self) -> PosteriorSummary | None:
        if not self.precise:
            return None
        unobserved, imputed = summaries.summarise_latent_counts(self.problem, self.sample)
        return PosteriorSummary(
            size=self._size,
            unobserved=unobserved,
            imputed=imputed,
            width=self._width,
            chao_lower_bound=self.chao_lower_bound,
            predictive_p=self.check.p_value,
            levels=self.levels,
            models=self.models,
            terms=self.terms,
        )


def _round_table(table: pd.DataFrame) -> pd.DataFrame:
    with np.errstate(over="ignore"):
        return table.round({name: 5 for name in table.columns if name != "N"})
