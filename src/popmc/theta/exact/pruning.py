"""P(data | waiting times) for two or three sequences, summed over the topologies."""

import numpy as np
from scipy.special import gammaln, xlogy

from popmc.arrays import Floats
from popmc.theta.exact.quadrature import propagate_partials
from popmc.theta.locus import FiniteLocus, InfiniteLocus, Locus

_PARTIALS_CHUNK_SIZE = 1 << 21
"""The maximum number of entries in a table of partial likelihoods."""


def compute_data_log_likelihood(locus: Locus, times: Floats) -> Floats:
    """Return log Σ_topologies P(data | tree) for each row of waiting times, in mutation units.

    A row is (t2,) for two sequences and (t3, t2) for three.
    """
    if isinstance(locus, InfiniteLocus):
        return _sum_poisson_branches(locus, times)
    if locus.n == 3:
        return _prune_triple(locus, times)
    entries = locus.model.states * max(len(locus.state_masks), len(locus.repeats)) * len(times)
    chunks = np.array_split(times[:, 0], 1 + entries // _PARTIALS_CHUNK_SIZE)
    return np.concatenate([_prune_pair(locus, chunk) for chunk in chunks])


def _sum_poisson_branches(locus: InfiniteLocus, times: Floats) -> Floats:
    """Under infinite sites, the number of sites on a branch of length t is Poisson with mean t."""
    is_singleton = locus.haplotypes.sum(axis=0) == 1
    private_counts = locus.haplotypes[:, is_singleton].sum(axis=1)
    shared_sites = locus.haplotypes[:, ~is_singleton]
    log_common = -times @ np.arange(locus.n, 1, -1) - gammaln(private_counts + 1).sum()
    if locus.n == 2:
        return log_common + xlogy(private_counts.sum(), times[:, 0])
    (t3, t2), shared_count = times.T, shared_sites.shape[1]
    log_topologies = [
        xlogy(private_counts.sum() - count, t3) + xlogy(count, t3 + t2)
        for count in private_counts[~shared_sites.any(axis=1)]  # of each possible outgroup
    ]
    log_inner_branch = xlogy(shared_count, t2) - gammaln(shared_count + 1)
    return log_common + log_inner_branch + np.logaddexp.reduce(log_topologies, axis=0)


def _prune_pair(locus: FiniteLocus, lengths: Floats) -> Floats:
    model = locus.model
    codes, index = np.unique(locus.patterns, return_inverse=True)
    first, second = index.reshape(locus.patterns.shape)
    sites = np.zeros((len(lengths), len(locus.repeats)))
    for rate in model.category_rates:
        partials = propagate_partials(model, rate * lengths, locus.state_masks[codes].astype(float))
        sites += (partials[:, first] * partials[:, second]) @ model.stationary
    return _sum_log_sites(locus, sites)


def _prune_triple(locus: FiniteLocus, times: Floats) -> Floats:
    model = locus.model
    (t3, t3_index), (t2, t2_index) = (np.unique(t, return_inverse=True) for t in times.T)
    codes, index = np.unique(locus.patterns, return_inverse=True)
    masks, identity = locus.state_masks[codes].astype(float), np.eye(model.states)
    categories = [
        (
            propagate_partials(model, rate * t3, masks),
            propagate_partials(model, rate * t2, identity),
        )
        for rate in model.category_rates
    ]
    result = np.empty(len(times))
    groups = np.split(np.argsort(t2_index), np.cumsum(np.bincount(t2_index))[:-1])
    for group, points in enumerate(groups):
        sites = np.zeros((len(points), 3, len(locus.repeats)))  # axis 1 is the outgroup
        for tips, stems in categories:
            # The joint distribution of the two states at the first coalescence.
            joint = (stems[group] * model.stationary) @ stems[group].T
            outgroup = tips[t3_index[points]][:, index.reshape(3, -1)]
            cherry = outgroup[:, [1, 2, 0]] * outgroup[:, [2, 0, 1]]
            sites += np.einsum("...s,...s", np.tensordot(cherry, joint, 1), outgroup)
        result[points] = np.logaddexp.reduce(_sum_log_sites(locus, sites), axis=1)
    return result


def _sum_log_sites(locus: FiniteLocus, sites: Floats) -> Floats:
    """Return the log-likelihood, given each pattern's likelihood summed over rate categories."""
    with np.errstate(divide="ignore"):
        return np.log(sites / len(locus.model.category_rates)) @ locus.repeats
