"""The result of `popmc theta`, and its output files."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from popmc import FORMAT_VERSION, __version__
from popmc.arrays import Floats
from popmc.io.output import OutputSpec, PathLike, stage_outputs, write_csv, write_json
from popmc.theta.fit import MethodResult
from popmc.theta.locus import Data
from popmc.theta.locus_comparison import LocusComparison
from popmc.theta.methods.registry import DEFAULT_METHOD
from popmc.theta.mle import MaximumLikelihoodEstimate
from popmc.theta.model_check.report import (
    SAMPLE_AGE_NOTE,
    format_comparison,
    format_test,
    list_check_warnings,
)
from popmc.theta.model_check.results import ModelCheck
from popmc.theta.real_units import convert_fit, format_quantities
from popmc.theta.report import format_estimate, format_fit, format_method, list_warnings
from popmc.theta.trace import write_trace
from popmc.theta.units import Units

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OUTPUT_FILES = OutputSpec(
    names=(
        "surface.csv",
        "summary.json",
        "surface.png",
        "trace.tsv",
        "loci.csv",
        "growth_surface.csv",
        "growth_surface.png",
    ),
    summary_key="mle",
)


@dataclass(frozen=True, eq=False)
class ThetaResult:
    """A likelihood surface for θ, with its estimate and 95% interval."""

    data: Data
    method: str
    seed: int
    fit: MethodResult
    precise: bool
    """False only if the default method, run without `draws`, did not converge."""
    model_check: ModelCheck | None = None
    """Only from the default method, run without `draws` and `growth`."""
    units: Units | None = None
    locus_comparison: LocusComparison | None = None
    """Only with several loci. A run with `draws` and without `out` skips it."""

    @property
    def loci(self) -> pd.DataFrame | None:
        """Each unlinked locus's own estimate at constant size: `locus`, `mle`, `lower`, `upper`."""
        return self.locus_comparison.table if self.locus_comparison else None

    @property
    def real_units(self) -> dict[str, dict[str, Any]] | None:
        """The "estimate" and "interval" of the effective size, and of any growth rate and time."""
        if not self.units or not self.precise:
            return None
        return convert_fit(self.fit, self.units, self.data.loci[0].size_factor)

    @property
    def theta(self) -> Floats:
        return self.fit.theta

    @property
    def surface(self) -> pd.DataFrame:
        """A row per point: `theta`, any `growth`, `loglik`, `se`, `ess`, `pareto_k`, `reliable`."""
        return self.fit.surface

    @property
    def model(self) -> str:
        return self.data.model_name

    @property
    def mle(self) -> float | None:
        """The maximum-likelihood θ; None if there is none, or if the result is not `precise`."""
        return self._reported_mle.value

    @property
    def interval(self) -> tuple[float | None, float | None]:
        """Where `loglik` is within 1.92 of its maximum. A bound that does not exist is None."""
        return self._reported_mle.lower, self._reported_mle.upper

    @property
    def reference_theta(self) -> float | None:
        """The θ at which a relative `loglik` is 0; None if it is absolute."""
        return self.fit.reference_theta

    @property
    def reference_growth(self) -> float | None:
        """The g at which a relative `loglik` is 0; None if it is absolute or has no `growth`."""
        return self.fit.reference_growth

    @property
    def constant_size_p(self) -> float | None:
        """The p-value of the test of constant size; None if it was not made."""
        return self.model_check.test.p_value if self.model_check and self.model_check.test else None

    @property
    def growth_fit(self) -> dict[str, dict[str, Any]] | None:
        """For "theta" and "growth", the "mle" and profile "interval"; None if g was not fitted."""
        result = self.growth_result or self
        if result.fit.growth_mle is None:
            return None
        growth_mle = result.fit.growth_mle if result.precise else MaximumLikelihoodEstimate()
        return {
            name: {"mle": mle.value, "interval": [mle.lower, mle.upper]}
            for name, mle in (("theta", result._reported_mle), ("growth", growth_mle))
        }

    @property
    def growth_result(self) -> "ThetaResult | None":
        """The growth fit that a default run made because it rejected constant size."""
        check = self.model_check
        if check is None or check.growth_fit is None:
            return None
        fit, precise = check.growth_fit, check.has_growth_estimate
        return ThetaResult(self.data, DEFAULT_METHOD, self.seed, fit, precise, units=self.units)

    @property
    def draws(self) -> int | None:
        return self.fit.draw_count

    @property
    def trace(self) -> pd.DataFrame | None:
        """The draws of `posterior` after burn-in, one chain after another."""
        return self.fit.posterior.trace if self.fit.posterior else None

    @property
    def warnings(self) -> tuple[str, ...]:
        warnings = list_warnings(self.fit, self.method, self.precise)
        if (growth := self.growth_result) and growth.precise:
            warnings += [f"Growth fit: {warning}" for warning in growth.fit.warnings]
        warnings += self.locus_comparison.format_warnings() if self.locus_comparison else []
        return (*warnings, *(list_check_warnings(self.model_check) if self.model_check else ()))

    @property
    def _reported_mle(self) -> MaximumLikelihoodEstimate:
        return self.fit.mle if self.precise else MaximumLikelihoodEstimate()

    def summary(self) -> dict[str, Any]:
        """Return the contents of summary.json."""
        summary = {
            "format_version": FORMAT_VERSION,
            "popmc_version": __version__,
            "method": self.method,
            "model": self.model,
            "seed": self.seed,
            "mle": self.mle,
            "interval": list(self.interval),
            "reference_theta": self.reference_theta,
            "reference_growth": self.reference_growth,
            "constant_size_p": self.constant_size_p,
            "growth_fit": self.growth_fit,
            "reliable": self.fit.is_reliable,
            "warnings": list(self.warnings),
            "draws": self.draws,
            **self.fit.details,
        }
        if posterior := self.fit.posterior:
            summary["prior_range"] = list(posterior.prior_range)
            summary["posterior"] = {name: asdict(p) for name, p in posterior.parameters.items()}
            if posterior.growth_range:
                summary["growth_range"] = list(posterior.growth_range)
        if self.model_check and (comparison := self.model_check.goodness_of_fit):
            summary["goodness_of_fit"] = {
                "model": "growth" if self.model_check.growth_fit else "constant",
                "rejected": bool(comparison.rejected_statistics),
                **asdict(comparison)["statistics"],
            }
        if self.locus_comparison:
            summary["shared_theta_p"] = self.locus_comparison.p_value
        if self.units:
            summary |= {"units": self.units._asdict(), "real_units": self.real_units}
            summary["growth_real_units"] = self.growth_result and self.growth_result.real_units
        return summary | {"data": self.data.details}

    def report(self) -> str:
        """Return the text that the command prints."""
        lines = [*self.data.notes, format_method(self.fit, self.method, self.seed)]
        estimates = format_fit(self.fit, self.precise) + format_quantities(self.real_units or {})
        if growth := self.growth_result:
            estimates = [
                *format_fit(growth.fit, growth.precise),
                *format_quantities(growth.real_units or {}),
                f"At constant size, which is rejected: {format_estimate(self.fit, self.precise)}",
                *format_quantities(self.real_units or {}, " at constant size"),
            ]
        if check := self.model_check:
            lines += [format_test(check), *estimates, *format_comparison(check), SAMPLE_AGE_NOTE]
        else:
            lines += estimates
        return "\n".join([*lines, *(f"Warning: {warning}" for warning in self.warnings)])

    def plot(self) -> "Figure":
        """Plot the surface with its estimate and interval; with several g, as contours."""
        from popmc.theta.plot import plot_growth_surface, plot_surface  # slow to import

        title, growth_mle = format_estimate(self.fit, self.precise), self.fit.growth_mle
        label = "Scaled mutation rate" if self.fit.growth is None else "Present-day"
        label += f" θ ({self.model}; {self.method})"
        if growth_mle is not None:
            mode = self.mle, growth_mle.value
            return plot_growth_surface(self.surface, mode, self.fit.interval_cutoff, title, label)
        if self.fit.growth is not None:
            title += f", with g = {self.fit.growth[0]:g}"
        elif self.growth_result:
            title += "\nat constant size, which the data reject"
        return plot_surface(self.surface, self._reported_mle, self.reference_theta, title, label)

    def write(self, out: PathLike) -> None:
        """Write those of `OUTPUT_FILES` that apply to the directory `out`: all or none."""
        with stage_outputs(out, OUTPUT_FILES, self.data.details.get("files", ())) as directory:
            write_csv(self.surface, directory / "surface.csv")
            write_json(self.summary(), directory / "summary.json")
            self.plot().savefig(directory / "surface.png", dpi=130)
            if growth := self.growth_result:
                write_csv(growth.surface, directory / "growth_surface.csv")
                growth.plot().savefig(directory / "growth_surface.png", dpi=130)
            if self.loci is not None:
                write_csv(self.loci, directory / "loci.csv")
            if self.trace is not None:
                write_trace(self.trace, directory / "trace.tsv")
