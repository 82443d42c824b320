"""`de`, against R's stored results and against the three ports called directly."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

from bench.harness import (
    Case,
    Measurement,
    Options,
    Verdict,
    Work,
    measure,
    measure_command,
    require,
)
from bench.inputs.counts import count_files, generated_counts
from genesift import Contrast, differential_expression, read
from genesift.differential.analysis import interpreted
from genesift.differential.design import remove_batch_effect
from genesift.differential.experiment import prepare
from genesift.differential.fold_changes import LIBRARIES
from genesift.io.genes.regulation import TOOLS, read_results

REAL_CASES = {
    "pasilla": ("untreated", None),
    "pasilla.batch": ("untreated", "batch"),
    "seqc": ("A", None),
    "tcga_brca": ("normal", None),
}


def cases(options: Options) -> list[Case]:
    if not all(map(find_spec, LIBRARIES)):
        return []
    shapes = [(300, 12)] if options.quick else [(2_000, 62), (21_701, 60)]
    return [
        *(partial(_generated, *shape) for shape in shapes),
        partial(_paired, *((300, 12) if options.quick else (20_000, 226))),
        *(partial(_against_r, name) for name in REAL_CASES if options.data),
    ]


def _generated(n_genes: int, n_samples: int, options: Options) -> Iterator[Measurement]:
    counts, samples, planted = generated_counts(n_genes, n_samples)
    contrast = Contrast(condition="condition", reference="normal")

    def check(table: pd.DataFrame, peers: dict[str, float]) -> Verdict:
        lowest = table[list(TOOLS)].corrwith(planted).min()
        claim = require(lowest > 0.85, "each tool follows the planted changes")
        return Verdict(claim, [Work(8 * counts.size * len(TOOLS))], peers)

    def check_and_race(table: pd.DataFrame) -> Verdict:
        from bench.peers.ports import ports_seconds

        checked = prepare(*interpreted(counts, samples, contrast))
        seconds = ports_seconds(checked.genes.values, checked.design.model.matrix)
        return check(table, {"the ports' own loops": seconds})

    case = f"de, generated {n_genes:,} × {n_samples:,}"
    yield measure(case, lambda: differential_expression(counts, samples, contrast), check_and_race)
    out = options.scratch / "changes.tsv"
    arguments = ["de", *count_files(options.scratch, counts, samples)]
    yield measure_command(
        case,
        [*arguments, "--condition=condition", "--reference=normal"],
        out,
        lambda: check(pd.read_csv(out, sep="\t", index_col="gene"), {}),
    )


def _paired(n_genes: int, n_samples: int, options: Options) -> Iterator[Measurement]:
    counts, samples, planted = generated_counts(n_genes, n_samples)
    samples["patient"] = np.arange(n_samples) % (n_samples // 2)
    contrast = Contrast(condition="condition", reference="normal", groups="patient")

    def check(table: pd.DataFrame) -> Verdict:
        lowest = table[list(TOOLS)].corrwith(planted).min()
        claim = require(lowest > 0.85, "each tool follows the planted changes")
        return Verdict(claim, [Work(8 * counts.size * len(TOOLS))])

    case = f"de, generated {n_genes:,} × {n_samples // 2:,} pairs"
    yield measure(
        case, lambda: differential_expression(counts, samples, contrast), check, once=True
    )


def _against_r(name: str, options: Options) -> Iterator[Measurement]:
    folder, stem = options.data / "expression", name.partition(".")[0]
    reference, batch = REAL_CASES[name]
    path, sheet = (folder / f"counts/{stem}.{end}.tsv.gz" for end in ("counts", "samples"))
    data = read(path, samples=sheet, label="condition", groups="none")
    contrast = Contrast(condition="condition", reference=reference, batch=batch)

    def check(ours: pd.DataFrame) -> Verdict:
        theirs = read_results([folder / f"reference/{name}.log2fc.tsv.gz"], ours.index)
        unlike = {tool: (np.sign(ours[tool]) != np.sign(theirs[tool])).sum() for tool in TOOLS}
        claim = require(max(unlike.values()) < len(ours) / 1000, "99.9% of signs are R's")
        figures = {f"{tool} signs unlike R's": count for tool, count in unlike.items()}
        if batch:
            experiment = prepare(data, contrast)
            counts = experiment.genes.values
            limma = pd.read_csv(folder / f"reference/{stem}.removeBatchEffect.tsv.gz", sep="\t")
            logs = np.log2(counts.loc[limma.pop("gene")].to_numpy() + 1)
            errors = remove_batch_effect(logs, experiment.design) - limma[counts.columns].to_numpy()
            figures["largest error of batch removal"] = error = np.abs(errors).max()
            claim += require(error < 1e-6, "; batch removal is limma's")
        return Verdict(claim, [Work(8 * data.values.size * len(TOOLS))], figures=figures)

    case = "de, {} {:,} × {}".format(name, *data.values.T.shape)
    yield measure(case, lambda: differential_expression(data, contrast), check)
