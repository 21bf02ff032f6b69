"""Simulating one locus, with msprime or with a user's function.

θ and ρ (`recombination`) are twice the rates per site and unit of coalescent time.
"""

from copy import deepcopy
from typing import Any

import demes
import msprime
import numpy as np
from numpy.random import Generator

from popmc.arrays import Ints
from popmc.errors import InputError
from popmc.study.config.specs import Condition, Design
from popmc.study.problems.theta.models import create_mutation_model
from popmc.study.problems.user_code import load_user_function
from popmc.theta.gamma_rates import compute_category_rates


def simulate_locus(design: Design, rng: Generator) -> Ints:
    """Return the (sequence, site) states of one locus. Under infinite sites, 1 is derived."""
    ancestry_seed, mutation_seed = rng.integers(1, 2**32, size=2)
    population, time_unit = _create_population(design)
    is_discrete = "sites" in design
    trees = msprime.sim_ancestry(
        **population,
        sequence_length=design.get("sites", 1),
        discrete_genome=is_discrete,
        recombination_rate=design.get("recombination", 0) / 2 / time_unit,
        random_seed=ancestry_seed,
        record_provenance=False,
    )
    theta = design["theta"] / time_unit
    options = {"random_seed": mutation_seed, "record_provenance": False}
    if not is_discrete:
        mutated = msprime.sim_mutations(
            trees, theta / 2, model="binary", discrete_genome=False, **options
        )
        haplotypes = mutated.genotype_matrix().T.astype(np.uint8)
        if design["model"] == "infinite-alleles":
            return np.unique(haplotypes, axis=0, return_inverse=True)[1].reshape(-1, 1)
        return haplotypes

    model = create_mutation_model(design)
    alleles = tuple(str(state) for state in range(model.states))
    # msprime's rate counts silent events too, and it leaves sites without an event undrawn.
    events = msprime.MatrixMutationModel(list(alleles), model.stationary, model.transition.clip(0))
    rate = model.rate * theta / 2
    if shape := design.get("gamma_shape"):
        site_rates = rate * rng.choice(compute_category_rates(shape), design["sites"])
        rate = msprime.RateMap(position=np.arange(design["sites"] + 1), rate=site_rates)
    mutated = msprime.sim_mutations(trees, rate, model=events, **options)
    roots = rng.choice(np.arange(model.states, dtype=np.uint8), design["sites"], p=model.stationary)
    states = np.tile(roots, (design["n"], 1))
    states[:, mutated.sites_position.astype(int)] = mutated.genotype_matrix(alleles=alleles).T
    return states


def run_user_simulator(condition: Condition, rng: Generator) -> Ints:
    """Return the locus that the condition's `simulator` gives, if its model allows it."""
    assert condition.simulator
    design, key = condition.design, f"scenarios.{condition.scenario}.simulator"
    states = np.asarray(load_user_function(condition.simulator)(deepcopy(design), rng))
    if states.ndim != 2 or len(states) != design["n"] or states.dtype.kind not in "biu":
        raise InputError(
            f"{key}: returned {states.dtype} values with shape {states.shape}, expected a "
            f"(sequence, site) matrix of integers with n = {design['n']} rows."
        )
    if design["model"] == "infinite-alleles":
        return states.astype(np.int64)
    is_finite = design["model"] != "infinite-sites"
    max_code = create_mutation_model(design).states if is_finite else 1
    if ((states < 0) | (states > max_code)).any():
        raise InputError(f"{key}: returned states outside 0 to {max_code}.")
    if is_finite:
        return states.astype(np.uint8)
    states = states[:, np.any(states != states[0], axis=0)].astype(np.uint8)
    if not design["recombination"] and not _fits_one_tree(states):
        raise InputError(f"{key}: the sites fit no one rooted tree, as infinite-sites requires.")
    return states


def _fits_one_tree(haplotypes: Ints) -> bool:
    """Return whether every two sites' sets of derived sequences are nested or disjoint."""
    carriers = np.unique(haplotypes, axis=1).astype(float)
    shared, counts = carriers.T @ carriers, carriers.sum(axis=0)
    return bool(((shared == 0) | (shared == np.minimum.outer(counts, counts))).all())


def _create_population(design: Design) -> tuple[dict[str, Any], float]:
    """Return msprime's arguments, and its generations per unit of coalescent time."""
    if "demography" in design:
        graph = demes.Graph.fromdict(design["demography"])
        # θ = 4Nμ for the N diploids that are alive at time 0, in all demes together.
        size = sum(deme.epochs[-1].end_size for deme in graph.demes if deme.end_time == 0)
        samples = [msprime.SampleSet(n, deme, ploidy=1) for deme, n in design["samples"].items()]
        demography = msprime.Demography.from_demes(graph)
        return {"samples": samples, "demography": demography, "ploidy": 2}, 2 * size
    # With ploidy 1 and size 1, two lineages coalesce at rate 1. A unit of this time is θ/2
    # mutation units, in which `growth` is given.
    growth_rate = design.get("growth", 0) * design["theta"] / 2
    demography = msprime.Demography.isolated_model([1], growth_rate=[growth_rate])
    return {"samples": design["n"], "demography": demography, "ploidy": 1}, 1
