"""A whole study from its config, reusing each stage while its inputs are unchanged."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from genesift.commands.config import ExpressionConfig, SweepConfig
from genesift.commands.encode import encode
from genesift.commands.fetch import fetch
from genesift.commands.label import label_genes
from genesift.commands.settings import as_plain
from genesift.commands.sweep import sweep_table
from genesift.device import resolve_device
from genesift.errors import InputError
from genesift.execution.checkpoints import fingerprint
from genesift.io.files import file_hash, replacing
from genesift.io.streams import require_file
from genesift.options.genes import Sources
from genesift.options.sweep import Compute
from genesift.progress import Progress, silent
from genesift.results.folder import claimed, refusal
from genesift.results.summary import SUMMARY

log = logging.getLogger(__name__)

_STAMP_VERSION = 1


@dataclass
class _Stages:
    """The files that lead up to a sweep, each beside a stamp of what it was made from."""

    out: Path
    overwrite: bool
    seconds: dict[str, float] = field(default_factory=dict)

    def ensure(self, stage: str, name: str, settings: Any, make: Callable[[Path], object]) -> Path:
        target = self.out / "stages" / name
        stamp = target.with_suffix(".stamp")
        wanted = f"{_STAMP_VERSION} {fingerprint(as_plain(settings, _content))}"
        if target.exists() and stamp.exists():
            if stamp.read_text() == wanted:
                log.info("%s: reused, since its inputs are unchanged", target)
                return target
            if (self.out / SUMMARY).exists() and not self.overwrite:
                raise refusal(self.out, f"results from other files or settings for [{stage}]")
            # Neither the old inputs nor the new may be taken to match a half-replaced pair.
            stamp.write_text("")
        start = time.perf_counter()
        make(target)
        with replacing(stamp) as written:
            written.write_text(wanted)
        self.seconds[stage] = round(time.perf_counter() - start, 2)
        return target


def _content(path: Path) -> str:
    """Files are known by their hashes, so that data may move."""
    require_file(path)
    return file_hash(path)


def run_study(
    config: SweepConfig | ExpressionConfig,
    out: Path,
    compute: Compute,
    *,
    overwrite: bool = False,
    progress: Progress = silent,
    notes: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Fetch, label, encode and sweep, as far as `config` asks. Returns the summary."""
    if isinstance(config, ExpressionConfig):
        if compute.workers is not None or compute.client is not None:
            raise InputError("--workers and --scheduler apply to sweeps only")
        options = {"device": compute.device, "seed": config.seed, "overwrite": overwrite}
        return config.run(config.settings, out, progress=progress, **options)
    stages, table = _Stages(out, overwrite), config.source
    if config.plan.ranking is not None:
        require_file(config.plan.ranking)
    with claimed(out):
        if isinstance(table, Sources):
            table = _encoded(config, table, stages, compute, progress)
        notes = {**config.captions, **(notes or {}), "seconds": stages.seconds}
        return sweep_table(
            table,
            out,
            config.plan,
            config.columns,
            compute,
            overwrite=overwrite,
            progress=progress,
            notes=notes,
        )


def _encoded(
    config: SweepConfig, sources: Sources, stages: _Stages, compute: Compute, progress: Progress
) -> Path:
    # With a scheduler, --device speaks of the workers, and this may be a login node.
    device = resolve_device(
        "auto" if compute.client and compute.device == "gpu" else compute.device
    )
    if config.fetch is not None:
        fetch(config.fetch, config.data, progress=progress)
    for path in sources.files().values():
        require_file(path)
    if config.label is not None:
        labels = stages.ensure(
            "label", "labels.tsv", config.label, partial(label_genes, config.label)
        )
        sources = replace(sources, labels=labels)
    return stages.ensure(
        "encode",
        "features.h5ad",
        sources,
        lambda to: encode(sources, to, device=device, progress=progress),
    )
