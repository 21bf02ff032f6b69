"""The chain and the surfaces under growth, against quadrature and known priors."""

from pathlib import Path

import numpy as np
import pytest
from exact_cases import LOCI, make_dna_locus, make_infinite_locus
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import simpson

from popmc.errors import InputError
from popmc.montecarlo.diagnostics import compute_mean_variance
from popmc.theta import Data, estimate, exact, mutation
from popmc.theta.demography import compute_intensity, invert_intensity
from popmc.theta.growth.grid import GrowthGrid
from popmc.theta.growth.profile import find_profile_estimates
from popmc.theta.mcmc.growth_kernel import GrowthPrior
from popmc.theta.mcmc.growth_sampler import GrowthChains
from popmc.theta.mcmc.sampler import Chains, fix_theta

WOODMOUSE = Path(__file__).parents[2] / "examples" / "woodmouse.fasta"
TRIPLE_GRID = {"theta": [0.02, 0.05, 0.1, 0.2], "growth": [-20, 0, 30, 100]}
TRIPLE_LOG_LIKELIHOODS = np.array([
    -457.693081, -457.448513, -458.086026, -459.086348, -457.635152, -457.080517, -457.572148,
    -458.488671, -457.719808, -456.666127, -456.874923, -457.610434, -458.499392, -456.504689,
    -455.957696, -456.035032,
])  # fmt: skip
"""Of triple.fasta on `TRIPLE_GRID`, by quadrature that shares no code with popmc."""

DIFFERENCE_COUNTS = [(2, 3), (1, 1), (6, 4), (0, 2), (3, 5), (2, 2), (9, 6), (4, 1), (1, 0), (3, 3)]
PAIRS = Data(
    tuple(make_infinite_locus("1" * a + "0" * b, "0" * a + "1" * b) for a, b in DIFFERENCE_COUNTS)
)


def assert_mean(draws, expected, max_error):
    error = np.sqrt(compute_mean_variance(np.asarray(draws, float)))
    assert error < max_error
    assert abs(np.mean(draws) - expected) < 4 * error


def assert_surface(surface, expected, max_error):
    """Compare a relative surface with exact values, within four standard errors."""
    reference = surface["se"].to_numpy().argmin()
    errors = surface["loglik"] - (expected - expected[reference])
    assert surface["se"].max() < max_error
    assert (errors.abs() <= 4 * surface["se"] + 1e-5).all()


def compute_exact_surface(data, surface):
    return sum(exact.log_likelihood(x, surface["theta"], surface["growth"]) for x in data.loci)


@settings(derandomize=True)
@given(st.floats(0, 5), st.floats(-3, 30))
def test_inverting_the_intensity_recovers_the_time(time, growth):
    intensity = compute_intensity(np.array(time), growth)
    assert invert_intensity(intensity, growth) == pytest.approx(time, abs=1e-7)


@pytest.mark.parametrize(
    ("site_count", "log_theta_range", "thin"), [(200, (-6, -3), 1), (1, (0, 6), 5)]
)
def test_with_no_data_the_chain_recovers_the_prior(site_count, log_theta_range, thin):
    """The second range includes trees too tall for event counts."""
    n, max_growth = 6, 10 / np.exp(np.mean(log_theta_range))
    locus = make_dna_locus(mutation.hky(5, [0.3, 0.2, 0.1, 0.4]), *["N" * site_count] * n)
    constant_chains = Chains(locus, seed=1)
    constant_chains.warm_up(fix_theta(np.exp(log_theta_range[0])))
    chains = GrowthChains([constant_chains], float(log_theta_range[0]), seed=1)
    bounds = np.array([log_theta_range, [0, np.arcsinh(5)]], float)
    prior = GrowthPrior(
        np.empty((0, 2)), np.empty(0), bounds, max_growth / 5, True, np.array([0, 1.0]),
        np.full(2, 3.0),
    )  # fmt: skip
    chains.sample_draws(prior, 100)
    blocks = list(chains.iter_blocks(prior, 3000, thin, record_times=True))
    log_theta, growth = np.concatenate([b.parameters for b in blocks], 1).transpose(2, 0, 1)
    node_times = np.concatenate([block.node_times for block in blocks], 1)
    for uniform in ((log_theta - bounds[0, 0]) / np.ptp(bounds[0]), growth / max_growth):
        assert_mean(uniform, 1 / 2, 0.015)
        assert_mean((uniform - 1 / 2) ** 2, 1 / 12, 0.004)
    # S_g/θ is Gamma(n − 1).
    intensities = compute_intensity(node_times, growth[..., None])
    statistic = intensities @ (2 * np.arange(n - 1, 0, -1)) / np.exp(log_theta)
    assert_mean(statistic, n - 1, 0.06)
    assert_mean((statistic - (n - 1)) ** 2, n - 1, 0.25)


