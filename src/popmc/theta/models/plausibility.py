"""Alignments that would give a plausible wrong θ: ascertained, unaligned, collapsed or unphased."""

import re

import numpy as np

from popmc.io.text import quote_value
from popmc.theta.models import substitution
from popmc.theta.models.shifts import check_no_shifts
from popmc.theta.raw_data import IUPAC, UNKNOWN, RawLocus
from popmc.theta.site_patterns import SitePatterns, split_rows

_WINDOW = 50
_UNRELATED_OVERALL, _UNRELATED_IN_WINDOW = 0.7, 0.8
"""Thresholds as fractions of the distance between random sequences, which is about 3/4."""
_MIN_COMPARED_SITES = 10
_MIN_RECURRENT_CODES, _MIN_ABUNDANT_CODES = 4, 6
_MAX_TWO_BASE_CODE = list(IUPAC).index("M")
_COLLAPSED_NAME = re.compile(r"Hap(lotype)?_?\d+")


def check_alignment(
    raw: RawLocus, columns: SitePatterns, length: int | None, has_explicit_model: bool
) -> None:
    """Refuse an unusable or shifted alignment. `has_explicit_model` waives the other checks."""
    column_count = raw.codes.shape[1]
    if length is not None and length < column_count:
        raise raw.create_error(
            f"it has {column_count:,} columns, more than `sites={length}`. Give the full length."
        )
    central = _find_central_row(columns)
    if raw.format not in ("VCF", "tskit"):
        check_no_shifts(raw, central)
    if (length or 0) > column_count:
        return
    if not (columns.base_counts.sum(axis=1) > 1).any():
        raise raw.create_error("no site has known bases in two sequences. Check the alignment.")
    if has_explicit_model:
        return
    constant, biallelic, multiallelic = _count_sites_by_states(columns)
    is_ascertained = is_variable_only(columns)
    # Unrelated sequences agree at a quarter of sites if two, and show third bases if more.
    if constant > column_count / 5 or multiallelic > biallelic / 2 or not is_ascertained:
        _check_related(raw, columns, central)
    if length is None and is_ascertained:
        raise raw.create_error(
            f"{biallelic + multiallelic:,} of its {constant + biallelic + multiallelic:,} columns "
            "with a base vary, as if the invariant ones were left out, and θ per site would be far "
            "too high. Give the full length with `sites=N`, or name a `model` if this is all of it."
        )


def check_not_collapsed(raw: RawLocus) -> None:
    """Refuse distinct sequences with DnaSP's haplotype names, if their counts are not given."""
    if raw.is_expanded or len(raw.names) < 4 or not all(map(_COLLAPSED_NAME.fullmatch, raw.names)):
        return
    if len({row.tobytes() for row in raw.codes}) == len(raw.codes):
        raise raw.create_error(
            "these look like collapsed haplotypes (Hap_1, Hap_2, …) without their counts, and θ "
            "would be too high. Give every sampled sequence, or a table with the columns "
            "haplotype and count. If each was sampled once, rename them."
        )


