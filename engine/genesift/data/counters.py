"""Telling from their values which columns number rows or subjects, whatever they are called."""

from math import lgamma, log

import numpy as np

from genesift.arrays import Matrix, column_blocks, dense, is_sparse, quantiles, spaced

_FALSE_ALARM = 1e-3
"""The chance, over a whole table, that measurements look like a counter by accident."""


def find_counters(values: Matrix, codes: np.ndarray | None = None) -> np.ndarray:
    """Find the columns of whole numbers that behave as counters and ids do.

    Parameters
    ----------
    values : matrix of shape (n_samples, n_features)
        May hold NaN.
    codes : ndarray of shape (n_samples,), optional
        Each row's class.

    Returns
    -------
    ndarray of int
        Their positions.
    """
    n_rows, n_columns = values.shape
    first = dense(values[spaced(n_rows, 16)])
    is_whole = ~(np.floor(first) < first).any(axis=0)
    # An id is zero for one subject at most, and takes more values than a genotype.
    ordered = np.sort(first, axis=0)
    is_varied = (ordered[1:] > ordered[:-1]).sum(axis=0) >= 4
    columns = np.flatnonzero(is_whole & is_varied & ((first == 0).mean(axis=0) < 0.4))
    stands_out = n_columns >= 5 and len(columns) <= 0.2 * n_columns
    verdicts = np.zeros(len(columns), bool)
    if len(columns):
        chosen = values[:, columns] if is_sparse(values) or len(columns) < n_columns else values
        # The more columns there are, the likelier an accident; but ids tend to come first.
        surprise = np.where(columns < 2, 0, log(len(columns))) - log(_FALSE_ALARM)
        is_apart = (columns == 0) | (len(columns) < n_columns / 2)
        for span, cells in column_blocks(chosen):
            verdicts[span] = _judge(cells, surprise[span], is_apart[span])
            if stands_out:
                verdicts[span] |= [_is_serial(column, codes) for column in cells.T]
    counters = columns[verdicts]
    # In a table of ranks, every column looks like this.
    is_common = len(counters) == n_columns or len(counters) > max(5, 0.2 * n_columns)
    return counters[:0] if is_common else counters


def _is_serial(column: np.ndarray, codes: np.ndarray | None) -> bool:
    """Whether whole numbers among other values were handed out, and not measured.

    Such numbers hardly repeat. They spread evenly, where measurements thin out to either side,
    or they were handed out class by class.
    """
    order = np.argsort(column)[: np.count_nonzero(~np.isnan(column))]
    numbers = column[order]
    if len(order) < max(10, 0.8 * len(column)) or numbers[0] < 0 or (numbers % 1).any():
        return False
    steps = np.diff(numbers)
    if np.count_nonzero(steps) + 1 < 0.95 * len(order) or numbers[-1] >= 1e19:
        return False
    first, third = np.quantile(numbers, [0.25, 0.75])
    is_even = third - first >= 0.42 * (numbers[-1] - numbers[0])
    if codes is None:
        return bool(is_even and numbers[-1] >= 1000)
    borders = np.flatnonzero(np.diff(codes[order]))
    is_by_class = 0 < len(borders) <= codes.max()
    if numbers[-1] >= 1000:
        return bool(is_even or is_by_class)
    # A perfect marker leaves room between the classes.
    return bool(is_by_class and steps.all() and steps[borders].max() <= 5 * steps.mean())


def _judge(cells: np.ndarray, surprise: np.ndarray, is_apart: np.ndarray) -> np.ndarray:
    """Which columns are counters. `surprise` is in nats."""
    columns = np.ascontiguousarray(cells.T)
    ordered = np.sort(columns, axis=1)
    n_known = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1), 1)
    least, greatest = ordered[:, 0], ordered[np.arange(len(ordered)), n_known - 1]
    n_distinct = 1 + np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1)
    density = n_distinct / np.maximum(greatest - least + 1.0, 1)
    is_possible = (n_known >= 0.8 * len(cells)) & (least >= 0) & (greatest < 1e19)
    is_possible &= ~(np.floor(ordered) < ordered).any(axis=1)

    # Measurements in so narrow a range would repeat: the birthday problem.
    is_distinct = n_distinct == n_known
    is_packed = is_distinct & (n_known * (density / 2 + density**2 / 6 + density**3 / 3) > surprise)
    steps = np.diff(ordered, axis=1)
    n_usual = np.count_nonzero(steps == quantiles(steps.T, [0.5]).T, axis=1)
    is_stepped = is_distinct & (n_usual >= 0.7 * n_known) & (n_usual > surprise + 3)

    rises = np.count_nonzero(columns[:, 1:] > columns[:, :-1], axis=1)
    falls = np.count_nonzero(columns[:, 1:] < columns[:, :-1], axis=1)
    onward, back = np.maximum(rises, falls), np.minimum(rises, falls)
    is_unlikely = lgamma(len(cells) + 1) - back * log(len(cells)) * 2 - log(2) > surprise
    is_unlikely |= is_apart & (density == 1) & (back == 0) & is_distinct
    is_running = (onward >= 0.85 * (len(cells) - 1)) & is_unlikely & (is_apart | (density > 0.1))

    # Subjects that are numbered as they come, each with a few rows.
    is_numbered = ((least <= 1) | (least >= 100)) & (density >= 0.6) & (n_distinct >= 12)
    is_subject = is_numbered & (back == 0) & is_apart
    return is_possible & (is_packed | is_stepped | is_running | is_subject)
