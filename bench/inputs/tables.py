"""The labelled tables that every ranking and model is timed on, in memory and as files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import loadmat

from bench.harness import Options
from bench.inputs.networks import MODULE_GENES, encode_arguments, gene_sets
from bench.processes import isolated, python_process
from genesift.arrays import Matrix, is_sparse
from genesift.device import Device
from genesift.models.base import Split

NAMES = ("small", "genes", "tenfold", "dense", "multi-class")
AS_ENCODED = {"groups": "none", "scale": "none"}
"""The options with which a bare matrix is swept as a file of encoded genes is."""
ZEISEL_LABELS = {7: "zeisel_labels1", 48: "zeisel_labels2"}
_DENSE_SHAPES = {
    "small": (62, 2_000, 2),
    "dense": (7_000, 3_000, 2),
    "multi-class": (2_000, 5_000, 5),
}
_QUICK_SHAPE = (400, 300, 5)
_SUFFIXES = {"small": ".csv.gz", "dense": ".csv", "multi-class": ".parquet"}
_TENFOLD_FEATURES = 2_000
# The share of the study's genes that have a label, and the share of those in class 0.
_LABELLED, _RARE = 7_570 / 16_973, 729 / 7_570


@dataclass(frozen=True)
class Table:
    name: str
    X: Matrix
    y: np.ndarray
    test: np.ndarray
    """The test rows of the first of ten folds."""
    order: np.ndarray
    """The ranking on that fold's training rows."""

    def __str__(self) -> str:
        return "{} {:,} × {:,}".format(self.name, *self.X.shape)

    @property
    def largest(self) -> int:
        """The most features that models get; peers would need hours for all of `tenfold`."""
        return _TENFOLD_FEATURES if self.name == "tenfold" else self.X.shape[1]

    def step_ten(self) -> np.ndarray:
        return np.append(np.arange(10, self.largest, 10), self.largest)

    def split(self, device: Device = "cpu", *, balanced: bool = True) -> Split:
        train, n_classes = np.delete(np.arange(len(self.y)), self.test), int(self.y.max()) + 1
        return Split(self.X, self.y, train, self.test, self.order, n_classes, balanced, 0, device)


def table_names(options: Options) -> tuple[str, ...]:
    return ("genes", "multi-class") if options.quick else NAMES


def load_table(options: Options, name: str) -> Table:
    """It is built apart, so that this counts neither as a case's peak nor as its first call."""
    path = options.scratch / f"{name}-table.npz"
    if not path.exists():
        isolated(_save, options, name, path)
    with np.load(path) as stored:
        X = stored["X"] if "X" in stored else sparse.load_npz(path.with_suffix(".sparse.npz"))
        return Table(name, X, stored["y"], stored["test"], stored["order"])


def table_file(options: Options, table: Table) -> Path:
    """The table in a format that users would have it in."""
    if path := _real_file(options, table.name):
        return path
    path = options.scratch / f"{table.name}{_SUFFIXES.get(table.name, '.h5ad')}"
    if not path.exists():
        isolated(_write_file, options, table.name, path)
    return path


def dense_table(rows: int, columns: int, classes: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian float32 columns, of which one in twenty shifts with the class, and the classes."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) % classes
    X = rng.standard_normal((rows, columns), np.float32)
    informative = rng.choice(columns, max(1, columns // 20), replace=False)
    # The classes overlap at any width, and a few rows are enough to find the columns.
    spread = max(2 / len(informative) ** 0.5, 5 / rows**0.5)
    X[:, informative] += rng.normal(0, spread, (classes, len(informative)))[y]
    return X, y


def zeisel_cells(options: Options, n_classes: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Zeisel's log counts and the cells' types, if the real data hold them."""
    if options.data is None or not (path := options.data / "cohorts/zeisel_data.mat").exists():
        return None
    X, types = (loadmat(path.with_stem(s))[s] for s in (path.stem, ZEISEL_LABELS[n_classes]))
    return np.ascontiguousarray(X.T, np.float32), np.unique(types.ravel(), return_inverse=True)[1]


def read_labelled(path: Path) -> tuple[Matrix, np.ndarray]:
    # Imported here, so that generated inputs need no file readers.
    from genesift import read

    table = read(path)
    return table.values, pd.factorize(table.samples[table.label], sort=True)[0]


def _save(options: Options, name: str, path: Path) -> None:
    from sklearn.model_selection import StratifiedKFold

    from genesift import mrmr

    if real := _real_file(options, name):
        X, y = read_labelled(real)
    elif name in _DENSE_SHAPES:
        X, y = dense_table(*(_QUICK_SHAPE if options.quick else _DENSE_SHAPES[name]), seed=0)
    else:
        X, y = _gene_table(options, "study" if name == "genes" else name)
    train, test = next(StratifiedKFold(10, shuffle=True, random_state=0).split(y, y))
    arrays = {"y": y, "test": test, "order": mrmr(X[train], y[train], device="cpu").order}
    if is_sparse(X):
        sparse.save_npz(path.with_suffix(".sparse.npz"), X, compressed=False)
    np.savez(path, **arrays, **({} if is_sparse(X) else {"X": X}))


def _real_file(options: Options, name: str) -> Path | None:
    if options.data is None or name not in ("small", "genes"):
        return None
    if name == "small":
        return options.data / "tables" / "colon.csv.gz"
    if not (path := options.scratch / "genes.h5ad").exists():
        python_process("-m", "genesift", "encode", *encode_arguments(options.data), "--out", path)
    return path


def _gene_table(options: Options, network: str) -> tuple[sparse.csr_array, np.ndarray]:
    """Scores of some of the genes, whose labels go with their modules."""
    from genesift import enrichment_scores

    rng = np.random.default_rng(1)
    adjacency, members = gene_sets(options, network)
    n_genes = adjacency.shape[0]
    genes = np.sort(rng.choice(n_genes, round(n_genes * _LABELLED), replace=False))
    breadth = rng.normal(size=n_genes)[genes // MODULE_GENES] + rng.normal(0, 0.5, len(genes))
    y = (breadth > np.quantile(breadth, _RARE)).astype(np.int64)
    return enrichment_scores(adjacency[genes], members, device="cpu"), y


def _write_file(options: Options, name: str, path: Path) -> None:
    table = load_table(options, name)
    features = pd.Index([f"f{column}" for column in range(table.X.shape[1])], dtype=object)
    if is_sparse(table.X):
        import anndata

        ids = pd.Index([f"g{row}" for row in range(len(table.y))], dtype=object)
        rows = pd.DataFrame({"label": table.y}, ids)
        anndata.AnnData(table.X, rows, pd.DataFrame(index=features)).write_h5ad(path)
        return
    frame = pd.DataFrame(table.X, columns=features).assign(label=table.y)
    (frame.to_parquet if path.suffix == ".parquet" else frame.to_csv)(path, index=False)
