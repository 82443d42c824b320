"""The DEGnet study, and its result."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.device import DeviceChoice
from genesift.differential.analysis import consensus_table, interpreted
from genesift.differential.experiment import Experiment, prepare
from genesift.differential.fold_changes import LIBRARIES
from genesift.features.gene_lists import annotate, enrich_lists
from genesift.features.memberships import Memberships
from genesift.host import entry_point
from genesift.io.files import provenance
from genesift.io.genes.regulation import directions
from genesift.io.tables.writing import write_table
from genesift.library.described import table_files
from genesift.library.result import Origin, Result
from genesift.models.neural.programs import network_device
from genesift.models.registry import model_class
from genesift.notices import Notices, collecting
from genesift.options.base import Seeded, as_plain
from genesift.options.differential import Degnet
from genesift.progress import Progress, silent, tracking
from genesift.studies.degnet import DegnetFindings, call_genes, known_signs

log = Notices(__name__)

_WEIGHTS = {"fold changes": 2, "training": 2, "fine-tuning": 0.5, "baselines": 2}


@dataclass(frozen=True, eq=False, repr=False)
class DegnetResult(DegnetFindings, Result):
    """What `degnet` returns.

    Attributes
    ----------
    genes : DataFrame
        The table of `differential_expression`, with the `probability` of up, `call`, `list` and
        `known`.
    held_out : HeldOut
        Each model's probabilities for the tested genes, and their metrics.
    tested_on : {"known", "consensus"}
    dropped : DataFrame
        Each gene that was left out, and why.
    enrichment : DataFrame or None
        The table of `enrich` for the up and down lists, if there were sets to test.
    """

    study = "degnet"

    origin: Origin
    dropped: pd.DataFrame
    enrichment: pd.DataFrame | None

    def _findings(self) -> dict[str, Any]:
        return {
            "tested_on": self.tested_on,
            "tested_genes": len(self.held_out.scores["degnet"]),
            "positive": "up",
            "width": self.width,
            "lists": {name: int((self.genes["list"] == name).sum()) for name in ("up", "down")},
            "models": self.held_out.models,
        }

    def _write(self, folder: Path) -> None:
        write_table(self.genes.reset_index(), folder / "genes.tsv")
        write_table(self.dropped, folder / "dropped.tsv")
        self.held_out.write(folder)
        if self.enrichment is not None:
            write_table(self.enrichment, folder / "enrichment.tsv")

    def __repr__(self) -> str:
        accuracy = self.held_out.models["degnet"]["acc"]
        return f"DegnetResult({len(self.genes):,} genes, {self.tested_on} accuracy {accuracy:.3f})"


@entry_point
def degnet(
    counts: Any,
    samples: Any,
    options: Degnet | None = None,
    *,
    known: pd.Series | None = None,
    results: pd.DataFrame | None = None,
    sets: Any = None,
    device: DeviceChoice = "auto",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = silent,
) -> DegnetResult:
    """Train on the tools' consensus, fine-tune on some `known` genes and test on the others.

    Parameters
    ----------
    counts, samples, results, threads, progress
        As in `differential_expression`.
    options : Degnet
    known : Series, optional
        By gene: up and down, 1 and 0, or log fold changes. Without it the test is on held-out
        consensus genes.
    sets : optional
        As in `enrich`, to test the up and down lists for enrichment.
    device : {"auto", "cpu", "gpu"}
    seed : int

    Returns
    -------
    DegnetResult
    """
    with collecting() as notices:
        data, options = interpreted(counts, samples, options)
        experiment, seed = prepare(data, options, results), Seeded(seed=seed).seed
        signs = None if known is None else known_signs(directions(known), experiment)
        terms = None if sets is None else annotate(experiment.genes.values.index, sets, None)
        result = degnet_study(experiment, options, results, signs, terms, device, seed, progress)
    return result.noting(notices, inputs=provenance(table_files(data, "expression")))


def degnet_study(
    experiment: Experiment,
    options: Degnet,
    results: pd.DataFrame | None,
    signs: np.ndarray | None,
    terms: Memberships | None,
    device: DeviceChoice,
    seed: int,
    progress: Progress | None,
) -> DegnetResult:
    """`degnet`, on inputs that are checked and matched to the experiment's genes."""
    where, design = network_device(device), experiment.design
    with tracking(progress, _WEIGHTS) as report:
        table = consensus_table(experiment, results, report)
        found = call_genes(experiment, table, signs, options, where, seed, report)
    lists, enriched = found.genes["list"], None
    if lists.isna().all():
        log.warning("no gene passes the cut-offs on padj and fold change; the lists are empty")
    elif terms is not None:
        enriched = enrich_lists(lists, terms)
    on_device = [name for name in options.baselines if model_class(name).uses_gpu]
    known = {
        "settings": {**as_plain(options), "seed": seed},
        "data": {
            "genes": experiment.genes.account(),
            "scale": experiment.scale,
            "samples": {
                design.reference: int((~design.treated).sum()),
                design.treatment: int(design.treated.sum()),
            },
            "classes": found.held_out.tested_classes(),
            "reference": design.reference,
            "treatment": design.treatment,
            "not_unanimous": float(1 - table["unanimous"].mean()),
        },
        "design": design.summary(),
        "tools": {name: version(name) for name in LIBRARIES} if results is None else {},
        "device": {
            **dict.fromkeys(["fold changes", *options.baselines], "cpu"),
            **dict.fromkeys(["degnet", *on_device], where),
        },
    }
    dropped = experiment.genes.dropped_table()
    return DegnetResult(
        **vars(found), origin=Origin(known=known), dropped=dropped, enrichment=enriched
    )
