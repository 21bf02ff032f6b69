from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy.integrate import quad
from scipy.stats import gamma

from popmc.study.config.parsing import parse_study
from popmc.study.execution.batches import simulate_dataset
from popmc.study.execution.storage import read_datasets, write_datasets
from popmc.study.problems.size import create_list_table
from popmc.study.problems.theta.models import create_data, create_mutation_model
from popmc.study.problems.theta.simulation import simulate_locus

CYCLE = [[0.1, 0.8, 0.1], [0, 0.3, 0.7], [0.9, 0.1, 0]]


def make_condition(**entry):
    if entry["model"] != "lists":
        entry = {"n": 2, "grid": [1], "methods": ["exact"]} | entry
    entry = {"draws": 100, "methods": ["averaged"]} | entry
    return parse_study({"seed": 1, "scenarios": {"s": entry}}, Path("test.yaml")).conditions[0]


def assert_mean(values, expected):
    values = np.array(values, float)
    error = values.std(axis=0, ddof=1) / np.sqrt(len(values))
    assert np.all(np.abs(values.mean(axis=0) - expected) < 4 * error)


@pytest.mark.parametrize(
    "design",
    [
        {"model": "jc69", "theta": 0.05},
        {"model": "hky", "theta": 0.3, "kappa": 10, "frequencies": [0.5, 0.1, 0.1, 0.3]},
        {"model": "gtr", "theta": 0.3},
        {"model": "k-alleles", "theta": 1, "alleles": 3},
        {"model": "stepwise", "theta": 3, "alleles": 6},
        {"model": "matrix", "theta": 1, "matrix": CYCLE},
    ],
    ids=lambda design: design["model"],
)
def test_pairs_have_the_expected_diversity_and_stationary_states(design):
    condition = make_condition(sites=40, loci=500, **design)
    loci, model = simulate_dataset(condition, 0), create_mutation_model(condition.design)
    # Two lineages move independently from a stationary ancestor, for an Exp(1) time.
    identity = np.eye(model.states)
    rates = design["theta"] / 2 * model.rate * (model.transition - identity)
    both = np.kron(rates, identity) + np.kron(identity, rates)
    joint = np.linalg.solve((np.eye(len(both)) - both).T, np.diag(model.stationary).ravel())
    diversity = 1 - np.trace(joint.reshape(model.states, -1))
    assert_mean([np.mean(first != second) for first, second in loci], diversity)
    counts = [np.bincount(first, minlength=model.states) for first, _ in loci]
    assert_mean(counts, 40 * model.stationary)


def test_infinite_sites_give_the_neutral_frequency_spectrum():
    loci = simulate_dataset(make_condition(model="infinite-sites", n=6, theta=4, loci=600), 0)
    spectra = [np.bincount(states.sum(axis=0, dtype=int), minlength=6)[1:] for states in loci]
    assert_mean(spectra, 4 / np.arange(1, 6))


def test_unlinked_loci_have_independent_genealogies():
    condition = make_condition(model="infinite-sites", theta=20, loci=2)
    sites = np.array(
        [[one.shape[1] for one in simulate_dataset(condition, index)] for index in range(300)]
    )
    assert_mean(np.prod(sites - 20, axis=1), 0)  # a shared genealogy would give θ² = 400


def test_a_scenario_can_fix_the_number_of_variable_sites():
    condition = make_condition(model="jc69", n=5, sites=50, theta=0.05, segregating=3, loci=5)
    assert [
        np.count_nonzero(np.ptp(states, axis=0)) for states in simulate_dataset(condition, 0)
    ] == [3] * 5


def test_lists_have_the_stated_capture_probabilities_and_odds_ratios():
    condition = make_condition(
        model="lists", population=10**8, capture=[0.1, 0.3, 0.5], interactions={"A:B": 1}
    )
    (counts,) = dataset = simulate_dataset(condition, 0)
    none, a, b, ab, c, ac = np.log(counts[:6])
    assert counts.sum() == 10**8
    assert [a - none, b - none, c - none] == pytest.approx(np.log([1 / 9, 3 / 7, 1]), abs=0.005)
    assert [ab + none - a - b, ac + none - a - c] == pytest.approx([1, 0], abs=0.005)
    assert create_list_table(dataset).counts.sum() == 10**8 - counts[0]


