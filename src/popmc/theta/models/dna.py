"""Alignments under JC69, HKY or GTR, each with or without gamma rates, or a user's matrix."""

from dataclasses import replace
from typing import Any

import numpy as np

from popmc.arrays import Floats
from popmc.io.text import format_count
from popmc.theta import mutation
from popmc.theta.diversity import describe_diversity
from popmc.theta.locus import FiniteLocus
from popmc.theta.models import substitution
from popmc.theta.models.alignment import complete_alignments
from popmc.theta.models.infinite_sites import choose_haplotype_model, polarise_alignment
from popmc.theta.models.matrix import read_matrix
from popmc.theta.models.options import ALLELE_MODELS, GAMMA_MODELS, DataOptions
from popmc.theta.models.selection import ModelSelection
from popmc.theta.mutation import BASE_PAIRS, BASES, MutationModel
from popmc.theta.raw_data import IUPAC, UNKNOWN, RawLocus
from popmc.theta.site_patterns import SitePatterns

_STATE_MASKS = np.array([[base in bases for base in BASES] for bases in IUPAC.values()])
"""(code, base): the bases that each code stands for."""
_LABELS = {
    "kappa": "κ",
    "rates": f"rates {', '.join(BASE_PAIRS)}",
    "gamma_shape": "gamma shape",
    "frequencies": f"frequencies of {', '.join(BASES)}",
}
_INITIAL_GAMMA_SHAPE = 0.74
"""The median of its prior."""


def choose_dna_model(raw_loci: list[RawLocus], options: DataOptions) -> ModelSelection:
    """Return one model for all loci. Each locus samples the parameters that `options` omits."""
    if options.requires_infinite_sites:
        return choose_haplotype_model(
            [polarise_alignment(raw, options) for raw in raw_loci], options
        )
    if options.model in ALLELE_MODELS:
        raise raw_loci[0].create_error(
            f"these are DNA sequences, which the {options.model} model does not fit. "
            "Leave out `model`."
        )
    name = options.model or ("hky+g" if options.rates is None else "gtr+g")
    options.check_applicable_to(name)
    patterns, frequencies, alignment_notes = complete_alignments(raw_loci, options)
    model, description, details = _build_model(name, patterns, frequencies, options)
    diversity_notes, diversity = describe_diversity(patterns, per_site=True)
    site_count = sum(columns.site_count for columns in patterns)
    variable_count = sum(columns.variable_site_count for columns in patterns)
    rates = "differ in rate" if name in GAMMA_MODELS else "share one rate"
    model_note = f"Model: {description}. θ is per site; sites {rates} and do not recombine."
    return ModelSelection(
        tuple(_build_locus(model, columns) for columns in patterns),
        f"{format_count(site_count, 'site')} ({variable_count:,} variable)",
        [model_note, *diversity_notes, *alignment_notes],
        details
        | {"unit": "site", "sites": site_count, "variable_sites": variable_count}
        | diversity,
    )


def _build_locus(model: MutationModel, columns: SitePatterns) -> FiniteLocus:
    state_masks = _STATE_MASKS if columns.patterns.max() > UNKNOWN else _STATE_MASKS[: UNKNOWN + 1]
    patterns = np.ascontiguousarray(columns.patterns, np.int16)
    return FiniteLocus(model, patterns, columns.pattern_counts, state_masks)


def _build_model(
    name: str, loci: list[SitePatterns], frequencies: Floats, options: DataOptions
) -> tuple[MutationModel, str, dict[str, Any]]:
    """Return the model, its description, and its parameters for summary.json."""
    if name == "matrix":
        matrix = read_matrix(options.matrix)
        return matrix.order_as_bases(), f"the matrix in {matrix.source}, as given", {}
    model = mutation.jc69()
    values: dict[str, Any] = {}
    if name.startswith("hky"):
        values["kappa"] = options.kappa or substitution.estimate_kappa(loci, frequencies)
        model = mutation.hky(values["kappa"], frequencies)
    elif name.startswith("gtr"):
        rates = options.rates
        rates = substitution.estimate_rates(loci, frequencies) if rates is None else rates
        model, values["rates"] = mutation.gtr(rates, frequencies), rates.tolist()
    if name in GAMMA_MODELS:
        model = mutation.add_gamma_rates(model, options.gamma_shape or _INITIAL_GAMMA_SHAPE)
        values["gamma_shape"] = options.gamma_shape

    sampled = tuple(key for key in values if getattr(options, key) is None)
    parts = [
        f"{_LABELS[key]} unknown"
        if key in sampled
        else f"{describe_parameters({key: value})} (given)"
        for key, value in values.items()
    ]
    if not name.startswith("jc69"):
        values["frequencies"] = frequencies.tolist()
        origin = "estimated" if options.frequencies is None else "given"
        parts.append(f"{describe_parameters({'frequencies': frequencies})} ({origin})")
    description = f"{name} with {'; '.join(parts)}" if parts else name
    details = values | {"sampled_parameters": list(sampled)}
    return replace(model, sampled_parameters=sampled), description, details


def describe_parameters(values: dict[str, Any]) -> str:
    """Return text such as "κ = 4; gamma shape = 0.5", from values by the name of their option."""
    return "; ".join(
        f"{_LABELS[key]} = {', '.join(f'{number:.3g}' for number in np.ravel(value))}"
        for key, value in values.items()
    )
