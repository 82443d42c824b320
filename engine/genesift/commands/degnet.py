"""The DEGnet study, from files to a results folder."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from genesift.commands.de import prepare_files, read_counts
from genesift.commands.folders import fill_folder
from genesift.device import DeviceChoice, resolve_device
from genesift.differential.analysis import consensus_table
from genesift.differential.fold_changes import LIBRARIES
from genesift.features.gene_lists import annotate, enrich_lists
from genesift.io.genes.regulation import read_known
from genesift.io.streams import blaming
from genesift.io.tables.writing import write_table
from genesift.models.registry import model_class
from genesift.notices import Notices
from genesift.options.differential import DegnetFiles
from genesift.progress import Progress, silent
from genesift.studies.degnet import call_genes, known_signs

log = Notices(__name__)


def run_degnet(
    settings: DegnetFiles,
    out: Path,
    *,
    device: DeviceChoice = "auto",
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Run the study on the files of `settings`, and return the summary that it writes."""
    resolved = resolve_device(device)
    data = read_counts(settings)
    experiment, results = prepare_files(settings, data)
    account, design = experiment.genes.account(), experiment.design
    genes, signs = experiment.genes.values.index, None
    if settings.known is not None:
        known = read_known(settings.known, data.names, settings.known_column)
        with blaming(settings.known):
            signs = known_signs(known, experiment)
    annotations = settings.annotations
    inputs = data.files | {
        role: path for role, path in settings.files().items() if role != "counts"
    }
    del data

    def work(folder: Path) -> dict[str, Any]:
        terms = annotate(genes, annotations, settings.aliases) if annotations else None
        table = consensus_table(experiment, results, progress)
        result = call_genes(experiment, table, signs, settings, resolved, seed, progress)
        lists = result.genes["list"]
        write_table(result.genes.reset_index(), folder / "genes.tsv")
        write_table(experiment.genes.dropped_table(), folder / "dropped.tsv")
        result.held_out.write(folder)
        if lists.isna().all():
            log.warning("no gene passes the cut-offs on padj and fold change; the lists are empty")
        elif terms is not None:
            write_table(enrich_lists(lists, terms), folder / "enrichment.tsv")
        on_device = [name for name in settings.baselines if model_class(name).uses_gpu]
        return {
            "data": {
                "genes": account,
                "scale": experiment.scale,
                "samples": {
                    design.reference: int((~design.treated).sum()),
                    design.treatment: int(design.treated.sum()),
                },
                "classes": result.held_out.tested_classes(),
                "reference": design.reference,
                "treatment": design.treatment,
                "not_unanimous": float(1 - table["unanimous"].mean()),
            },
            "design": design.summary(),
            "tools": {} if settings.results else {name: version(name) for name in LIBRARIES},
            "tested_on": result.tested_on,
            "tested_genes": len(result.held_out.scores["degnet"]),
            "positive": "up",
            "width": result.width,
            "lists": {name: int((lists == name).sum()) for name in ("up", "down")},
            "models": result.held_out.models,
            "device": {
                **dict.fromkeys(["fold changes", *settings.baselines], "cpu"),
                **dict.fromkeys(["degnet", *on_device], resolved),
            },
        }

    return fill_folder(out, "degnet", settings, seed, inputs, work, overwrite=overwrite)
