"""Training one network for each fold, in the way that is fastest on the device."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import flax.linen as nn
import jax
import numpy as np

from genesift.device import Device
from genesift.models import trainer
from genesift.progress import Progress, silent


def train_folds(
    network: nn.Module,
    folds: Sequence[trainer.Examples],
    training: trainer.Training,
    *,
    start: trainer.Params | None = None,
    device: Device = "cpu",
    progress: Progress = silent,
) -> list[tuple[trainer.Params, np.ndarray]]:
    """Each fold's weights and the probabilities of its test rows. All folds begin at `start`.

    A GPU takes the folds in one vmapped batch. On a CPU a step is too small to share between
    cores, and a batch of folds overflows the cache, so each thread trains its own fold.
    """
    most = max(len(fold.test) for fold in folds)

    def train(batch: Sequence[trainer.Examples]) -> list[tuple[trainer.Params, np.ndarray]]:
        # With equally many test rows, the folds share one compiled program.
        padded = [replace(fold, test=np.resize(fold.test, most)) for fold in batch]
        starts = jax.tree.map(lambda array: np.stack([array] * len(batch)), start)
        trained = trainer.train(network, padded, training, start=starts, device=device)
        leaves, structure = jax.tree.flatten(jax.device_get(trained.params))
        return [
            (jax.tree.unflatten(structure, weights), scores[: len(fold.test)])
            for fold, scores, *weights in zip(batch, trained.scores, *leaves, strict=True)
        ]

    stage = "training" if start is None else "fine-tuning"
    batches = [folds] if device == "gpu" else [[fold] for fold in folds]
    results: list[tuple[trainer.Params, np.ndarray]] = []
    progress(stage, 0, len(folds))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for part in pool.map(train, batches):
            results += part
            progress(stage, len(results), len(folds))
    return results