def test_tempered_matches_quadrature_on_three_sequences():
    result = estimate(LOCI["triple.fasta"], **TRIPLE_GRID, draws=4000, seed=1)
    assert_surface(result.surface, TRIPLE_LOG_LIKELIHOODS, 0.05)
    assert result.surface["reliable"].all()


def test_a_ridge_with_no_maximum_gives_only_the_lower_bounds():
    result = estimate(LOCI["triple.fasta"], growth="auto", draws=2000, seed=1)
    expected = estimate(LOCI["triple.fasta"], growth="auto", method="exact", seed=1).growth_fit
    for name, fit in result.growth_fit.items():
        assert fit["mle"] is None and fit["interval"][1] is None
        assert expected[name]["mle"] is None
    # The profile of g has a slope of about 0.015 there, and an error under 0.1.
    bounds = [fit["growth"]["interval"][0] for fit in (result.growth_fit, expected)]
    assert bounds[0] == pytest.approx(bounds[1], abs=4 * 0.1 / 0.015)


def test_unlinked_loci_converge_to_the_exact_surface_and_profile():
    result = estimate(PAIRS, growth="auto", seed=1)
    assert result.precise
    assert_surface(result.surface, compute_exact_surface(PAIRS, result.surface), 0.15)
    expected = estimate(PAIRS, growth="auto", method="exact", seed=2).growth_fit
    for name, transform in (("theta", np.log), ("growth", np.asarray)):
        actual, exact_values = (
            transform([fit[name]["mle"], *fit[name]["interval"]])
            for fit in (result.growth_fit, expected)
        )
        # A standard error of 0.03 in log L moves an end by about 0.4% of the interval.
        assert actual == pytest.approx(exact_values, abs=0.03 * np.ptp(exact_values))


def test_a_fixed_growth_rate_gives_one_curve_and_no_growth_fit():
    result = estimate(PAIRS, growth=0.3, seed=1)
    assert result.precise and result.growth_fit is None
    assert set(result.surface["growth"]) == {0.3}
    assert_surface(result.surface, compute_exact_surface(PAIRS, result.surface), 0.15)


def test_the_posterior_matches_quadrature():
    log_theta, growth = np.linspace(np.log(1), np.log(50), 61), np.linspace(-0.2, 1, 61)
    loglik = sum(exact.log_likelihood(x, np.exp(log_theta)[:, None], growth) for x in PAIRS.loci)
    density = np.exp(loglik - loglik.max())
    trace = estimate(
        PAIRS, method="posterior", prior_range=(1, 50), growth_range=(-0.2, 1), draws=8000, seed=1
    ).trace
    for draws, values in ((np.log(trace["theta"]), log_theta[:, None]), (trace["growth"], growth)):
        expected = simpson(simpson(density * values)) / simpson(simpson(density))
        assert_mean(draws.to_numpy().reshape(4, -1), expected, 0.05 * draws.std())


