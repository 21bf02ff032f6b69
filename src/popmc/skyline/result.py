"""The result of `popmc skyline`, and its output files."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from popmc import FORMAT_VERSION, __version__
from popmc.io.output import OutputSpec, PathLike, stage_outputs, write_csv, write_json
from popmc.skyline import summaries
from popmc.skyline.draws import HistoryDraws
from popmc.skyline.report import format_report
from popmc.theta.locus import Data
from popmc.theta.trace import write_trace
from popmc.theta.units import Units

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OUTPUT_FILES = OutputSpec(
    names=("skyline.csv", "changes.csv", "summary.json", "skyline.png", "trace.tsv"),
    summary_key="constant_probability",
)


@dataclass(frozen=True, eq=False)
class SkylineResult:
    """The posterior of θ(t). Unless it is `precise`, every estimate is None."""

    data: Data
    sample: HistoryDraws
    seed: int
    units: Units | None
    converged: bool
    """Whether θ(t) has 1,000 effective draws and R-hat under 1.01 at every reported time."""
    precise: bool
    """False only if a run without `draws` did not converge."""

    @cached_property
    def skyline(self) -> pd.DataFrame | None:
        """A row per time: `time`, `median`, `lower`, `upper`, and any real units."""
        return summaries.tabulate_skyline(self.sample, self.units) if self.precise else None

    @cached_property
    def changes(self) -> pd.DataFrame | None:
        """A row per interval: `start`, `end`, and the probabilities `increase` and `decrease`."""
        return summaries.tabulate_changes(self.sample) if self.precise else None

    @cached_property
    def change_count_probabilities(self) -> list[float] | None:
        """Element k is the posterior probability of k changes."""
        counts = self.sample.change_counts.ravel()
        return (np.bincount(counts) / len(counts)).tolist() if self.precise else None

    @property
    def constant_probability(self) -> float | None:
        """The posterior probability of no change. The prior probability is 1/2."""
        return self.change_count_probabilities[0] if self.change_count_probabilities else None

    @cached_property
    def trace(self) -> pd.DataFrame:
        """The draws after burn-in, one chain after another."""
        return summaries.tabulate_trace(self.sample, self.data.loci)

    def summary(self) -> dict[str, Any]:
        """Return the contents of summary.json."""
        sample, units, prior = self.sample, self.units, self.sample.prior
        estimates = dict.fromkeys(["present", "root_height", "largest_change"])
        if self.skyline is not None:
            estimates = {
                "present": self.skyline.iloc[0].filter(regex="median|lower|upper").to_dict(),
                "root_height": summaries.summarise_times(sample.root_heights, units),
                "largest_change": summaries.summarise_largest_change(sample, units),
            }
        return {
            "format_version": FORMAT_VERSION,
            "popmc_version": __version__,
            "model": self.data.model_name,
            "seed": self.seed,
            "constant_probability": self.constant_probability,
            "change_count_probabilities": self.change_count_probabilities,
            **estimates,
            "draws": sample.change_counts.size,
            "ess": sample.ess,
            "rhat": sample.rhat,
            "converged": self.converged,
            "units": units and units._asdict(),
            "prior": {
                "median_theta": np.exp(prior.log_theta_mean),
                "max_change_time": prior.time_scale * np.expm1(prior.log_span),
            },
            "data": self.data.details,
        }

    def report(self) -> str:
        """Return the text that the command prints."""
        return "\n".join([*self.data.notes, *format_report(self.summary())])

    def plot(self) -> "Figure":
        """Plot the history, the times of its changes, and their number."""
        from popmc.skyline.plot import plot_skyline  # matplotlib is slow to import

        if self.skyline is None or self.changes is None:
            raise ValueError("The chains did not converge, so there is no history to plot.")
        return plot_skyline(self.skyline, self.changes, self.summary())

    def write(self, out: PathLike) -> None:
        """Write `OUTPUT_FILES` to the directory `out`; without estimates, only the diagnostics."""
        with stage_outputs(out, OUTPUT_FILES, self.data.details.get("files", ())) as directory:
            write_json(self.summary(), directory / "summary.json")
            write_trace(self.trace, directory / "trace.tsv")
            if self.skyline is not None and self.changes is not None:
                write_csv(self.skyline, directory / "skyline.csv")
                write_csv(self.changes, directory / "changes.csv")
                self.plot().savefig(directory / "skyline.png", dpi=130)
