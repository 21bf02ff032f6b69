"""A table with its models and priors, and the posterior that they define."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from popmc.arrays import Bools, Floats, Ints
from popmc.size.design import Design, build_design
from popmc.size.mcmc.chain import count_rounds
from popmc.size.mcmc.laplace import maximise_posterior
from popmc.size.mcmc.state import Posterior, Workspace
from popmc.size.models import ModelSpace
from popmc.size.priors import PRIORS, compute_log_prior_odds, compute_size_prior
from popmc.size.table import ListTable


@dataclass(frozen=True, eq=False)
class LogLinearProblem:
    """A table, its models and the priors."""

    table: ListTable
    space: ModelSpace
    prior: str
    """A key of `PRIORS`."""
    prior_range: tuple[float, float] | None = None
    censored: str | None = None
    """The list whose singleton counts are upper bounds."""

    @cached_property
    def design(self) -> Design:
        return build_design(self.table, self.space, PRIORS[self.prior].term_scales)

    @cached_property
    def censored_cells(self) -> Ints:
        """Flat indices into the counts. An upper bound of 0 is an exact count."""
        is_censored = np.zeros(self.table.counts.shape, bool)
        if self.censored is not None:
            pattern = 1 << self.table.lists.index(self.censored)
            is_censored[pattern] = self.table.counts[pattern] > 0
        return np.flatnonzero(is_censored)

    @cached_property
    def exact_counts(self) -> Ints:
        """The table's counts, with 0 in the censored cells."""
        counts = self.table.counts.copy()
        counts.flat[self.censored_cells] = 0
        return counts

    @cached_property
    def posterior(self) -> Posterior:
        """The sampler's input. Newton's method starts from the mode of the smallest model."""
        table, space, design, prior = self.table, self.space, self.design, PRIORS[self.prior]
        occupied, stratum_count = np.flatnonzero(table.counts), table.counts.shape[1]
        rows = design.compute_rows(occupied)
        centred = rows - rows.mean(axis=0)
        size_centre, size_precision = compute_size_prior(self.prior_range)
        log_prior_odds = compute_log_prior_odds(space, prior)
        initial = Posterior(
            stratum_count=stratum_count,
            masks=design.masks,
            contrasts=design.contrasts,
            shared=design.shared,
            column_terms=design.column_terms,
            optional=space.optional,
            margins=space.margins,
            log_prior_odds=log_prior_odds,
            conditioned_terms=self._select_conditioned_terms(),
            round_count=count_rounds(int(np.count_nonzero(log_prior_odds[space.optional] == 0))),
            latent_cells=np.r_[np.arange(stratum_count), self.censored_cells],
            upper_bounds=table.counts.flat[self.censored_cells].astype(float),
            observed=float(self.exact_counts.sum()),
            totals=self.exact_counts.flat[occupied] @ rows,
            scatter=centred.T @ centred,
            variance=1.0,
            shape=prior.shape,
            scale=prior.scale,
            size_centre=size_centre,
            size_precision=size_precision,
            start=np.zeros(len(design.masks)),
        )
        start, _ = find_mode(initial, space.forced)
        return initial._replace(variance=prior.variance, start=start)

    def _select_conditioned_terms(self) -> Ints:
        """Return the optional single-column terms, where `mcmc.cache` gains by conditioning.

        That needs a prior that keeps coefficients small, and a table with covariates.
        """
        optional = self.space.optional
        if PRIORS[self.prior].term_scales is None or not self.table.covariates:
            return optional[:0]
        return optional[np.bincount(self.design.column_terms)[optional] == 1]


def find_mode(posterior: Posterior, model: Bools) -> tuple[Floats, float]:
    """Return one model's posterior mode, with 0 for absent terms, and the log-likelihood there."""
    columns = np.flatnonzero(model[posterior.column_terms])
    mode, factor = np.empty(len(columns)), np.empty((len(columns),) * 2)
    workspace = Workspace.allocate(posterior)
    log_likelihood = maximise_posterior(posterior, columns, mode, factor, workspace)
    beta = np.zeros(len(posterior.masks))
    beta[columns] = mode
    return beta, log_likelihood
