"""Rate variation among sites: Yang's (1994) discrete gamma distribution, with category medians."""

import numpy as np
from scipy.special import gammaincinv

from popmc.arrays import Floats

CATEGORY_COUNT = 4


def compute_category_rates(shape: float | Floats) -> Floats:
    """Return the equally likely relative rates, with mean 1, along a new last axis."""
    probabilities = (np.arange(CATEGORY_COUNT) + 0.5) / CATEGORY_COUNT
    medians = gammaincinv(np.expand_dims(shape, -1), probabilities)
    return np.asarray(medians / medians.mean(axis=-1, keepdims=True))
