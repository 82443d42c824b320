"""The heatmap study: a CNN on images of each sample's principal components."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from genesift.arrays import Labels
from genesift.data.dataset import Dataset
from genesift.data.intake import Intake
from genesift.data.preparation import Preparation
from genesift.device import Device
from genesift.errors import InputError, listing, require_choice
from genesift.evaluation.folds import Fold, check_folds
from genesift.models.base import Split
from genesift.models.logistic import Logistic
from genesift.models.neural.batches import Examples, Training
from genesift.models.neural.cnn import HeatmapCNN
from genesift.models.neural.preset_network import train_folds
from genesift.options.cnn import Cnn
from genesift.progress import Progress
from genesift.studies.cnn.heatmaps import colour_cells, fit_heatmaps
from genesift.studies.cnn.model import HeatmapModel, as_logs
from genesift.studies.held_out import HeldOut
from genesift.sweep.baselines import majority_scores


@dataclass(frozen=True, eq=False, repr=False)
class CnnFindings:
    """What the heatmap study finds.

    Attributes
    ----------
    held_out : HeldOut
        Each model's probabilities for the test samples, and their metrics.
    model : HeatmapModel
        Fitted to all samples.
    cells : ndarray of shape (n_samples, 16, 20, 3)
        Each sample's colours under `model`; `heatmaps.draw` makes images of them.
    data : Dataset
        The samples that took part.
    """

    held_out: HeldOut
    model: HeatmapModel
    cells: np.ndarray
    data: Dataset

    def loadings(self, n_components: int = 10, n_genes: int = 20) -> pd.DataFrame:
        """The genes that weigh most in the leading components."""
        components, genes = self.model.heatmaps.components, self.model.features
        rows = [
            (number + 1, components.explained[number], rank, genes[gene], weights[gene])
            for number, weights in enumerate(components.loadings[:n_components])
            for rank, gene in enumerate(np.argsort(-np.abs(weights))[:n_genes], start=1)
        ]
        return pd.DataFrame(rows, columns=["component", "explained", "rank", "gene", "loading"])


def cnn_training(options: Cnn) -> Training:
    """A small cohort gets as many updates as the paper's 234 training samples did."""
    min_steps = options.epochs * -(-234 // options.batch_size)
    return Training(options.epochs, options.batch_size, options.learning_rate, min_steps=min_steps)


def heatmap_study(
    data: Dataset, options: Cnn, device: Device, seed: int, progress: Progress
) -> CnnFindings:
    """Train and test the CNN over repeated splits of `data`, then train it on all samples."""
    is_honest = options.protocol == "honest"
    data = _taking_part(data, options)
    data.announce()
    labels = Labels(data.labels.codes, data.labels.classes.astype(str).astype(object))
    positive = data.labels.positive(data.positive if options.positive is None else options.positive)
    folds = _splits(labels, None if data.groups is None else data.groups.codes, options, seed)

    everything = np.arange(len(labels.codes))
    preparation, all_logs = _logs(data, everything, seed)
    heatmaps = fit_heatmaps(all_logs, device)
    cells = colour_cells(heatmaps.scores(all_logs, device))
    examples, logistic = [], []
    # The last split has no test samples: it trains the model that predicts new ones.
    for number, fold in enumerate([*folds, Fold(everything, everything[:0])]):
        refits = is_honest and len(fold.test) > 0
        logs = _logs(data, fold.train, seed)[1] if refits and data.steps else all_logs
        own = fit_heatmaps(logs[fold.train], device) if refits else heatmaps
        images = colour_cells(own.scores(logs, device)) if refits else cells
        split = Split(logs, labels.codes, *fold, own.genes, len(labels.classes), is_honest, seed)
        examples.append(Examples(images, labels.codes, *fold, split.class_weights(), seed + number))
        if len(fold.test):
            logistic.append(Logistic().scores(split, np.array([len(own.genes)]))[0])
        progress("heatmaps", number + 1, len(folds) + 1)

    network = HeatmapCNN(len(labels.classes))
    *tested, (weights, _) = train_folds(
        network, examples, cnn_training(options), device=device, progress=progress
    )
    scores = {
        "cnn": np.vstack([part for _, part in tested]),
        "logistic": np.vstack(logistic),
        "majority": majority_scores(labels.codes, folds),
    }
    intake = Intake.fit(data, heatmaps.genes, preparation)
    heatmaps = replace(heatmaps, genes=np.arange(len(heatmaps.genes)))
    model = HeatmapModel(intake, heatmaps, weights, labels.classes)
    held_out = HeldOut(data.samples.index, labels, positive, folds, scores)
    return CnnFindings(held_out, model, cells, data)


def _taking_part(data: Dataset, options: Cnn) -> Dataset:
    """The samples of the chosen classes. The paper's protocol has no groups but those named."""
    if options.protocol == "paper" and options.groups is None:
        data = replace(data, groups=None)
    classes = data.labels.classes.astype(str)
    for name in options.classes:
        require_choice("class", name, classes.tolist())
    is_wanted = np.isin(classes, options.classes or classes)
    return data.only(is_wanted[data.labels.codes], "of other classes")


def _logs(data: Dataset, train: np.ndarray, seed: int) -> tuple[Preparation | None, np.ndarray]:
    """All samples' log expression, with the preparation that is fitted on `train`."""
    preparation, values = None, data.values
    if data.steps is not None:
        preparation, values = data.steps.fit(values, data.labels.codes, train, seed)
    return preparation, as_logs(values, data.scale)


def _splits(labels: Labels, groups: np.ndarray | None, options: Cnn, seed: int) -> list[Fold]:
    """Random splits of whole groups, each stratified by the rarest class that a group holds."""
    rows = np.arange(len(labels.codes))
    units = rows if groups is None else groups
    holds = np.zeros((units.max() + 1, len(labels.classes)), bool)
    holds[units, labels.codes] = True
    if (is_single := holds.sum(axis=0) < 2).any():
        raise InputError(
            f"class {listing(labels.classes[is_single])} has only one "
            f"{'sample' if groups is None else 'group'}, so it cannot be both trained on and "
            "tested; name the classes to keep with --class"
        )
    is_honest = options.protocol == "honest"
    strata = holds[:, np.argsort(holds.sum(axis=0))].argmax(axis=1) * is_honest
    chance, splits = np.random.default_rng(seed), []
    for _ in range(options.repeats or (10 if is_honest else 1)):
        is_test = np.zeros(len(strata), bool)
        for stratum in np.unique(strata):
            members = chance.permutation(np.flatnonzero(strata == stratum))
            count = min(max(1, round(options.test_share * len(members))), len(members) - 1)
            is_test[members[:count]] = True
        splits.append((rows[~is_test[units]], rows[is_test[units]]))
    return check_folds(splits, labels, units)
