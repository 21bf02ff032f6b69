"""The options that say what the data are, from Python values or the command line's text."""

import math
import re
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from popmc import limits
from popmc.arrays import Floats
from popmc.errors import InputError
from popmc.io.text import quote_value

GAMMA_MODELS = ("jc69+g", "hky+g", "gtr+g")
DNA_MODELS = ("jc69", "hky", "gtr", *GAMMA_MODELS)
LABEL_MODELS = ("infinite-alleles", "k-alleles")
ALLELE_MODELS = (*LABEL_MODELS, "stepwise")
MODELS = (*DNA_MODELS, *ALLELE_MODELS, "infinite-sites")

_APPLICABLE_MODELS = {
    "kappa": ("hky", "hky+g"),
    "rates": ("gtr", "gtr+g"),
    "gamma_shape": GAMMA_MODELS,
    "frequencies": ("hky", "gtr", "hky+g", "gtr+g"),
    "sites": (*DNA_MODELS, "matrix"),
    "alleles": ("k-alleles", "stepwise", "matrix"),
    "ancestral": ("infinite-sites",),
    "repeat_length": ("stepwise",),
}
_MAX_RATE = 1e6
_MIN_GAMMA_SHAPE = 0.01
"""Below this, the slower rate categories underflow."""


@dataclass(frozen=True, eq=False)
class DataOptions:
    """Checked options. None leaves the choice to the data."""

    model: str | None = None
    """One of `MODELS`, or "matrix" with a matrix."""
    kappa: float | None = None
    rates: Floats | None = None
    gamma_shape: float | None = None
    frequencies: Floats | None = None
    sites: tuple[int, ...] | None = None
    """One length for all unlinked loci, or one for each."""
    alleles: tuple[int, int] | None = None
    matrix: Any = None
    loci: str | None = None
    ancestral: str | None = None
    repeat_length: tuple[int, ...] | None = None
    """One motif length for all loci, or one for each."""
    population: str | None = None
    """The name of one of a file's populations, or "all" to pool them."""
    empty_contigs: str | None = None
    """Whether a VCF file's declared contigs with no record are "invariant", or to "omit"."""
    locus_scales: Floats | None = None
    locus_rates: Floats | None = None
    """Each unlinked locus's relative effective size, and its relative mutation rate."""

    @classmethod
    def parse(cls, **arguments: Any) -> "DataOptions":
        """Check each option, and that the named model takes it."""
        known = [field.name for field in fields(cls)]
        for name in arguments.keys() - known:
            raise InputError(f"{name}: there is no such option. Choose from {', '.join(known)}.")
        values = {
            name: _PARSERS[name](value, f"`{name}`")
            for name, value in arguments.items()
            if value is not None
        }
        if "matrix" in values:
            if values.get("model", "k-alleles") != "k-alleles":
                raise InputError("`matrix` is a model of its own. Leave out `model`.")
            values["model"] = "matrix"
        options = cls(**values)
        if options.model:
            options.check_applicable_to(options.model, "Leave it out, or name another `model`.")
        return options

    @property
    def requires_dna(self) -> bool:
        """Whether the options only make sense for bases."""
        arguments = (self.kappa, self.rates, self.gamma_shape, self.frequencies, self.sites)
        return self.model in DNA_MODELS or any(value is not None for value in arguments)

    @property
    def requires_infinite_sites(self) -> bool:
        return self.model == "infinite-sites" or self.ancestral is not None

    @property
    def requires_alleles(self) -> bool:
        return self.model in (*ALLELE_MODELS, "matrix") or self.alleles is not None

    def check_applicable_to(self, model: str, hint: str = "Leave it out.") -> None:
        """Refuse an option that `model` would ignore."""
        for name, models in _APPLICABLE_MODELS.items():
            if getattr(self, name) is not None and model not in models:
                raise InputError(f"`{name}` does not apply to the {model} model. {hint}")


