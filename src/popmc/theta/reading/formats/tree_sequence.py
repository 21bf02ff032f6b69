"""tskit tree sequences, whose alleles may be bases, 0 and 1, repeat counts or labels."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from popmc import limits
from popmc.errors import InputError
from popmc.io.text import open_bytes
from popmc.theta.raw_data import Alleles, AlleleType, RawLocus, Site, Variants, check_size
from popmc.theta.reading.options import ReadOptions
from popmc.theta.reading.populations import select_population


def read_tree_sequence(path: Path, options: ReadOptions) -> RawLocus | Variants:
    """Return the sampled genotypes as one locus, as long as the intervals that have a tree."""
    source = str(path)
    trees, population = _select_samples(_load_trees(path), options.population, source)
    check_size(trees.num_samples, trees.num_sites, source)
    if len(np.unique(trees.nodes_time[trees.samples()])) > 1:
        raise InputError(f"{path}: the samples differ in age. Simplify to those of one time.")
    length = _measure_genealogy(trees, source, options)
    names = [f"node {node}" for node in trees.samples()]
    allele_type = _infer_allele_type(trees)
    if not trees.num_sites and options.expects_alleles and not options.expects_labels:
        allele_type = "repeats"
    raw: RawLocus | Variants
    if allele_type == "repeats" or (allele_type == "labels" and length == 1):
        codes = _list_alleles(trees, length, source)
        raw = Alleles(source, "tskit", names, codes, allele_type=allele_type)
    elif allele_type == "labels":
        raw = Variants(source, "tskit", names, _list_mutations(trees, source), is_discrete=False)
    else:
        sites = [
            Site(
                f"{variant.site.position:.10g}",
                [allele for allele in variant.alleles if allele is not None],
                variant.genotypes.astype(np.int16),
                variant.site.ancestral_state,
            )
            for variant in trees.variants()
        ]
        is_recurrent = trees.num_mutations > trees.num_sites
        raw = Variants(
            source, "tskit", names, sites, (), length, trees.discrete_genome, is_recurrent
        )
    return replace(raw, population=population)


def _load_trees(path: Path) -> Any:
    import tskit

    with open_bytes(path) as stream, tempfile.TemporaryFile() as decompressed:
        shutil.copyfileobj(stream, decompressed)
        decompressed.seek(0)
        try:
            return tskit.load(decompressed)
        except (tskit.FileFormatError, tskit.LibraryError, EOFError):
            raise InputError(f"{path}: tskit cannot load this file. Write it again.") from None


def _select_samples(trees: Any, population: str | None, source: str) -> tuple[Any, str | None]:
    """Return the tree sequence of one population's samples, and that population's name."""
    names = {
        p.id: str(p.metadata.get("name", p.id) if isinstance(p.metadata, dict) else p.id)
        for p in trees.populations()
    }
    labels = [names.get(index, "") for index in trees.nodes_population[trees.samples()]]
    mask, name = select_population(labels, population, source)
    if mask.all():
        return trees, name
    tables = trees.dump_tables()
    tables.migrations.clear()  # simplify refuses them.
    tables.simplify(trees.samples()[mask], filter_sites=False)
    return tables.tree_sequence(), name


def _measure_genealogy(trees: Any, source: str, options: ReadOptions) -> int:
    """Return the length covered by one complete genealogy. Deleted intervals have no edges."""
    length, parents = 0.0, None
    for tree in trees.trees():
        if not tree.num_edges:
            continue
        length += tree.span
        if tree.num_roots > 1:
            raise InputError(
                f"{source}: the tree at position {tree.interval.left:g} has {tree.num_roots} "
                "roots, so the mutations above them are missing and θ would be too low. "
                "Simulate until the samples coalesce, or recapitate, and then add mutations."
            )
        if parents is None:
            parents = tree.parent_array.copy()
        elif not (options.has_explicit_model or np.array_equal(parents, tree.parent_array)):
            raise InputError(
                f"{source}: its {trees.num_trees:,} trees show recombination, which popmc's "
                "models lack. Keep one tree's interval, or name a `model` to ignore it."
            )
    return round(length)


def _infer_allele_type(trees: Any) -> AlleleType:
    """Return "labels" if each mutation makes a new state, "repeats" for other integers, or None."""
    ancestral = [site.ancestral_state for site in trees.sites()]
    derived = [mutation.derived_state for mutation in trees.mutations()]
    states = {*ancestral, *derived}
    if not trees.discrete_genome or states <= set("ACGTacgtN") or states <= {"0", "1"}:
        return None
    is_unique = len(set(derived) - set(ancestral)) == len(derived)
    if not all(map(str.isdecimal, states)):
        return "labels" if is_unique else None
    # msprime numbers new alleles from 0. A few steps of one repeat may also never recur.
    is_stepwise = "0" not in states and len(states) <= 3 * trees.num_sites
    return "labels" if is_unique and not is_stepwise else "repeats"


def _list_alleles(trees: Any, length: int, source: str) -> np.ndarray:
    """Return (sample, position) labels. A position with no site is invariant."""
    limits.LOCI.check_count(length, source)
    columns = [variant.states(missing_data_string="") for variant in trees.variants()]
    invariant_allele = columns[0][0] if columns else "0"
    columns += [np.full(trees.num_samples, invariant_allele)] * (length - len(columns))
    return np.column_stack(columns).astype(object)


def _list_mutations(trees: Any, source: str) -> list[Site]:
    """Return a 0/1 site for each mutation, as infinite sites has when mutations stack."""
    check_size(trees.num_samples, trees.num_mutations, source)
    samples = trees.samples()
    return [
        Site(
            f"{site.position:.10g}",
            ("0", "1"),
            np.isin(samples, list(tree.samples(mutation.node))).astype(np.int8),
            "0",
        )
        for tree in trees.trees()
        for site in tree.sites()
        for mutation in site.mutations
    ]
