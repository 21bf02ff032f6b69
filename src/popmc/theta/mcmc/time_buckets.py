"""Comparing one time with every inner node's, without reading them all.

The times are stored, unsorted, in buckets of the time axis. A query reads its own bucket in full,
and only the count and the sum of each other. The edges affect the cost but never the result.
"""

from popmc.arrays import Floats
from popmc.jit import jit_inline, jit_vectorised
from popmc.theta.mcmc.state import TimeBuckets


@jit_inline
def index_times(buckets: TimeBuckets, times: Floats) -> None:
    """Replace the buckets' contents by `times`."""
    for bucket in range(len(buckets.slot_counts)):
        buckets.slot_counts[bucket], buckets.counts[bucket], buckets.sums[bucket] = 0, 0.0, 0.0
    for i in range(len(times)):
        _insert_time(buckets, i, times[i])


@jit_inline
def update_time(buckets: TimeBuckets, times: Floats, i: int, time: float) -> None:
    """Set `times[i]`, which is indexed. A vacated slot holds 0, which adds nothing to any sum."""
    old_time, times[i] = times[i], time
    bucket, new_bucket = _find_bucket(buckets, old_time), _find_bucket(buckets, time)
    if bucket == new_bucket:
        buckets.times[bucket, buckets.slots[i]] = time
        buckets.sums[bucket] += time - old_time
    elif buckets.slot_counts[new_bucket] == len(times):
        index_times(buckets, times)
    else:
        buckets.times[bucket, buckets.slots[i]] = 0.0
        buckets.counts[bucket] -= 1
        buckets.sums[bucket] -= old_time
        _insert_time(buckets, i, time)


@jit_inline
def sum_clipped_times(buckets: TimeBuckets, low: float, high: float) -> float:
    """Return Σ_i min(T_i, high) − min(T_i, low)."""
    first, last = _find_bucket(buckets, low), _find_bucket(buckets, high)
    total = _sum_clipped(buckets.times[first, : buckets.slot_counts[first]], low, high)
    if last > first:
        total += _sum_clipped(buckets.times[last, : buckets.slot_counts[last]], low, high)
    for bucket in range(first + 1, last):
        total += buckets.sums[bucket] - buckets.counts[bucket] * low
    for bucket in range(last + 1, len(buckets.slot_counts)):
        total += buckets.counts[bucket] * (high - low)
    return total


@jit_inline
def count_times_below(buckets: TimeBuckets, time: float) -> int:
    """Count the times below `time`. Valid only if none has changed since `index_times`."""
    last = _find_bucket(buckets, time)
    count = _count_below(buckets.times[last, : buckets.slot_counts[last]], time)
    for bucket in range(last):
        count += buckets.slot_counts[bucket]
    return count


@jit_inline
def _find_bucket(buckets: TimeBuckets, time: float) -> int:
    return _count_below(buckets.edges, time) if len(buckets.edges) else 0


@jit_inline
def _insert_time(buckets: TimeBuckets, i: int, time: float) -> None:
    bucket = _find_bucket(buckets, time)
    buckets.slots[i] = buckets.slot_counts[bucket]
    buckets.times[bucket, buckets.slots[i]] = time
    buckets.slot_counts[bucket] += 1
    buckets.counts[bucket] += 1
    buckets.sums[bucket] += time


@jit_vectorised
def _sum_clipped(times: Floats, low: float, high: float) -> float:
    total = 0.0
    for i in range(len(times)):
        total += min(times[i], high) - min(times[i], low)
    return total


@jit_vectorised
def _count_below(times: Floats, time: float) -> int:
    count = 0
    for i in range(len(times)):
        count += times[i] < time
    return count
