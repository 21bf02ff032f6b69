"""The single model that the Bayesian information criterion picks, for comparison."""

import math
from itertools import islice

import numpy as np

from popmc.arrays import Bools
from popmc.size.models import build_model_space
from popmc.size.problem import LogLinearProblem, find_mode
from popmc.size.reading import TableSource, read

MAX_ENUMERATED_MODELS = 4096
DIFFUSE_VARIANCE = 1e6
"""A prior variance that barely moves the maximum, yet keeps it finite in every model."""


def best_by_bic(table: TableSource, max_order: int = 2) -> tuple[str, ...]:
    """Return the interactions of the model that minimises −2·log L + coefficients · log(observed).

    Where no maximum exists, log L is its supremum. Up to 4,096 models are enumerated; more are
    searched stepwise from independence, which may end at a local minimum.
    """
    list_table = read(table)
    space = build_model_space(list_table, max_order)
    posterior = LogLinearProblem(list_table, space, "unit-information").posterior._replace(
        variance=DIFFUSE_VARIANCE
    )

    def compute_bic(model: Bools) -> float:
        coefficient_count = np.count_nonzero(model[posterior.column_terms])
        return -2 * find_mode(posterior, model)[1] + coefficient_count * math.log(
            list_table.observed
        )

    models = list(islice(space, MAX_ENUMERATED_MODELS + 1))
    if len(models) <= MAX_ENUMERATED_MODELS:
        return space.list_interactions(min(models, key=compute_bic))
    best, flips = space.forced, np.eye(len(space.terms), dtype=bool)[space.optional]
    while True:
        candidate = min([best, *filter(space.is_hierarchical, best ^ flips)], key=compute_bic)
        if candidate is best:
            return space.list_interactions(best)
        best = candidate
