"""The DEGnet study: a network that calls genes up or down, beside classifiers and the tools."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from genesift.arrays import Labels
from genesift.device import Device
from genesift.differential.design import remove_batch_effect
from genesift.differential.experiment import Experiment
from genesift.differential.fold_changes import regulated
from genesift.errors import InputError, require_choice
from genesift.evaluation.folds import Fold, make_folds, tested_rows
from genesift.io.genes.identifiers import Identifiers
from genesift.io.genes.regulation import TOOLS
from genesift.models.base import Split
from genesift.models.neural.degnet import DEGnet, default_width
from genesift.models.neural.preset_network import train_folds
from genesift.models.neural.trainer import Examples, Params, Training, predict
from genesift.models.registry import MODEL_NAMES, make_model
from genesift.notices import Notices
from genesift.options.differential import Degnet
from genesift.progress import Progress
from genesift.studies.held_out import HeldOut

log = Notices(__name__)

CLASSES = np.array(["down", "up"])
_SVM_ROWS = 8000
"""The SVM trains on a sample of this many genes, since its memory grows with their square."""


def degnet_training(options: Degnet, width: int) -> Training:
    """By default 3,000 updates at width 60, fewer and smaller ones in wider networks."""
    narrowness = min(1, 60 / width)
    rate = options.learning_rate or 2e-3 * narrowness
    steps = 0 if options.epochs else round(3000 * narrowness)
    return Training(options.epochs or 4, options.batch_size, rate, min_steps=steps)


def _fine_tuning(options: Degnet, width: int) -> Training:
    rate = degnet_training(options, width).learning_rate / 10
    return Training(1, options.batch_size, rate, min_steps=options.fine_tune_steps)


@dataclass(frozen=True, eq=False, repr=False)
class DegnetFindings:
    """What the DEGnet study finds."""

    genes: pd.DataFrame
    """The table of `de`, with the `probability` of up, `call`, `list` and `known`."""
    held_out: HeldOut
    tested_on: str
    """`known` or `consensus`."""
    width: int


def known_signs(known: pd.Series, experiment: Experiment) -> np.ndarray:
    """For each gene 1 or −1; 0 if it is listed with no clear direction, NaN if it is not listed."""
    genes = experiment.genes.values.index
    listed = known.fillna(0).groupby(Identifiers(genes).locate(known.index)).agg(["min", "max"])
    signs = listed["min"].where(listed["min"] == listed["max"], 0).reindex(range(len(genes)))
    n_up, n_down, n_unclear = ((signs == sign).sum() for sign in (1, -1, 0))
    found = f"{n_up:,} known genes are up and {n_down:,} down among the {len(genes):,} tested"
    if min(n_up, n_down) < 2:
        raise InputError(f"{found}, but at least two of each are needed")
    log.info(found + (f"; {n_unclear:,} with no clear direction are left out" if n_unclear else ""))
    return signs.to_numpy()


def network_inputs(experiment: Experiment) -> np.ndarray:
    """Genes × samples: log expression without batch effects, centred on each gene."""
    logs = remove_batch_effect(experiment.logs(), experiment.design)
    return np.ascontiguousarray(logs - logs.mean(axis=1, keepdims=True), np.float32)


def call_genes(
    experiment: Experiment,
    table: pd.DataFrame,
    signs: np.ndarray | None,
    options: Degnet,
    device: Device,
    seed: int,
    progress: Progress,
) -> DegnetFindings:
    """The study, from checked counts, their `consensus_table` and any `known_signs`."""
    for name in options.baselines:
        require_choice("baseline", name, MODEL_NAMES)
    inputs = network_inputs(experiment)
    signs = np.full(len(inputs), np.nan) if signs is None else signs
    is_known, unlisted = np.abs(signs) == 1, np.flatnonzero(np.isnan(signs))
    _require_same_direction(signs[is_known], table["consensus"].to_numpy()[is_known], options)
    labels = Labels((np.where(is_known, signs, table["consensus"]) > 0).astype(np.int32), CLASSES)
    if np.bincount(labels.codes[unlisted], minlength=2).min() < options.folds:
        raise InputError(
            f"training needs {options.folds} up and {options.folds} down genes that are not known"
        )
    tested = np.flatnonzero(is_known) if is_known.any() else unlisted
    among_tested = Labels(labels.codes[tested], CLASSES)
    folds = [
        Fold(tested[train], tested[test])
        for train, test in make_folds(among_tested, None, n_folds=options.folds, seed=seed)
    ]
    rows = tested_rows(folds)

    width = options.width or default_width(inputs.shape[1])
    network = DEGnet(width)

    def train(folds: Sequence[Fold], training: Training, start: Params = None) -> list[Any]:
        examples = [
            Examples(inputs, labels.codes, *fold, np.ones(2), seed + number)
            for number, fold in enumerate(folds)
        ]
        return train_folds(
            network, examples, training, start=start, device=device, progress=progress
        )

    if is_known.any():
        baseline_folds = [Fold(unlisted, rows)]
        ((start, untuned),) = train(baseline_folds, degnet_training(options, width))
        tuned = train(folds, _fine_tuning(options, width), start)
        scores = {"degnet": np.vstack([part for _, part in tuned]), "degnet-untuned": untuned}
        calls = np.mean([predict(network, own, inputs, device=device) for own, _ in tuned], axis=0)
    else:
        log.info("no known genes were given, so the test is on held-out consensus genes")
        baseline_folds = folds
        scores = {
            "degnet": np.vstack([part for _, part in train(folds, degnet_training(options, width))])
        }
        calls = np.empty((len(inputs), 2), np.float32)
    calls[rows] = scores["degnet"]

    for done, name in enumerate(options.baselines):
        progress("baselines", done, len(options.baselines))
        parts = [_baseline(name, inputs, labels, fold, device, seed) for fold in baseline_folds]
        scores[name] = np.vstack(parts)
    progress("baselines", 1, 1)
    changes = table.filter(TOOLS).assign(sign=experiment.design.difference(inputs))
    for name, change in changes.iloc[rows].items():
        scores[str(name)] = expit(np.outer(change, [-1, 1]).astype(np.float64))

    genes = table.assign(probability=calls[:, 1], call=np.where(calls[:, 1] > calls[:, 0], 1, -1))
    genes = genes.assign(list=regulated(genes, options), known=pd.array(signs, "Int8"))
    held_out = HeldOut(table.index, labels, 1, folds, scores)
    return DegnetFindings(genes, held_out, "known" if is_known.any() else "consensus", width)


def _require_same_direction(known: np.ndarray, consensus: np.ndarray, options: Degnet) -> None:
    """Known genes that oppose the tools far beyond chance were listed for the opposite contrast."""
    if known @ consensus < -4 * np.sqrt(len(known)):
        raise InputError(
            f"{np.mean(known != consensus):.0%} of the known genes run against the fold changes "
            f"over {options.reference!r}; check --reference, or swap up and down in their list"
        )


def _baseline(
    name: str, inputs: np.ndarray, labels: Labels, fold: Fold, device: Device, seed: int
) -> np.ndarray:
    train, n_samples = fold.train, inputs.shape[1]
    if name == "svm":
        train = np.sort(np.random.default_rng(seed).permutation(train)[:_SVM_ROWS])
    order = np.arange(n_samples)
    split = Split(inputs, labels.codes, train, fold.test, order, 2, False, seed, device)
    return make_model(name).scores(split, np.array([n_samples]))[0]
