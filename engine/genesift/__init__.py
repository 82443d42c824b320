"""Find which features separate classes of genes or samples, and how well."""

from importlib import import_module
from typing import Any

# Now, since it must see every later fork.
from genesift import forks  # noqa: F401

__version__ = "0.2.0"

# Imported on first use, so that the command line starts without JAX or Numba.
_EXPORTS = {
    "InputError": "errors",
    "read": "data.reading",
    "Dataset": "data.dataset",
    "label": "library.labels",
    "encode": "library.encoding",
    "enrichment_scores": "features.enrichment",
    "mutual_information": "ranking.information",
    "rank": "ranking.registry",
    "mrmr": "ranking.mrmr",
    "forward": "ranking.forward",
    "MRMRSelector": "ranking.selector",
    "ifs": "library.sweep",
    "IFSClassifier": "library.classifier",
    "panel": "library.panel",
    "validate": "library.validation",
    "load": "library.loading",
    "differential_expression": "differential.analysis",
    "Contrast": "options.differential",
    "enrich": "features.gene_lists",
    "Annotations": "options.genes",
    "degnet": "library.degnet",
    "Degnet": "options.differential",
    "cnn": "library.cnn",
    "Cnn": "options.cnn",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'genesift' has no attribute {name!r}")
    return getattr(import_module(f"genesift.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