@pytest.mark.parametrize(
    ("options", "catchability"),
    [
        ({}, np.random.default_rng(1).normal(size=10**6)),
        ({"class_proportion": 0.2}, np.array([2, -0.5, -0.5, -0.5, -0.5])),
    ],
)
def test_lists_mix_over_the_stated_catchability(options, catchability):
    condition = make_condition(
        model="lists", population=10**9, capture=[0.5, 0.5], heterogeneity=0.8, **options
    )
    (counts,) = simulate_dataset(condition, 0)
    overlap = (1 + np.exp(-0.8 * catchability)) ** -2
    assert counts[3] / 10**9 == pytest.approx(overlap.mean(), abs=4 * overlap.std() / 1000)


def test_covariate_levels_have_the_stated_spread_of_log_odds():
    condition = make_condition(
        model="lists",
        population=10**9,
        capture=[0.5] * 2,
        covariate_levels=100,
        covariate_effect=0.6,
    )
    dataset = simulate_dataset(condition, 0)
    log_counts = np.log(dataset)
    assert np.std(log_counts[:, 1:3] - log_counts[:, :1]) == pytest.approx(
        0.6, rel=4 / np.sqrt(400)
    )
    assert len(create_list_table(dataset).covariates["group"]) == 100


def test_data_sets_come_back_from_disk_with_their_loci_in_order(tmp_path):
    dataset = simulate_dataset(make_condition(model="infinite-sites", theta=1, loci=12), 0)
    write_datasets(tmp_path / "data.npz", {7: dataset}, {})
    stored = read_datasets(tmp_path / "data.npz")[7]
    assert [locus.tolist() for locus in stored] == [locus.tolist() for locus in dataset]


def test_infinite_alleles_give_the_number_of_alleles_that_ewens_predicts():
    condition = make_condition(model="infinite-alleles", n=8, theta=3, loci=200)
    data = create_data(condition.design, simulate_dataset(condition, 0))
    assert data.model_name == "infinite-alleles"
    allele_counts = [len(np.unique(locus.matrix)) for locus in data.loci]
    assert_mean(allele_counts, np.sum(3 / (3 + np.arange(8))))


def simulate_pair_differences(**keys):
    """Return the differences between two sequences at θ = 10, for each of 300 loci."""
    condition = make_condition(
        model="infinite-sites", theta=10, loci=300, methods=["tajima"], **keys
    )
    return np.array([states.shape[1] for states in simulate_dataset(condition, 0)])


def test_growth_is_in_mutation_units():
    # Two lineages survive to time t with probability exp(−2·(exp(g·t) − 1)/(g·θ)).
    growth = 0.5
    mean_time = quad(lambda t: np.exp(-2 * np.expm1(growth * t) / (growth * 10)), 0, 50)[0]
    assert_mean(simulate_pair_differences(growth=growth), 2 * mean_time)


def test_recombination_lowers_the_variance_as_hudson_predicts():
    rho = 20
    covariance = quad(lambda x: 2 * (1 - x / rho) * (x + 18) / (x * x + 13 * x + 18) / rho, 0, rho)[
        0
    ]
    assert_mean((simulate_pair_differences(recombination=rho) - 10) ** 2, 10 + 100 * covariance)


@pytest.mark.parametrize(("keys", "expected"), [({"samples": {"B": 2}}, 10), ({}, 20)])
def test_theta_of_an_island_model_is_that_of_all_its_demes(keys, expected, tmp_path):
    # Two islands of N diploids coalesce in 4N generations, plus 1/(2m) from different islands.
    islands = {
        "time_units": "years",
        "generation_time": 20,
        "demes": [{"name": name, "epochs": [{"start_size": 500}]} for name in "AB"],
        "migrations": [{"demes": ["A", "B"], "rate": 1 / 4000}],
    }
    (path := tmp_path / "islands.yaml").write_text(yaml.safe_dump(islands))
    assert_mean(simulate_pair_differences(demography=str(path), **keys), expected)


def test_gamma_rates_lower_the_diversity_by_their_four_categories():
    medians = gamma.ppf([1 / 8, 3 / 8, 5 / 8, 7 / 8], 0.3)
    theta = medians / medians.mean()
    design = make_condition(model="jc69", theta=1, sites=40, gamma_shape=0.3).design
    rng = np.random.default_rng(1)
    loci = [simulate_locus(design, rng) for _ in range(200)]
    expected = np.mean(theta / (1 + 4 * theta / 3))
    assert_mean([np.mean(first != second) for first, second in loci], expected)
