"""The heatmap study: a CNN on images of each sample's principal components."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genesift.arrays import Labels, as_labels
from genesift.data.expression import Genes, detect_scale, log_expression, usable_genes
from genesift.device import DeviceChoice, resolve_device
from genesift.errors import InputError, listing, require_choice
from genesift.evaluation.folds import Fold, check_folds
from genesift.host import entry_point
from genesift.io.expression.samples import class_column, match_samples, patients
from genesift.models.base import Split
from genesift.models.logistic import Logistic
from genesift.models.neural.cnn import HeatmapCNN
from genesift.models.neural.preset_network import train_folds
from genesift.models.neural.trainer import Examples, Training
from genesift.options.cnn import Cnn
from genesift.progress import Progress, silent
from genesift.studies.cnn.heatmaps import colour_cells, fit_heatmaps
from genesift.studies.cnn.model import HeatmapModel
from genesift.studies.held_out import HeldOut
from genesift.sweep.baselines import majority_scores

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CnnResult:
    held_out: HeldOut
    model: HeatmapModel
    """Fitted to all samples."""
    cells: np.ndarray
    """Each sample's colours under `model`; `features.heatmaps.draw` makes images of them."""
    genes: Genes
    groups: pd.Series | None

    def loadings(self, n_components: int = 10, n_genes: int = 20) -> pd.DataFrame:
        """The genes that weigh most in the leading components."""
        components = self.model.heatmaps.components
        genes = self.model.genes[self.model.heatmaps.genes]
        rows = [
            (number + 1, components.explained[number], rank, genes[gene], weights[gene])
            for number, weights in enumerate(components.loadings[:n_components])
            for rank, gene in enumerate(np.argsort(-np.abs(weights))[:n_genes], start=1)
        ]
        return pd.DataFrame(rows, columns=["component", "explained", "rank", "gene", "loading"])


@entry_point
def cnn(
    expression: pd.DataFrame,
    samples: pd.DataFrame,
    options: Cnn,
    *,
    device: DeviceChoice = "auto",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = silent,
) -> CnnResult:
    """Classify the samples of genes × samples, over repeated splits into training and test.

    `samples` names them in its index or in a column. Those without a label are left out.
    """
    resolved, is_honest = resolve_device(device), options.protocol == "honest"
    samples = match_samples(samples, expression.columns)
    is_used, labels = _labels(samples, options)
    positive = labels.positive(options.positive)
    groups = patients(samples[is_used], options.groups) if is_honest or options.groups else None
    if groups is not None:
        log.info(f"{groups.nunique():,} groups by {groups.name}; each stays on one side of a split")
    folds = _splits(labels, groups, options, seed)

    genes = usable_genes(expression.loc[:, is_used])
    apparent_scale = detect_scale(genes.values.to_numpy())
    scale = options.scale or apparent_scale
    log.info(f"the values are taken as {scale!r}; if they are not, pass --scale")
    logs = log_expression(genes.values, scale)

    everything = np.arange(len(logs))
    heatmaps = fit_heatmaps(logs, resolved)
    cells = colour_cells(heatmaps.scores(logs, resolved))
    examples, logistic = [], []
    # The last split has no test samples: it trains the model that predicts new ones.
    for number, fold in enumerate([*folds, Fold(everything, everything[:0])]):
        refits = is_honest and len(fold.test) > 0
        own = fit_heatmaps(logs[fold.train], resolved) if refits else heatmaps
        images = colour_cells(own.scores(logs, resolved)) if refits else cells
        split = Split(logs, labels.codes, *fold, own.genes, len(labels.classes), is_honest, seed)
        examples.append(Examples(images, labels.codes, *fold, split.class_weights(), seed + number))
        if len(fold.test):
            logistic.append(Logistic().scores(split, np.array([len(own.genes)]))[0])
        progress("heatmaps", number + 1, len(folds) + 1)

    network = HeatmapCNN(len(labels.classes))
    # A small cohort gets as many updates as the paper's 234 training samples did.
    min_steps = options.epochs * -(-234 // options.batch_size)
    training = Training(
        options.epochs, options.batch_size, options.learning_rate, min_steps=min_steps
    )
    *tested, (weights, _) = train_folds(
        network, examples, training, device=resolved, progress=progress
    )
    scores = {
        "cnn": np.vstack([part for _, part in tested]),
        "logistic": np.vstack(logistic),
        "majority": majority_scores(labels.codes, folds),
    }
    model = HeatmapModel(
        genes.values.index, scale, apparent_scale, heatmaps, weights, labels.classes
    )
    held_out = HeldOut(samples.index[is_used], labels, positive, folds, scores)
    return CnnResult(held_out, model, cells, genes, groups)


def _labels(samples: pd.DataFrame, options: Cnn) -> tuple[np.ndarray, Labels]:
    """Which samples take part, and their labels."""
    column = class_column(samples, options.label)
    if column.hasnans:
        log.warning(f"left out {listing(column.index[column.isna()])}, with no {column.name}")
    present = column.dropna().unique()
    for name in options.classes:
        require_choice("class", name, present)
    is_used = column.isin(options.classes or present).to_numpy()
    return is_used, as_labels(column[is_used].to_numpy(object), is_used.sum())


def _splits(labels: Labels, groups: pd.Series | None, options: Cnn, seed: int) -> list[Fold]:
    """Random splits of whole groups, each stratified by the rarest class that a group holds."""
    rows = np.arange(len(labels.codes))
    units = rows if groups is None else pd.factorize(groups)[0]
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
