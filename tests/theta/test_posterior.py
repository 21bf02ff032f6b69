from pathlib import Path

import msprime
import numpy as np
import pandas as pd
import pytest
from exact_cases import LOCI, make_dna_locus, make_infinite_locus
from scipy.stats import kstest

from popmc.montecarlo.diagnostics import compute_mean_variance
from popmc.theta import Data, InfiniteLocus, estimate, exact, mutation
from popmc.theta.methods import posterior

WOODMOUSE = Path(__file__).parents[2] / "examples" / "woodmouse.fasta"


def run_posterior(data, **options):
    return estimate(data, method="posterior", **{"seed": 1, "threads": 1} | options)


def test_true_values_rank_uniformly_among_posterior_draws():
    """Simulation-based calibration (Talts et al. 2018)."""
    rng, ranks, errors, bounds = np.random.default_rng(0), [], [], (0.5, 20)
    for seed in range(1, 201):
        theta = np.exp(rng.uniform(*np.log(bounds)))
        tree = msprime.sim_ancestry(8, ploidy=1, population_size=1, random_seed=seed)
        mutated = msprime.sim_mutations(
            tree, theta / 2, model="binary", discrete_genome=False, random_seed=seed + 1000
        )
        locus = InfiniteLocus(mutated.genotype_matrix().T.astype(bool))
        trace = run_posterior(locus, theta=[3], prior_range=bounds, draws=600, seed=seed).trace
        draws, truth = np.log(trace[["theta", "tmrca"]]), np.log([theta, tree.max_root_time])
        ranks.append((draws < truth).mean())
        errors.append((draws.mean() - truth) ** 2 / draws.var())
    for name, values in pd.DataFrame(ranks).items():
        assert kstest(values, "uniform").pvalue > 0.001, name
    # Ranks are slow to show a posterior of the wrong width.
    errors = pd.DataFrame(errors)
    assert ((errors.mean() - 1).abs() < 4 * errors.sem()).all()


@pytest.mark.parametrize(
    "loci",
    [
        [LOCI["haplotypes.csv"]],
        [LOCI["two_alleles.csv"]],
        [make_infinite_locus("110", "100", "001", "000"), make_infinite_locus("1111", "0000")],
    ],
)
def test_theta_has_the_posterior_that_quadrature_gives(loci):
    edges = np.linspace(np.log(1), np.log(6), 41)
    points = (edges[1:] + edges[:-1]) / 2
    density = np.exp(sum(exact.log_likelihood(locus, np.exp(points)) for locus in loci))
    result = run_posterior(Data(tuple(loci)), prior_range="1:6", draws=12_000)
    draws = np.log(result.trace["theta"].to_numpy()).reshape(4, -1)
    for power in (1, 2):
        error = np.mean(draws**power) - np.average(points**power, weights=density)
        assert abs(error) < 4 * np.sqrt(compute_mean_variance(draws**power)) < 0.1
    heights = ["tmrca"] if len(loci) == 1 else ["tmrca1", "tmrca2"]
    assert list(result.trace) == ["state", "theta", *heights, "chain"]


def test_woodmouse_has_the_posterior_of_beast_and_writes_a_trace_for_tracer(tmp_path):
    result = run_posterior(WOODMOUSE, model="jc69", draws=40_000, out=tmp_path)
    theta = result.summary()["posterior"]["theta"]
    assert theta["ess"] > 10_000 and theta["rhat"] < 1.01
    # Four standard errors at 10,000 effective draws: log θ has a spread of 0.3.
    assert theta["mean"] == pytest.approx(0.0459, rel=0.013)
    assert theta["interval"] == pytest.approx([0.0246, 0.0819], rel=0.035)
    assert not any("prior" in line for line in result.warnings)
    trace = pd.read_csv(tmp_path / "trace.tsv", sep="\t")
    assert list(trace["state"]) == list(range(40_000))
    assert trace["theta"].mean() == pytest.approx(theta["mean"], rel=1e-5)
    assert "R-hat" in result.report()


@pytest.mark.parametrize(
    ("locus", "prior_range", "side"),
    [
        (make_dna_locus(mutation.jc69(), *["ACGT" * 50] * 5), None, "lower"),
        (LOCI["two_alleles.csv"], None, "upper"),
        (LOCI["haplotypes.csv"], "0.01:5", "upper"),
        (LOCI["haplotypes.csv"], "100:10000", "lower"),
    ],
)
def test_a_bound_of_the_prior_that_matters_is_named(locus, prior_range, side):
    result = run_posterior(locus, prior_range=prior_range, draws=2000)
    (line,) = (line for line in result.warnings if "prior's" in line)
    assert f"{side} bound" in line
    assert ("levels off" in line) == (prior_range is None)


def test_a_narrow_prior_is_not_mistaken_for_saturation():
    result = run_posterior(LOCI["haplotypes.csv"], prior_range="0.1:2", draws=8000)
    assert (result.mle, result.interval) == (None, (None, None))
    assert "Widen --prior-range" in result.report()
    assert not result.surface["reliable"][result.theta > 2].any()


def test_chains_that_disagree_make_everything_unreliable(monkeypatch):
    monkeypatch.setattr(posterior, "compute_rhat", lambda draws: 1.2)
    result = run_posterior(LOCI["haplotypes.csv"])
    assert any("disagree" in line for line in result.warnings)
    assert not result.surface["reliable"].any()
    assert not result.summary()["reliable"]