def check_phased(raw: RawLocus) -> None:
    """Refuse diploid sequences whose heterozygous sites are written as two-base IUPAC codes.

    Under random mating a sequence has about six times as many heterozygous sites as two sequences
    have sites with different homozygotes, and they recur at polymorphic sites. The uncertain
    bases of haploids are few and scattered.
    """
    if raw.codes.max(initial=0) <= UNKNOWN:
        return
    code_counts = np.zeros(raw.codes.shape[1], int)
    for rows in split_rows(raw.codes):
        codes = raw.codes[rows]
        code_counts += np.count_nonzero((codes > UNKNOWN) & (codes <= _MAX_TWO_BASE_CODE), axis=0)
    if code_counts.sum() < _MIN_RECURRENT_CODES:
        return
    n = len(raw.codes)
    base_counts = SitePatterns.from_patterns(raw.codes).base_counts
    differing_pairs = np.sum(base_counts.sum(axis=1) ** 2) - np.sum(base_counts**2)
    differences = differing_pairs / (n * (n - 1))
    recurrent = code_counts[(code_counts > 1) | (np.count_nonzero(base_counts, axis=1) > 1)]
    is_recurrent = recurrent.sum() >= max(_MIN_RECURRENT_CODES, n * differences / 2)
    # After growth most variants are singletons, which only ever show as codes.
    is_abundant = code_counts.sum() >= max(_MIN_ABUNDANT_CODES, 2 * n, 3 * n * differences)
    if is_recurrent or is_abundant:
        raise raw.create_error(
            f"its {code_counts.sum():,} two-base codes (R, Y, …), the first at site "
            f"{raw.get_column_name(np.argmax(code_counts > 0))}, look like the heterozygous sites "
            "of unphased diploids, and θ would be far too low. Phase them, with PHASE for example, "
            "and give two sequences per individual. If they are haploid, write those bases as N."
        )


def is_variable_only(columns: SitePatterns) -> bool:
    """Return whether invariant columns seem removed: saturation would also give third bases."""
    constant, biallelic, multiallelic = _count_sites_by_states(columns)
    return not constant or (
        columns.n > 3 and biallelic > constant and multiallelic < biallelic / 20
    )


def _count_sites_by_states(columns: SitePatterns) -> tuple[int, int, int]:
    """Return the numbers of columns with one base, with two, and with more."""
    repeats, states = columns.pattern_counts, columns.state_counts
    return int(repeats @ (states == 1)), int(repeats @ (states == 2)), int(repeats @ (states > 2))


def _check_related(raw: RawLocus, columns: SitePatterns, central: int) -> None:
    """Compare each sequence with the central one, overall and in windows to catch a late shift."""
    codes = raw.codes
    random_distance = 1 - np.sum(substitution.estimate_frequencies([columns]) ** 2)
    starts = np.arange(0, codes.shape[1], _WINDOW)
    for chunk in split_rows(codes):
        known = (codes[chunk] < UNKNOWN) & (codes[central] < UNKNOWN)
        compared = np.add.reduceat(known, starts, axis=1, dtype=np.int32)
        mismatches = np.add.reduceat(
            known & (codes[chunk] != codes[central]), starts, axis=1, dtype=np.int32
        )
        total, differences = compared.sum(axis=1), mismatches.sum(axis=1)
        is_unrelated = (total >= _MIN_COMPARED_SITES) & (
            differences > _UNRELATED_OVERALL * random_distance * total
        )
        # The floor keeps low-complexity sequences, whose random distance is low, from refusal.
        is_locally_unrelated = mismatches >= max(
            _UNRELATED_IN_WINDOW * random_distance, 0.5
        ) * np.maximum(compared, 40)
        for row in np.flatnonzero(is_unrelated | is_locally_unrelated.any(axis=1))[:1]:
            window = np.argmax(is_locally_unrelated[row])
            extent = (
                f"{mismatches[row, window]} of {compared[row, window]} sites from "
                f"{starts[window] + 1}"
            )
            if is_unrelated[row]:
                extent = f"{differences[row] / total[row]:.0%} of sites"
            raise raw.create_error(
                f"{quote_value(raw.names[chunk.start + row])} and "
                f"{quote_value(raw.names[central])} differ at {extent}, as unrelated or unaligned "
                "sequences do. Align them first. If they are aligned and this divergent, name a "
                "`model`."
            )


def _find_central_row(columns: SitePatterns) -> int:
    """Return the index of the sequence that agrees with the consensus at most sites."""
    consensus = columns.base_counts.argmax(axis=1)
    agreement = [
        (columns.patterns[chunk] == consensus) @ columns.pattern_counts
        for chunk in split_rows(columns.patterns)
    ]
    return int(np.concatenate(agreement).argmax())
