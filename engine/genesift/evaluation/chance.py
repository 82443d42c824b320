"""What guessing scores."""

import numpy as np


def chance_score(metric: str, counts: np.ndarray, positive: int | None, majority: float) -> float:
    """The best that a metric gets without a look at any feature.

    Parameters
    ----------
    metric : str
    counts : ndarray of shape (n_classes,)
        The rows of each class.
    positive : int or None
        The positive class's code.
    majority : float
        The metric of always naming the commonest class.
    """
    shares, even = counts / counts.sum(), 1 / np.count_nonzero(counts)
    # On the F1 scores, guessing in proportion or always "positive" beats the commonest class.
    guessed = {"f1": even, "macro_f1": even, "weighted_f1": shares @ shares}
    if positive is not None:
        guessed["f1"] = 2 * shares[positive] / (1 + shares[positive])
    return float(max(guessed.get(metric, majority), majority))
