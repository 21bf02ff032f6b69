"""The simulation keys of a scenario for θ: their defaults, and which combinations are valid."""

import math
from typing import Any

from popmc import limits
from popmc.study.config.demography import parse_demography
from popmc.study.config.scenario import ScenarioEntry
from popmc.study.config.specs import Design
from popmc.study.config.validation import ensure_list, reject_key

DEFAULT_FREQUENCIES = [0.3, 0.2, 0.2, 0.3]
_DNA_DEFAULTS = {"sites": 1, "gamma_shape": None}

MODEL_DEFAULTS: dict[str, dict[str, Any]] = {
    "jc69": _DNA_DEFAULTS,
    "hky": _DNA_DEFAULTS | {"kappa": 4, "frequencies": DEFAULT_FREQUENCIES},
    "gtr": _DNA_DEFAULTS | {"rates": [1, 4, 0.5, 1.5, 6, 1], "frequencies": DEFAULT_FREQUENCIES},
    "k-alleles": {"sites": 1, "alleles": 4},
    "stepwise": {"sites": 1, "alleles": 20},
    "matrix": {"sites": 1, "matrix": None},
    "infinite-sites": {},
    "infinite-alleles": {},
}
"""The keys that each mutation model takes, with their defaults."""

_MODEL_KEYS = sorted({name for defaults in MODEL_DEFAULTS.values() for name in defaults})
SIMULATION_KEYS = (
    *("n", "loci", "segregating", *_MODEL_KEYS, "growth", "recombination"),
    *("demography", "samples", "simulator", "parameters"),
)

RECOMBINATION = limits.Limit(
    10_000, "for ρ over a whole locus", "Lower it, or use unlinked `loci`."
)


def parse_theta_design(scenario: ScenarioEntry) -> Design:
    values = scenario.values
    scenario.require_keys("model", "theta")
    _validate_keys_apply(scenario)
    design = {name: values[name] for name in ("model", "theta")}
    if values.get("demography"):
        scenario.forbid_keys(["growth"], "put growth in the Demes model, or remove `demography`.")
        design |= parse_demography(scenario)
    else:
        scenario.require_keys("n")
        design["n"] = values["n"]
    defaults = {"loci": 1, "segregating": None} | MODEL_DEFAULTS[values["model"]]
    design |= {name: values.get(name, default) for name, default in defaults.items()}
    design |= {name: values.get(name) or 0 for name in ("growth", "recombination")}
    _validate_design(scenario.key, design)
    return design | scenario.parse_parameters()


def _validate_keys_apply(scenario: ScenarioEntry) -> None:
    """Reject a key that would be ignored at every level of the factors."""
    unexpanded = scenario.config["scenarios"][scenario.name]
    models = ensure_list(unexpanded["model"])
    for name in _MODEL_KEYS:
        if name in unexpanded and not any(name in MODEL_DEFAULTS[model] for model in models):
            reason = f"does not apply to the model {' or '.join(models)}. Remove it."
            reject_key(f"{scenario.key}.{name}", reason)
    if "demography" not in unexpanded:
        scenario.forbid_keys(["samples"], "names the demes of `demography`. Use `n` without one.")


def _validate_design(key: str, design: Design) -> None:
    if (design["segregating"] or 0) > design.get("sites", math.inf):
        reject_key(f"{key}.segregating", "cannot exceed `sites`.")
    if design["model"] == "infinite-alleles" and (design["segregating"] or 0) > 1:
        reject_key(f"{key}.segregating", "an allele is one site, so give 0 or 1.")
    if design["model"] == "matrix":
        rows = design["matrix"] or [[]]
        if any(len(row) != len(rows) or not math.isclose(sum(row), 1) for row in rows):
            reject_key(f"{key}.matrix", "give a square matrix whose rows each sum to 1.")
    size_key = "sites" if "sites" in design else "theta"
    limits.BASES.check_count(count_states(design), f"{key}.{size_key}")
    locus_rho = design["recombination"] * design.get("sites", 1)
    RECOMBINATION.check_count(locus_rho, f"{key}.recombination")


def count_states(design: Design) -> int:
    """Return sequences × sites × loci. Infinite sites have about θ·(1 + log n) sites."""
    site_count = design.get("sites") or math.ceil(design["theta"] * (1 + math.log(design["n"])))
    return design["n"] * site_count * design["loci"]
