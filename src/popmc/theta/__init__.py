"""Likelihood surfaces for the scaled mutation rate θ.

Names are imported on first use, so that reading a file does not wait for the samplers.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from popmc.theta.estimation import estimate
    from popmc.theta.locus import Data, FiniteLocus, InfiniteLocus, Locus
    from popmc.theta.method import Estimate, Settings
    from popmc.theta.reading import read
    from popmc.theta.result import ThetaResult

__all__ = [
    "Data",
    "Estimate",
    "FiniteLocus",
    "InfiniteLocus",
    "Locus",
    "Settings",
    "ThetaResult",
    "estimate",
    "read",
]


def __getattr__(name: str) -> Any:
    for module in ("locus", "method", "reading", "result", "estimation") if name in __all__ else ():
        if hasattr(imported := import_module(f"{__name__}.{module}"), name):
            return getattr(imported, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
