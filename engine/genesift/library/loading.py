"""Opening a results folder."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from genesift.errors import InputError, require_choice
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
    return Saved(folder, Origin(known=summary, notices=summary.get("notices", [])))


@dataclass(frozen=True, eq=False, repr=False)
class Saved(Predicting):
    """The results in a folder. Its models and tables are read when they are first used."""

    folder: Path
    origin: Origin

    @cached_property
    def fitted(self) -> Mapping[str, "Fitted | HeatmapModel"]:
        summary = self.origin.known
        if not (paths := saved_models(summary)):
            raise InputError(f"{self.folder}: the {summary['study']} study keeps no model")
        return _Models(self.folder, paths, summary["models"])

    def table(self, name: str) -> pd.DataFrame:
        """One of the folder's tables by name, such as `"ranking"` for ranking.tsv."""
        from genesift.report.folder import read_tsv

        tables = (file.removesuffix(".tsv") for file in self._files() if file.endswith(".tsv"))
        require_choice("table", name, tables)
        return read_tsv(self.folder / f"{name}.tsv")

    def summary(self) -> Summary:
        return deepcopy({key: value for key, value in self.origin.known.items() if key != "files"})

    def _files(self) -> list[str]:
        from genesift.results.manifest import read_manifest

        entries = read_manifest(self.folder).items()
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
        yield self.folder

    def __repr__(self) -> str:
        return f"Saved({self.origin.known['study']} in {str(self.folder)!r})"


class _Models(Mapping[str, Any]):
    def __init__(self, folder: Path, paths: Mapping[str, str], entries: Mapping[str, Any]) -> None:
        self._folder, self._paths, self._entries = folder, paths, entries
        self._read: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        path = self._folder / self._paths[name]
        if not self._entries[name].get("saved", True):
            raise InputError(
                f"{self._folder}: model {name!r} is absent: it was your own estimator, which could "
                "only be saved as code. Predict from the result in memory, or name another model"
            )
        if name not in self._read:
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
    from genesift.studies.cnn.model import HeatmapModel

    return HeatmapModel.load(path)
