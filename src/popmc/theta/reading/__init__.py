"""From a user's files to `Data`.

`formats` and `tables` parse each file into raw data, `linkage` joins the loci that share a
genealogy, and `popmc.theta.models` then chooses their mutation model.
"""

import os
from collections.abc import Sequence
from typing import Any

import pandas as pd

from popmc import limits
from popmc.errors import InputError
from popmc.io.tables import DATAFRAME_NAME
from popmc.io.text import format_count, format_list, quote_value
from popmc.theta.locus import Data, Locus
from popmc.theta.locus_factors import apply_locus_factors
from popmc.theta.models import choose_model
from popmc.theta.models.options import LABEL_MODELS, DataOptions
from popmc.theta.models.variants import encode_variants
from popmc.theta.raw_data import RawLocus, Variants
from popmc.theta.reading.formats import Source, read_source
from popmc.theta.reading.linkage import resolve_linkage
from popmc.theta.reading.options import ReadOptions
from popmc.theta.reading.populations import ALL_POPULATIONS

__all__ = ["read"]


def read(data: Source | Sequence[Source], **options: Any) -> Data:
    """Read a path, a DataFrame or a list of them, and choose the mutation model.

    The options are those of `popmc theta`, as values or as its text: `model`, `kappa`, `rates`,
    `gamma_shape`, `frequencies`, `sites`, `alleles`, `matrix`, `loci`, `ancestral`,
    `repeat_length`, `population`, `empty_contigs`, `locus_scales` and `locus_rates`.
    Raises `InputError` where the files or the options could lead to a wrong answer.
    """
    data_options = DataOptions.parse(**options)
    sources = list(data) if isinstance(data, list | tuple) else [data]
    _check_sources(sources)
    name = format_list([DATAFRAME_NAME if isinstance(s, pd.DataFrame) else s for s in sources])
    raw_loci = _read_raw_loci(sources, data_options)
    unlinked_loci, linkage = resolve_linkage(raw_loci, data_options.loci, name)
    selection = choose_model(unlinked_loci, data_options)
    summary, details = _describe_sample(raw_loci, selection.loci)
    paths = [s for s in (*sources, data_options.matrix) if isinstance(s, str | os.PathLike)]
    details = {"files": [os.fspath(path) for path in paths]} | details | selection.details
    notes = (
        f"Read {name} {summary}, {selection.extent}{linkage}.",
        *selection.notes,
        *dict.fromkeys(note for raw in raw_loci for note in raw.notes),
    )
    unscaled = Data(selection.loci, name, notes, details)
    return apply_locus_factors(unscaled, data_options.locus_scales, data_options.locus_rates)


def _describe_sample(raw_loci: list[RawLocus], loci: Sequence[Locus]) -> tuple[str, dict[str, Any]]:
    """Return the formats and sample sizes as a phrase, and as values for summary.json."""
    formats = list(dict.fromkeys(raw.format for raw in raw_loci))
    sizes = [locus.n for locus in loci]
    details: dict[str, Any] = {"formats": formats, "samples": max(sizes), "loci": len(sizes)}
    text = format_count(sizes, raw_loci[0].row_noun)
    if counts := [raw.individual_count for raw in raw_loci if raw.individual_count]:
        text = f"{format_count(counts, 'individual')}, {text}"
        details["individuals"] = max(counts)
    if population := raw_loci[0].population:
        is_pooled = population == ALL_POPULATIONS
        text += (
            " from all populations" if is_pooled else f" from population {quote_value(population)}"
        )
        details["population"] = population
    return f"({format_list(formats)}): {text}", details


def _check_sources(sources: list[Source]) -> None:
    if not sources or not all(isinstance(s, str | os.PathLike | pd.DataFrame) for s in sources):
        raise InputError("data: expected a path, a DataFrame or a list of them.")
    paths = set()
    for source in sources:
        if isinstance(source, pd.DataFrame):
            continue
        if (path := os.path.realpath(source)) in paths:
            raise InputError(f"{source}: given twice, so its data would count twice. Give it once.")
        paths.add(path)


def _read_raw_loci(sources: list[Source], options: DataOptions) -> list[RawLocus]:
    read_options = ReadOptions(
        expects_dna=options.requires_dna,
        expects_haplotypes=options.requires_infinite_sites,
        expects_alleles=options.requires_alleles,
        expects_labels=options.model in LABEL_MODELS,
        has_explicit_model=options.model is not None,
        has_several_files=len(sources) > 1,
        loci=options.loci,
        population=options.population,
        empty_contigs=options.empty_contigs,
        sites=options.sites,
    )
    raw_loci: list[RawLocus] = []
    for source in sources:
        for raw in read_source(source, read_options):
            raw_loci.append(encode_variants(raw, options) if isinstance(raw, Variants) else raw)
        if raw_loci[-1].population is None and options.population not in (None, ALL_POPULATIONS):
            raise raw_loci[-1].create_error("it labels no populations. Leave out `population`.")
        limits.BASES.check_count(sum(raw.codes.size for raw in raw_loci), raw_loci[-1].source)
    if options.empty_contigs and all(raw.format != "VCF" for raw in raw_loci):
        raise InputError("`empty_contigs` applies only to VCF files. Leave it out.")
    return raw_loci
