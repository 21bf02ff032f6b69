"""`estimate`: from a table to the posterior of the population's size."""

import os
from dataclasses import replace

import numpy as np

from popmc.errors import InputError
from popmc.io.output import PathLike, check_destination
from popmc.montecarlo.options import ProgressCallback, parse_run_options
from popmc.size.mcmc.sampler import sample_posterior
from popmc.size.models import TermNames, build_model_space
from popmc.size.priors import DEFAULT_PRIOR, PRIORS, parse_prior_range
from popmc.size.problem import LogLinearProblem
from popmc.size.reading import ColumnNames, TableSource, read
from popmc.size.result import OUTPUT_FILES, SizeResult
from popmc.size.table import ListTable


def estimate(
    table: TableSource,
    *,
    prior: str = DEFAULT_PRIOR,
    prior_range: str | tuple[float, float] | None = None,
    max_order: int | None = None,
    include: TermNames = (),
    exclude: TermNames = (),
    fixed: bool = False,
    censored: str | None = None,
    lists: ColumnNames = None,
    covariates: ColumnNames = None,
    count: str | None = None,
    draws: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    out: PathLike | None = None,
    progress: ProgressCallback | None = None,
) -> SizeResult:
    """Estimate the population size, observed and unobserved, by averaging over log-linear models.

    The arguments are the options of `popmc size`. `table` is a path, a DataFrame or a `ListTable`.
    Without `draws`, the chains run until N has 10,000 effective draws and R-hat under 1.01; if they
    cannot, the result is not `precise` and its estimates are NaN. Nothing is written without `out`.
    """
    if prior not in PRIORS:
        raise InputError(f"`prior` is {prior!r}. Choose from {', '.join(PRIORS)}.")
    options = parse_run_options(draws=draws, seed=seed, threads=threads, progress=progress)
    inputs = (os.path.abspath(table),) if isinstance(table, str | os.PathLike) else ()
    list_table = read(table, lists, covariates, count)
    shared_dependence = PRIORS[prior].term_scales is not None
    space = build_model_space(list_table, max_order, include, exclude, fixed, shared_dependence)
    if censored is not None:
        _validate_censored(censored, list_table)
    problem = LogLinearProblem(list_table, space, prior, censored=censored)
    if prior_range is not None:
        min_size = problem.exact_counts.sum() + len(problem.censored_cells)
        bounds = parse_prior_range(prior_range, min_size, list_table.source)
        problem = replace(problem, prior_range=bounds)
    if out is not None:
        check_destination(out, OUTPUT_FILES, inputs)

    sample = sample_posterior(problem.posterior, space, options)
    precise = draws is not None or sample.converged
    result = SizeResult(problem, sample, options, precise, inputs)
    if out is not None:
        result.write(out)
    return result


def _validate_censored(censored: str, table: ListTable) -> None:
    if censored not in table.lists:
        raise InputError(
            f"`censored`: {censored!r} is not a list of {table.source}. "
            f"Choose one of {', '.join(table.lists)}."
        )
    if np.count_nonzero(table.list_sizes) < 3:
        raise InputError(
            f"`censored`: {table.source} has two non-empty lists, which cannot identify N if the "
            f"counts on {censored} alone are only upper bounds. Add a third list."
        )
