"""Alleles under the infinite-alleles, k-alleles or stepwise model, or a user's matrix."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from popmc import limits
from popmc.arrays import Ints
from popmc.io.cells import is_number, parse_integer
from popmc.io.text import format_count, quote_value
from popmc.theta import mutation
from popmc.theta.locus import FiniteLocus
from popmc.theta.models.labels import Labels
from popmc.theta.models.matrix import read_matrix
from popmc.theta.models.options import ALLELE_MODELS, LABEL_MODELS, DataOptions, broadcast_to_loci
from popmc.theta.models.repeats import pad_repeat_range, parse_repeat_counts
from popmc.theta.models.selection import ModelSelection
from popmc.theta.mutation import MutationModel
from popmc.theta.raw_data import MIN_FRAGMENT_LENGTH, RawLocus

Encoding = tuple[MutationModel, list[Ints]]
"""A model, and for each linked column the state of each of its distinct labels."""


def choose_allele_model(raw_loci: list[RawLocus], options: DataOptions) -> ModelSelection:
    """Return the named model, or else stepwise for integers and infinite alleles for labels."""
    groups = [_extract_labels(raw) for raw in raw_loci]
    columns = [column for group in groups for column in group]
    name = options.model or _choose_default_model(columns, options)
    if name not in (*ALLELE_MODELS, "matrix"):
        raise raw_loci[0].create_error(
            f"these are alleles such as {quote_value(columns[0].values[0])}, which the {name} "
            "model does not fit. Leave out `model`, or give sequences."
        )
    options.check_applicable_to(name)
    if name in LABEL_MODELS and options.alleles is None:
        for column in columns:
            _check_no_missing_codes(column)
    details: dict[str, Any] = {"unit": "locus"}
    if name == "infinite-alleles":
        codes = [np.column_stack([column.codes for column in group]) for group in groups]
        loci, description = tuple(map(FiniteLocus.from_labels, codes)), name
    else:
        encode = {"matrix": _encode_matrix, "stepwise": _encode_stepwise}.get(
            name, _encode_k_alleles
        )
        encodings, description = encode(groups, options)
        pairs = zip(groups, encodings, strict=True)
        loci = tuple(_build_locus(group, *encoding) for group, encoding in pairs)
        details["alleles"] = max(locus.model.states for locus in loci)
    if name == "stepwise":
        details["unbounded"] = options.alleles is None
    notes = [f"Model: {description}. θ is per locus."]
    if options.model is None and name != "stepwise" and columns[0].allele_type == "codes":
        notes.append(
            "Allele codes were read as labels. If they are repeat counts give --model stepwise, "
            "and if they are fragment lengths give --repeat-length N."
        )
    missing_count = sum(int(np.sum(column.codes < 0)) for column in columns)
    if missing_count:
        notes.append(f"{format_count(missing_count, 'allele is', 'alleles are')} missing.")
    extent = format_count([len(column.values) for column in columns], "distinct allele")
    return ModelSelection(loci, extent + (" per locus" if len(columns) > 1 else ""), notes, details)


def _extract_labels(raw: RawLocus) -> list[Labels]:
    """Return the columns of one locus, without the chromosomes that are missing in all."""
    limits.LOCI.check_count(raw.codes.shape[1], raw.source)
    cells = raw.codes[(raw.codes != "").any(axis=1)]
    return [
        Labels.from_cells(
            cells[:, index],
            f"{raw.source}, column {quote_value(raw.get_column_name(index))}",
            raw.allele_type,
        )
        for index in range(cells.shape[1])
    ]


def _choose_default_model(columns: list[Labels], options: DataOptions) -> str:
    numeric = [np.array([is_number(value) for value in column.values]) for column in columns]
    # A stray word among numbers is refused by the stepwise model, not taken for an allele.
    is_numeric = np.concatenate(numeric).mean() >= 0.5 or any(mask.all() for mask in numeric)
    is_coded = any(column.allele_type in ("labels", "codes") for column in columns)
    if is_numeric and (options.repeat_length or not is_coded):
        return "stepwise"
    return "k-alleles" if options.alleles else "infinite-alleles"


def _check_no_missing_codes(column: Labels) -> None:
    """Refuse a label such as −9 that is the only negative one, or 0 among fragment lengths."""
    numbers = sorted(n for n in map(parse_integer, column.values) if n is not None)
    lowest, second, *_ = [*numbers, 1, 1]
    is_code = lowest in (-9, -99, -999) or (lowest in (-1, 0) and second >= MIN_FRAGMENT_LENGTH)
    if is_code and second >= 0 and column.allele_type != "labels":
        raise column.create_error(
            f"{lowest} looks like a code for missing. Leave such cells blank, or give the allele "
            "another label."
        )


def _encode_matrix(groups: list[list[Labels]], options: DataOptions) -> tuple[list[Encoding], str]:
    matrix = read_matrix(options.matrix)
    states = matrix.map_labels_to_states([c for group in groups for c in group], options.alleles)
    encodings = [(matrix.model, [states[column] for column in group]) for group in groups]
    return encodings, f"the matrix in {matrix.source}, as given, over {matrix.model.states} alleles"


def _encode_stepwise(
    groups: list[list[Labels]], options: DataOptions
) -> tuple[list[Encoding], str]:
    column_count = sum(map(len, groups))
    motifs: Iterator[int | None] = iter([None] * column_count)
    if options.repeat_length:
        motifs = iter(broadcast_to_loci(options.repeat_length, column_count, "`repeat_length`"))
    encodings = []
    for group in groups:
        repeats = [parse_repeat_counts(column, next(motifs), options) for column in group]
        if options.alleles:
            low, high = options.alleles
            states = [c.get_states(low, high, r) for c, r in zip(group, repeats, strict=True)]
            encodings.append((mutation.stepwise(high - low + 1), states))
        else:
            size, states = pad_repeat_range(group, repeats)
            encodings.append((mutation.stepwise(size), states))
    if options.alleles:
        return encodings, "stepwise, on repeat counts from {} to {}".format(*options.alleles)
    sizes = format_count([model.states for model, _ in encodings], "state")
    return (
        encodings,
        f"stepwise, with alleles as repeat counts and bounds too wide to matter ({sizes})",
    )


def _encode_k_alleles(
    groups: list[list[Labels]], options: DataOptions
) -> tuple[list[Encoding], str]:
    """Number the labels in any order, since the k-alleles model is symmetric."""
    max_observed = max(len(column.values) for group in groups for column in group)
    encodings = []
    for group in groups:
        observed_count = max(len(column.values) for column in group)
        size = observed_count if observed_count > 1 else max_observed
        states: list[Ints] = [np.arange(len(column.values)) for column in group]
        if options.alleles:
            low, high = options.alleles
            size = high - low + 1
            states = [column.get_states(low, high) for column in group]
        if size < 2:
            raise group[0].create_error(
                "only one allele was seen, so the number that are possible is unknown. "
                'Give it as `alleles="1:K"`, or use `model="infinite-alleles"`.'
            )
        encodings.append((mutation.k_alleles(size), states))
    sizes = format_count([model.states for model, _ in encodings], "allele")
    return encodings, f"k-alleles over {sizes} ({'given' if options.alleles else 'those seen'})"


def _build_locus(group: list[Labels], model: MutationModel, states: list[Ints]) -> FiniteLocus:
    codes = [
        np.append(state, model.states)[column.codes]  # −1, for missing, picks the last.
        for column, state in zip(group, states, strict=True)
    ]
    return FiniteLocus.from_codes(model, np.column_stack(codes))
