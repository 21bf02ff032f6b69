"""The distinct columns of an alignment, with their multiplicities and base counts."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from popmc.arrays import Ints

_CHUNK_SIZE = 1 << 21


class SitePatterns(NamedTuple):
    """The distinct columns of a locus."""

    patterns: Ints
    """(sequence, pattern). Codes from 4 up are unknown or ambiguous."""
    pattern_counts: Ints
    """(pattern,): the number of sites that show each pattern."""
    base_counts: Ints
    """(pattern, state): the number of sequences known to have each of the four states."""

    @classmethod
    def from_patterns(cls, patterns: Ints, pattern_counts: Ints | None = None) -> "SitePatterns":
        """Count the bases of each column. By default each column stands for one site."""
        if pattern_counts is None:
            pattern_counts = np.ones(patterns.shape[1], np.int64)
        base_counts = np.zeros((patterns.shape[1], 4), np.int64)
        for chunk in split_rows(patterns.T):
            for state in range(4):
                base_counts[chunk, state] = np.count_nonzero(patterns.T[chunk] == state, axis=1)
        return cls(patterns, pattern_counts, base_counts)

    @classmethod
    def from_codes(cls, codes: NDArray[np.uint8]) -> "SitePatterns":
        """Collapse a (sequence, site) matrix to its sorted distinct columns, without copying it."""
        n = len(codes)
        counts: Counter[bytes] = Counter()
        for chunk in split_rows(codes.T):
            counts.update(np.ascontiguousarray(codes.T[chunk]).view(f"V{n}").ravel().tolist())
        columns = sorted(counts)
        patterns = np.frombuffer(b"".join(columns), np.uint8).reshape(len(columns), n)
        return cls.from_patterns(patterns.T, np.array([counts[c] for c in columns], np.int64))

    @property
    def n(self) -> int:
        return len(self.patterns)

    @property
    def site_count(self) -> int:
        return int(self.pattern_counts.sum())

    @property
    def variable_site_count(self) -> int:
        return int(self.pattern_counts[self.state_counts > 1].sum())

    @property
    def state_counts(self) -> Ints:
        """(pattern,): the number of distinct states observed."""
        return np.count_nonzero(self.base_counts, axis=1)


def split_rows(matrix: NDArray[Any]) -> list[slice]:
    """Return slices of rows with about `_CHUNK_SIZE` elements each, to bound temporary arrays."""
    row_count = max(1, _CHUNK_SIZE // max(1, matrix.shape[1]))
    return [slice(start, start + row_count) for start in range(0, len(matrix), row_count)]
