import numpy as np
import pytest
from exact_cases import LOCI, make_allele_locus, make_infinite_locus
from numpy.testing import assert_allclose
from scipy import integrate

from popmc.theta import exact, mutation, walls

THRESHOLD_FACTORS = np.array([0.5, 0.999, 1.001, 3])
PAIR, TRIPLE = make_infinite_locus("110", "001"), make_infinite_locus("1", "1", "0")


def test_thresholds_have_the_values_of_the_theory():
    assert walls.scaled_wall(50, 3, infinite_sites=False) == 6
    assert walls.scaled_wall(50, 3, infinite_sites=False, power=4) == 4
    assert walls.scaled_wall(5, 2, infinite_sites=True) == 8
    assert walls.scaled_wall(5, 4, infinite_sites=True) == np.inf
    assert walls.unscaled_wall(5, infinite_sites=True) == 2
    assert walls.unscaled_wall(1, infinite_sites=True) == 0
    assert walls.unscaled_wall(5, infinite_sites=False) == 0


@pytest.mark.parametrize("power", [2, 4])
@pytest.mark.parametrize("name", ["two_alleles.csv", "microsatellite.csv", "haplotypes.csv"])
def test_scaled_moments_diverge_at_the_threshold(name, power):
    locus = LOCI[name]
    threshold = walls.scaled_wall(locus.n, 3.0, name == "haplotypes.csv", power)
    moments = exact.scaled_moment(locus, threshold * THRESHOLD_FACTORS, 3.0, power)
    assert np.isinf(moments).tolist() == [False, False, True, True]
    assert moments[1] > 100 * moments[0]
    if power == 2:
        flagged = walls.has_infinite_variance("scaled", locus, threshold * THRESHOLD_FACTORS, 3.0)
        assert (flagged == np.isinf(moments)).all()


@pytest.mark.parametrize("locus", [PAIR, TRIPLE, LOCI["haplotypes.csv"]])
def test_unscaled_moments_diverge_below_the_threshold_under_infinite_sites(locus):
    theta = walls.unscaled_wall(9.0, infinite_sites=True) * THRESHOLD_FACTORS
    moments = exact.unscaled_moment(locus, theta, 9.0)
    assert np.isinf(moments).tolist() == [True, True, False, False]
    assert (walls.has_infinite_variance("unscaled", locus, theta, 9.0) == np.isinf(moments)).all()


def test_a_grid_point_on_the_threshold_has_infinite_variance():
    locus, theta = LOCI["two_alleles.csv"], np.array([np.nextafter(0.6, 0), 0.6])
    assert walls.has_infinite_variance("scaled", locus, theta, 0.3).all()
    assert np.isinf(exact.scaled_moment(locus, theta, 0.3)).all()


def test_moments_are_finite_where_the_theory_has_no_threshold():
    extreme_theta = np.array([1e-4, 1e4])
    assert np.isfinite(exact.scaled_moment(TRIPLE, extreme_theta, 2.5)).all()
    assert np.isfinite(exact.unscaled_moment(TRIPLE, extreme_theta, 0.9)).all()
    assert np.isfinite(
        exact.unscaled_moment(make_allele_locus(mutation.jc69(), 0, 1), extreme_theta, 1.0)
    ).all()


@pytest.mark.parametrize("theta", [0.4, 2, 3.2])
def test_moments_match_integration_over_waiting_times_also_where_theta_p_is_negative(theta):
    """Only one tree fits, and its one mutation lies on the branch of length t2."""

    def integrate_raw_moment(value, power):
        def compute_integrand(t2, t3):
            log_weight = -2 * np.log(value) + (6 * t3 + 2 * t2) * (1 - 1 / value)
            return t2 * np.exp(power * log_weight - 9 * t3 - 4 * t2)

        return integrate.dblquad(compute_integrand, 0, np.inf, 0, np.inf, epsabs=0, epsrel=1e-7)[0]

    expected = (
        integrate_raw_moment(theta, 2)
        * integrate_raw_moment(theta, 0)
        / integrate_raw_moment(theta, 1) ** 2
    )
    assert_allclose(exact.scaled_moment(TRIPLE, np.array([theta]), 1.0), expected, rtol=1e-6)


@pytest.mark.parametrize("theta0", [0.2, 1.0, 6.0])
@pytest.mark.parametrize("proposal", ["gt", "sd"])
def test_backward_moments_of_a_pair_diverge_at_their_closed_form(proposal, theta0):
    mutation_probability = (
        theta0 / (2 + theta0) if proposal == "gt" else (theta0 / (1 + theta0)) ** 2
    )
    theta = THRESHOLD_FACTORS / (mutation_probability**-0.25 - 1)
    locus = make_allele_locus(mutation.k_alleles(2), 0, 1)
    moments = exact.backward_second_moment(locus, proposal, theta, theta0)
    assert np.isinf(moments).tolist() == [False, False, True, True]


def test_griffiths_tavare_can_have_infinite_variance_at_its_own_driving_value():
    moments = exact.backward_second_moment(LOCI["microsatellite.csv"], "gt", np.array([1, 100.0]))
    assert np.isinf(moments).tolist() == [False, True]
