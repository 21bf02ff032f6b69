"""The result of choosing a mutation model."""

from typing import Any, NamedTuple

from popmc.theta.locus import Locus


class ModelSelection(NamedTuple):
    """Loci with their mutation model, and a description of what was assumed."""

    loci: tuple[Locus, ...]
    extent: str
    """The size of the data besides its rows: "965 sites (56 variable)"."""
    notes: list[str]
    details: dict[str, Any]
    """Plain values for summary.json."""
