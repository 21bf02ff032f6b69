"""The argument of every method."""

from dataclasses import dataclass
from functools import cached_property

from popmc.arrays import Floats
from popmc.theta.locus import Locus
from popmc.theta.method import Settings
from popmc.theta.multistate.pilot_run import PilotRun


@dataclass(frozen=True, eq=False)
class EstimationProblem:
    """Unlinked loci, the values of θ to report, and the settings of the run."""

    loci: tuple[Locus, ...]
    requested_theta: Floats | None
    settings: Settings
    requested_growth: Floats | None = None
    """For `Method.fit_growth`: increasing values of g to report, or None to choose them. A single
    value fixes g."""

    @cached_property
    def pilot_run(self) -> PilotRun:
        """Started on first use: a method on a requested grid may not need it."""
        return PilotRun(self.loci, self.settings)

    @cached_property
    def theta(self) -> Floats:
        """The requested grid, or else one that covers the likely values."""
        if self.requested_theta is not None:
            return self.requested_theta
        return self.pilot_run.create_default_grid(self.settings.theta0)
