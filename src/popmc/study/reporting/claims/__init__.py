"""The claims that the study tests, each evaluated from the tables and never from timings.

A claim allows a range for some quantity in each of its cases. A case is supported if its
measurement lies two Monte Carlo errors inside the range, contradicted if it lies three outside,
and inconclusive otherwise. A claim takes the verdict of its least favourable case.

To add claims, write a module of `define_claim` functions and list it in `_MODULES`.
"""

from collections.abc import Mapping

import pandas as pd

from popmc.study.reporting.claims import (
    growth,
    histories,
    lists,
    practice,
    robustness,
    stephens,
    weight_tails,
)
from popmc.study.reporting.claims.base import SUPPORTED, Claim
from popmc.study.reporting.queries import Tables

_MODULES = (stephens, weight_tails, practice, robustness, growth, lists, histories)

CLAIMS = {
    value.id: value
    for module in _MODULES
    for value in vars(module).values()
    if isinstance(value, Claim)
}

COLUMNS = [
    "name",
    "source",
    "figure",
    "claim",
    "quantity",
    "setting",
    "prediction",
    "measurement",
    "error",
    "verdict",
    "cases",
    "cases_supported",
    "cases_contradicted",
]


def evaluate_claims(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return a row per claim: prediction, measurement, Monte Carlo error and verdict."""
    cached_tables = Tables(tables)
    rows = [claim.evaluate(cached_tables) for claim in CLAIMS.values()]
    return pd.DataFrame(rows, columns=COLUMNS)


def is_supported(tables: Tables, *claim_ids: str) -> bool:
    """Return whether `tables` support every claim in `claim_ids`."""
    return all(CLAIMS[claim_id].evaluate(tables)["verdict"] == SUPPORTED for claim_id in claim_ids)
