"""The data on which `benchmarks.verify` checks each estimator."""

from collections.abc import Callable
from functools import partial

import numpy as np

from popmc.montecarlo.seeds import create_rng
from popmc.study.config.specs import Design
from popmc.study.problems.theta.models import create_data
from popmc.study.problems.theta.simulation import simulate_locus
from popmc.theta import Data, FiniteLocus, mutation
from popmc.theta.fit import MethodResult
from popmc.theta.methods.auto import fit_auto
from popmc.theta.methods.registry import METHODS
from popmc.theta.multistate.problem import EstimationProblem

Shape = tuple[int, int, float]
"""Sequences, sites and θ."""

_BASES = {"frequencies": [0.3, 0.2, 0.1, 0.4]}
MODELS: dict[str, Design] = {
    "jc69": {},
    "hky": {"kappa": 5, **_BASES},
    "gtr": {"rates": [1, 4, 0.5, 1.5, 6, 1], **_BASES},
    "k-alleles": {"alleles": 4},
    "matrix": {"matrix": [[0.2, 0.7, 0.1], [0.1, 0.1, 0.8], [0.6, 0.3, 0.1]]},
    "stepwise": {"alleles": 7},
    "infinite-sites": {},
}

ESTIMATORS: dict[str, Callable[[EstimationProblem], MethodResult]] = {
    "auto": fit_auto,
    # These two are `auto` where it would not use the exact solver, which is the reference here.
    "collapsed": partial(fit_auto, estimators=("collapsed",)),
    "sd": partial(fit_auto, estimators=("sd", "collapsed")),
    **{name: METHODS[name].fit for name in ("tempered", "bridge", "path", "posterior")},
}

# Runs take the shapes in turn. One in ten has a single site: its likelihood has a plateau, which
# costs ten times as much to measure.
_ONE_SITE = [(4, 1, 1.0), (8, 1, 0.5), (6, 1, 2.0)]
_DNA = [(2, 1000, 0.01), (3, 300, 0.02), (2, 100, 0.1)] * 2
_DNA += [(3, 100, 0.005), (2, 300, 0.03), (3, 50, 0.1)]
_ALLELES = [(2, 30, 0.3), (3, 100, 0.05), (2, 200, 0.05)] * 2
_ALLELES += [(3, 20, 0.3), (2, 100, 0.1), (3, 50, 0.1)]
_INFINITE_SITES = [(20, 1, 1.5), (5, 1, 3.0), (8, 1, 4.0), (12, 1, 2.0), (15, 1, 3.0)]


def _list_shapes(model: str) -> list[tuple[str, Shape]]:
    if model == "infinite-sites":
        return [(model, shape) for shape in _INFINITE_SITES]
    many_sites = _DNA if model in ("jc69", "hky", "gtr") else _ALLELES
    return [(model, shape) for one_site in _ONE_SITE for shape in (one_site, *many_sites)]


_MIXED: list[tuple[str, Shape]] = [
    ("infinite-sites", (15, 1, 2.0)),
    ("hky", (3, 300, 0.02)),
    ("k-alleles", (15, 1, 0.7)),
    ("infinite-sites", (8, 1, 4.0)),
    ("stepwise", (6, 1, 1.0)),
    ("jc69", (2, 1000, 0.01)),
]
SHORT_RUN_DRAWS = 4000
"""As in the study."""
SMALL_CASES: dict[str, tuple[str, int | None, list[tuple[str, Shape]]]] = {
    **{f"collapsed, {model}": ("collapsed", None, _list_shapes(model)) for model in MODELS},
    "sd": (
        "sd",
        None,
        [("stepwise", (6, 1, 2.0)), ("stepwise", (7, 1, 0.7)), ("matrix", (20, 1, 0.5))],
    ),
    **{
        f"{name}, short": (name, SHORT_RUN_DRAWS, _MIXED)
        for name in ("collapsed", "tempered", "bridge", "path", "posterior")
    },
}
"""The estimator, its draws (None: until precise), and the models and shapes of its data."""


def simulate_data(
    model: str, shape: Shape, seed: int, locus_count: int = 1, **changes: object
) -> Data:
    design = {"model": model, **MODELS[model], **changes}
    design |= dict(zip(("n", "sites", "theta"), shape, strict=True))
    if model == "infinite-sites":
        del design["sites"]
    rng = create_rng(seed, "data")
    return create_data(design, [simulate_locus(design, rng) for _ in range(locus_count)])


def create_two_clusters(seed: int) -> Data:
    """Return a microsatellite whose alleles form two groups, 25 repeats apart."""
    alleles = create_rng(seed).binomial(2, 0.5, 50) + np.repeat([40, 65], [20, 30])
    return Data((FiniteLocus.from_codes(mutation.stepwise(108), alleles[:, None]),))


_MICROSATELLITE = partial(simulate_data, "stepwise", (60, 1, 6.0), alleles=60)
LARGE_CASES: dict[str, tuple[Callable[[int], Data], list[str]]] = {
    "jc69, 100 × 1,000": (partial(simulate_data, "jc69", (100, 1000, 0.01)), ["auto"]),
    "hky, 100 × 1,000": (partial(simulate_data, "hky", (100, 1000, 0.01)), ["auto"]),
    "divergent gtr, 25 × 100": (partial(simulate_data, "gtr", (25, 100, 0.15)), ["auto"]),
    "matrix, 20 × 10": (partial(simulate_data, "matrix", (20, 10, 0.1)), ["auto"]),
    "stepwise, 30 × 5 linked": (
        partial(simulate_data, "stepwise", (30, 5, 2.0), alleles=40),
        ["auto"],
    ),
    "infinite sites, 200": (partial(simulate_data, "infinite-sites", (200, 1, 20.0)), ["auto"]),
    "infinite sites, 20 loci": (
        partial(simulate_data, "infinite-sites", (20, 1, 5.0), locus_count=20),
        ["auto"],
    ),
    "microsatellite, 60": (_MICROSATELLITE, ["auto"]),
    "two clusters, 50": (create_two_clusters, ["auto", "collapsed"]),
}
"""A function of the seed that gives the data, and the estimators that must agree on them."""
