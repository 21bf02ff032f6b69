"""The range of (θ, g) that is searched, and a chain that explores it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from popmc.arrays import Floats
from popmc.theta.demography import invert_intensity
from popmc.theta.mcmc.growth_kernel import GrowthPrior
from popmc.theta.mcmc.growth_sampler import GrowthChains
from popmc.theta.mcmc.sampler import fix_theta
from popmc.theta.multistate.pilot_run import PilotRun

MAX_LOG_SIZE_CHANGE = 20.0
"""The search ends at the g whose ridge has this log θ above the constant-size estimate.

The genealogy is then nearly a star. A likelihood that still rises there gives conservative bounds.
"""
MIN_SCALED_GROWTH = -50.0
"""The search starts at this g times the constant-size θ."""

_BURN_IN_DRAWS = 30
_RIDGE_KNOT_COUNT = 65
_MAX_LOG_THETA = 300.0
_TUNING_DRAWS = 50, 100, 200
"""Per chain, in successive rounds."""


@dataclass(frozen=True)
class GrowthSpace:
    """Coordinates scaled to one data set. y = asinh(g·θ_c / 2) is linear near g = 0."""

    constant_log_theta: float
    """log θ_c, the approximate constant-size estimate."""
    constant_range: tuple[float, float]
    """The range of log θ that matters at constant size."""
    tree_length: float
    """The typical total branch length of a locus, which depends little on the demography."""
    sample_sizes: Sequence[int]
    is_polymorphic: bool

    @classmethod
    def from_pilot_run(cls, pilot_run: PilotRun) -> "GrowthSpace":
        lower, upper = pilot_run.find_range()
        log_theta = np.linspace(lower, upper, 200)
        # The mean over θ is near the maximum, and also exists if the data are monomorphic.
        loglik = pilot_run.compute_log_likelihood(log_theta)
        weights = np.exp(loglik - loglik.max() + (0 if pilot_run.is_polymorphic else log_theta))
        centre = float(np.average(log_theta, weights=weights))
        sample_sizes = [locus.n for locus in pilot_run.loci]
        for chains in pilot_run.chains:
            chains.reset_theta(np.exp(centre))
            chains.sample_draws(fix_theta(np.exp(centre)), _BURN_IN_DRAWS)
        length = float(np.mean([chains.total_branch_length for chains in pilot_run.chains]))
        return cls(centre, (lower, upper), length, sample_sizes, pilot_run.is_polymorphic)

    @property
    def growth_scale(self) -> float:
        return 2 / np.exp(self.constant_log_theta)

    def to_coordinate(self, growth: Floats) -> Floats:
        return np.arcsinh(growth / self.growth_scale)

    def to_growth(self, y: Floats) -> Floats:
        return self.growth_scale * np.sinh(y)

    def compute_ridge(self, growth: Floats) -> Floats:
        """Return the log θ at each g whose typical genealogy has `tree_length`.

        The typical genealogy coalesces at the expected intensities θ·(1/k − 1/n).
        """
        n = int(np.median(self.sample_sizes))
        intensities = 1 / np.arange(1, n) - 1 / n
        branch_counts = 1 + (np.arange(1, n) == 1)
        lower, upper = np.full((2, len(growth)), [[-_MAX_LOG_THETA], [_MAX_LOG_THETA]])
        for _ in range(24):
            middle = (lower + upper) / 2
            times = invert_intensity(np.exp(middle)[:, None] * intensities, growth[:, None])
            is_long = times @ branch_counts > self.tree_length
            lower, upper = np.where(is_long, lower, middle), np.where(is_long, middle, upper)
        return (lower + upper) / 2

    def find_growth_limits(self) -> Floats:
        """Return the lowest and highest g that are searched."""
        growth = self.to_growth(np.linspace(0, 16, 161))
        size_change = self.compute_ridge(growth) - self.constant_log_theta
        highest = np.interp(MAX_LOG_SIZE_CHANGE, size_change, growth)
        return np.array([MIN_SCALED_GROWTH * self.growth_scale / 2, highest])

    def find_log_theta_limits(self, growth: Floats) -> Floats:
        """Return, with shape (g, 2), the lowest and highest log θ that are searched at each g."""
        shift = self.compute_ridge(growth) - self.constant_log_theta
        lower, upper = self.constant_range
        lowest = lower + np.minimum(shift, 0) - 15 * self.is_polymorphic
        highest = upper + 10 + 4 * np.maximum(shift, 0)
        return np.column_stack([lowest, highest]).clip(-_MAX_LOG_THETA, _MAX_LOG_THETA)


def tune_continuous_prior(
    chains: GrowthChains,
    space: GrowthSpace,
    growth_range: Floats,
    log_theta_range: Floats | None = None,
    is_uniform_in_growth: bool = False,
) -> tuple[GrowthPrior, Floats]:
    """Burn in the chains under a flat prior, fitting its ridge and slice widths to their draws.

    Returns the prior and the last round's draws (draw, 2) of log θ and g.
    """
    if log_theta_range is None:
        log_theta_range = np.diagonal(space.find_log_theta_limits(growth_range))
    lower, upper = space.to_coordinate(growth_range)
    knots = np.linspace(lower, upper, _RIDGE_KNOT_COUNT)
    ridge = space.compute_ridge(space.to_growth(knots))
    bounds = np.array([log_theta_range, knots[[0, -1]]])
    prior = GrowthPrior(
        np.empty((0, 2)), np.empty(0), bounds, space.growth_scale, is_uniform_in_growth, ridge,
        np.full(2, 3.0),
    )  # fmt: skip
    start = np.abs(knots).argmin()
    growth = float(space.to_growth(knots[start]).clip(*growth_range))
    chains.move_to(ridge[start].clip(*log_theta_range), growth, 10)
    for draw_count in _TUNING_DRAWS:
        draws = chains.sample_draws(prior, draw_count).parameters[:, draw_count // 4 :]
        draws = draws.reshape(-1, 2)
        y = space.to_coordinate(draws[:, 1])
        offsets = draws[:, 0] - np.interp(y, knots, ridge)
        trend = np.polynomial.Polynomial.fit(y, offsets, 2 if np.ptp(y) > 1e-6 else 0, [-1, 1])
        widths = 5 * np.array([np.std(offsets - trend(y)), y.std()]) + 1e-3
        fitted_ridge = ridge + trend(knots.clip(y.min(), y.max()))
        prior = prior._replace(ridge=fitted_ridge, slice_widths=widths)
    return prior, draws
