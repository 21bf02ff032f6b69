"""The text of a result. `precise` is false if a run that had to converge did not."""

from collections import Counter

from popmc.theta.fit import MethodResult, PosteriorSample
from popmc.theta.methods.registry import DEFAULT_METHOD
from popmc.theta.mle import MaximumLikelihoodEstimate
from popmc.theta.units import format_quantity


def format_method(fit: MethodResult, method: str, seed: int) -> str:
    """Return the line that says how to repeat the run."""
    counts = Counter(fit.details.get("estimators", ()))
    choices = [
        name if len(counts) == 1 else f"{name} for {n} of the loci" for name, n in counts.items()
    ]
    parts = [f"{method} ({', '.join(choices)})" if choices else method]
    if fit.draw_count:
        parts.append(f"{fit.draw_count:,} draw{'s' * (fit.draw_count > 1)}")
    if fit.theta0:
        parts.append(f"driven from θ0 = {fit.theta0:.4g}")
    if fit.growth0 is not None:
        parts.append(f"g0 = {fit.growth0:.4g}")
    return f"Method: {', '.join(parts)}, seed {seed}."


def format_estimate(fit: MethodResult, precise: bool) -> str:
    """Return the estimates and their intervals in one sentence, or why there are none."""
    if not precise:
        return "No estimate: the run could not reach its precision."
    value, lower, _ = fit.mle
    domain, option = "the grid", "--theta"
    if fit.posterior:
        domain, option = "the prior's range", "--prior-range"
    if value != 0 and fit.growth_mle is not None:
        return _format_joint_estimate(fit, fit.growth_mle, domain)
    if value == 0 and fit.growth_mle is not None:
        return "θ = 0, as the data do not vary. They say nothing about g."
    if value is None and not fit.is_complete:
        hint = f"Widen {option}" + ("." if fit.is_reliable else ", or take more draws.")
        return f"No maximum lies clearly inside {domain}. {hint}"
    if value is None:
        bound = f"θ > {lower:.3g} at 95%" if lower else "they set no bound on θ"
        return f"The likelihood has no clear maximum, as the data look saturated: {bound}."
    if value == 0 and not fit.is_complete:
        return f"θ = 0, as the data do not vary. For an upper bound, leave {option} out."
    return _format_mle("θ", fit.mle, None if fit.is_complete else domain)


def format_fit(fit: MethodResult, precise: bool) -> list[str]:
    """Return the estimates, after the demographic model if it has growth, and any posterior."""
    lines = []
    if fit.growth is not None:
        fixed = "" if fit.growth_mle is not None else f", with g fixed at {fit.growth[0]:g}"
        lines.append(
            f"Growth: θ(t) = θ·exp(−g·t) at t expected mutations before the present{fixed}."
        )
    if precise:
        lines.append(format_estimate(fit, precise))
    return lines + (_format_posterior(fit.posterior) if fit.posterior else [])


def _format_joint_estimate(
    fit: MethodResult, growth_mle: MaximumLikelihoodEstimate, domain: str
) -> str:
    estimates = {"θ": fit.mle, "g": growth_mle}
    if fit.mle.value is not None and growth_mle.value is not None:
        searched = None if fit.is_complete else domain
        return " and ".join(_format_mle(name, mle, searched) for name, mle in estimates.items())
    if not fit.is_complete:
        options = "--prior-range or --growth-range" if fit.posterior else "--theta or --growth"
        return f"No maximum lies clearly inside {domain}. Widen {options}."
    bounds = [
        f"{name} {relation} {format_quantity(bound)}"
        for name, mle in estimates.items()
        for relation, bound in ((">", mle.lower), ("<", mle.upper))
        if bound is not None
    ]
    conclusion = f"{' and '.join(bounds)} at 95%" if bounds else "the data set no bound on θ or g"
    return f"The likelihood has a ridge with no clear maximum: {conclusion}."


def _format_mle(name: str, mle: MaximumLikelihoodEstimate, domain: str | None) -> str:
    """Return an estimate and its interval. `domain` names what was searched; None is everything."""
    assert mle.value is not None
    no_lower, no_upper = "no lower bound", "no upper bound"
    if domain:
        no_lower, no_upper = f"below {domain}", f"above {domain}"
    lower = no_lower if mle.lower is None else format_quantity(mle.lower)
    upper = no_upper if mle.upper is None else format_quantity(mle.upper)
    return f"{name} = {format_quantity(mle.value)} (95% interval {lower} to {upper})"


def _format_posterior(posterior: PosteriorSample) -> list[str]:
    """Return a heading and a line per parameter."""
    lower, upper = posterior.prior_range
    prior = f"a log-uniform prior from {lower:.3g} to {upper:.3g}"
    if posterior.growth_range:
        prior += " on θ and a uniform prior from {:g} to {:g} on g".format(*posterior.growth_range)
    lines = [f"Posterior, under {prior}:"]
    for name, summary in posterior.parameters.items():
        lower, upper = summary.interval
        lines.append(
            f"  {name}: mean {summary.mean:.3g}, median {summary.median:.3g}, 95% {lower:.3g} "
            f"to {upper:.3g}, effective draws {summary.ess:,.0f}, R-hat {summary.rhat:.3f}"
        )
    return [*lines, "  (tmrca is the time to the common ancestor; two lineages have mean 1.)"]


def list_warnings(fit: MethodResult, method: str, precise: bool) -> list[str]:
    """Return the method's own warnings, and those about Monte Carlo error."""
    warnings = list(fit.warnings)
    if count := int((~fit.surface["reliable"]).sum()):
        warnings.append(f"{count} of {len(fit.surface)} values of the surface are unreliable.")
    if not precise:
        warnings.append(
            "The run could not reach its precision, so no estimate is given. Name a larger "
            "effort with --draws, or narrow --theta."
        )
    elif not fit.is_reliable:
        hint = "Take more draws"
        hint += ", widen --prior-range" if fit.posterior else ""
        hint += "" if method == DEFAULT_METHOD else ", or use the default method"
        warnings.append(f"The estimate and interval are imprecise. {hint}.")
    return warnings
