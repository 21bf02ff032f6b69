"""The one list of methods, read by `estimate`, the command line, the study and its figures.

Implementations are imported on their first call, so reading the list does not import numpy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from popmc.theta.fit import MethodResult
    from popmc.theta.locus import Locus
    from popmc.theta.multistate.problem import EstimationProblem

DEFAULT_METHOD = "auto"
CHECKED_METHODS = DEFAULT_METHOD, "tempered"
"""Without `draws`, these give no estimate unless they converge, and they check their model."""

Family = Literal["exact", "naive", "backward", "driven", "multistate", "custom"]
DrivingValueRole = Literal["unused", "optional", "required", "reference"]


@dataclass(frozen=True)
class Method:
    """An estimator of the likelihood surface, with what it needs and supports."""

    name: str
    """The value of `method`, and the method's key in tables."""
    fit: Callable[["EstimationProblem"], "MethodResult"]
    label: str = ""
    """A description of a few words."""
    family: Family = "custom"
    driving_value: DrivingValueRole = "optional"
    """The role of `theta0`. "required": all draws come from it (Watterson's estimate, if a caller
    gives none). "optional": without it, each θ drives its own run. "reference": it only selects
    the θ at which the surface is 0."""
    is_relative: bool = False
    """Whether the log-likelihood is known only up to a constant."""
    missing_data: Literal["scaled", "unscaled"] | None = None
    """The genealogy that a driven method reweights: in mutation units, or in coalescent units."""
    has_prior: bool = False
    """Whether it takes `prior_range` and `growth_range`."""
    requires_pair: bool = False
    requires_infinite_sites: bool = False
    get_unsupported_reason: Callable[["Locus"], str | None] = lambda locus: None
    """Returns at once why the method cannot handle a locus, or None if it can."""
    fit_growth: Callable[["EstimationProblem"], "MethodResult"] | None = None
    """Returns the surface over (θ, g). None if the method assumes a constant size."""
    get_growth_unsupported_reason: Callable[["Locus"], str | None] = lambda locus: None
    """Like `get_unsupported_reason`, for the further limits of `fit_growth`."""

    @property
    def samples_site_parameters(self) -> bool:
        """Whether κ, the GTR rates and the gamma shape can vary in its chain."""
        return self.family == "multistate" or self.name == "scaled"

    @property
    def supports_growth(self) -> bool:
        return self.fit_growth is not None


METHODS: dict[str, Method] = {}
"""By name, in the order of every list and legend."""


def register_method(method: Method) -> None:
    """Add `method` after those already registered."""
    METHODS[method.name] = method


def list_method_names(**attributes: Any) -> list[str]:
    """Return the names of the methods with these attribute values, as in `family="driven"`."""
    return [
        method.name
        for method in METHODS.values()
        if all(getattr(method, name) == value for name, value in attributes.items())
    ]


def _import_lazily(entry_point: str, *leading_arguments: Any) -> Callable[[Any], Any]:
    """Return a proxy for "module:function" in `popmc.theta`, which imports it when called."""
    module, function = f"popmc.theta.{entry_point}".split(":")
    return lambda argument: getattr(import_module(module), function)(*leading_arguments, argument)


def _create_backward_method(name: str, label: str) -> Method:
    return Method(
        name,
        _import_lazily("methods.backward:fit_backward", name),
        label,
        "backward",
        requires_infinite_sites=name == "huw",
        get_unsupported_reason=_import_lazily("backward:get_unsupported_reason", name),
    )


def _create_driven_method(
    missing_data: Literal["scaled", "unscaled"], label: str, **attributes: Any
) -> Method:
    return Method(
        missing_data,
        _import_lazily("methods.driven:fit_driven", missing_data),
        label,
        "driven",
        driving_value="required",
        is_relative=True,
        missing_data=missing_data,
        **attributes,
    )


def _create_independent_method(missing_data: Literal["scaled", "unscaled"]) -> Method:
    return Method(
        f"{missing_data}-iid",
        _import_lazily("methods.independent:fit_independent", missing_data),
        f"{missing_data}, with independent draws for two sequences",
        "driven",
        driving_value="required",
        is_relative=True,
        missing_data=missing_data,
        requires_pair=True,
        get_unsupported_reason=_import_lazily("exact.pair:get_unsupported_reason"),
    )


def _create_multistate_method(name: str, label: str, **attributes: Any) -> Method:
    fit = _import_lazily(f"methods.{name}:fit_{name}")
    return Method(name, fit, label, "multistate", "reference", is_relative=True, **attributes)


for _method in (
    Method(
        "naive",
        _import_lazily("methods.naive:fit_naive"),
        "genealogies from the coalescent prior",
        "naive",
        driving_value="unused",
        fit_growth=_import_lazily("methods.naive:fit_naive_growth"),
    ),
    _create_backward_method("gt", "Griffiths–Tavaré importance sampling"),
    _create_backward_method("sd", "Stephens–Donnelly importance sampling"),
    _create_backward_method("huw", "Hobolth–Uyenoyama–Wiuf importance sampling"),
    _create_independent_method("scaled"),
    _create_driven_method(
        "scaled",
        "MCMC at θ0, reweighting times in mutation units",
        fit_growth=_import_lazily("methods.growth_driven:fit_scaled_growth"),
    ),
    _create_independent_method("unscaled"),
    _create_driven_method("unscaled", "MCMC at θ0, reweighting times in coalescent units"),
    _create_multistate_method(
        "posterior",
        "MCMC with a prior on θ",
        has_prior=True,
        fit_growth=_import_lazily("methods.growth_posterior:fit_posterior_growth"),
    ),
    _create_multistate_method("bridge", "bridge sampling (MBAR)"),
    _create_multistate_method("path", "path sampling"),
    _create_multistate_method(
        "tempered",
        "simulated tempering in θ",
        fit_growth=_import_lazily("methods.growth:fit_tempered_growth"),
    ),
    _create_multistate_method(
        "auto",
        "the most efficient reliable estimator for each locus",
        fit_growth=_import_lazily("methods.growth:fit_tempered_growth"),
    ),
    Method(
        "exact",
        _import_lazily("methods.exact:fit_exact"),
        "quadrature or recursion",
        "exact",
        driving_value="unused",
        get_unsupported_reason=_import_lazily("exact:refusal"),
        fit_growth=_import_lazily("methods.exact:fit_exact_growth"),
        get_growth_unsupported_reason=_import_lazily("exact:get_growth_unsupported_reason"),
    ),
):
    register_method(_method)
