"""A scenario's `fit`: the model that estimators of θ are told, whatever generated the data."""

from popmc.errors import InputError
from popmc.study.config.factors import format_level
from popmc.study.config.scenario import ScenarioEntry
from popmc.study.config.specs import Design, FitSpec
from popmc.study.config.validation import Config, reject_key
from popmc.theta.models.options import DataOptions

DNA_MODELS = ("jc69", "hky", "gtr")
_ALLELE_MODELS = ("k-alleles", "stepwise")
_SUBSTITUTION_KEYS = ("kappa", "rates", "frequencies", "gamma_shape")
_GENERALISATIONS = {"jc69": DNA_MODELS, "hky": ("hky", "gtr")}
"""The fitted models of which a simulated model is a special case."""


def parse_file_fit(scenario: ScenarioEntry) -> FitSpec:
    """Return the fit of a scenario with `data`, whose `model` is short for that of `fit`."""
    options = _get_model_options(scenario)
    if "model" in scenario.values:
        options.setdefault("model", scenario.values["model"])
    return _create_fit_spec(scenario, options)


def parse_simulated_fit(scenario: ScenarioEntry, design: Design) -> FitSpec:
    key, options, model = f"{scenario.key}.fit", _get_model_options(scenario), design["model"]
    applicable = ("model", *(_SUBSTITUTION_KEYS if model in DNA_MODELS else ()))
    for name in sorted(options.keys() - applicable):
        reject_key(f"{key}.{name}", f"does not apply to data simulated under {model}. Remove it.")
    if "model" in options:
        choices = _list_fittable_models(model)
        if options["model"] not in choices:
            reason = f"data simulated under {model} can be fitted only by: {', '.join(choices)}."
            reject_key(f"{key}.model", reason)
    elif options or design.get("gamma_shape"):
        options = _get_simulated_options(design) | options
        options["model"] = f"{model}+g" if "gamma_shape" in options else model
    return _create_fit_spec(scenario, options)


def is_misspecified(design: Design, fit: FitSpec) -> bool:
    """Return whether no parameter values of the fitted model give the simulated one."""
    if design.get("demography") or design["recombination"]:
        return True
    if fit.growth != "auto" and (fit.growth or 0) != design["growth"]:
        return True
    options, simulated = fit.model_options, _get_simulated_options(design)
    fitted_model: str = options.get("model") or design["model"]
    model, _, has_gamma = fitted_model.partition("+")
    return (
        model not in _GENERALISATIONS.get(design["model"], [design["model"]])
        or ("gamma_shape" in simulated and not has_gamma)
        or any(options[name] != simulated.get(name) for name in options.keys() - {"model"})
    )


def _list_fittable_models(simulated: str) -> list[str]:
    if simulated in DNA_MODELS:
        return [*DNA_MODELS, *(f"{model}+g" for model in DNA_MODELS), "infinite-alleles"]
    return [*_ALLELE_MODELS, "infinite-alleles"] if simulated in _ALLELE_MODELS else [simulated]


def _get_model_options(scenario: ScenarioEntry) -> Config:
    fit = scenario.values.get("fit", {})
    return {name: value for name, value in fit.items() if name != "growth" and value is not None}


def _get_simulated_options(design: Design) -> Config:
    options = {name: design[name] for name in _SUBSTITUTION_KEYS if design.get(name)}
    if frequencies := options.get("frequencies"):
        options["frequencies"] = [value / sum(frequencies) for value in frequencies]
    return options


def _create_fit_spec(scenario: ScenarioEntry, options: Config) -> FitSpec:
    try:
        DataOptions.parse(**options)
    except InputError as error:
        # Backticks would be shown as command-line flags, but these are keys of the config.
        reject_key(f"{scenario.key}.fit", str(error).replace("`", "'"))
    fit = scenario.values.get("fit")
    if fit is None:
        return FitSpec(model_options=options)
    return FitSpec(str(format_level("fit", fit)), options, fit.get("growth"))
