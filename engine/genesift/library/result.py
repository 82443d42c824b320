"""What the result of every study can do: summarise, save, draw and show itself."""

from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from genesift.errors import listing
from genesift.host import entry_point
from genesift.imports import importing
from genesift.io.files import provenance
from genesift.library.overview import MAIN_FIGURES, overview
from genesift.notices import Notices
from genesift.results.contents import SUMMARY, all_files
from genesift.results.schema import Summary
from genesift.results.summary import complete_summary, write_summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = Notices(__name__)

_INCIDENTAL = ("seconds", "device", "versions", "files", "notices")


@dataclass(frozen=True)
class Origin:
    """Where a result came from."""

    files: Mapping[str, Path] = field(default_factory=dict)
    """The files that were read, by role."""
    known: Mapping[str, Any] = field(default_factory=dict)
    """What its summary holds beside the findings, such as `settings`, `data` and `inputs`."""
    notices: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, files: Mapping[str, Path], notices: list[str], **known: Any) -> "Origin":
        """An origin whose `files` are hashed now, while they are still what was read."""
        return cls(files, {**known, "inputs": provenance(files)}, notices)


class Result(ABC):
    """The result of a study."""

    study: ClassVar[str]
    """The command that gives it."""
    origin: Origin

    def overview(self) -> pd.DataFrame:
        """A short table: a panel's features, or else each model's headline figures."""
        return overview(self.summary())

    @abstractmethod
    def _findings(self) -> dict[str, Any]:
        """The study's own part of the summary."""

    @abstractmethod
    def _write(self, folder: Path) -> None:
        """Write the study's files, all but the summary and the report, into an empty folder."""

    def _saved_models(self) -> Iterable[str]:
        return ()

    @property
    def notices(self) -> list[str]:
        """What the command would have printed while it worked, in order."""
        return self.origin.notices

    def noting(self, notices: list[str], **known: Any) -> Self:
        """This result as part of a larger job, with that job's notices and more for the summary."""
        notices = [*known.pop("earlier_notices", ()), *notices]
        origin = Origin(self.origin.files, {**self.origin.known, **known}, notices)
        return replace(self, origin=origin)  # type: ignore[type-var]

    def summary(self) -> Summary:
        """The content of `summary.json`, as plain values that `json.dumps` takes."""
        known, found = self.origin.known, self._findings()
        content = {**known, **found, "notices": self.notices}
        if "seconds" in known:  # those of earlier stages
            content["seconds"] = {**known["seconds"], **found.get("seconds", {})}
        return complete_summary(self.study, content)

    @entry_point
    def save(self, folder: str | Path, *, overwrite: bool = False) -> Path:
        """Write the results folder that the command would, with its report.

        Parameters
        ----------
        folder : str or Path
            It is created if need be. Files in it that genesift did not write are never touched.
        overwrite : bool
            Whether other results in it may be replaced.

        Returns
        -------
        Path
            The report's page.
        """
        with importing():
            from genesift.report.page import write_report
            from genesift.results.folder import claimed, publishing, require_room

        folder, summary = Path(folder).expanduser(), self.summary()
        rankers = summary.get("settings", {}).get("rankers", ())
        outputs = all_files(summary["study"], self._saved_models(), rankers)
        require_room(folder, outputs, self.origin.files.values())
        with claimed(folder):
            if not overwrite:
                _require_same(folder, summary)
            with publishing(folder, "results") as staged:
                self._write(staged)
                write_summary(staged, summary)
            entries = summary["models"].items()
            if absent := [name for name, entry in entries if not entry.get("saved", True)]:
                log.warning(f"{folder}: holds the scores of {listing(absent)}, but not the model")
            return write_report(folder)

    @entry_point
    def figures(self) -> dict[str, "Figure"]:
        """The report's figures by name, as new Matplotlib figures that pyplot does not hold."""
        with importing():
            from genesift.report.page import draw_figures

        with self._on_disk() as folder:
            return draw_figures(folder)

    @contextmanager
    def _on_disk(self) -> Iterator[Path]:
        """Figures are drawn from a results folder alone."""
        with TemporaryDirectory(prefix="genesift-") as scratch:
            self._write(Path(scratch))
            write_summary(Path(scratch), self.summary())
            yield Path(scratch)

    @entry_point
    def _repr_html_(self) -> str:
        with importing():
            from genesift.report.page import draw_picture

        name = MAIN_FIGURES.get(self.summary()["study"], "")
        with self._on_disk() as folder:
            picture = b64encode(draw_picture(folder, name)).decode()
        table = self.overview().to_html(float_format="{:.3f}".format, max_rows=20, na_rep="")
        image = f'<img alt="The main figure" src="data:image/svg+xml;base64,{picture}">'
        return f"<p>{escape(repr(self))}</p>{table}{image}"


def _require_same(folder: Path, summary: Mapping[str, Any]) -> None:
    from genesift.results.reuse import earlier_results, refusal

    if earlier := earlier_results(folder, summary["study"], {}, ()):
        keys = (earlier.keys() | summary.keys()).difference(_INCIDENTAL)
        if any(earlier.get(key) != summary.get(key) for key in keys):
            raise refusal(folder, f"other results in {SUMMARY}")
