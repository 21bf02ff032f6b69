"""Completing alignments for a DNA model: checks, empty rows and omitted invariant sites."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from popmc import limits
from popmc.arrays import Floats
from popmc.io.text import format_count
from popmc.theta.models import substitution
from popmc.theta.models.options import DataOptions, broadcast_to_loci
from popmc.theta.models.plausibility import check_alignment, is_variable_only
from popmc.theta.raw_data import UNKNOWN, RawLocus
from popmc.theta.site_patterns import SitePatterns


class CompletedAlignments(NamedTuple):
    """Loci at their full length, with the base frequencies used to fill them."""

    loci: list[SitePatterns]
    frequencies: Floats
    notes: list[str]


def complete_alignments(raw_loci: list[RawLocus], options: DataOptions) -> CompletedAlignments:
    """Check each alignment, and add invariant sites up to its stated length."""
    row_count = sum(len(raw.codes) for raw in raw_loci)
    raw_loci = [_drop_empty_rows(raw) for raw in raw_loci]
    lengths = [raw.length for raw in raw_loci]
    if options.sites:
        lengths = list(broadcast_to_loci(options.sites, len(raw_loci), "`sites`"))
    observed = []
    for raw, length in zip(raw_loci, lengths, strict=True):
        columns = SitePatterns.from_codes(raw.codes)
        check_alignment(raw, columns, length, has_explicit_model=options.model is not None)
        limits.SITES.check_count(length or 0, raw.source)
        is_padded = length and raw.format != "VCF"  # A VCF record with no call is missing data.
        observed.append(_drop_unknown_columns(columns) if is_padded else columns)
    frequencies = options.frequencies
    if frequencies is None:
        frequencies = substitution.estimate_frequencies(observed)
    loci = [
        _add_invariant_sites(*pair, frequencies) for pair in zip(observed, lengths, strict=True)
    ]
    return CompletedAlignments(loci, frequencies, _describe_completion(observed, loci, row_count))


def _describe_completion(
    observed: list[SitePatterns], loci: list[SitePatterns], row_count: int
) -> list[str]:
    notes = []
    if count := row_count - sum(locus.n for locus in loci):
        notes.append(f"Left out {format_count(count, 'sequence')} with no known base.")
    if count := sum(c.site_count for c in loci) - sum(c.site_count for c in observed):
        notes.append(
            f"Filled in {format_count(count, 'invariant site')}, in proportion to the bases."
        )
    if all(locus.variable_site_count == locus.site_count for locus in loci):
        notes.append("Every column varies. If invariant ones were left out, give --sites N.")
    if count := sum(int((c.n - c.base_counts.sum(axis=1)) @ c.pattern_counts) for c in loci):
        notes.append(f"Gaps and ambiguous bases ({count:,}) stand for any base that they allow.")
    return notes


def _drop_empty_rows(raw: RawLocus) -> RawLocus:
    """Drop sequences with no known base, which leave the likelihood unchanged."""
    codes = raw.codes
    retained = np.flatnonzero([(row != UNKNOWN).any() for row in codes])
    if not 2 <= len(retained) < len(codes):
        return raw
    return replace(raw, codes=codes[retained], names=[raw.names[row] for row in retained.tolist()])


def _drop_unknown_columns(columns: SitePatterns) -> SitePatterns:
    """Drop all-N columns if they stand for invariant sites, as in the FASTA of tskit."""
    retained = (columns.patterns != UNKNOWN).any(axis=0)
    if retained.all() or not is_variable_only(columns):
        return columns
    return SitePatterns.from_patterns(
        columns.patterns[:, retained], columns.pattern_counts[retained]
    )


def _add_invariant_sites(
    columns: SitePatterns, length: int | None, frequencies: Floats
) -> SitePatterns:
    """Add invariant columns up to `length`, in proportion to the frequencies."""
    absent_count = (length or 0) - columns.site_count
    if absent_count <= 0:
        return columns
    extra = np.diff(np.round(absent_count * np.cumsum(frequencies)), prepend=0).astype(np.int64)
    present = np.flatnonzero((columns.base_counts == columns.n).any(axis=1))
    pattern_counts = columns.pattern_counts.copy()
    pattern_counts[present] += extra[columns.patterns[0, present]]
    extra[columns.patterns[0, present]] = 0
    bases = np.flatnonzero(extra).astype(np.uint8)
    patterns = np.hstack([columns.patterns, np.tile(bases, (columns.n, 1))])
    return SitePatterns.from_patterns(patterns, np.concatenate([pattern_counts, extra[bases]]))
