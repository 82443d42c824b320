"""The two expression networks as plain PyTorch training loops."""

from itertools import islice, pairwise

import numpy as np
import torch
from torch import nn

from bench.harness import timed
from genesift.device import Device
from genesift.models.neural.batches import Examples, Training
from genesift.models.neural.cnn import DROPOUT, FILTERS, HIDDEN_UNITS
from genesift.models.neural.degnet import KEPT, LAYERS


def degnet_seconds(
    fold: Examples, training: Training, device: Device, steps: int, *, width: int
) -> float:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise([fold.inputs.shape[1], *[width] * LAYERS]):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(1 - KEPT)]
    network = nn.Sequential(*layers, nn.Linear(width, 1), nn.Flatten(0))
    targets = torch.as_tensor(fold.targets, dtype=torch.float32)
    inputs = torch.as_tensor(fold.inputs)
    return _train(network, nn.BCEWithLogitsLoss(), inputs, targets, fold, training, device, steps)


def cnn_seconds(
    fold: Examples, training: Training, device: Device, steps: int, *, channels_last: bool
) -> float:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise([3, *FILTERS]):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
    dense = nn.Linear(8 * 10 * FILTERS[-1], HIDDEN_UNITS), nn.ReLU(), nn.Dropout(DROPOUT)
    network = nn.Sequential(*layers, nn.Flatten(), *dense, nn.Linear(HIDDEN_UNITS, 2))
    layout = torch.channels_last if channels_last else torch.contiguous_format
    images = torch.as_tensor(fold.inputs.repeat(4, 1).repeat(4, 2) - 0.5).permute(0, 3, 1, 2)
    loss = nn.CrossEntropyLoss(torch.as_tensor(fold.class_weights, dtype=torch.float32))
    inputs, targets = images.contiguous(memory_format=layout), torch.as_tensor(fold.targets).long()
    return _train(
        network.to(memory_format=layout), loss, inputs, targets, fold, training, device, steps
    )


def _train(
    network: nn.Module,
    loss: nn.Module,
    inputs: torch.Tensor,
    targets: torch.Tensor,
    fold: Examples,
    training: Training,
    device: Device,
    steps: int,
) -> float:
    """The seconds for one update, over `steps` of them and after three to warm up."""
    # Denormal gradients would otherwise slow the peer down many times.
    torch.set_flush_denormal(True)
    place = "cuda" if device == "gpu" else "cpu"
    network, loss, inputs, targets = (part.to(place) for part in (network, loss, inputs, targets))
    optimizer = torch.optim.Adam(network.parameters(), training.learning_rate, fused=True)
    rng = np.random.default_rng(fold.seed)
    batches = (
        rows
        for _ in range(steps + 3)
        for rows in torch.as_tensor(rng.permutation(fold.train), device=place).split(training.batch)
    )

    def update(count: int) -> None:
        for rows in islice(batches, count):
            optimizer.zero_grad()
            loss(network(inputs[rows]), targets[rows]).backward()
            optimizer.step()
        next(network.parameters()).sum().item()  # waits for a GPU

    update(3)
    seconds = timed(lambda: update(steps))[0] / steps
    torch.set_flush_denormal(False)
    return seconds
