"""Fold changes against R's results, the two networks against PyTorch, and the PCA."""

import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from bench.expression_inputs import generated_counts
from bench.harness import Measurement, Options, first_and_warm, timed
from genesift.features.design import remove_batch_effect
from genesift.features.expression import log_expression
from genesift.features.fold_changes import LIBRARIES, fold_changes
from genesift.features.heatmaps import colour_cells, fit_heatmaps
from genesift.features.pca import principal_components
from genesift.io.expression import read_expression
from genesift.io.regulation import TOOLS, read_results
from genesift.models.cnn import HeatmapCNN
from genesift.models.degnet import DEGnet, default_width
from genesift.models.preset_network import train_folds
from genesift.models.trainer import Examples, Training
from genesift.studies.cnn import Cnn
from genesift.studies.degnet import Degnet, network_inputs
from genesift.studies.differential import Contrast, Experiment, prepare

REAL_CASES = {
    "pasilla": ("untreated", None),
    "pasilla.batch": ("untreated", "batch"),
    "seqc": ("A", None),
    "tcga_brca": ("normal", None),
}
PEER_GENES = 3000
DEFAULTS = Degnet(condition="condition", reference="normal")


def run(options: Options) -> Iterator[Measurement]:
    if all(map(find_spec, LIBRARIES)):
        yield from _fold_changes(options)
    yield _pca(options)
    yield _cnn(options)
    if options.quick:
        yield _degnet(options, 1000, 20, epochs=2)
    else:
        yield _degnet(options, 21_701, 60)
        yield _degnet(options, 2_560, 1215, epochs=2)


def _generated(n_genes: int, n_samples: int) -> Experiment:
    return prepare(*generated_counts(n_genes, n_samples)[:2], DEFAULTS, None)


def _fold_changes(options: Options) -> Iterator[Measurement]:
    small = _generated(100, 8)
    first_call = timed(lambda: fold_changes(small.genes.values, small.design))[0]
    if options.data is None or options.quick:
        experiment = small if options.quick else _generated(21_701, 60)
        seconds = timed(lambda: fold_changes(experiment.genes.values, experiment.design))[0]
        peers = {} if options.quick else _ports(experiment)
        yield Measurement("de, generated counts", seconds, peers=peers, note=_DE_NOTE)
        return
    yield Measurement("de, loading the libraries", first_call)
    for name in REAL_CASES:
        yield _against_r(options.data / "expression", name)


_DE_NOTE = f"The peer is the three ports' own loops over genes, on {PEER_GENES:,} genes and scaled."


def _against_r(folder: Path, name: str) -> Measurement:
    (reference, batch), stem = REAL_CASES[name], name.partition(".")[0]
    read = read_expression(
        *(folder / f"counts/{stem}.{end}.tsv.gz" for end in ("counts", "samples"))
    )
    contrast = Contrast(condition="condition", reference=reference, batch=batch)
    experiment = prepare(read.values, read.samples, contrast, None)
    counts = experiment.genes.values
    seconds, ours = timed(lambda: fold_changes(counts, experiment.design))
    theirs = read_results([folder / f"reference/{name}.log2fc.tsv.gz"], counts.index)
    figures = {
        f"{tool} signs unlike R's": int((np.sign(ours[tool]) != np.sign(theirs[tool])).sum())
        for tool in TOOLS
    }
    if batch:
        limma = pd.read_csv(folder / f"reference/{stem}.removeBatchEffect.tsv.gz", sep="\t")
        logs = np.log2(counts.loc[limma.pop("gene")].to_numpy() + 1)
        errors = remove_batch_effect(logs, experiment.design) - limma[counts.columns].to_numpy()
        figures["largest error of batch removal"] = np.abs(errors).max()
    peers = _ports(experiment) if name == "tcga_brca" else {}
    case = f"de, {name}, {counts.shape[0]:,} × {counts.shape[1]}"
    return Measurement(case, seconds, peers=peers, figures=figures, note=_DE_NOTE * bool(peers))


