"""Other libraries' ways to choose k features.

Each takes scaled training rows, their classes and ascending sizes, and gives each size's columns.
"""

import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec

import numpy as np
from scipy import sparse
from sklearn.utils.class_weight import compute_sample_weight

from genesift.arrays import Matrix, dense, is_sparse
from genesift_kernels.threads import thread_count

Selector = Callable[[Matrix, np.ndarray, Sequence[int]], list[np.ndarray]]
_MOST_FITS = 30


def installed() -> dict[str, Selector]:
    """The peers that can run here, by name."""
    needs = {
        "L1": (_l1, "sklearn"),
        "LightGBM": (_lightgbm, "lightgbm"),
        "abess": (_abess, "abess"),
        "scanpy": (_scanpy, "scanpy"),
    }
    return {name: peer for name, (peer, library) in needs.items() if find_spec(library)}


def _tops(weights: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
    return [np.argsort(-weights, kind="stable")[:size] for size in sizes]


def _l1(X: Matrix, y: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
    """Scikit-learn's L1 path, with warm starts: the penalty is halved until enough are in."""
    from sklearn.linear_model import LogisticRegression

    X, codes = X.tocsc() if is_sparse(X) else X, np.unique(y)
    residuals = compute_sample_weight("balanced", y) * ((y == codes[:, None]) - 1 / len(codes))
    # Above this, every coefficient is zero.
    alpha = float(np.abs(X.T @ residuals.T).max())
    model = LogisticRegression(l1_ratio=1, class_weight="balanced", tol=1e-3, warm_start=True)
    chosen: list[np.ndarray] = []
    for _ in range(_MOST_FITS):
        alpha /= 2
        weights = np.abs(dense(model.set_params(alpha=alpha).fit(X, y).coef_)).sum(axis=0)
        reached = [size for size in sizes[len(chosen) :] if size <= np.count_nonzero(weights)]
        chosen += _tops(weights, reached)
        if len(chosen) == len(sizes):
            break
    return chosen + _tops(weights, sizes[len(chosen) :])


def _lightgbm(X: Matrix, y: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
    """By gain, with leaves small enough for a small table to be split."""
    from lightgbm import LGBMClassifier

    model = LGBMClassifier(
        class_weight="balanced",
        importance_type="gain",
        min_child_samples=min(20, 1 + len(y) // 20),
        colsample_bytree=0.3,
        n_jobs=thread_count(),
        random_state=0,
        verbose=-1,
    )
    return _tops(
        model.fit(sparse.csr_matrix(X) if is_sparse(X) else X, y).feature_importances_, sizes
    )


def _abess(X: Matrix, y: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
    """The best subset of each size, with a light ridge, without which separable classes diverge."""
    from abess.linear import LogisticRegression, MultinomialRegression

    y, weights = np.unique(y, return_inverse=True)[1], compute_sample_weight("balanced", y)
    X = sparse.coo_matrix(X) if is_sparse(X) else X
    kind = MultinomialRegression if y.max() > 1 else LogisticRegression
    chosen = []
    for size in sizes:
        model = kind(support_size=[size], alpha=[np.sqrt(len(y))], thread=thread_count())
        coefficients = np.abs(dense(model.fit(X, y, sample_weight=weights).coef_))
        chosen += _tops(coefficients.reshape(X.shape[1], -1).sum(axis=1), [size])
    return chosen


def _scanpy(X: Matrix, y: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
    """Wilcoxon's test of each class against the rest. The classes take turns to name a marker."""
    import anndata
    import pandas as pd
    import scanpy

    classes = [str(code) for code in np.flatnonzero(np.bincount(y) > 1)]
    with warnings.catch_warnings(action="ignore"):
        cells = anndata.AnnData(X)
        cells.obs["class"] = pd.Categorical(y.astype(str))
        scanpy.tl.rank_genes_groups(
            cells, "class", groups=classes, method="wilcoxon", tie_correct=True, n_genes=sizes[-1]
        )
    markers = pd.DataFrame(cells.uns["rank_genes_groups"]["names"]).to_numpy()
    return [pd.unique(markers.ravel().astype(int))[:size] for size in sizes]
