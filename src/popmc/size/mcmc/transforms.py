"""Products with the design matrix X, which is never formed.

A term's column is a product of ±1 over some lists, times a function of the stratum. So Xβ and X'w
are Walsh–Hadamard transforms (Yates's algorithm). The product of two such columns has the same
form, with the exclusive-or of their lists, so that one transform also holds all of X'diag(w)X.
The shared columns have no such form, and are stored densely. They are the first of every model.
"""

from popmc.arrays import Floats, Ints
from popmc.jit import jit_internal, jit_vectorised
from popmc.size.mcmc.state import Posterior, Workspace


@jit_internal
def apply_hadamard(cells: Floats, stratum_count: int) -> None:
    """In each stratum, cells[h] ← Σ_k (−1)^(lists common to h and k) · cells[k].

    A pass transforms two lists. Indexing slices from 0 lets its loop use vector instructions.
    """
    stride = stratum_count
    while 2 * stride < len(cells):
        for block in range(0, len(cells), 4 * stride):
            neither, first = cells[block:], cells[block + stride :]
            second, both = cells[block + 2 * stride :], cells[block + 3 * stride :]
            for i in range(stride):
                a, b = neither[i] + first[i], neither[i] - first[i]
                c, d = second[i] + both[i], second[i] - both[i]
                neither[i], first[i], second[i], both[i] = a + c, b + d, a - c, b - d
        stride *= 4
    if stride < len(cells):  # The last of an odd number of lists.
        last = cells[stride:]
        for i in range(stride):
            cells[i], last[i] = cells[i] + last[i], cells[i] - last[i]


@jit_internal
def multiply_design(posterior: Posterior, columns: Ints, beta: Floats, cells: Floats) -> None:
    """cells ← Xβ."""
    stratum_count = posterior.stratum_count
    for i in range(len(cells)):
        cells[i] = 0.0
    for j, column in enumerate(columns):
        row, value = cells[posterior.masks[column] * stratum_count :], beta[j]
        for g in range(stratum_count):
            row[g] += value * posterior.contrasts[column, g]
    apply_hadamard(cells, stratum_count)
    for j in range(len(posterior.shared)):
        value = beta[j]
        for i in range(len(cells)):
            cells[i] += value * posterior.shared[j, i]


@jit_vectorised
def multiply_transpose(posterior: Posterior, columns: Ints, weights: Floats, out: Floats) -> None:
    """out ← X'w. `weights` is overwritten by its Walsh–Hadamard transform."""
    stratum_count = posterior.stratum_count
    for j in range(len(posterior.shared)):
        total = 0.0
        for i in range(len(weights)):
            total += posterior.shared[j, i] * weights[i]
        out[j] = total
    apply_hadamard(weights, stratum_count)
    for j in range(len(posterior.shared), len(columns)):
        column, total = columns[j], 0.0
        row = weights[posterior.masks[column] * stratum_count :]
        for g in range(stratum_count):
            total += posterior.contrasts[column, g] * row[g]
        out[j] = total


@jit_vectorised
def compute_moments(posterior: Posterior, columns: Ints, workspace: Workspace) -> None:
    """Set `means` to X'w and the lower half of `matrix` to X'diag(w)X, for w = `cells`."""
    weights, means, matrix = workspace.cells, workspace.means, workspace.matrix
    shared_count, stratum_count = len(posterior.shared), posterior.stratum_count
    for k in range(shared_count):
        for i in range(len(weights)):
            workspace.buffer[i] = weights[i] * posterior.shared[k, i]
        multiply_transpose(posterior, columns, workspace.buffer, means)
        for j in range(k, len(columns)):
            matrix[j, k] = means[j]
    multiply_transpose(posterior, columns, weights, means)
    for j in range(shared_count, len(columns)):
        for k in range(shared_count, j + 1):
            a, b, total = columns[j], columns[k], 0.0
            row = weights[(posterior.masks[a] ^ posterior.masks[b]) * stratum_count :]
            for g in range(stratum_count):
                total += posterior.contrasts[a, g] * posterior.contrasts[b, g] * row[g]
            matrix[j, k] = total
