import ast
import configparser
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    *(
        "cli",
        "commands",
        "library",
        "report",
        "studies",
        "sweep",
        "execution",
        "results",
        "evaluation",
    ),
    *("models", "ranking", "features", "differential", "data", "io", "host", "options"),
]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def modules_after(code):
    listing = f"import sys\ntry:\n {code}\nfinally:\n print(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run(
            [sys.executable, "-c", listing], capture_output=True, text=True, check=True
        ).stderr.split()
    )


def test_imports_point_down():
    for path in (ROOT / "engine/genesift").rglob("*.py"):
        place = path.relative_to(ROOT / "engine/genesift").parts[0].removesuffix(".py")
        if place not in ("__init__", "__main__"):
            above = LAYERS[: LAYERS.index(place)] if place in LAYERS else LAYERS
            prefixes = tuple(f"genesift.{layer}." for layer in above)
            assert not [name for name in imported(path) if name.startswith(prefixes)], path


def test_kernels_know_nothing_of_the_engine():
    for path in (ROOT / "kernels").rglob("*.py"):
        assert "genesift" not in {name.partition(".")[0] for name in imported(path)}, path


def test_every_package_is_installed():
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg")
    found = {
        ".".join(path.parent.relative_to(ROOT / source).parts)
        for source in ("engine", "kernels")
        for path in (ROOT / source).rglob("__init__.py")
    }
    assert found | {"genesift.configs"} == set(config["options"]["packages"].split())


def test_help_imports_no_numeric_library():
    loaded = modules_after("from genesift.cli import app; app(['sweep', '--help'])")
    assert "typer" in loaded
    assert not loaded & {"jax", "numba", "numpy", "pandas"}


def test_the_library_imports_without_the_file_and_cluster_libraries():
    loaded = modules_after(
        "import genesift.models.neural.lstm; from genesift import enrichment_scores, ifs, mrmr"
    )
    assert "genesift.library.sweep" in loaded
    assert not loaded & {"anndata", "dask", "typer", "pydantic", "cupy", "matplotlib"}
