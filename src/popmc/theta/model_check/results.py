"""The results of the model check."""

from dataclasses import dataclass

from popmc.theta.fit import MethodResult
from popmc.theta.growth.tempering import MAX_UNREQUESTED_SE

SIGNIFICANCE_LEVEL = 0.05
MAX_APPROXIMATE_SE = 0.3
"""Such an error in log L moves the end of an interval by about 4% of its width."""
COMPARISON_LEVEL = SIGNIFICANCE_LEVEL / 2
"""Bonferroni's correction for two statistics. The third, the number of segregating sites, is
nearly matched by the fitted θ and so adds almost no false rejections."""


@dataclass(frozen=True)
class ConstantSizeTest:
    """A two-sided Monte Carlo test of constant population size."""

    p_value: float
    suggests_growth: bool
    """Whether the score is in the tail of growth, not that of decline."""
    replicate_count: int

    @property
    def rejects(self) -> bool:
        return self.p_value <= SIGNIFICANCE_LEVEL


@dataclass(frozen=True)
class StatisticComparison:
    """An observed statistic, with the central 95% of its simulated values."""

    observed: float
    lower: float
    upper: float
    p_value: float


@dataclass(frozen=True)
class GoodnessOfFit:
    """A comparison of the data with simulations from one fitted model."""

    statistics: dict[str, StatisticComparison]
    """By name: `segregating_sites`, `haplotypes` and `frequency_spectrum`."""

    @property
    def rejected_statistics(self) -> list[str]:
        return [name for name, s in self.statistics.items() if s.p_value <= COMPARISON_LEVEL]


@dataclass(frozen=True, eq=False)
class ModelCheck:
    """What a default run found out about its model. What was not done is None."""

    test: ConstantSizeTest | None = None
    skip_reason: str | None = None
    """Why there is no `test`."""
    is_subsample: bool = False
    """Whether the test and the comparison omit some sequences or loci."""
    growth_fit: MethodResult | None = None
    """Made if `test` rejects."""
    is_growth_subsample: bool = False
    goodness_of_fit: GoodnessOfFit | None = None
    """Of `growth_fit` if there is one, and otherwise of constant size."""

    @property
    def has_growth_estimate(self) -> bool:
        """Whether `growth_fit` converged, or came near enough for approximate estimates."""
        fit = self.growth_fit
        if fit is None or not fit.is_complete:
            return False
        return bool(fit.converged or fit.details["largest_se_in_interval"] <= MAX_APPROXIMATE_SE)

    @property
    def has_precise_growth_estimate(self) -> bool:
        """Whether `growth_fit` has the precision of a fit that was not requested."""
        if self.growth_fit is None or not self.has_growth_estimate:
            return False
        return bool(self.growth_fit.details["largest_se_in_interval"] <= MAX_UNREQUESTED_SE)