def parse_numbers(value: Any, parameter: str, count: int | None = None) -> Floats:
    """Parse finite numbers from a scalar, a sequence, or text split at commas or colons."""
    parts = re.split("[,:]", value.replace("−", "-")) if isinstance(value, str) else np.ravel(value)
    try:
        parsed = np.array([float(part) for part in parts])
    except (TypeError, ValueError, OverflowError):
        parsed = np.array([math.nan])
    if not len(parsed) or not np.isfinite(parsed).all() or count not in (None, len(parsed)):
        expected = {None: "numbers", 1: "a number"}.get(count, f"{count} numbers")
        raise InputError(f"{parameter}: expected {expected}, not {quote_value(value)}.")
    return parsed


def broadcast_to_loci(values: tuple[int, ...], locus_count: int, parameter: str) -> tuple[int, ...]:
    """Return a value for each locus, from one for all or one for each."""
    if len(values) not in (1, locus_count):
        raise InputError(
            f"{parameter}: {len(values)} values for {locus_count} loci. Give one for all or one "
            "for each, without thousands separators."
        )
    return values if len(values) == locus_count else values * locus_count


def _parse_choice(value: Any, parameter: str, choices: tuple[str, ...]) -> str:
    name = str(value).strip().lower().replace("_", "-")
    if name not in choices:
        raise InputError(f"{parameter}: {quote_value(value)} is not one of {', '.join(choices)}.")
    return name


def _parse_positive(value: Any, parameter: str, count: int | None = None) -> Floats:
    parsed = parse_numbers(value, parameter, count)
    if not ((parsed >= 1 / _MAX_RATE) & (parsed <= _MAX_RATE)).all():
        raise InputError(
            f"{parameter}: expected positive values from 1e-6 to 1e6: {quote_value(value)}."
        )
    return parsed


def _parse_gamma_shape(value: Any, parameter: str) -> float:
    shape = float(parse_numbers(value, parameter, 1)[0])
    if not _MIN_GAMMA_SHAPE <= shape <= _MAX_RATE:
        raise InputError(
            f"{parameter}: expected a value from {_MIN_GAMMA_SHAPE} to 1e6: {quote_value(value)}."
        )
    return shape


def _parse_frequencies(value: Any, parameter: str) -> Floats:
    parsed = _parse_positive(value, parameter, 4)
    if abs(parsed.sum() - 1) > 0.021:  # Four values rounded to two places.
        raise InputError(f"{parameter}: these add up to {parsed.sum():g}. Make them add up to 1.")
    return parsed / parsed.sum()


def _parse_integers(value: Any, parameter: str, count: int | None = None) -> tuple[int, ...]:
    parsed = parse_numbers(value, parameter, count)
    if (parsed != np.round(parsed)).any():
        raise InputError(f"{parameter}: expected whole numbers, not {quote_value(value)}.")
    return tuple(int(number) for number in parsed)


def _parse_lengths(value: Any, parameter: str) -> tuple[int, ...]:
    lengths = _parse_integers(value, parameter)
    if min(lengths) < 1:
        raise InputError(
            f"{parameter}: expected whole numbers from 1 up, not {quote_value(value)}."
        )
    limits.SITES.check_count(max(lengths), parameter)
    return lengths


def _parse_bounds(value: Any, parameter: str) -> tuple[int, int]:
    low, high = _parse_integers(value, parameter, 2)
    if low >= high:
        raise InputError(f"{parameter}: expected LO:HI with LO below HI, not {quote_value(value)}.")
    limits.ALLELES.check_count(high - low + 1, parameter)
    return low, high


_PARSERS: dict[str, Any] = {
    "model": lambda value, parameter: _parse_choice(value, parameter, MODELS),
    "kappa": lambda value, parameter: float(_parse_positive(value, parameter, 1)[0]),
    "rates": lambda value, parameter: _parse_positive(value, parameter, 6),
    "gamma_shape": _parse_gamma_shape,
    "locus_scales": _parse_positive,
    "locus_rates": _parse_positive,
    "frequencies": _parse_frequencies,
    "sites": _parse_lengths,
    "alleles": _parse_bounds,
    "matrix": lambda value, parameter: value,
    "loci": lambda value, parameter: _parse_choice(value, parameter, ("linked", "unlinked")),
    "ancestral": lambda value, parameter: str(value),
    "repeat_length": _parse_lengths,
    "population": lambda value, parameter: str(value),
    "empty_contigs": lambda value, parameter: _parse_choice(
        value, parameter, ("invariant", "omit")
    ),
}
