"""Normalising counts for sequencing depth.

Dividing by depth is not enough: shallow libraries keep more zeros and more noise, from which a
model can still tell a class that was sequenced less deeply. So the training rows of the deeper
classes are first thinned, as if fewer reads had been drawn. Rows that are tested or predicted keep
all their reads, and their values depend on their proportions alone.
"""

from dataclasses import dataclass

import numpy as np

from genesift.arrays import Matrix, has_gaps, is_sparse, stored

_QUANTILES = (0.2, 0.5, 0.8)
_FEWEST_ROWS = 5
"""The depth of a smaller class is too uncertain to thin the others for."""
_NEARLY_ALL = 0.9
_BLOCK_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class Depth:
    """Scales each row to a typical depth, then takes log2(1 + count).

    A row's depth is its weighted sum over that of a typical row, in the columns that it has.

    Attributes
    ----------
    counted : ndarray of bool, shape (n_features,)
        The columns that hold counts. The others pass unchanged.
    weights : ndarray of shape (n_features,)
        Below one for the most abundant tenth, so that no few genes decide the depth.
    typical : ndarray of shape (n_features,)
        The counts of a typical training row.
    """

    counted: np.ndarray
    weights: np.ndarray
    typical: np.ndarray

    def sizes(self, values: Matrix) -> np.ndarray:
        """Each row's depth, where a typical row has 1 and a row with no reads 0."""
        filled, gaps = _split_gaps(values)
        expected = self.weights * self.typical
        reachable = expected.sum() - (0 if gaps is None else gaps @ expected)
        return (filled @ self.weights.astype(values.dtype)) / np.maximum(reachable, 1e-9)

    def normalise(self, values: Matrix) -> Matrix:
        """Turn the counts of `values`, which is overwritten, into log2(1 + scaled count)."""
        sizes = self.sizes(values)
        factors = (1 / np.where(sizes > 0, sizes, 1)).astype(values.dtype)
        if is_sparse(values):
            cells, where = values.data, self.counted[values.indices]
            factors = factors.repeat(np.diff(values.indptr))
        else:
            cells, where, factors = values, self.counted, factors[:, None]
        chosen = True if self.counted.all() else where
        np.multiply(cells, factors, out=cells, where=chosen)
        np.add(cells, 1, out=cells, where=chosen)
        np.log2(cells, out=cells, where=chosen)
        return values

    def of(self, columns: np.ndarray) -> "Depth":
        """The same normalisation, for a matrix of these columns."""
        return Depth(self.counted[columns], self.weights[columns], self.typical[columns])


def level_depth(
    values: Matrix, counted: np.ndarray, codes: np.ndarray, train: np.ndarray, seed: int
) -> Depth:
    """Thin the training rows until depth says nothing of the class, and fit the normalisation.

    Parameters
    ----------
    values : matrix of shape (n_samples, n_features)
        Counts, whole or estimated, maybe with NaN. The rows in `train` are overwritten.
    counted : ndarray of bool, shape (n_features,)
    codes : ndarray of shape (n_samples,)
        Classes, of which only those of `train` are read.
    train : ndarray of int
    seed : int

    Returns
    -------
    Depth
    """
    filled, gaps = _split_gaps(values)
    shares = np.bincount(train, minlength=len(codes)).astype(values.dtype)
    n_known = len(train) - (0 if gaps is None else shares @ gaps)
    means = counted * (shares @ filled).astype(np.float64) / np.maximum(n_known, 1)
    cap = np.quantile(means[means > 0], 0.9) if means.any() else 1
    weights = (means > 0) * cap / np.maximum(means, cap)
    sizes = Depth(counted, weights, means).sizes(values)[train]

    kept = np.ones(len(codes))
    kept[train] = _kept_shares(sizes, codes[train])
    _thin(values, counted, kept, np.random.default_rng(seed))
    left = (sizes * kept[train])[sizes > 0]
    return Depth(counted, weights, means * (np.median(left) if len(left) else 1))


def _kept_shares(sizes: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The share of each row's reads that gives every class the lowest quantiles of any."""
    logs = np.log(np.maximum(sizes, 1e-9))
    classes, counts = np.unique(codes[sizes > 0], return_counts=True)
    members = [(codes == code) & (sizes > 0) for code in classes]
    kept = np.ones(len(sizes))
    if members:
        levels = np.array([np.quantile(logs[rows], _QUANTILES) for rows in members])
        is_large = counts >= _FEWEST_ROWS
        target = levels[is_large if is_large.sum() > 1 else slice(None)].min(axis=0)
        for rows, own in zip(members, levels, strict=True):
            kept[rows] = np.exp(np.interp(logs[rows], own, np.minimum(target - own, 0)))
    return np.where(kept < _NEARLY_ALL, kept, 1)


def _thin(values: Matrix, counted: np.ndarray, kept: np.ndarray, rng: np.random.Generator) -> None:
    """Keep each read with its row's chance. A fraction of a read counts as one more."""
    rows = np.flatnonzero(kept < 1)
    step = max(1, _BLOCK_CELLS * values.shape[0] // max(stored(values).size, 1))
    for block in np.split(rows, range(step, len(rows), step)):
        if is_sparse(values):
            lengths = np.diff(values.indptr)[block]
            owners = block.repeat(lengths)
            starts = values.indptr[block] - (lengths.cumsum() - lengths)
            at = starts.repeat(lengths) + np.arange(len(owners))
            is_read = counted[values.indices[at]] & (values.data[at] > 0)
            owners, at = owners[is_read], at[is_read]
        else:
            within, columns = np.nonzero((values[block] > 0) & counted)
            owners = block[within]
            at = owners, columns
        fractions, reads = np.modf(stored(values)[at])
        drawn = rng.binomial(reads.astype(np.int64), kept[owners]).astype(values.dtype)
        if fractions.any():
            drawn += fractions * (rng.random(len(owners)) < kept[owners])
        stored(values)[at] = drawn
    if is_sparse(values):
        values.eliminate_zeros()


def _split_gaps(values: Matrix) -> tuple[Matrix, Matrix | None]:
    """The values with zeros for their gaps, and ones where the gaps are."""
    if not has_gaps(values):
        return values, None
    parts = np.nan_to_num(stored(values)), np.isnan(stored(values)).astype(values.dtype)
    if not is_sparse(values):
        return parts
    filled, gaps = (type(values)((p, values.indices, values.indptr), values.shape) for p in parts)
    return filled, gaps
