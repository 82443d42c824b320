"""Opening a results folder."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from genesift.errors import InputError, require_choice
from genesift.imports import importing
from genesift.library.predicting import Predicting
from genesift.library.result import Origin
from genesift.models.fitted import Fitted
from genesift.results.contents import SUMMARY, saved_models
from genesift.results.schema import Summary
from genesift.results.summary import read_summary

if TYPE_CHECKING:
    from genesift.studies.cnn.model import HeatmapModel


def load(folder: str | Path) -> "Saved":
    """Open the results of any study, from a command or from `save`. This runs no code from them.

    Parameters
    ----------
    folder : str or Path

    Returns
    -------
    Saved
        It predicts, summarises, draws and saves as the result that wrote the folder did.
    """
    folder = Path(folder).expanduser()
    summary = read_summary(folder)
    return Saved(folder.absolute(), Origin(known=summary, notices=summary.get("notices", [])))


@dataclass(frozen=True, eq=False, repr=False)
class Saved(Predicting):
    """The results in a folder. Its models and tables are read when they are first used.

    Attributes
    ----------
    folder : Path
    study : {"sweep", "panel", "validation", "degnet", "cnn"}
    """

    folder: Path
    origin: Origin

    @property
    def study(self) -> str:  # type: ignore[override]
        return self.origin.known["study"]

    def _unchanged_folder(self) -> Path:
        """Files that are read late must still be those that the summary describes."""
        if read_summary(self.folder) != self.origin.known:
            raise InputError(f"{self.folder}: was written again since it was loaded; load it again")
        return self.folder

    @cached_property
    def fitted(self) -> Mapping[str, "Fitted | HeatmapModel"]:
        if not (paths := saved_models(self.origin.known)):
            raise InputError(f"{self.folder}: the {self.study} study keeps no model")
        return _Models(self, paths)

    def table(self, name: str) -> pd.DataFrame:
        """Read one of the folder's tables.

        Parameters
        ----------
        name : str
            Such as "ranking", for ranking.tsv.

        Returns
        -------
        DataFrame
        """
        with importing():
            from genesift.report.folder import read_tsv

        tables = (file.removesuffix(".tsv") for file in self._files() if file.endswith(".tsv"))
        require_choice("table", name, tables)
        return read_tsv(self.folder / f"{name}.tsv")

    def summary(self) -> Summary:
        kept = {key: value for key, value in self.origin.known.items() if key != "files"}
        return cast(Summary, deepcopy(kept))

    def _files(self) -> list[str]:
        from genesift.results.manifest import read_manifest

        entries = read_manifest(self._unchanged_folder()).items()
        return [name for name, entry in entries if entry.part == "results" and name != SUMMARY]

    def _findings(self) -> dict[str, Any]:
        return {}

    def _saved_models(self) -> Iterable[str]:
        return saved_models(self.origin.known)

    def _write(self, folder: Path) -> None:
        for name in self._files():
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(self.folder / name, folder / name)

    @contextmanager
    def _on_disk(self) -> Iterator[Path]:
        yield self._unchanged_folder()

    def __repr__(self) -> str:
        return f"Saved({self.study} in {str(self.folder)!r})"


class _Models(Mapping[str, Any]):
    def __init__(self, saved: Saved, paths: Mapping[str, str]) -> None:
        self._saved, self._paths = saved, paths
        self._read: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if not self._saved.origin.known["models"][name].get("saved", True):
            raise InputError(
                f"{self._saved.folder}: model {name!r} is absent: it was your own estimator, which "
                "could only be saved as code. Predict from the result in memory, or name another"
            )
        if name not in self._read:
            path = self._saved._unchanged_folder() / self._paths[name]
            self._read[name] = _heatmap_model(path) if path.name == "cnn.h5" else Fitted.load(path)
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def _heatmap_model(path: Path) -> "HeatmapModel":
    # Imported here, since it starts JAX.
    with importing():
        from genesift.studies.cnn.model import HeatmapModel

    return HeatmapModel.load(path)
