"""Driven importance sampling under growth, for pairs of sequences, against exact answers.

Draws are independent, so every error is due to the weights and none to a chain.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from popmc.study.analysis.growth.bias import build_bias_table
from popmc.study.analysis.growth.variance import build_variance_table


def build_growth_tables(settings: Mapping[str, Any], seed: int) -> dict[str, pd.DataFrame]:
    """Return the tables of the config's `growth_pairs`, by name. Without a key, one is empty."""
    return {
        "growth_variance": build_variance_table(settings.get("growth0", []), seed),
        "growth_bias": build_bias_table(settings.get("loci", []), seed),
    }
