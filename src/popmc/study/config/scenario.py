"""What the parsers of both problems share: one condition's keys, and the config around them."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from popmc import limits
from popmc.study.config import reserved
from popmc.study.config.specs import Condition, Level, MethodSpec, UserFunction
from popmc.study.config.user_files import parse_user_function, resolve_file
from popmc.study.config.validation import Config, ensure_list, reject_key, suggest_choice

DEFAULT_BATCH_SIZE = 1000
DEFAULT_DRAWS = 4000


@dataclass(frozen=True)
class ScenarioEntry:
    """An entry under `scenarios` that has passed the schema, at one level of each factor."""

    name: str
    values: Config
    factors: dict[str, Level]
    config: Config
    directory: Path
    """That of the config file, to which its paths are relative."""
    estimators: dict[str, UserFunction]

    @property
    def key(self) -> str:
        return f"scenarios.{self.name}"

    def require_keys(self, *names: str) -> None:
        for name in names:
            if name not in self.values:
                reject_key(self.key, f"'{name}' is a required property.")

    def forbid_keys(self, names: Collection[str], reason: str) -> None:
        """Reject any of `names` that has a value other than null, 0 or false."""
        for name in names:
            if self.values.get(name):
                reject_key(f"{self.key}.{name}", reason)

    def index_methods(self, model: str, built_in: Collection[str]) -> dict[str, Config]:
        """Return the entry of each method that is listed, or that joins scenarios of `model`."""
        key, known = f"{self.key}.methods", [*built_in, *self.estimators]
        entries: dict[str, Config] = {}
        for entry in _list_method_entries(self.values):
            if (name := entry["method"]) in entries:
                reject_key(key, f"'{name}' appears twice. Give it one entry.")
            if name not in known:
                reject_key(key, f"unknown method '{name}'. {suggest_choice(name, known)}")
            entries[name] = entry
        for name in self.estimators:
            if self._joins_model(name, model):
                entries.setdefault(name, {"method": name})
        return entries

    def create_method_spec(self, entry: Config, **fields: Any) -> MethodSpec:
        """Return the method of `entry`, whose `draws` and `seeds` override the scenario's."""
        values = self.values | entry
        draws = tuple(ensure_list(values.get("draws", DEFAULT_DRAWS)))
        limits.DRAWS.check_count(max(draws), f"{self.key}.draws")
        return MethodSpec(
            entry["method"],
            draws=draws,
            seed_count=values.get("seeds", 1),
            user_function=self.estimators.get(entry["method"]),
            **fields,
        )

    def create_plain_method_spec(self, entry: Config) -> MethodSpec:
        """Return the method of `entry`, in a scenario that has no driving values."""
        if "theta0" in entry or "rounds" in entry:
            reason = "`theta0` and `rounds` do not apply to lists or `times`. Remove them."
            reject_key(f"{self.key}.methods", reason)
        return self.create_method_spec(entry)

    def resolve_data_files(self) -> tuple[Path, ...]:
        if "data" not in self.values:
            return ()
        if self.values.get("datasets", 1) > 1:
            reject_key(f"{self.key}.datasets", "`data` is one data set. Use `seeds` to replicate.")
        paths = ensure_list(self.values["data"])
        return tuple(resolve_file(f"{self.key}.data", path, self.directory) for path in paths)

    def parse_parameters(self) -> Config:
        """Return the keys that a user's simulator adds to the design."""
        if "simulator" not in self.values:
            self.forbid_keys(["parameters"], "only a `simulator` takes parameters. Remove them.")
        parameters = self.values.get("parameters", {})
        for name in sorted(parameters.keys() & reserved.COLUMNS):
            reject_key(f"{self.key}.parameters.{name}", "popmc uses this name. Choose another.")
        return parameters

    def create_condition(self, **fields: Any) -> Condition:
        """Return a condition with the problem's own `fields`, and those of any scenario."""
        simulator = self.values.get("simulator")
        if simulator:
            simulator = parse_user_function(f"{self.key}.simulator", simulator, self.directory)
        return Condition(
            scenario=self.name,
            factors=self.factors,
            root_seed=self.config["seed"],
            dataset_count=self.values.get("datasets", 1),
            seed_count=self.values.get("seeds", 1),
            batch_size=(self.config | self.values).get("batch", DEFAULT_BATCH_SIZE),
            simulator=simulator,
            title=self.values.get("title", self.name),
            tags=tuple(self.values.get("tags", ())),
            **fields,
        )

    def _joins_model(self, estimator: str, model: str) -> bool:
        """Without `models`, an estimator is for every mutation model, unless lists name it."""
        if "models" in (entry := self.config["estimators"][estimator]):
            return model in entry["models"]
        return model != "lists" and not any(
            method["method"] == estimator
            for values in self.config["scenarios"].values()
            if values.get("model") == "lists"
            for method in _list_method_entries(values)
        )


def _list_method_entries(scenario: Config) -> list[Config]:
    return [{"method": one} if isinstance(one, str) else one for one in scenario["methods"]]
