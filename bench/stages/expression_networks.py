"""The PCA against scikit-learn, and training DEGnet and the CNN against PyTorch."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from bench import work
from bench.harness import Case, Measurement, Options, Verdict, measure, require, timed
from bench.inputs.counts import generated_counts
from genesift import Cnn, Degnet
from genesift.differential.analysis import interpreted
from genesift.differential.experiment import prepare
from genesift.models.neural.batches import Examples, Training
from genesift.models.neural.cnn import HeatmapCNN
from genesift.models.neural.degnet import DEGnet, default_width
from genesift.models.neural.preset_network import train_folds
from genesift.studies.cnn.heatmaps import colour_cells, fit_heatmaps
from genesift.studies.cnn.pca import principal_components
from genesift.studies.cnn.study import cnn_training
from genesift.studies.degnet import degnet_training, network_inputs


def cases(options: Options) -> list[Case]:
    if options.quick:
        return [partial(_pca, 2_000, 62), _cnn, partial(_degnet, 1_000, 20, 2)]
    return [
        *(partial(_pca, *shape) for shape in [(2_000, 62), (60_483, 334), (60_483, 3_340)]),
        _cnn,
        partial(_degnet, 21_701, 60, 5),
        partial(_degnet, 5_120, 1_215, 2),
    ]


def _logs(counts: pd.DataFrame) -> np.ndarray:
    return np.log2(1 + 1e6 * counts / counts.sum()).to_numpy(np.float32).T.copy()


def _pca(n_genes: int, n_samples: int, options: Options) -> Iterator[Measurement]:
    logs = _logs(generated_counts(n_genes, n_samples)[0])
    count, device = min(320, n_samples - 1), options.device

    def check(scores: np.ndarray) -> Verdict:
        seconds, theirs = timed(lambda: PCA(count, svd_solver="full").fit_transform(logs))
        is_close = np.allclose(scores.std(axis=0), theirs.std(axis=0), rtol=1e-3)
        claim = require(is_close, "the components' variances are scikit-learn's")
        return Verdict(claim, [work.pca(logs.shape, device)], {"scikit-learn, exact": seconds})

    def job() -> np.ndarray:
        return principal_components(logs, count, device).project(logs, device)

    yield measure(f"PCA, {n_samples:,} × {n_genes:,}", job, check)


def _folds(inputs: np.ndarray, targets: np.ndarray, count: int, share: float) -> list[Examples]:
    orders = (np.random.default_rng(seed).permutation(len(inputs)) for seed in range(count))
    return [
        Examples(inputs, targets, *np.split(order, [round(share * len(order))]), np.ones(2), seed)
        for seed, order in enumerate(orders)
    ]


def _updates(folds: list[Examples], training: Training) -> int:
    n_rows = len(folds[0].train)
    return len(folds) * training.epochs_for(n_rows) * -(-n_rows // training.batch)


def _learnt(folds: list[Examples], trained: list) -> str:
    hits = [s.argmax(1) == f.targets[f.test] for f, (_, s) in zip(folds, trained, strict=True)]
    return require(np.concatenate(hits).mean() > 0.85, "held-out accuracy is above 0.85")


def _cnn(options: Options) -> Iterator[Measurement]:
    counts, samples, _ = generated_counts(1157, 60 if options.quick else 407)
    logs, training = _logs(counts), cnn_training(Cnn(label="condition"))
    cells = colour_cells(fit_heatmaps(logs).scores(logs))
    targets = (samples["condition"] == "normal").to_numpy(np.int32)
    folds = _folds(cells, targets, 2 if options.quick else 10, 0.7)

    def check(trained: list) -> Verdict:
        claim, updates, peers = _learnt(folds, trained), _updates(folds, training), {}
        if find_spec("torch"):
            from bench.peers.torch_loops import cnn_seconds

            for name, is_last in (("PyTorch", False), ("PyTorch, channels last", True)):
                step = cnn_seconds(folds[0], training, options.device, 90, channels_last=is_last)
                peers[name] = step * updates
        needed = work.cnn(updates * training.batch, options.device)
        return Verdict(claim, [needed], peers, note="peer timed on 90 updates and scaled")

    job = partial(train_folds, HeatmapCNN(2), folds, training, device=options.device)
    yield measure(f"CNN, {len(folds)} splits of {len(cells)} samples", job, check)


def _degnet(n_genes: int, n_samples: int, n_folds: int, options: Options) -> Iterator[Measurement]:
    settings, width = Degnet(condition="condition", reference="normal"), default_width(n_samples)
    experiment = prepare(*interpreted(*generated_counts(n_genes, n_samples)[:2], settings))
    inputs, training = network_inputs(experiment), degnet_training(settings, width)
    targets = (experiment.design.difference(inputs) > 0).astype(np.int32)
    folds = _folds(inputs, targets, n_folds, 0.8)
    updates = _updates(folds, training)

    def check(trained: list) -> Verdict:
        claim, peers = _learnt(folds, trained), {}
        steps = min(updates // n_folds, 30_000 // width)
        if find_spec("torch"):
            from bench.peers.torch_loops import degnet_seconds

            step = degnet_seconds(folds[0], training, options.device, steps, width=width)
            peers["PyTorch"] = step * updates
        needed = work.degnet(updates * training.batch, n_samples, width, options.device)
        return Verdict(claim, [needed], peers, note=f"peer timed on {steps} updates and scaled")

    job = partial(train_folds, DEGnet(width), folds, training, device=options.device)
    yield measure(f"DEGnet, width {width:,}, {n_folds} folds, {updates:,} updates", job, check)
