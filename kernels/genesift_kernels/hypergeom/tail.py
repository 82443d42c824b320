"""The upper tail of the hypergeometric distribution, in log space.

X is the number of marked items among n drawn from N, of which M are marked.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from genesift_kernels.compiling import compiled

# Below the rounding error of the log-factorials at the size of a genome.
CONVERGED = 1e-11


@compiled
def log_factorials(N: int) -> np.ndarray:
    """ln k! for k from 0 to N."""
    table = np.empty(N + 1)
    for k in range(N + 1):
        table[k] = math.lgamma(k + 1.0)
    return table


@compiled(inline="always")
def log_tail(log_factorial: np.ndarray, N: int, M: int, n: int, m: int | np.int64) -> float:
    """ln P(X ≥ m), for m ≤ min(M, n)."""
    if m <= max(0, M + n - N):
        return 0.0
    # Sum the side that leads away from the mean: its terms only shrink, and nothing cancels.
    upper = m * N > M * n
    k = m if upper else m - 1
    a, b, c, d = k, M - k, n - k, N - M - n + k
    f = log_factorial
    log_first = f[M] + f[N - M] + f[n] + f[N - n] - f[N] - (f[a] + f[b] + f[c] + f[d])
    if not upper:
        a, b, c, d = b, a, d, c
    # Each step moves one item along both diagonals of the 2 × 2 table (a, b; c, d).
    term = total = 1.0
    while term > CONVERGED * total:
        a, d = a + 1, d + 1
        term *= (b * c) / (a * d)
        total += term
        b, c = b - 1, c - 1
    if upper:
        return log_first + math.log(total)
    return math.log1p(-math.exp(log_first) * total)


@compiled
def _log_tails(N: int, M: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
    log_factorial, tails = log_factorials(N), np.empty(len(m))
    for i in range(len(m)):
        tails[i] = log_tail(log_factorial, N, M[i], n[i], m[i])
    return tails


def log_tails(N: int, M: ArrayLike, n: ArrayLike, m: ArrayLike) -> np.ndarray:
    """The natural logarithm of the hypergeometric P(X ≥ m).

    Parameters
    ----------
    N : int
        The size of the population.
    M, n, m : array-like of int
        The marked items, the drawn ones and their overlap. They broadcast together.

    Returns
    -------
    float64 ndarray of the broadcast shape
    """
    M, n, m = np.broadcast_arrays(*(np.asarray(count, np.int64) for count in (M, n, m)))
    if ((m < 0) | (m > np.minimum(M, n)) | (np.maximum(M, n) > N)).any():
        raise ValueError("expected 0 ≤ m ≤ min(M, n) and max(M, n) ≤ N")
    return _log_tails(int(N), M.flatten(), n.flatten(), m.flatten()).reshape(m.shape)
