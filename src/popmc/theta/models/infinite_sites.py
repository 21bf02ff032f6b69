"""Haplotypes under infinite sites: every site mutated once, away from a known ancestral state."""

from dataclasses import replace

import numpy as np

from popmc.arrays import Bools
from popmc.io.text import format_count, quote_value
from popmc.theta.diversity import describe_diversity
from popmc.theta.locus import InfiniteLocus
from popmc.theta.models.alleles import choose_allele_model
from popmc.theta.models.options import DataOptions
from popmc.theta.models.selection import ModelSelection
from popmc.theta.models.shifts import check_no_shifts
from popmc.theta.raw_data import UNKNOWN, Alleles, Haplotypes, RawLocus
from popmc.theta.site_patterns import SitePatterns


def choose_haplotype_model(raw_loci: list[RawLocus], options: DataOptions) -> ModelSelection:
    """Return infinite sites, unless `options` ask for linked sites with alleles 0 and 1."""
    if options.requires_alleles:
        return choose_allele_model([_as_alleles(raw) for raw in raw_loci], options)
    if options.requires_dna:
        raise raw_loci[0].create_error(
            "0/1 haplotypes have no bases, and their θ is for the whole locus. "
            "Leave out `sites` and the DNA model's options."
        )
    options.check_applicable_to("infinite-sites")
    for raw in raw_loci:
        if options.ancestral and raw.format in ("table", "ms"):
            raise raw.create_error("0 is ancestral in 0/1 haplotypes. Leave out `ancestral`.")
    loci = tuple(InfiniteLocus(_extract_segregating_sites(raw)) for raw in raw_loci)
    sites = sum(locus.haplotypes.shape[1] for locus in loci)
    columns = [SitePatterns.from_patterns(locus.haplotypes.view(np.uint8)) for locus in loci]
    diversity_notes, diversity = describe_diversity(columns, per_site=False)
    ancestral = {
        "VCF": "REF" if options.ancestral else "the file's ancestral allele",
        "tskit": "the file's ancestral state",
    }.get(raw_loci[0].format, quote_value(options.ancestral) if options.ancestral else "0")
    notes = [
        f"Model: infinite-sites, with {ancestral} as the ancestor. "
        "θ is for a whole locus, which does not recombine.",
        *diversity_notes,
    ]
    invariant_count = sum(raw.codes.shape[1] for raw in raw_loci) - sites
    if invariant_count:
        notes.append(
            f"Left out {format_count(invariant_count, 'site')} at which all sequences agree."
        )
    details = {"unit": "locus", "variable_sites": sites} | diversity
    return ModelSelection(loci, format_count(sites, "segregating site"), notes, details)


def polarise_alignment(alignment: RawLocus, options: DataOptions) -> RawLocus:
    """Return the variable columns as 0/1, relative to the sequence that `ancestral` names."""
    if options.ancestral is None:
        raise alignment.create_error(
            "infinite sites needs each site's ancestral base, which is unknown. Name the "
            "ancestor's or an outgroup's sequence with `ancestral`, or use a DNA model."
        )
    is_ancestor = np.array([name == options.ancestral for name in alignment.names])
    if is_ancestor.sum() != 1 or len(is_ancestor) < 3:
        raise alignment.create_error(
            f"`ancestral` needs one sequence named {quote_value(options.ancestral)}, and two "
            "others."
        )
    check_no_shifts(alignment, int(np.argmax(is_ancestor)))
    codes = alignment.codes[~is_ancestor]
    counts = SitePatterns.from_patterns(codes).base_counts
    sites = np.flatnonzero(np.count_nonzero(counts, axis=1) > 1)
    ancestor, is_observed = alignment.codes[np.argmax(is_ancestor), sites], counts[sites] > 0
    is_invalid = (is_observed.sum(axis=1) > 2) | ~(
        is_observed & (ancestor[:, None] == np.arange(4))
    ).any(axis=1)
    if is_invalid.any():
        raise alignment.create_error(
            f"site {alignment.get_column_name(sites[np.argmax(is_invalid)])} has three bases or an "
            "unknown ancestral one, which breaks infinite sites. Remove it, or use a DNA model."
        )
    derived = np.where(codes[:, sites] < UNKNOWN, codes[:, sites] != ancestor, np.uint8(UNKNOWN))
    names = [name for name in alignment.names if name != options.ancestral]
    columns = [alignment.get_column_name(site) for site in sites]
    return Haplotypes(alignment.source, "alignment", names, derived, columns)


def find_incompatible_sites(haplotypes: Bools) -> tuple[int, int] | None:
    """Return two sites that fit no rooted tree, or None if all fit one (Gusfield 1991).

    From the commonest mutation to the rarest, the carriers of each must share the last one seen.
    """
    first_site_by_pattern: dict[bytes, int] = {}
    for site, column in enumerate(np.packbits(haplotypes, axis=0).T):
        first_site_by_pattern.setdefault(column.tobytes(), site)
    carriers = haplotypes.sum(axis=0)
    order = sorted(first_site_by_pattern.values(), key=lambda site: -carriers[site])
    last_ranks = np.full(len(haplotypes), -1)
    for rank, site in enumerate(order):
        parent_ranks = last_ranks[haplotypes[:, site]]
        if len(parent_ranks) and parent_ranks.min() != parent_ranks.max():
            second = order[parent_ranks.max()]
            return min(site, second), max(site, second)
        last_ranks[haplotypes[:, site]] = rank
    return None


def _extract_segregating_sites(raw: RawLocus) -> Bools:
    codes = raw.codes
    if codes.max(initial=0) == UNKNOWN:
        row, site = np.unravel_index(np.argmax(codes), codes.shape)
        raise raw.create_error(
            f"{quote_value(raw.names[int(row)].removeprefix(raw.source).strip())} is missing site "
            f"{raw.get_column_name(int(site))}, which infinite sites does not allow. Remove the "
            "sequence."
        )
    sites = np.flatnonzero(codes.min(axis=0) != codes.max(axis=0))
    haplotypes = np.ascontiguousarray(codes.take(sites, axis=1)).view(np.bool_)
    if pair := find_incompatible_sites(haplotypes):
        first, second = (raw.get_column_name(sites[index]) for index in pair)
        if haplotypes[:, pair].any(axis=1).all():
            reason = "the ancestral allele is wrong at one, or one mutated twice"
        else:
            reason = "one mutated twice, or they recombined"
        has_bases = raw.format in ("VCF", "tskit", "alignment")
        raise raw.create_error(
            f"sites {first} and {second} break infinite sites, since 01, 10 and 11 all occur: "
            f"{reason}. Correct or remove one"
            + (", or analyse the bases under a DNA model." if has_bases else ".")
        )
    return haplotypes


def _as_alleles(raw: RawLocus) -> RawLocus:
    if not raw.codes.size:
        raise raw.create_error("it has no site to take alleles from. Leave out `model`.")
    labels = np.array(["0", "1", "", "", ""], object)
    as_text = replace(raw, codes=labels[raw.codes])
    return Alleles(**vars(as_text))
