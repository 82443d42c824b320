"""Knowing a model's training rows again, without keeping them.

A digest is one weighted sum of a few columns. Rounding moves it a little, where it would change a
hash outright, and each digest can be used wherever its own columns are present. A new row counts as
a training row if it lies closer to one than chance allows.
"""

from dataclasses import dataclass

import numpy as np

from genesift.arrays import Matrix, dense, spaced
from genesift.imports import importing

_OWN, _OTHERS = (64, 8), (128, 32)
"""The most columns and digests, for the model's own features and for the others."""
_SIGNIFICANCE = 1e-4
_SURE_BITS = 50
"""A row with this much information is never repeated by chance."""
_BITS_PER_DIMENSION = 30
_MOST_DIMENSIONS = 6
_FEWEST_PATTERNS = 8
_LIKELY = 0.05


@dataclass(frozen=True, eq=False)
class Digests:
    """What is kept of the training rows.

    Attributes
    ----------
    places : ndarray of shape (n_columns,)
        The columns that the digests are made from, among those that the model's intake reads.
    centre, spread : ndarray of shape (n_columns,)
    weights : ndarray of shape (n_columns, n_digests)
        Each column has a weight in one digest.
    sums : ndarray of shape (n_rows, n_digests)
    bits : ndarray of shape (n_rows, n_digests)
        A cautious measure of how unlikely another row is to share the values behind each sum.
    """

    places: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    weights: np.ndarray
    sums: np.ndarray
    bits: np.ndarray

    @classmethod
    def of(cls, values: Matrix, columns: np.ndarray, n_used: int) -> "Digests":
        """Digest training rows.

        Parameters
        ----------
        values : matrix of shape (n_rows, n_features)
            As they were given, with NaN for gaps.
        columns : ndarray of int
            Those that the intake reads.
        n_used : int
            So many of them are the model's own. They have digests of their own, since a new
            cohort may hold no others.
        """
        n_own = min(n_used, _OWN[0])
        others = n_own + _fullest(values[spaced(values.shape[0], 500)][:, columns[n_own:]])
        first, second = _dealt(n_own, _OWN[1]), _dealt(len(others), _OTHERS[1])
        digest, places = np.r_[first, first.max() + 1 + second], np.r_[:n_own, others]
        block = dense(values[:, columns[places]]).astype(np.float64)
        centre, spread = np.transpose([_middle_and_spread(column) for column in block.T])
        members = np.eye(digest.max() + 1)[digest]
        weights = members * np.random.default_rng(0).uniform(1, 2, (len(places), 1))
        weights /= np.linalg.norm(weights, axis=0)
        sums = (_standard(block, centre, spread) @ weights).astype(np.float32)
        _, distinct, pattern = np.unique(sums, return_index=True, return_inverse=True, axis=0)
        bits = np.transpose([_bits(column) for column in block[distinct].T]) @ members
        bits = bits.astype(np.float16)[pattern]
        return cls(places, centre, spread, weights, sums, bits)

    def recognise(self, values: Matrix, is_present: np.ndarray) -> np.ndarray:
        """Which new rows are training rows.

        Parameters
        ----------
        values, is_present
            What `Wanted.gather` returned for the new rows.

        Returns
        -------
        ndarray of bool, shape (n_new,)
        """
        present, here = is_present[self.places], np.cumsum(is_present)[self.places] - 1
        block = dense(values[:, here[present]])
        usable = ~self.weights[~present].any(axis=0)
        standard = _standard(block, self.centre[present], self.spread[present])
        new = standard @ self.weights[present][:, usable]
        known, first, counts = np.unique(
            self.sums[:, usable].astype(np.float64), return_index=True, return_counts=True, axis=0
        )
        if len(known) < 3:
            return np.zeros(len(block), bool)
        bits = self.bits[first][:, usable].sum(axis=1, dtype=np.float64)
        nearest, ratio, dimensions = _closeness(known, new)
        # However few its columns, the whole table does not come again by chance.
        is_whole = np.array_equal(np.bincount(nearest, ratio < 0.1), counts)
        if is_whole and len(known) >= _FEWEST_PATTERNS:
            return ratio < 0.1
        bits, repeated = bits[nearest], counts[nearest] > 1
        exponent = np.clip(bits / _BITS_PER_DIMENSION, 1, dimensions)
        # Good and Turing: a new row equals one that was seen once as often as rows were seen twice.
        twins = np.where(repeated, 1, 2 * np.sum(counts == 2) / counts.sum()) * (bits < _SURE_BITS)
        chances = np.max([ratio**exponent, len(known) * 2**-bits, twins], axis=0)
        found = _beyond_chance(chances.clip(1e-300, 1), nearest)
        # The others were rounded as much as these, though some rows are too common to tell.
        return found | (ratio <= 2 * ratio[found].max(initial=-1)) & (chances < _LIKELY)


