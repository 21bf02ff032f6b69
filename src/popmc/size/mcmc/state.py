"""The arrays that the compiled sampler reads and writes.

A cell's index is pattern · strata + stratum. Bit i of the pattern is set on list i, and a stratum
is one combination of covariate levels, so the first `strata` cells are unobserved. A model is
a flag per term, and its `beta` holds one value for each of its own design columns, in order.
"""

from typing import NamedTuple

import numpy as np

from popmc.arrays import Bools, Floats, Ints


class Posterior(NamedTuple):
    """The data, the models and the priors. Shared by all chains and never changed."""

    stratum_count: int
    masks: Ints
    """(column,): the lists in a column's term, as bits."""
    contrasts: Floats
    """(column, stratum): the column's value in the unobserved cell of each stratum."""
    shared: Floats
    """(shared column, cell): the first columns of X, whose `masks` and `contrasts` are 0."""
    column_terms: Ints
    """(column,)"""
    optional: Ints
    """The terms that a jump may add or drop."""
    margins: Ints
    """(pair, 2): an optional term, and an optional term that it contains."""
    log_prior_odds: Floats
    """(term,): a model's log prior probability is the sum over its terms, plus a constant."""
    conditioned_terms: Ints
    """See `cache`."""
    round_count: int
    """Rounds of moves per sweep."""
    latent_cells: Ints
    """The cells on no list, then the censored cells."""
    upper_bounds: Floats
    """(censored cell,): the recorded counts."""
    observed: float
    """n, over uncensored cells. With 0, and `totals` of 0, the likelihood is switched off."""
    totals: Floats
    """(column,): the sufficient statistics X'y."""
    scatter: Floats
    """(column, column): X'X about its mean over the non-empty cells."""
    variance: float
    """σ², or 0 if it is InverseGamma(shape, scale)."""
    shape: float
    scale: float
    size_centre: float
    size_precision: float
    """log N is Normal(centre, 1/precision) a priori. Precision 0 gives p(N) ∝ 1/N."""
    start: Floats
    """(column,): where Newton's method starts in every model."""


class Workspace(NamedTuple):
    """Working arrays, over cells, latent cells or columns."""

    cells: Floats
    """Probabilities given that the cell is observed."""
    buffer: Floats
    latent: Floats
    """Probabilities given that the cell is latent."""
    scale: Floats
    """(1,): see `censoring`. It is 1 without censoring."""
    curvature: Floats
    """(censored cell,): minus the second derivative of its log-likelihood in log μ, over n."""
    means: Floats
    log_size_gradient: Floats
    """∂ log E[N | β] / ∂β, if the prior on N is log-normal."""
    gradient: Floats
    direction: Floats
    matrix: Floats
    parent_model: Bools
    parent_rows: Ints
    work: Floats
    """(1,): arithmetic done so far, roughly in nanoseconds. Unlike a clock, it is reproducible."""

    @classmethod
    def allocate(cls, posterior: Posterior) -> "Workspace":
        column_count, cell_count = len(posterior.masks), posterior.shared.shape[1]
        return cls(
            cells=np.zeros(cell_count),
            buffer=np.zeros(cell_count),
            latent=np.zeros(len(posterior.latent_cells)),
            scale=np.ones(1),
            curvature=np.zeros(len(posterior.upper_bounds)),
            means=np.zeros(column_count),
            log_size_gradient=np.zeros(column_count),
            gradient=np.zeros(column_count),
            direction=np.zeros(column_count),
            matrix=np.zeros((column_count, column_count)),
            parent_model=np.zeros(len(posterior.log_prior_odds), bool),
            parent_rows=np.zeros(column_count, np.int64),
            work=np.zeros(1),
        )


LOG_DENSITY, LOG_SIZE = range(2)


class ChainState(NamedTuple):
    """One chain's current state, and buffers for its proposal."""

    model: Bools
    beta: Floats
    values: Floats
    """Indexed by LOG_DENSITY and LOG_SIZE."""
    imputed: Floats
    """(censored cell,): the true counts."""
    proposed_model: Bools
    proposed_beta: Floats
    proposed_imputed: Floats
    z: Floats
    """Coefficients in standard units, or a momentum."""
    z_by_column: Floats

    @classmethod
    def from_model(cls, posterior: Posterior, model: Bools) -> "ChainState":
        """Return a state in `model`. The first sweep initialises its coefficients."""
        column_count, censored_count = len(posterior.masks), len(posterior.upper_bounds)
        return cls(
            model=model.copy(),
            beta=np.zeros(column_count),
            values=np.full(2, -np.inf),
            imputed=np.zeros(censored_count),
            proposed_model=model.copy(),
            proposed_beta=np.zeros(column_count),
            proposed_imputed=np.zeros(censored_count),
            z=np.zeros(column_count),
            z_by_column=np.zeros(column_count),
        )
