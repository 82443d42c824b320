"""What is installed, which devices run, and whether their kernels give the right answers."""

import platform
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import distributions

import numpy as np
from scipy import stats
from sklearn.metrics import mutual_info_score

from genesift import __version__
from genesift.device import Device, DeviceChoice, namespace, resolve_device
from genesift.features.enrichment import enrichment_scores
from genesift.imports import importing
from genesift.ranking.mrmr import mrmr
from genesift_kernels.device import free_memory
from genesift_kernels.threads import thread_count

TOLERANCE = 1e-6

LIBRARIES = {
    "core": ("numpy", "scipy", "pandas", "numba", "scikit-learn", "jax", "flax", "anndata", "dask"),
    "CUDA": ("cupy", "jax-cuda12-plugin", "jax-cuda13-plugin"),
    "RAPIDS": ("cudf", "cuml", "dask-cuda"),
    "fold changes": ("pydeseq2", "edgepython", "pylimma"),
}


@dataclass(frozen=True)
class Finding:
    """One line of `doctor`. It is not `sound` if a device failed or gave a wrong answer."""

    topic: str
    text: str
    sound: bool = True


def doctor(device: DeviceChoice = "auto") -> list[Finding]:
    """Describe the installation, and test the CPU's kernels and, where one is used, the GPU's.

    Parameters
    ----------
    device : {"auto", "cpu", "gpu"}

    Returns
    -------
    list of Finding
    """
    where = resolve_device(device)
    system = f"{__version__}, Python {platform.python_version()}, {platform.platform()}"
    findings = [
        Finding("genesift", system),
        *_libraries(),
        _attempt("kernels run on", lambda: _kernel_device(where)),
        _attempt("JAX runs on", lambda: _jax_device(where)),
        _attempt("CPU scores", _check_cpu_scores),
        _attempt("CPU mRMR", _check_cpu_ranking),
    ]
    if where == "gpu":
        findings += [
            _attempt("GPU scores", _check_gpu_scores),
            _attempt("GPU mRMR", _check_gpu_ranking),
        ]
    return findings


def _attempt(topic: str, check: Callable[[], str]) -> Finding:
    # A broken driver or compiler can raise anything, and that is the finding.
    try:
        return Finding(topic, check())
    except Exception as error:
        return Finding(topic, f"FAILED: {str(error) or type(error).__name__}", sound=False)


def _libraries() -> list[Finding]:
    installed = {
        str(package.name).lower().replace("_", "-"): package.version for package in distributions()
    }
    findings = []
    for topic, wanted in LIBRARIES.items():
        # CUDA builds carry a suffix, as in cupy-cuda13x and cudf-cu13.
        found = [
            f"{name} {version}"
            for name, version in sorted(installed.items())
            if re.sub(r"-cu(da)?\d+x?$", "", name) in wanted
        ]
        findings.append(Finding(topic, ", ".join(found) or "not installed"))
    return findings


def _kernel_device(device: Device) -> str:
    if device == "cpu":
        return f"cpu, {thread_count()} threads"
    xp = namespace(device)
    name = xp.cuda.runtime.getDeviceProperties(xp.cuda.Device().id)["name"].decode()
    return f"gpu, {name}, {free_memory(xp) / 1e9:.1f} GB free"


def _jax_device(device: Device) -> str:
    # Imported here, so that a JAX that cannot load is a finding too.
    with importing():
        from genesift.models.neural.programs import jax_device

    kind = jax_device(device).device_kind
    return "cpu" if device == "cpu" else f"gpu, {kind}"


def _gene_sets(terms: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    neighbours = rng.random((12, 300)) < rng.random((12, 1))
    members = rng.random((300, terms)) < rng.random(terms) ** 4
    # Terms that equal a neighbourhood reach the far tail.
    members[:, :12] = neighbours.T
    return neighbours, members


def _table() -> tuple[np.ndarray, np.ndarray]:
    """Three-state columns, from nearly empty to full."""
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(500, 70)) * (rng.random((500, 70)) < np.linspace(0.02, 1, 70))
    return X, (X[:, -5:].sum(1) + rng.integers(3, size=500)) // 4


def _require_close(found: np.ndarray, expected: np.ndarray, reference: str) -> str:
    error = np.max(np.abs(found - expected) / np.maximum(np.abs(expected), 1))
    if not error <= TOLERANCE:
        raise RuntimeError(f"values differ from {reference} by {error:.2g}")
    return f"values agree with {reference}"


def _check_cpu_scores() -> str:
    neighbours, members = _gene_sets(terms=40)
    overlaps, degrees = neighbours.astype(int) @ members, neighbours.sum(1, keepdims=True)
    expected = -np.log10(stats.hypergeom.sf(overlaps - 1, len(members), members.sum(0), degrees))
    found = enrichment_scores(neighbours, members, device="cpu").toarray()
    return _require_close(found, expected, "SciPy's")


def _check_cpu_ranking() -> str:
    X, y = _table()
    ranking = mrmr(X, y, device="cpu")
    expected = np.array([mutual_info_score(X[:, column], y) for column in ranking.order])
    return _require_close(ranking.relevance, expected / np.log(2), "scikit-learn's")


def _check_gpu_scores() -> str:
    # Wide enough to fill more than one tile of shared memory.
    sets = _gene_sets(terms=9_000)
    found = enrichment_scores(*sets, device="gpu").toarray()
    return _require_close(found, enrichment_scores(*sets, device="cpu").toarray(), "the CPU's")


def _check_gpu_ranking() -> str:
    found, expected = mrmr(*_table(), device="gpu"), mrmr(*_table(), device="cpu")
    if not np.array_equal(found.order, expected.order):
        raise RuntimeError("the order differs from the CPU's")
    return "order and " + _require_close(found.score, expected.score, "the CPU's")
