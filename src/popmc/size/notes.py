"""The notes that state what was read and assumed: the table, the models and the priors."""

from popmc.size.problem import LogLinearProblem

MAX_NAMED_LEVELS = 10


def list_notes(problem: LogLinearProblem) -> tuple[str, ...]:
    """Return what was read and assumed: the table, the models and the priors."""
    table, space = problem.table, problem.space
    lists = ", ".join(f"{n} ({k:,})" for n, k in zip(table.lists, table.list_sizes, strict=True))
    notes = [f"{table.source}: {table.observed:,} people on {len(table.lists)} lists: {lists}."]
    if table.covariates:
        covariates = (f"{name} ({_format_level_names(v)})" for name, v in table.covariates.items())
        notes.append(f"Covariates: {'; '.join(covariates)}.")
    notes += table.notes
    if len(table.lists) == 2:
        notes.append("Two lists allow only independence between them, which no data can check.")
    if problem.censored is not None:
        notes.append(f"Counts on {problem.censored} alone are upper bounds.")
    notes.append(_describe_models(problem))
    if space.shared_terms:
        notes.append(
            "Every model has dependence that the lists share, as unequal catchability gives, "
            "except in excluded interactions."
        )
    size_prior = "1/N on N"
    if problem.prior_range is not None:
        size_prior = "log-normal on N, 95% from {:,.0f} to {:,.0f}".format(*problem.prior_range)
    return (*notes, f"Priors: {problem.prior} on the coefficients; {size_prior}.")


def _describe_models(problem: LogLinearProblem) -> str:
    space = problem.space
    if not len(space.optional):
        return f"Model: {space.format_model(space.forced)}."
    order = max(len(space.terms[t]) for t in space.optional)
    forced = "".join(f", with {name}" for name in space.list_interactions(space.forced))
    weighting = "" if problem.posterior.log_prior_odds.any() else " and equally likely"
    return (
        f"Models: hierarchical{weighting}, over {len(space.optional)} interactions of up to "
        f"{order} factors{forced}."
    )


def _format_level_names(levels: tuple[str, ...]) -> str:
    return ", ".join(levels) if len(levels) <= MAX_NAMED_LEVELS else f"{len(levels)} levels"
