"""The files that lead up to a sweep, each reused while what it was made from is unchanged."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from genesift.execution.checkpoints import fingerprint
from genesift.io.files import file_hash
from genesift.io.streams import require_file
from genesift.notices import Notices
from genesift.options.base import Options, as_plain
from genesift.results.contents import SUMMARY, stage_files
from genesift.results.folder import publishing
from genesift.results.manifest import updating_manifest
from genesift.results.reuse import refusal

log = Notices(__name__)

STAMP_VERSION = 2
ALGORITHMS = {"label": 2, "encode": 2}
"""A stage's version rises whenever the same files and options may give another output."""


@dataclass
class Stages:
    """The stages of one run into the folder `out`, and the `seconds` of those that had work."""

    out: Path
    overwrite: bool
    seconds: dict[str, float] = field(default_factory=dict)

    def ensure(self, stage: str, options: Options, make: Callable[[Path], object]) -> Path:
        """The stage's output, which `make` writes to a given path unless it can be reused."""
        output, stamp = stage_files(stage)
        plain = as_plain(options, _content)
        source = fingerprint({name: plain[name] for name in sorted(options.changed())})
        wanted = [str(STAMP_VERSION), str(ALGORITHMS[stage]), source]
        if (self.out / output).exists() and (self.out / stamp).exists():
            found = (self.out / stamp).read_text().split()
            if found == wanted:
                log.info("%s: reused, since its inputs are unchanged", self.out / output)
                return self.out / output
            is_other = found[:1] == wanted[:1] and found[-1] != source
            if is_other and (self.out / SUMMARY).exists() and not self.overwrite:
                raise refusal(self.out, f"results from other files or settings for [{stage}]")
        start = time.perf_counter()
        with publishing(self.out, stage) as staged:
            make(staged / output)
            (staged / stamp).write_text(" ".join(wanted))
            # Were this run killed between the renames, the old stamp would vouch for a new file.
            with updating_manifest(self.out):
                (self.out / stamp).unlink(missing_ok=True)
        self.seconds[stage] = round(time.perf_counter() - start, 2)
        return self.out / output


def _content(path: Path) -> str:
    """Files are known by their hashes, so that data may move."""
    require_file(path)
    return file_hash(path)
