"""Real units, factors of unlinked loci, and each locus's own estimate."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from exact_cases import make_dna_locus, make_infinite_locus

from popmc.errors import InputError
from popmc.theta import Data, estimate, exact, mutation, read
from popmc.theta.locus_comparison import compute_p_value
from popmc.theta.locus_factors import apply_locus_factors

EXAMPLES = Path(__file__).parents[2] / "examples"
SCALES, RATES = np.array([1, 0.25]), np.array([0.5, 8])
LOCI = {
    "infinite-sites": (make_infinite_locus("110", "100", "001"),) * 2,
    "hky": (
        make_dna_locus(mutation.hky(4, [0.3, 0.2, 0.1, 0.4]), "ACGTT" * 9, "ACGTT" * 8 + "GCGTC"),
    )
    * 2,
}


def make_pair(difference_count):
    return make_infinite_locus("1" * difference_count, "0" * difference_count)


@pytest.mark.parametrize("growth", [None, 0.5])
@pytest.mark.parametrize("method", ["tempered", "posterior", "naive", "exact"])
@pytest.mark.parametrize(("name", "unit"), [("infinite-sites", 1), ("hky", 0.02)])
def test_factors_scale_each_locus_in_size_and_time(name, unit, method, growth):
    theta, growth = unit * np.array([1, 2, 4]), growth and growth / unit
    data = apply_locus_factors(Data(LOCI[name]), SCALES, RATES)
    draws = 4000 if method == "naive" else 2000
    surface = estimate(data, method=method, theta=theta, growth=growth, draws=draws, seed=1).surface
    expected = sum(
        exact.log_likelihood(locus, scale * rate * theta, (growth or 0) / rate)
        for locus, scale, rate in zip(LOCI[name], SCALES, RATES, strict=True)
    )
    if method in ("tempered", "posterior"):
        expected -= expected[surface["se"].argmin()]
    assert surface["se"].max() < 0.1
    assert (np.abs(surface["loglik"] - expected) <= 4 * surface["se"] + 1e-9).all()


def test_each_locus_needs_one_factor():
    with pytest.raises(InputError, match=r"`locus_scales`.*3 unlinked loci.*not 2"):
        read(EXAMPLES / "microsatellites.csv", loci="unlinked", locus_scales="1,0.25")


def test_loci_that_differ_reject_a_shared_theta_unless_their_factors_say_so(tmp_path):
    data = Data(tuple(map(make_pair, [2, 3, 400, 1, 2])))
    result = estimate(data, method="exact", seed=1, out=tmp_path)
    # The estimate of one pair is its number of differences.
    assert pd.read_csv(tmp_path / "loci.csv")["mle"].tolist() == pytest.approx(
        [2, 3, 400, 1, 2], rel=0.02
    )
    assert result.summary()["shared_theta_p"] < 0.001
    assert "reject a shared θ" in result.report()
    scaled = estimate(apply_locus_factors(data, None, [1, 1, 200, 1, 1]), method="exact", seed=1)
    assert scaled.loci["mle"][2] == pytest.approx(2, rel=0.02)
    assert "reject a shared θ" not in scaled.report()


@pytest.mark.parametrize("theta", [0.5, 2, 20])
@pytest.mark.parametrize("locus_count", [3, 100])
def test_the_test_of_a_shared_theta_keeps_its_size_on_pairs(theta, locus_count):
    """A pair's differences are geometric, so every likelihood has a closed form."""

    def compute_log_likelihood(counts, theta):
        return counts * np.log(np.maximum(theta, 1e-300)) - (counts + 1) * np.log1p(theta)

    counts = np.random.default_rng(1).geometric(1 / (1 + theta), (2000, locus_count)) - 1
    shared = compute_log_likelihood(counts, counts.mean(axis=1, keepdims=True))
    p_values = np.array(
        [compute_p_value(x) for x in compute_log_likelihood(counts, counts) - shared]
    )
    assert np.mean(p_values <= 0.05) < 0.05 + 4 * np.sqrt(0.05 * 0.95 / 2000)


@pytest.mark.parametrize("ploidy", [1, 2])
def test_the_effective_size_is_theta_over_twice_the_ploidy_and_rate(ploidy):
    result = estimate(make_pair(8), method="exact", mutation_rate=1e-4, ploidy=ploidy, seed=1)
    size = result.summary()["real_units"]["effective_size"]
    assert size["estimate"] == pytest.approx(8 / (2 * ploidy * 1e-4), rel=0.01)
    assert size["interval"] == pytest.approx(np.array(result.interval) / (2 * ploidy * 1e-4))


def test_the_posterior_gives_the_time_to_the_ancestor_in_years():
    """With θ near 8, a pair's 8 differences give a time that is Gamma(9, rate 2 + 2/8)."""
    options = {"mutation_rate": 1e-4, "ploidy": 1, "generation_time": 20, "prior_range": (8, 8.01)}
    result = estimate(make_pair(8), method="posterior", draws=20_000, seed=1, **options)
    expected = 8.669 / 2.25 / 1e-4 * 20
    assert result.real_units["tmrca_years"]["estimate"] == pytest.approx(expected, rel=0.012)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mutation_rate": 1e-8}, "needs `ploidy`"),
        ({"ploidy": 2}, "only together with `mutation_rate`"),
        ({"mutation_rate": 1e-8, "ploidy": 4}, "1 or 2"),
        ({"mutation_rate": 0, "ploidy": 1}, "per generation"),
        ({"mutation_rate": 1e-8, "ploidy": 1, "generation_time": -1}, "above 0"),
    ],
)
def test_incomplete_or_invalid_units_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        estimate(make_pair(3), **options)
