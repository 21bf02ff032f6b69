"""`popmc theta` as a function: read the data, select a method, run it."""

from collections.abc import Sequence
from typing import Any

from popmc.arrays import Floats
from popmc.errors import InputError
from popmc.io.output import PathLike, check_destination
from popmc.io.text import quote_value
from popmc.montecarlo.options import ProgressCallback, parse_run_options
from popmc.theta.locus import Data, Locus
from popmc.theta.locus_comparison import compare_loci
from popmc.theta.method import Estimator, Settings
from popmc.theta.methods.custom import create_custom_method
from popmc.theta.methods.fixed_parameters import fix_parameters
from popmc.theta.methods.registry import CHECKED_METHODS, DEFAULT_METHOD, METHODS, Method
from popmc.theta.model_check.checking import check_model
from popmc.theta.multistate.problem import EstimationProblem
from popmc.theta.options import (
    parse_growth_grid,
    parse_settings,
    parse_theta_grid,
    validate_data_size,
)
from popmc.theta.reading import read
from popmc.theta.result import OUTPUT_FILES, ThetaResult
from popmc.theta.units import parse_units


def estimate(
    data: Any,
    *,
    method: str | Estimator | None = None,
    theta: str | Sequence[float] | Floats | None = None,
    theta0: float | None = None,
    prior_range: str | Sequence[float] | None = None,
    growth: str | float | Sequence[float] | Floats | None = None,
    growth0: float | None = None,
    growth_range: str | Sequence[float] | None = None,
    mutation_rate: float | None = None,
    ploidy: int | None = None,
    generation_time: float | None = None,
    draws: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    out: PathLike | None = None,
    progress: ProgressCallback | None = None,
    **read_options: Any,
) -> ThetaResult:
    """Estimate the likelihood surface of θ, its maximum and its 95% interval.

    `data` is a path, several paths or a DataFrame, read with `read_options` (`model`, `loci`, …,
    as on the command line), or else a `Data` or one locus. `method` is a name or your own
    estimator. Without `theta` the grid covers the likely values, and without `draws` the default
    method samples until the standard error is under 0.03 across the interval. Files are written
    only if `out` is given. Bad input raises `InputError`.

    `growth` gives the surface over (θ, g) for θ(t) = θ·exp(−g·t): "auto", the values of g to
    report, or one value that fixes g. `growth0` or `growth_range` implies "auto". Without
    `growth`, `draws` and `method`, the run tests constant size and fits growth if that is rejected.

    `mutation_rate` (per generation) and `ploidy` add the effective size, and `generation_time` adds
    years.
    """
    units = parse_units(mutation_rate, ploidy, generation_time)
    theta_grid = parse_theta_grid(theta)
    growth_grid = parse_growth_grid(growth, theta_grid)
    has_growth = any(option is not None for option in (growth, growth0, growth_range))
    run_options = parse_run_options(draws=draws, seed=seed, threads=threads, progress=progress)
    settings = parse_settings(run_options, theta0, prior_range, growth0, growth_range)
    data = load_data(data, read_options)
    validate_data_size(data)
    selected = _select_method(DEFAULT_METHOD if method is None else method, data, has_growth)
    _validate_priors(selected, settings, growth_grid)
    if out is not None:
        check_destination(out, OUTPUT_FILES, data.details.get("files", ()))
    if not selected.samples_site_parameters:
        data = fix_parameters(data)

    problem = EstimationProblem(data.loci, theta_grid, settings, growth_grid)
    requires_convergence = selected.name in CHECKED_METHODS and draws is None
    if has_growth and selected.fit_growth:
        fit = selected.fit_growth(problem)
    else:
        fit = selected.fit(problem)
    precise = bool(fit.converged) or not requires_convergence
    model_check = check_model(problem, fit) if requires_convergence and not has_growth else None
    comparison = None
    if len(data.loci) > 1 and (draws is None or out is not None):
        shared_theta = fit.mle.value if precise and not has_growth else None
        comparison = compare_loci(problem, selected, shared_theta)
    result = ThetaResult(
        data, selected.name, settings.seed, fit, precise, model_check, units, comparison
    )
    if out is not None:
        result.write(out)
    return result


def load_data(source: Any, read_options: dict[str, Any]) -> Data:
    """Return `source` as `Data`, reading it with `read_options` unless it is already read."""
    if not isinstance(source, Data | Locus):
        return read(source, **read_options)
    if names := [name for name, value in read_options.items() if value is not None]:
        raise InputError(f"`{names[0]}`: these data are already read. Pass this option to read().")
    return source if isinstance(source, Data) else Data((source,))


def _select_method(method: str | Estimator, data: Data, has_growth: bool) -> Method:
    """Return the method, or raise `InputError` naming those that support the problem."""
    selected = create_custom_method(method) if callable(method) else None
    selected = selected or METHODS.get(str(method).strip().lower())
    if selected is None:
        raise InputError(f"`method`: {quote_value(method)} is unknown. Use {', '.join(METHODS)}.")

    def get_unsupported_reason(candidate: Method) -> str | None:
        if has_growth and not candidate.supports_growth:
            return "it assumes a constant size, so it takes no `growth`"
        checks = [candidate.get_growth_unsupported_reason] * has_growth
        checks.append(candidate.get_unsupported_reason)
        return next(filter(None, (check(locus) for check in checks for locus in data.loci)), None)

    if reason := get_unsupported_reason(selected):
        supported = [other.name for other in METHODS.values() if not get_unsupported_reason(other)]
        raise InputError(
            f'{data.source}: `method="{selected.name}"` does not fit: {reason.rstrip(".")}. '
            f"Use {', '.join(supported)}."
        )
    return selected


def _validate_priors(method: Method, settings: Settings, growth_grid: Floats | None) -> None:
    for name in ("prior_range", "growth_range"):
        if getattr(settings, name) and not method.has_prior:
            raise InputError(f'`{name}`: only `method="posterior"` has a prior. Omit one of them.')
    if settings.growth_range and growth_grid is not None and len(growth_grid) == 1:
        raise InputError(
            "`growth_range` samples g, but a single value of `growth` fixes it. Omit one of them."
        )
