"""Find which features separate classes of genes or samples, and how well."""

from typing import TYPE_CHECKING

# Now, since it must see every later fork.
from genesift import forks  # noqa: F401
from genesift.imports import imported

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
    "SweepResult": "library.sweep",
    "IFSClassifier": "library.classifier",
    "panel": "library.panel",
    "Panel": "library.panel",
    "validate": "library.validation",
    "Validation": "library.validation",
    "load": "library.loading",
    "Saved": "library.loading",
    "differential_expression": "differential.analysis",
    "Contrast": "options.differential",
    "Degnet": "options.differential",
    "enrich": "features.gene_lists",
    "Annotations": "options.genes",
    "degnet": "library.degnet",
    "DegnetResult": "library.degnet",
    "cnn": "library.cnn",
    "CnnResult": "library.cnn",
    "Cnn": "options.cnn",
    "run": "commands.run",
    "demo": "commands.demo",
    "fetch": "commands.fetch",
    "doctor": "commands.doctor",
    "Ranking": "ranking.result",
    "Summary": "results.schema",
}

if TYPE_CHECKING:
    from genesift.commands.demo import demo as demo
    from genesift.commands.doctor import doctor as doctor
    from genesift.commands.fetch import fetch as fetch
    from genesift.commands.run import run as run
    from genesift.data.dataset import Dataset as Dataset
    from genesift.data.reading import read as read
    from genesift.differential.analysis import differential_expression as differential_expression
    from genesift.errors import InputError as InputError
    from genesift.features.enrichment import enrichment_scores as enrichment_scores
    from genesift.features.gene_lists import enrich as enrich
    from genesift.library.classifier import IFSClassifier as IFSClassifier
    from genesift.library.cnn import CnnResult as CnnResult
    from genesift.library.cnn import cnn as cnn
    from genesift.library.degnet import DegnetResult as DegnetResult
    from genesift.library.degnet import degnet as degnet
    from genesift.library.encoding import encode as encode
    from genesift.library.labels import label as label
    from genesift.library.loading import Saved as Saved
    from genesift.library.loading import load as load
    from genesift.library.panel import Panel as Panel
    from genesift.library.panel import panel as panel
    from genesift.library.sweep import SweepResult as SweepResult
    from genesift.library.sweep import ifs as ifs
    from genesift.library.validation import Validation as Validation
    from genesift.library.validation import validate as validate
    from genesift.options.cnn import Cnn as Cnn
    from genesift.options.differential import Contrast as Contrast
    from genesift.options.differential import Degnet as Degnet
    from genesift.options.genes import Annotations as Annotations
    from genesift.ranking.forward import forward as forward
    from genesift.ranking.information import mutual_information as mutual_information
    from genesift.ranking.mrmr import mrmr as mrmr
    from genesift.ranking.registry import rank as rank
    from genesift.ranking.result import Ranking as Ranking
    from genesift.ranking.selector import MRMRSelector as MRMRSelector
    from genesift.results.schema import Summary as Summary
else:
    __all__ = list(_EXPORTS)

    def __getattr__(name: str) -> object:
        if name not in _EXPORTS:
            raise AttributeError(f"module 'genesift' has no attribute {name!r}")
        # Several libraries add warnings filters when they are imported.
        with imported("genesift.host").kept_filters():
            globals()[name] = getattr(imported(f"genesift.{_EXPORTS[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
