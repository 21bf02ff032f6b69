"""The reversible-jump chain over size histories, against its prior, integration and simulation."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from exact_cases import make_dna_locus, make_infinite_locus
from scipy.special import gammainc, gammaincc, logsumexp

from benchmarks.verify_skyline import MIN_P_VALUE, sample_histories, tabulate_ranks
from popmc import skyline
from popmc.cli.main import main
from popmc.errors import InputError
from popmc.montecarlo.diagnostics import compute_mean_variance
from popmc.skyline import sampler
from popmc.skyline.history import HistoryPrior
from popmc.theta import mutation

HAPLOTYPES = Path(__file__).parents[2] / "examples" / "haplotypes.csv"
DIFFERENCE_COUNTS = np.array([5, 2, 10, 3, 8, 4, 14, 5, 1, 6, 7, 4, 6, 3, 9, 5])


def assert_mean(draws, expected, max_error):
    error = np.sqrt(compute_mean_variance(np.asarray(draws, float)))
    assert error < max_error
    assert abs(np.mean(draws) - expected) < 4 * error


def compute_pair_log_likelihood(count, time, recent_theta, old_theta):
    """Return log ∫ P(t)·t^count·exp(−2t) dt / count!, with one change in θ at `time`."""
    recent_rate, old_rate = 2 + 2 / recent_theta, 2 + 2 / old_theta
    recent = 2 / recent_theta * gammainc(count + 1, recent_rate * time) / recent_rate ** (count + 1)
    with np.errstate(divide="ignore"):
        log_old = np.log(2 / old_theta * gammaincc(count + 1, old_rate * time))
    log_old = log_old + (old_rate - recent_rate) * time - (count + 1) * np.log(old_rate)
    return np.logaddexp(np.log(recent), log_old)


def test_with_no_data_the_chain_recovers_the_prior():
    prior = HistoryPrior(0.002, 3.0, np.log(0.01), log_theta_sd=0.7, step_scale=0.6)
    draws = sample_histories([make_dna_locus(mutation.jc69(), *["N" * 20] * 5)], prior, 80_000)
    for count in range(4):
        assert_mean(draws.change_counts == count, 0.5 ** (count + 1), 0.008)
    present = draws.histories[..., 0, 1] - prior.log_theta_mean
    assert_mean(present, 0, 0.02)
    assert_mean(present**2, 0.7**2, 0.02)
    # The prior expects one change, with a uniform position and a step of variance 2·0.6².
    assert_mean((draws.histories[..., 1:, 0] < 0.25).sum(axis=-1), 0.25, 0.015)
    oldest = np.take_along_axis(draws.histories[..., 1], draws.change_counts[..., None], -1)[..., 0]
    assert_mean((oldest - draws.histories[..., 0, 1]) ** 2, 2 * 0.6**2, 0.04)


def test_pairs_match_integration_over_histories_of_up_to_one_change():
    prior = HistoryPrior(0.3, 3.0, np.log(6), log_theta_sd=1.0, max_change_count=1)
    size_factors = np.where(np.arange(len(DIFFERENCE_COUNTS)) % 4, 1, 0.25)
    loci = [
        replace(make_infinite_locus("1" * count, "0" * count), size_factor=factor)
        for count, factor in zip(DIFFERENCE_COUNTS, size_factors, strict=True)
    ]
    positions = (np.arange(40)[:, None, None] + 0.5) / 40
    times = prior.time_scale * np.expm1(prior.log_span * positions)
    present, steps = prior.log_theta_mean + np.linspace(-5, 5, 51)[:, None], np.arange(-80, 81) / 10
    log_density = -((present - prior.log_theta_mean) ** 2) / 2
    for count, factor in zip(DIFFERENCE_COUNTS, size_factors, strict=True):
        thetas = factor * np.exp(present), factor * np.exp(present + steps)
        log_density = log_density + compute_pair_log_likelihood(count, times, *thetas)
    constant = log_density[0, :, len(steps) // 2]
    log_step_prior = -np.abs(steps) / prior.step_scale + np.log(0.1 / (2 * prior.step_scale))
    # One change has half the prior probability of none.
    changed = logsumexp(log_density + log_step_prior, axis=(0, 2)) - np.log(2 * len(positions))
    masses = np.exp([constant, changed] - logsumexp([constant, changed]))

    draws = sample_histories(loci, prior, 12_000)
    assert 0.1 < masses[0].sum() < 0.9
    assert_mean(draws.change_counts == 0, masses[0].sum(), 0.015)
    assert_mean(draws.histories[..., 0, 1], masses.sum(axis=0) @ present[:, 0], 0.03)


def test_true_values_have_uniform_ranks_among_posterior_draws():
    """The quick form of benchmarks/verify_skyline.py."""
    assert tabulate_ranks(dataset_count=80, seed=0)["p"].min() > MIN_P_VALUE


def test_the_command_writes_a_converged_history_in_real_units(tmp_path):
    units = ["--mutation-rate", "1e-3", "--ploidy", "2", "--generation-time", "25"]
    assert main(["skyline", str(HAPLOTYPES), *units, "--seed", "1", "--out", str(tmp_path)]) == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    table, trace = pd.read_csv(tmp_path / "skyline.csv"), pd.read_table(tmp_path / "trace.tsv")
    assert summary["converged"] and summary["ess"] >= 1000 and summary["rhat"] < 1.01
    assert summary["constant_probability"] == pytest.approx((trace["change_count"] == 0).mean())
    assert table["median"][0] == pytest.approx(trace["theta"].median(), rel=1e-3)
    assert table["time"].iloc[-1] == pytest.approx(trace["root_height"].median(), rel=1e-3)
    assert table["size_upper"].to_numpy() == pytest.approx(table["upper"] / 4e-3)
    assert table["generations"].to_numpy() == pytest.approx(table["time"] / 1e-3)
    assert table["years"].to_numpy() == pytest.approx(25 * table["generations"])
    assert (tmp_path / "skyline.png").stat().st_size > 10_000


def test_a_run_that_cannot_converge_exits_3_with_no_answer(tmp_path, monkeypatch):
    monkeypatch.setattr(sampler, "TARGET_ESS", 10**12)
    monkeypatch.setattr(sampler, "MAX_CPU_SECONDS", 0.01)
    assert main(["skyline", str(HAPLOTYPES), "--seed", "1", "--out", str(tmp_path)]) == 3
    assert {path.name for path in tmp_path.iterdir()} == {"summary.json", "trace.tsv"}
    assert json.loads((tmp_path / "summary.json").read_text())["constant_probability"] is None


def test_threads_do_not_change_the_draws():
    first, second = (skyline.estimate(HAPLOTYPES, draws=400, seed=1, threads=n) for n in (1, 3))
    assert first.trace.equals(second.trace)


def test_monomorphic_data_are_refused():
    with pytest.raises(InputError, match="do not vary"):
        skyline.estimate(make_dna_locus(mutation.jc69(), *["ACGT"] * 4))
