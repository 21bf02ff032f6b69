"""The text that `popmc size` prints: assumptions, estimates and warnings."""

import math
from dataclasses import dataclass

import pandas as pd

from popmc.arrays import Floats
from popmc.size.dependence import WidthDecomposition
from popmc.size.mcmc.draws import TARGET_ESS, TARGET_RHAT, Draws
from popmc.size.notes import list_notes
from popmc.size.problem import LogLinearProblem
from popmc.size.summaries import LEADING_MODEL_COUNT, SizeEstimate
from popmc.size.table import ListTable

MIN_PREDICTIVE_P = 0.01
MIN_LEADING_PROBABILITY = 0.005
MIN_RELATIVE_PROBABILITY = 0.05
"""`find_disagreement` ignores a model whose probability, relative to the best, is lower."""
MAX_MEDIAN_RATIO = 1.15
MAX_INTERVAL_RATIO = 100
MAX_TABLE_ROWS = 25


@dataclass(frozen=True, eq=False)
class PosteriorSummary:
    """The values that are reported. The tables are those of `SizeResult`."""

    size: SizeEstimate
    unobserved: Floats
    """The median, lower and upper bound of the count on no list."""
    imputed: Floats
    """The same for the true total of the censored cells."""
    width: WidthDecomposition
    chao_lower_bound: float
    predictive_p: float
    levels: pd.DataFrame
    models: pd.DataFrame
    terms: pd.DataFrame


def format_count(size: float) -> str:
    """Format a number of people, in scientific notation from 10^12."""
    if math.isnan(size):
        return "?"
    return f"{size:,.0f}" if size < 1e12 else f"{size:.1e}" if size < math.inf else "over 1e+308"


def find_disagreement(models: pd.DataFrame) -> tuple[float, float] | None:
    """Return the range of the leading models' medians, if wide and one is outside another's 95%."""
    leading = models.head(LEADING_MODEL_COUNT)
    leading = leading[
        leading["probability"] >= MIN_RELATIVE_PROBABILITY * leading["probability"].max()
    ]
    low, high = leading["median"].min(), leading["median"].max()
    is_separated = low < leading["lower"].max() or high > leading["upper"].min()
    return (low, high) if is_separated and high > MAX_MEDIAN_RATIO * low else None


def list_warnings(
    table: ListTable, draws: Draws, summary: PosteriorSummary | None
) -> tuple[str, ...]:
    """Return the warnings of a run. `summary` is None if a default run did not converge."""
    warnings = []
    diagnostics = (
        f"N has {draws.ess:,.0f} effective draws and R-hat {draws.rhat:.3f}, and needs "
        f"{TARGET_ESS:,} and under {TARGET_RHAT}."
    )
    if summary is None:
        warnings.append(
            f"The chains did not converge, so there is no estimate. {diagnostics} Try "
            "--prior-range, a lower --max-order, fewer covariates or another --prior, or set a "
            "larger --draws."
        )
    elif not draws.converged:
        warnings.append(
            f"Not converged, so unreliable: {diagnostics} Raise --draws, or leave it out."
        )
    if not table.overlap_count:
        warnings.append(
            "Nobody is on two lists, so the data give only a lower bound. The median and the "
            "upper end come from the priors."
        )
    elif summary and summary.size.interval[1] > MAX_INTERVAL_RATIO * summary.size.interval[0]:
        warnings.append(
            "The data hardly bound N from above, so the upper end depends on the priors. Give "
            "what else is known with --prior-range."
        )
    if summary is None:
        return tuple(warnings)
    if medians := find_disagreement(summary.models):
        warnings.append(
            f"The leading models disagree: their medians run from {format_count(medians[0])} to "
            f"{format_count(medians[1])}. Quote the interval, not the median alone, and see "
            "the figure."
        )
    if summary.predictive_p < MIN_PREDICTIVE_P:
        warnings.append(
            "The models fit the table poorly, so the interval may mislead. See fit.csv, and try "
            "a higher --max-order or more covariates."
        )
    return tuple(warnings)


