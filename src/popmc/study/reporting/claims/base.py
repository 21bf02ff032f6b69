"""A claim, its test cases, and the rule that turns measurements into a verdict."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from popmc.study.reporting.queries import Tables

SUPPORTED = "supported"
CONTRADICTED = "contradicted"
INCONCLUSIVE = "inconclusive"
NOT_TESTED = "not tested"

MIN_SUPPORT_Z = 2
MIN_CONTRADICTION_Z = 3
"""Larger than `MIN_SUPPORT_Z`, because one case among many suffices to contradict a claim."""


@dataclass(frozen=True)
class Case:
    """A measurement, its Monte Carlo error (0 if exact), and the range that the claim allows."""

    setting: str
    value: float
    error: float
    lower: float = -np.inf
    upper: float = np.inf
    is_ratio: bool = False
    """A ratio is compared on the log scale, where its error is symmetric."""

    @property
    def z_score(self) -> float:
        """The distance to the nearer bound, in errors: negative if outside, NaN if unknown."""
        points = np.array([self.lower, self.value, self.upper], float)
        error = np.float64(self.error)
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.is_ratio:
                points = np.log(points.clip(min=0))
                error = error / self.value if error else error
            distance = np.fmin(*np.diff(points))
            return float(np.inf if distance == error == 0 else distance / error)

    @property
    def verdict(self) -> str:
        if self.z_score >= MIN_SUPPORT_Z:
            return SUPPORTED
        return CONTRADICTED if self.z_score <= -MIN_CONTRADICTION_Z else INCONCLUSIVE

    @property
    def prediction(self) -> str:
        if self.lower == self.upper:
            return f"exactly {self.lower:.3g}"
        if self.lower == -np.inf:
            return f"below {self.upper:.3g}"
        if self.upper == np.inf:
            return f"above {self.lower:.3g}"
        return f"between {self.lower:.3g} and {self.upper:.3g}"


CaseSelector = Callable[[Tables], Iterable[Case]]


@dataclass(frozen=True)
class Claim:
    """A statement that must hold in every case that the tables provide."""

    source: str
    id: str
    """The public name: the value in the `name` column of claims.csv."""
    figure: str
    statement: str
    quantity: str
    select_cases: CaseSelector

    def evaluate(self, tables: Tables) -> dict[str, Any]:
        """Return the claim's row of claims.csv, which reports its least favourable case."""
        cases = list(self.select_cases(tables))
        verdicts = [case.verdict for case in cases]
        row: dict[str, Any] = {
            "name": self.id,
            "source": self.source,
            "figure": self.figure,
            "claim": self.statement,
            "quantity": self.quantity,
            "verdict": NOT_TESTED,
            "cases": len(cases),
            "cases_supported": verdicts.count(SUPPORTED),
            "cases_contradicted": verdicts.count(CONTRADICTED),
        }
        if not cases:
            return row
        worst = min(cases, key=lambda case: np.nan_to_num(case.z_score))
        return row | {
            "setting": worst.setting,
            "prediction": worst.prediction,
            "measurement": float(f"{worst.value:.4g}"),
            "error": float(f"{worst.error:.2g}"),
            "verdict": worst.verdict,
        }


def define_claim(
    source: str, claim_id: str, figure: str, statement: str, quantity: str
) -> Callable[[CaseSelector], Claim]:
    """Return a decorator that makes a `Claim` of the function that selects its cases."""
    return lambda select_cases: Claim(source, claim_id, figure, statement, quantity, select_cases)


def iter_cases(rows: pd.DataFrame, lower: Any = -np.inf, upper: Any = np.inf) -> Iterator[Case]:
    """Yield a case for each row's `estimate` and `error`. A bound is a scalar or one per row."""
    # The copy consolidates the columns of merged tables, about which pandas would warn.
    for row in rows.copy().assign(lower=lower, upper=upper).to_dict("records"):
        yield Case(
            _format_setting(row),
            row["estimate"],
            row["error"],
            row["lower"],
            row["upper"],
            row.get("is_ratio", False),
        )


def _format_setting(row: dict[Any, Any]) -> str:
    methods = dict.fromkeys(row[key] for key in ("method", "method_other") if key in row)
    parts = [row.get("condition"), " against ".join(methods)]
    for key, symbol in [("theta0", "θ0"), ("theta", "θ")]:
        if not np.isnan(row.get(key, np.nan)):
            parts.append(f"{symbol} = {row[key]:.3g}")
    return ", ".join(filter(None, parts))
