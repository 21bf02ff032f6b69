"""Encoding variants for a model: as 0/1 haplotypes, two-allele sites or columns of DNA."""

from collections import Counter
from dataclasses import replace

import numpy as np

from popmc.errors import InputError
from popmc.theta.models.options import DataOptions
from popmc.theta.mutation import BASES
from popmc.theta.raw_data import (
    UNKNOWN,
    Alignment,
    Haplotypes,
    RawLocus,
    Site,
    TwoAlleleSites,
    Variants,
)

_BASE_CODES = {base: code for code, base in enumerate(BASES)}
_BINARY_CODES = {"0": 0, "1": 1}


def encode_variants(variants: Variants, options: DataOptions) -> RawLocus:
    """Return 0/1 haplotypes, unless `options` or a recurrent mutation call for finite sites."""
    if variants.format == "VCF" and options.ancestral is not None:
        if options.ancestral.lower() != "ref":
            raise InputError(
                "`ancestral`: a VCF file takes only 'ref'. Put other alleles in INFO/AA."
            )
        sites = [site._replace(ancestral=site.alleles[0]) for site in variants.sites]
        variants = replace(variants, sites=sites)
    is_finite = variants.is_recurrent and not options.requires_infinite_sites
    if options.requires_dna or (is_finite and _has_bases(variants)):
        raw = _encode_alignment(variants, options)
    elif (
        options.model in (None, "k-alleles")
        and (is_finite or options.model)
        and _is_binary(variants)
    ):
        raw = _encode_columns(TwoAlleleSites, variants, list(variants.sites), _BINARY_CODES)
    elif is_finite:
        raise InputError(
            f"{variants.source}: a site mutated more than once, which popmc reads only for bases, "
            "0 and 1, or integers at whole positions. Give a table with a column of alleles per "
            "site."
        )
    else:
        raw = _encode_haplotypes(variants)
    return replace(raw, notes=raw.notes + variants.notes, population=variants.population)


def _is_substitution(site: Site) -> bool:
    return all(len(allele) == 1 and allele.upper() in BASES + "N" for allele in site.alleles)


def _has_bases(variants: Variants) -> bool:
    return variants.is_discrete and all(map(_is_substitution, variants.sites))


def _is_binary(variants: Variants) -> bool:
    is_binary = all(set(site.alleles) <= {"0", "1"} for site in variants.sites)
    return is_binary and variants.is_discrete and variants.length is not None


def _encode_alignment(variants: Variants, options: DataOptions) -> RawLocus:
    source = variants.source
    sites = list(filter(_is_substitution, variants.sites))
    if variants.format != "VCF":
        if len(sites) < len(variants.sites) or not (variants.is_discrete or options.sites):
            raise InputError(
                f"{source}: its sites are not bases of DNA. Leave out `model` and `sites`."
            )
    elif variants.sites and not any(site.alleles[0].isalpha() for site in variants.sites):
        raise InputError(
            f'{source}: its alleles are not bases of DNA. Use `model="infinite-sites"`.'
        )
    elif variants.length is None and options.sites is None:
        raise InputError(
            f"{source}: this VCF file lists only selected sites, so θ per site would be far too "
            "high. Give `sites=N`, the length sequenced."
        )
    raw = _encode_columns(Alignment, variants, sites, _BASE_CODES)
    if other_count := len(variants.sites) - len(sites):
        return replace(raw, notes=(f"Indels and structural variants left out: {other_count:,}.",))
    return raw


def _encode_columns(
    kind: type[RawLocus], variants: Variants, sites: list[Site], codes: dict[str, int]
) -> RawLocus:
    """Return a column for each position. Records at one position merge their non-REF alleles."""
    columns: dict[object, np.ndarray] = {}
    for site in sites:
        lookup = [*(codes.get(allele.upper(), UNKNOWN) for allele in site.alleles), UNKNOWN]
        column = np.array(lookup, np.uint8)[site.genotypes]
        if (previous := columns.get(site.position)) is not None:
            is_alt, was_alt = (~np.isin(c, [lookup[0], UNKNOWN]) for c in (column, previous))
            if (is_alt & was_alt & (column != previous)).any():
                raise InputError(
                    f"{variants.source}, position {site.position}: two records give one "
                    "chromosome different bases. Correct or remove one."
                )
            column = np.where(was_alt | (~is_alt & (previous == UNKNOWN)), previous, column)
        columns[site.position] = column
    matrix = np.array(list(columns.values()), np.uint8).reshape(len(columns), len(variants.names))
    return kind(
        variants.source,
        variants.format,
        variants.names,
        matrix.T,
        list(columns),
        length=variants.length,
    )


def _encode_haplotypes(variants: Variants) -> RawLocus:
    """Return the segregating sites as 0/1, with 0 for the ancestral allele."""
    if variants.format == "VCF" and variants.is_discrete:
        _check_duplicate_records(variants)
    dna_option = '`model="hky+g"`' if variants.length else "`sites=N`, the length sequenced,"
    hint = f"give {dna_option} to use a DNA model"
    columns, positions = [], []
    for site in variants.sites:
        observed = np.flatnonzero(np.bincount(site.genotypes + 1)[1:]).tolist()
        if len(observed) < 2:
            continue
        ancestral = [i for i in observed if site.alleles[i].upper() == str(site.ancestral).upper()]
        if len(observed) > 2:
            reason = f"{len(observed)} alleles break infinite sites. Remove the site"
        elif site.genotypes.min() < 0:
            reason = "infinite sites allows no missing genotype. Remove the sample"
        elif ancestral:
            columns.append(site.genotypes != ancestral[0])
            positions.append(site.position)
            continue
        elif variants.format != "VCF":
            reason = "no sample has the ancestral allele, so the site mutated twice. Remove it"
        elif len(set(map(len, site.alleles))) > 1:
            reason = (
                "this indel's ancestral allele is unknown. Remove indels (bcftools view -V "
                'indels), give `ancestral="ref"` if REF is ancestral'
            )
        else:
            reason = (
                "the ancestral allele is unknown. State it in INFO/AA, give "
                '`ancestral="ref"` if REF is ancestral'
            )
        raise InputError(f"{variants.source}, position {site.position}: {reason}, or {hint}.")
    codes = np.array(columns, np.uint8).reshape(len(columns), len(variants.names)).T
    return Haplotypes(variants.source, variants.format, variants.names, codes, positions)


def _check_duplicate_records(variants: Variants) -> None:
    keys = ((site.position, *site.alleles) for site in variants.sites if len(site.alleles) > 1)
    for (position, *_), record_count in Counter(keys).most_common(1):
        if record_count > 1:
            raise InputError(
                f"{variants.source}, position {position}: one variant has {record_count} records, "
                "and would count for each. If they are copies keep one, with bcftools norm -d "
                "exact; if they are distinct mutations, give them distinct positions."
            )