def format_report(
    problem: LogLinearProblem, draws: Draws, seed: int, summary: PosteriorSummary | None
) -> str:
    """Return the whole report. `summary` is None if a default run did not converge."""
    sections = [list(list_notes(problem))]
    run = f"{draws.sweep_count:,} draws in {len(draws.log_size)} chains, seed {seed}"
    if summary is None:
        sections.append([f"{run}."])
    else:
        sections.append(_format_size(problem, summary, draws.converged))
        sections.append(
            [
                _format_errors(summary.size),
                f"{run}: {draws.ess:,.0f} effective, R-hat {draws.rhat:.3f}",
                f"Posterior predictive p-value: {summary.predictive_p:.2f}",
            ]
        )
        if problem.table.covariates:
            sections.append(_format_levels(summary.levels))
        if len(problem.space.optional):
            sections += [_format_models(summary.models), _format_terms(summary.terms)]
    sections.append([f"Warning: {text}" for text in list_warnings(problem.table, draws, summary)])
    return "\n\n".join("\n".join(map(_replace_unprintable, lines)) for lines in sections if lines)


def _replace_unprintable(line: str) -> str:
    """Replace the line breaks and terminal codes that a user's names might contain with spaces."""
    return "".join(character if character.isprintable() else " " for character in line)


def _format_estimate(median: float, lower: float, upper: float) -> str:
    return f"{format_count(median)} ({format_count(lower)} to {format_count(upper)})"


def _format_size(
    problem: LogLinearProblem, summary: PosteriorSummary, converged: bool
) -> list[str]:
    median, lower, upper = map(format_count, (summary.size.median, *summary.size.interval))
    lines = [
        f"Population size{'' if converged else ' (not converged)'}: median {median}, "
        f"95% interval {lower} to {upper}",
        f"On no list: {_format_estimate(*summary.unobserved)}",
    ]
    if problem.censored is not None:
        recorded_count = problem.table.observed - problem.exact_counts.sum()
        lines.append(
            f"In the population, of the {recorded_count:,} on {problem.censored} alone: "
            f"{_format_estimate(*summary.imputed)}"
        )
    lines.append(
        f"Chao's lower bound: {format_count(summary.chao_lower_bound)}, if the only dependence is "
        "that some people are more catchable on every list"
    )
    if not problem.design.is_dependence.any():
        lines.append("The interval allows for no dependence between lists.")
    elif not math.isnan(summary.width.proportion):
        lower, upper = map(format_count, summary.width.conditional_interval)
        lines.append(
            "Dependence that the table cannot show exactly accounts for "
            f"{summary.width.proportion:.0%} of the interval's width. If it were known: {lower} to "
            f"{upper}."
        )
        if not problem.space.shared_terms:
            lines.append("The interval allows for no dependence outside these models.")
    return lines


def _format_errors(estimate: SizeEstimate) -> str:
    return "Monte Carlo errors: {} on the median, {} on the lower end, {} on the upper".format(
        *(format_count(se) if se >= 1 else "under 1" for se in estimate.se)
    )


def _format_levels(levels: pd.DataFrame) -> list[str]:
    rows = [
        (f"{covariate} = {level}", format_count(observed), _format_estimate(*estimate))
        for covariate, level, observed, *estimate in levels.itertuples(index=False)
    ]
    return _format_table(("Level", "Seen", "Total (95% interval)"), rows)


def _format_models(models: pd.DataFrame) -> list[str]:
    leading = models.head(LEADING_MODEL_COUNT)
    rows = [
        (f"{probability:.3f} ± {se:.3f}", _format_estimate(*estimate), model)
        for model, probability, se, *estimate in leading.itertuples(index=False)
    ]
    lines = _format_table(("Probability", "Own estimate", "Model"), rows)
    if leading["probability"].max() < MIN_LEADING_PROBABILITY:
        lines.append("No model stands out: these are examples, and their order is partly chance.")
    return lines


def _format_terms(terms: pd.DataFrame) -> list[str]:
    terms = terms.sort_values("probability", ascending=False, kind="stable")
    rows = [(f"{p:.3f} ± {se:.3f}", term) for term, p, se in terms.itertuples(index=False)]
    return _format_table(("Probability", "Term"), rows)


def _format_table(header: tuple[str, ...], rows: list) -> list[str]:
    cells = [header, *rows[:MAX_TABLE_ROWS]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return lines + [f"… and {len(rows) - MAX_TABLE_ROWS} more"] * (len(rows) > MAX_TABLE_ROWS)