def test_the_posterior_of_woodmouse_matches_beast():
    """BEAST 2.7.3 under the same priors: log θ −0.889 ± 0.011, and g 604 ± 3."""
    options = {"method": "posterior", "growth_range": (-100, 2000), "draws": 12_000, "seed": 1}
    trace = estimate(WOODMOUSE, **options).trace
    assert {"kappa", "gamma_shape"} <= set(trace)
    for draws, mean, error in ((np.log(trace["theta"]), -0.889, 0.011), (trace["growth"], 604, 3)):
        variance = compute_mean_variance(draws.to_numpy().reshape(4, -1))
        assert variance < (3 * error) ** 2
        assert abs(draws.mean() - mean) < 4 * np.sqrt(variance + error**2)


def test_the_posterior_needs_a_prior_on_the_growth_rate():
    with pytest.raises(InputError, match="growth_range"):
        estimate(PAIRS, method="posterior", growth="auto")


def test_scaled_matches_quadrature_and_flags_slower_growth():
    options = {"method": "scaled", "theta0": 0.05, "growth0": 30, "draws": 40_000, "seed": 1}
    surface = estimate(LOCI["triple.fasta"], **TRIPLE_GRID, **options).surface
    assert not surface["reliable"][surface["growth"] < 30].any()
    reliable = surface["reliable"].to_numpy()
    assert reliable.sum() >= 4
    assert_surface(surface[reliable], TRIPLE_LOG_LIKELIHOODS[reliable], 0.05)


@pytest.mark.parametrize("locus", [LOCI["triple.fasta"], make_infinite_locus("110", "100", "001")])
def test_naive_matches_quadrature(locus):
    scale = 1 if locus is LOCI["triple.fasta"] else 30
    grid = {"theta": scale * np.array([0.05, 0.1]), "growth": np.array([-20, 0, 60]) / scale}
    surface = estimate(locus, method="naive", **grid, draws=20_000, seed=1).surface
    errors = surface["loglik"] - compute_exact_surface(Data((locus,)), surface)
    assert surface["se"].max() < 0.1
    assert (errors.abs() < 4 * surface["se"]).all()


def test_threads_do_not_change_the_surface():
    first, second = (estimate(PAIRS, growth=0.3, draws=200, seed=1, threads=n) for n in (1, 3))
    assert first.surface.equals(second.surface)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.floats(-0.5, 0.5), st.floats(-0.5, 0.5), st.floats(0, 2))
def test_profile_intervals_of_a_normal_surface_are_its_marginal_intervals(mean, growth, slope):
    rows = np.linspace(-3, 3, 15)
    log_theta = slope * rows[:, None] + np.linspace(-4, 4, 11)
    residuals = log_theta - mean - slope * (rows[:, None] - growth)
    loglik = -(residuals**2 + (rows[:, None] - growth) ** 2).ravel() / 2
    grid = GrowthGrid(rows, np.exp(log_theta), is_complete=True)
    theta_mle, growth_mle = find_profile_estimates(grid, loglik, 0 * loglik, True)
    quantiles = np.array([0, -1.96, 1.96])
    assert np.log(theta_mle) == pytest.approx(mean + np.hypot(1, slope) * quantiles, abs=0.03)
    assert growth_mle == pytest.approx(growth + quantiles, abs=0.02)


def test_unevenly_spaced_values_do_not_distort_the_estimates():
    growth, log_theta = np.array([0.0, 10, 1000]), np.array([-4, -0.2, 0, 4])
    loglik = -(log_theta**2 + ((growth[:, None] - 300) / 100) ** 2).ravel() / 2
    grid = GrowthGrid(growth, np.tile(np.exp(log_theta), (3, 1)))
    theta_mle, growth_mle = find_profile_estimates(grid, loglik, 0 * loglik, True)
    assert growth_mle == pytest.approx([300, 104, 496], abs=25)
    assert np.log(theta_mle) == pytest.approx([0, -1.96, 1.96], abs=0.11)
