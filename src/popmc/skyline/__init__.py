"""Population size histories θ(t), by reversible jump on top of the genealogy chain."""

from popmc.skyline.estimation import estimate
from popmc.skyline.result import SkylineResult

__all__ = ["SkylineResult", "estimate"]
