"""Small samples with known answers, built without the file readers."""

import csv
from pathlib import Path

import numpy as np

from popmc.theta import mutation
from popmc.theta.locus import FiniteLocus, InfiniteLocus

DATA = Path(__file__).parent / "data"

CYCLE = mutation.from_matrix(np.roll(np.eye(3), 1, axis=1))
"""Periodic and not reversible."""
ONE_WAY = mutation.from_matrix(np.array([[0.5, 0.5, 0], [0.5, 0, 0.5], [1, 0, 0]]))
"""Not reversible, with unequal frequencies."""


def make_allele_locus(model, *sequences):
    """Return a locus whose sequences are states or lists of them. `model.states` means missing."""
    return FiniteLocus.from_codes(model, np.array(sequences).reshape(len(sequences), -1))


def make_dna_locus(model, *sequences):
    state_masks = np.vstack([np.eye(4), [1, 0, 1, 0], [0, 1, 0, 1], np.ones((2, 4))]).astype(bool)
    codes = [["ACGTRYN-".index(base) for base in sequence] for sequence in sequences]
    return FiniteLocus.from_codes(model, np.array(codes), state_masks)


def make_infinite_locus(*sequences):
    return InfiniteLocus(np.array([[site == "1" for site in row] for row in sequences], bool))


def _read_fasta(name):
    records = (DATA / name).read_text().split(">")[1:]
    return ["".join(record.splitlines()[1:]) for record in records]


def _read_rows(name):
    return list(csv.reader((DATA / name).read_text().splitlines()))[1:]


def _expand_counts(name):
    return [value for value, count in _read_rows(name) for _ in range(int(count))]


LOCI = {
    "pair.fasta": make_dna_locus(mutation.jc69(), *_read_fasta("pair.fasta")),
    "triple.fasta": make_dna_locus(
        mutation.hky(5, [0.3, 0.2, 0.1, 0.4]), *_read_fasta("triple.fasta")
    ),
    "two_sites.fasta": make_dna_locus(mutation.jc69(), *_read_fasta("two_sites.fasta")),
    "two_alleles.csv": make_allele_locus(
        mutation.k_alleles(2), *map(int, _expand_counts("two_alleles.csv"))
    ),
    "microsatellite.csv": make_allele_locus(
        mutation.stepwise(7),
        *(int(repeats) - 10 for repeats in _expand_counts("microsatellite.csv")),
    ),
    "haplotypes.csv": make_infinite_locus(*_expand_counts("haplotypes.csv")),
}


def read_reference(name):
    """Return θ and the exact log-likelihoods of a file, to six decimals."""
    return np.array([row[2:] for row in _read_rows("likelihoods.csv") if row[0] == name], float).T
