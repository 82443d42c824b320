"""The card's memory for the networks that the counts leave out, each at its largest real shape."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from bench.inputs.tables import AS_ENCODED
from bench.rehearsal.dry_run import dry_run
from bench.rehearsal.h100 import compile_for_h100, memory_bytes, open_no_card
from genesift.execution.checkpoints import Checkpoints
from genesift.execution.engine import Engine, Scoring
from genesift.execution.runner import InProcess
from genesift.models.base import Model
from genesift.models.neural.batches import Examples, Training
from genesift.models.neural.cnn import HeatmapCNN
from genesift.models.neural.degnet import DEGnet
from genesift.models.neural.lstm import Lstm
from genesift.models.neural.mlp import Mlp
from genesift.models.neural.preset_network import PresetNetwork, train_folds
from genesift.progress import silent
from genesift.sweep.sizes import first_pass
from genesift.sweep.study import prepare

GENES, TERMS = 7_570, 22_639


def gigabytes() -> dict[str, float]:
    """Compile each for an H100. This must be the process's first use of JAX."""
    open_no_card()
    return {
        "mlp_gb": _largest(lambda: _sweep(Mlp())),
        "recurrent_lstm_gb": _largest(lambda: _sweep(Lstm(time_steps=4))),
        "degnet_gb": _largest(lambda: _train(DEGnet(1_000), (20_000, 1_215), 5, Training(4, 64))),
        "cnn_gb": _largest(lambda: _train(HeatmapCNN(2), (407, 16, 20, 3), 11, Training(40, 32))),
    }


def _largest(job: Callable[[], None]) -> float:
    with dry_run() as record:
        job()
    compiled = (compile_for_h100(one.function, one.calls[0]) for one in record.programs.values())
    return max(map(memory_bytes, compiled)) / 1e9


def _sweep(model: Model) -> None:
    X = sparse.eye_array(GENES, TERMS, dtype=np.float32, format="csr")
    problem = prepare(X, np.arange(GENES) % 2, model, **AS_ENCODED).problem
    engine = Engine(problem, InProcess(problem, "gpu"), Checkpoints(None), silent)
    engine.check({"": model}, TERMS)
    engine.score(Scoring("", "", model, first_pass(TERMS, None), [np.arange(TERMS)] * 10))


def _train(
    network: PresetNetwork, shape: tuple[int, ...], n_folds: int, training: Training
) -> None:
    inputs, rows = np.zeros(shape, np.float32), np.arange(shape[0])
    train, test = np.split(rows, [round(0.8 * len(rows))])
    folds = [Examples(inputs, rows % 2, train, test, np.ones(2), seed) for seed in range(n_folds)]
    train_folds(network, folds, training, device="gpu")
