"""Sites that mutate back and forth between 0 and 1, as under msprime's binary model."""

import numpy as np

from popmc.io.text import format_count
from popmc.theta import mutation
from popmc.theta.locus import FiniteLocus
from popmc.theta.models.options import DataOptions
from popmc.theta.models.selection import ModelSelection
from popmc.theta.raw_data import RawLocus


def choose_two_allele_model(raw_loci: list[RawLocus], options: DataOptions) -> ModelSelection:
    """Return k-alleles with k = 2 over the full length of each locus, with θ per site."""
    options.check_applicable_to("k-alleles")
    loci = tuple(map(_build_locus, raw_loci))
    site_count = sum(locus.sites for locus in loci)
    note = "Model: k-alleles over 2 alleles, at linked sites. θ is per site."
    details = {"unit": "site", "sites": site_count, "alleles": 2}
    return ModelSelection(loci, format_count(site_count, "site"), [note], details)


def _build_locus(raw: RawLocus) -> FiniteLocus:
    """Add the sites that never mutated as a column of 0: the model is symmetric."""
    absent_count = (raw.length or 0) - raw.codes.shape[1]
    codes = np.pad(np.minimum(raw.codes, 2), [(0, 0), (0, int(absent_count > 0))])
    locus = FiniteLocus.from_codes(mutation.k_alleles(2), codes)
    locus.repeats[~locus.patterns.any(axis=0)] += max(absent_count - 1, 0)
    return locus
