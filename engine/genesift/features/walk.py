"""Random walks with restart: how near each gene of a network lies to a list of genes."""

import numpy as np
from scipy import sparse

RESTART = 0.7
_STEPS = 14
"""After these, under 1e-7 of the walkers have not yet restarted."""
_PARTS = 10


def walk(network: sparse.csr_array, starts: np.ndarray) -> np.ndarray:
    """The steady state of walkers that go to a random neighbour, or with `RESTART` back.

    Parameters
    ----------
    network : sparse array of shape (n_genes, n_genes)
        Symmetric, with 1 for each edge.
    starts : ndarray of shape (n_genes, n_walks)
        The walkers that start from each gene.

    Returns
    -------
    ndarray of shape (n_genes, n_walks)
        The walkers at each gene.
    """
    onward = (1 - RESTART) / np.diff(network.indptr).clip(min=1)[:, None]
    walkers = starts
    for _ in range(_STEPS):
        walkers = network @ (onward * walkers) + RESTART * starts
    return walkers


def held_out_walk(network: sparse.csr_array, is_start: np.ndarray, train: np.ndarray) -> np.ndarray:
    """The walk from the training genes of a list, in which no gene sees its own label.

    A walker is mostly at its start, so a model would learn nothing but that from a plain walk. The
    training genes are therefore dealt into parts, and each gets the walk from the other parts.

    Parameters
    ----------
    network : sparse array of shape (n_genes, n_genes)
    is_start : ndarray of shape (n_genes,)
        Whether each gene is listed. It is read for `train` only.
    train : ndarray of int

    Returns
    -------
    ndarray of shape (n_genes,)
        For every other gene, the plain `walk` from all listed genes of `train`.
    """
    parts = np.random.default_rng(0).permutation(len(train)) % _PARTS
    starts = np.zeros((len(is_start), _PARTS))
    starts[train, parts] = is_start[train]
    by_part = walk(network, starts)
    by_part[train, parts] = 0
    by_part[train] *= _PARTS / (_PARTS - 1)
    return by_part.sum(axis=1)
