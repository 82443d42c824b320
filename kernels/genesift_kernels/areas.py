"""Areas under the ROC and precision-recall curves, for many weightings of the rows at once."""

import numpy as np

from genesift_kernels.compiling import compiled


def areas(scores: np.ndarray, is_inside: np.ndarray, weights: np.ndarray, roc: bool) -> np.ndarray:
    """The area under one curve for each weighting. Tied scores are one threshold.

    Parameters
    ----------
    scores : ndarray of shape (n_rows,)
        Higher for rows that are more likely inside the class.
    is_inside : ndarray of bool, of shape (n_rows,)
    weights : ndarray of uint8, of shape (n_rows, n_weightings)
    roc : bool
        The ROC curve's area, or else average precision.

    Returns
    -------
    ndarray of shape (n_weightings,)
        NaN where the area is undefined, for want of rows inside or outside the class.
    """
    order = np.argsort(scores)[::-1].copy()
    return _areas(order, scores[order], is_inside[order], weights, roc)


@compiled
def _areas(
    order: np.ndarray, scores: np.ndarray, is_inside: np.ndarray, weights: np.ndarray, roc: bool
) -> np.ndarray:
    n_lanes = weights.shape[1]
    counts, before = np.zeros((2, n_lanes), np.int32), np.zeros((2, n_lanes), np.int32)
    area, start = np.zeros(n_lanes), 0
    while start < len(order):
        stop, has_hits = start + 1, is_inside[start]
        while stop < len(order) and scores[stop] == scores[start]:
            has_hits |= is_inside[stop]
            stop += 1
        if has_hits:
            for lane in range(n_lanes):
                before[0, lane], before[1, lane] = counts[0, lane], counts[1, lane]
        for place in range(start, stop):
            side, row = np.uint64(is_inside[place]), np.uint64(order[place])
            for lane in range(n_lanes):
                counts[side, lane] += weights[row, lane]
        if has_hits and roc:
            for lane in range(n_lanes):
                outranked_by = np.float64(np.int32(counts[0, lane] + before[0, lane]))
                area[lane] += np.int32(counts[1, lane] - before[1, lane]) * outranked_by
        elif has_hits:
            for lane in range(n_lanes):
                called = np.float64(np.int32(max(counts[0, lane] + counts[1, lane], 1)))
                gained = np.float64(np.int32(counts[1, lane] - before[1, lane]))
                area[lane] += gained * counts[1, lane] / called
        start = stop
    for lane in range(n_lanes):
        area[lane] /= counts[1, lane]
        if roc:
            area[lane] = 1 - area[lane] / (2.0 * counts[0, lane])
    return area
