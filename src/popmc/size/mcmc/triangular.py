"""Cholesky factors on the leading d × d block of a larger array, with no allocation."""

import math

from popmc.arrays import Floats
from popmc.jit import jit_inline, jit_internal, jit_vectorised


@jit_vectorised
def compute_cholesky(matrix: Floats, d: int, factor: Floats, min_pivot: float) -> None:
    """Set `factor` to L, where LL' is the symmetric `matrix`, of which the lower half is read.

    A column whose pivot is under `min_pivot` depends on earlier ones. It becomes minus the unit
    vector, which marks it and keeps L invertible.
    """
    for i in range(d):
        for j in range(i + 1):
            remainder = matrix[i, j]
            for k in range(j):
                remainder -= factor[i, k] * factor[j, k]
            if j < i:
                factor[i, j] = remainder / factor[j, j] if factor[j, j] > 0 else 0.0
            else:
                factor[i, i] = math.sqrt(remainder) if remainder > min_pivot else -1.0


@jit_vectorised
def solve_lower(factor: Floats, d: int, x: Floats) -> None:
    """x ← L⁻¹x."""
    for i in range(d):
        remainder = x[i]
        for k in range(i):
            remainder -= factor[i, k] * x[k]
        x[i] = remainder / factor[i, i]


@jit_internal
def solve_upper(factor: Floats, d: int, x: Floats) -> None:
    """x ← L'⁻¹x."""
    for i in range(d - 1, -1, -1):
        value = x[i] / factor[i, i]
        x[i] = value
        for k in range(i):
            x[k] -= factor[i, k] * value


@jit_internal
def multiply_upper(factor: Floats, d: int, x: Floats) -> None:
    """x ← L'x."""
    for i in range(d):
        value = x[i]
        x[i] = factor[i, i] * value
        for k in range(i):
            x[k] += factor[i, k] * value


@jit_vectorised
def compute_dot_product(x: Floats, y: Floats, d: int) -> float:
    total = 0.0
    for i in range(d):
        total += x[i] * y[i]
    return total


@jit_inline
def compute_squared_norm(x: Floats, d: int) -> float:
    return compute_dot_product(x, x, d)