def _ports(experiment: Experiment) -> dict[str, float]:
    import edgepython
    import pylimma
    from pydeseq2.dds import DeseqDataSet
    from pydeseq2.ds import DeseqStats

    design, everything = experiment.design.matrix, experiment.genes.values
    samples = pd.DataFrame({"treated": design[:, -1]}, everything.columns)

    def fit(counts: pd.DataFrame) -> None:
        data = DeseqDataSet(counts=counts.T, metadata=samples, design="~treated", quiet=True)
        data.deseq2()
        DeseqStats(data, np.array([0, 1]), quiet=True).summary()
        values = counts.to_numpy()
        sizes = values.sum(axis=0) * edgepython.calc_norm_factors(values)
        dispersions = edgepython.estimate_disp(values, design, lib_size=sizes)["tagwise.dispersion"]
        edgepython.glm_fit(values, design, dispersions, lib_size=sizes)
        weighted = pylimma.voom(values, design, lib_size=sizes)
        pylimma.lm_fit(weighted["E"], design, weights=weighted["weights"])

    with warnings.catch_warnings(action="ignore"):
        fit(everything.iloc[:300])  # starts PyDESeq2's worker processes
        seconds = timed(lambda: fit(everything.iloc[:PEER_GENES]))[0]
    return {"ports": seconds * len(everything) / PEER_GENES}


def _pca(options: Options) -> Measurement:
    shape = (2000, 60) if options.quick else (60_483, 334)
    logs = log_expression(generated_counts(*shape)[0], "counts")
    count = min(320, len(logs) - 1)
    first, warm, _ = first_and_warm(
        lambda: principal_components(logs, count, options.device).project(logs, options.device)
    )
    peer = timed(lambda: PCA(count, svd_solver="full").fit_transform(logs))[0]
    case = f"PCA, {len(logs)} × {logs.shape[1]:,}"
    return Measurement(case, warm, first, {"scikit-learn": peer}, note="Exact, from float32.")


def _folds(inputs: np.ndarray, targets: np.ndarray, count: int, share: float) -> list[Examples]:
    orders = (np.random.default_rng(seed).permutation(len(inputs)) for seed in range(count))
    return [
        Examples(inputs, targets, *np.split(order, [round(share * len(order))]), np.ones(2), seed)
        for seed, order in enumerate(orders)
    ]


def _updates(folds: list[Examples], training: Training) -> int:
    per_epoch = -(-len(folds[0].train) // training.batch)
    return len(folds) * per_epoch * max(training.epochs, -(-training.min_steps // per_epoch))


def _cnn(options: Options) -> Measurement:
    counts, samples, _ = generated_counts(1157, 60 if options.quick else 407)
    logs, paper = log_expression(counts, "counts"), Cnn(label="condition")
    cells = colour_cells(fit_heatmaps(logs).scores(logs))
    targets = (samples["condition"] == "normal").to_numpy(np.int32)
    folds = _folds(cells, targets, 2 if options.quick else 10, 0.7)
    training = Training(2 if options.quick else paper.epochs, paper.batch_size, paper.learning_rate)
    seconds = timed(lambda: train_folds(HeatmapCNN(2), folds, training, device=options.device))[0]
    peers = {}
    if find_spec("torch"):
        from bench.torch_peers import cnn_seconds

        for name, is_last in (("PyTorch", False), ("PyTorch, channels last", True)):
            step = cnn_seconds(
                folds[0], training, 9 if options.quick else 90, channels_last=is_last
            )
            peers[name] = step * _updates(folds, training)
    case = f"CNN, {len(folds)} splits of {len(cells)} samples, {training.epochs} epochs"
    note = "Ours includes compiling. PyTorch is timed on 10 epochs and scaled."
    return Measurement(case, seconds, peers=peers, note=note)


def _degnet(options: Options, n_genes: int, n_samples: int, epochs: int = 0) -> Measurement:
    experiment, width = _generated(n_genes, n_samples), default_width(n_samples)
    inputs = network_inputs(experiment)
    targets = (experiment.design.difference(inputs) > 0).astype(np.int32)
    folds = _folds(inputs, targets, 2 if epochs else 5, 0.8)
    training = DEFAULTS.training(width)
    if epochs:
        training = Training(epochs, training.batch, training.learning_rate)
    first, warm, _ = first_and_warm(
        lambda: train_folds(DEGnet(width), folds, training, device=options.device), repeats=1
    )
    peers, updates = {}, _updates(folds, training)
    if find_spec("torch"):
        from bench.torch_peers import degnet_seconds

        steps = min(updates // len(folds), 500)
        peers["PyTorch"] = degnet_seconds(folds[0], training, width, steps) * updates
    case = f"DEGnet, width {width}, {len(folds)} folds, {updates:,} updates"
    note = "PyTorch is timed on at most 500 updates and scaled."
    return Measurement(case, warm, first, peers, note=note)
