"""A scenario's Demes model, and how many sequences are sampled from each deme."""

from typing import Any

from popmc.study.config.scenario import ScenarioEntry
from popmc.study.config.specs import Design
from popmc.study.config.user_files import resolve_file
from popmc.study.config.validation import reject_key, suggest_choice


def parse_demography(scenario: ScenarioEntry) -> Design:
    """Return the design's `demography` (the model itself, not its path), `samples` and `n`."""
    values, key = scenario.values, f"{scenario.key}.samples"
    graph = _load_graph(scenario)
    extant = [deme.name for deme in graph.demes if deme.end_time == 0]
    if not extant:
        reject_key(
            f"{scenario.key}.demography", "no deme exists at time 0, so none can be sampled."
        )
    if "samples" in values:
        samples = values["samples"]
        for name in sorted(samples.keys() - extant):
            reject_key(key, f"no deme '{name}' exists at time 0. {suggest_choice(name, extant)}")
        total = sum(samples.values())
        if total < 2 or values.get("n", total) != total:
            reject_key(key, f"these add up to {total}, which must be at least 2 and equal `n`.")
    else:
        scenario.require_keys("n")
        quotient, remainder = divmod(values["n"], len(extant))
        samples = {name: quotient + (index < remainder) for index, name in enumerate(extant)}
    return {
        "n": sum(samples.values()),
        "demography": graph.asdict_simplified(),
        # In the model's order, because a digest does not depend on a mapping's order.
        "samples": {name: samples[name] for name in extant if samples.get(name)},
    }


def _load_graph(scenario: ScenarioEntry) -> Any:
    import demes

    key, model = f"{scenario.key}.demography", scenario.values["demography"]
    path = None if isinstance(model, dict) else resolve_file(key, model, scenario.directory)
    try:
        return demes.load(path) if path else demes.Graph.fromdict(model)
    except Exception as error:  # demes and its YAML parser raise many types
        reason = " ".join(f"{error} {error.__cause__ or ''}".split())
        reject_key(key, f"{path or 'this'} is not a valid Demes model: {reason}")