def _fullest(sample: Matrix) -> np.ndarray:
    """The columns with the fewest zeros and gaps, spread over the table among equals."""
    filled = (abs(sample) > 0).sum(axis=0).clip(max=sample.shape[0] // 2)
    shuffled = np.random.default_rng(0).permutation(len(filled))
    return np.sort(shuffled[np.argsort(-filled[shuffled], kind="stable")[: _OTHERS[0]]])


def _dealt(n_columns: int, most: int) -> np.ndarray:
    """The digest of each column. A digest has two columns or more, so that it gives neither."""
    return np.arange(n_columns) * min(max(n_columns // 2, 1), most) // max(n_columns, 1)


def _middle_and_spread(column: np.ndarray) -> tuple[float, float]:
    known = column[~np.isnan(column)]
    middle = float(np.median(known)) if len(known) else 0.0
    away = abs(known[known != middle] - middle)
    return middle, float(np.median(away)) if len(away) else 1.0


def _standard(block: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    return np.nan_to_num(np.arcsinh((block - centre) / spread))


def _bits(column: np.ndarray) -> np.ndarray:
    """Each value's information: by its frequency, or if it is alone, by the column's precision."""
    levels, level, counts = np.unique(column, return_inverse=True, return_counts=True)
    # Halved, since columns with few values often repeat each other.
    bits = np.log2(len(column) / counts) / 2
    known = ~np.isnan(levels)
    if known.sum() > 2:
        width = 2 * np.subtract(*np.quantile(levels[known], [0.75, 0.25]))
        precise = np.log2(width) - np.log2(np.diff(levels[known]).min())
        bits = np.where(known & (counts == 1), np.maximum(bits, precise), bits)
    return bits[level]


def _closeness(known: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Each new row's nearest known row, and its distance as a share of that row's own to the next.

    A row from the same population comes within a share s with a chance near s ** d. The last result
    is that d, estimated from the two nearest neighbours of known rows (Facco et al. 2017).
    """
    with importing():
        from sklearn.neighbors import NearestNeighbors

    index = NearestNeighbors().fit(known)

    def neighbours(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        found = index.kneighbors(rows, count, return_distance=False)
        # The search's own distances lose their last digits, which are those that matter here.
        return found, np.sort(np.linalg.norm(known[found] - rows[:, None], axis=2))

    nearest, distance = (part[:, 0] for part in neighbours(new, 1))
    _, first, second = neighbours(known[spaced(len(known), 500)], 3)[1].T
    dimensions = 1 / max(np.log(second / first).mean(), 1 / min(_MOST_DIMENSIONS, known.shape[1]))
    room = neighbours(known[nearest], 2)[1][:, 1].clip(max=np.median(first))
    return nearest, distance / room, max(dimensions, 1)


def _beyond_chance(chances: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    """The closest rows, if they are too many or too close for chance (Berk and Jones's test)."""
    best = np.ones(nearest.max() + 1)
    np.minimum.at(best, nearest, chances)
    chance = np.sort(best)[: len(chances)].clip(max=1 - 1e-9)
    share = np.arange(1, len(chance) + 1) / len(chances)
    rest = (1 - share) * np.log((1 - share).clip(1e-300) / (1 - chance))
    evidence = len(chances) * (share * np.log(share / chance) + rest) * (share > 2 * chance)
    is_beyond = evidence.max() > -np.log(_SIGNIFICANCE)
    return is_beyond & (chances <= chance[evidence.argmax()])
