"""Nearest-neighbour votes for a growing set of columns.

A training row r is ranked for a test row t by |r|² − 2 r·t, which orders rows as their distance
does. Both terms are running sums over columns.
"""

from typing import Any

import numpy as np
from scipy import sparse

from genesift_kernels.compiling import compiled
from genesift_kernels.device import Array, array_module, on_gpu, to_host
from genesift_kernels.linear.products import PANEL, add_rows, as_panels, dense_beside
from genesift_kernels.threads import in_parts, parts_for, share


def add_and_vote(
    products: Array,
    norms: Array,
    train: Any,
    test: Any,
    stops: np.ndarray,
    labels: np.ndarray,
    n_neighbours: int,
) -> np.ndarray:
    """Add the columns of `train` and `test` to the sums, and count votes at each of `stops`.

    Parameters
    ----------
    products : float32 array of shape (n_test, padded(n_train))
        The running −2 r·t, on the host or a GPU. It is updated in place.
    norms : float32 array of shape (padded(n_train),)
        The running |r|², likewise.
    train, test : dense or sparse, of shape (n_train, n_columns) and (n_test, n_columns)
        On the host.
    stops : ndarray of shape (n_stops,)
        Ascending numbers of columns, of which the last is `n_columns`.
    labels : ndarray of shape (n_train,)
        Class codes.
    n_neighbours : int
        Rows tied at the last place share what is left of this many votes.

    Returns
    -------
    ndarray of shape (n_stops, n_test, n_classes)
    """
    if on_gpu(products):
        return _vote_on_arrays(products, norms, train, test, stops, labels, n_neighbours)
    panels, test = as_panels(train), sparse.csr_array(-2 * test)
    votes = np.zeros((len(stops), len(products), labels.max() + 1), np.float32)
    norms_at = np.empty((len(stops), len(norms)), np.float32)
    in_parts(_add_norms, parts_for(panels.size), norms, panels, stops, norms_at)
    cells = (test.data, test.indices, test.indptr)
    n_parts = parts_for(products.size * len(stops) + len(norms) * test.nnz)
    in_parts(
        _vote_on_panels,
        n_parts,
        products,
        norms_at,
        panels,
        cells,
        stops,
        labels,
        n_neighbours,
        votes,
    )
    return votes


def _vote_on_arrays(
    products: Array,
    norms: Array,
    train: Any,
    test: Any,
    stops: np.ndarray,
    labels: np.ndarray,
    n_neighbours: int,
) -> np.ndarray:
    xp = array_module(products)
    members = xp.asarray(np.eye(labels.max() + 1, dtype=np.float32)[labels])
    train, test = dense_beside(products, train), dense_beside(products, -2 * test)
    products, norms = products[:, : len(train)], norms[: len(train)]
    votes = []
    for columns in map(slice, [0, *stops.tolist()], stops.tolist()):
        products += test[:, columns] @ train[:, columns].T
        norms += xp.square(train[:, columns]).sum(axis=1)
        keys = products + norms
        edge = xp.partition(keys, n_neighbours - 1, axis=1)[:, n_neighbours - 1, None]
        inside = (keys < edge).astype(np.float32) @ members
        tied = (keys == edge).astype(np.float32) @ members
        share = (n_neighbours - inside.sum(axis=1)) / tied.sum(axis=1)
        votes.append(inside + share[:, None] * tied)
    return to_host(xp.stack(votes))


@compiled(allocates=False)
def _add_norms(
    part: int, n_parts: int, norms: Array, panels: Array, stops: Array, norms_at: Array
) -> None:
    for panel in share(part, n_parts, len(panels)):
        rows = slice(panel * PANEL, (panel + 1) * PANEL)
        total, start = norms[rows], 0
        for step, stop in enumerate(stops):
            for column in range(start, stop):
                values = panels[panel, column]
                for row in range(len(total)):
                    total[row] += values[row] * values[row]
            kept = norms_at[step, rows]
            for row in range(len(total)):
                kept[row] = total[row]
            start = stop


@compiled
def _vote_on_panels(
    part: int,
    n_parts: int,
    products: Array,
    norms_at: Array,
    panels: Array,
    cells: tuple[Array, Array, Array],
    stops: Array,
    labels: Array,
    n_neighbours: int,
    votes: Array,
) -> None:
    data, indices, indptr = cells
    nearest = np.arange(n_neighbours)
    keys, seen = np.empty(n_neighbours, np.float32), np.empty(len(labels), np.int64)
    for row in range(part, len(products), n_parts):
        own, start = products[row], indptr[row]
        for step in range(len(stops)):
            stop = start
            while stop < indptr[row + 1] and indices[stop] < stops[step]:
                stop += 1
            if stop > start:
                factors, columns = data[start:stop], indices[start:stop]
                for panel in range(len(panels)):
                    add_rows(own[panel * PANEL :], factors, columns, panels[panel], PANEL)
            n_seen = _search(own, norms_at[step], nearest, keys, seen)
            _count(own, norms_at[step], keys, seen[:n_seen], labels, votes[step, row])
            start = stop


@compiled(inner=True)
def _search(products: Array, norms: Array, nearest: Array, keys: Array, seen: Array) -> int:
    """Renew `nearest` and their sorted `keys`. Each row as near as those is put into `seen`."""
    # The neighbours of the size before bound the search, so most panels need one comparison.
    bound = np.float32(-np.inf)
    for row in nearest:
        bound = max(bound, products[row] + norms[row])
    keys[:] = np.inf
    n_seen = 0
    for first in range(0, len(seen), PANEL):
        if not _any_within(products[first:], norms[first:], bound):
            continue
        for row in range(first, min(first + PANEL, len(seen))):
            key = products[row] + norms[row]
            if key <= bound:
                seen[n_seen] = row
                n_seen += 1
                if key < keys[-1]:
                    place = len(keys) - 1
                    while place > 0 and keys[place - 1] > key:
                        keys[place], nearest[place] = keys[place - 1], nearest[place - 1]
                        place -= 1
                    keys[place], nearest[place] = key, row
                    bound = min(bound, keys[-1])
    return n_seen


@compiled(inner=True)
def _any_within(products: Array, norms: Array, bound: np.float32) -> bool:
    found = False
    for row in range(PANEL):
        found |= products[row] + norms[row] <= bound
    return found


@compiled(inner=True)
def _count(
    products: Array, norms: Array, keys: Array, seen: Array, labels: Array, votes: Array
) -> None:
    n_left, n_tied = len(keys), 0
    for row in seen:
        n_left -= products[row] + norms[row] < keys[-1]
        n_tied += products[row] + norms[row] == keys[-1]
    for row in seen:
        if products[row] + norms[row] == keys[-1]:
            votes[labels[row]] += 1
    for label in range(len(votes)):
        votes[label] = votes[label] * n_left / n_tied
    for row in seen:
        if products[row] + norms[row] < keys[-1]:
            votes[labels[row]] += 1
