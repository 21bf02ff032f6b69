"""Queries on bucketed times equal the direct sums."""

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from popmc.theta.mcmc.allocation import allocate_buckets
from popmc.theta.mcmc.time_buckets import (
    count_times_below,
    index_times,
    sum_clipped_times,
    update_time,
)

TIMES = st.floats(1e-3, 10) | st.sampled_from([1.0, 2.0])  # ties, also with the edges


@numba.njit
def run_queries(buckets, times, changes, low, high):
    index_times(buckets, times)
    count = count_times_below(buckets, high)
    for i in range(len(changes)):
        update_time(buckets, times, i % len(times), changes[i])
    return count, sum_clipped_times(buckets, low, high)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(TIMES, min_size=1, max_size=8),
    st.lists(TIMES, max_size=5).map(sorted),
    st.lists(TIMES, max_size=40),
    st.tuples(TIMES, TIMES).map(sorted),
)
def test_any_edges_and_changes_give_the_direct_sums(times, edges, changes, bounds):
    times, (low, high) = np.array(times), bounds
    buckets = allocate_buckets(len(times), len(edges) + 1)
    buckets.edges[:] = edges
    expected = np.sum(times < high)
    count, clipped_sum = run_queries(buckets, times, np.array(changes, float), low, high)
    assert count == expected
    assert clipped_sum == pytest.approx(np.sum(np.clip(times, low, high) - low), abs=1e-9)
