"""The options of the heatmap study."""

from dataclasses import MISSING
from pathlib import Path

from genesift.options.base import option
from genesift.options.data import DATA, Columns, Meaning
from genesift.options.sweep import Protocol


class Cnn(Meaning):
    """How the CNN is trained and tested. `label` and `groups` are columns of the sample table."""

    classes: tuple[str, ...] = option(
        (), "A class to keep; may be repeated.", flag="--class", metavar="CLASS"
    )
    positive: str | bool | int | float | None = option(
        None, "Positive class.  [default: the rarer]", metavar="CLASS"
    )
    protocol: Protocol = option("honest", "Under paper, the PCA sees test samples.")
    repeats: int | None = option(None, "Splits.  [default: 10; 1 under paper]", least=1, most=1000)
    test_share: float = option(0.3, "Share of the samples that is tested.", least=0.001, most=0.999)
    epochs: int = option(40, "Passes over the training samples.", least=1, most=100_000)
    batch_size: int = option(32, "Samples in each update.", least=1)
    learning_rate: float = option(2e-4, "Adam's rate.", least=1e-12)


class CnnFiles(Columns, Cnn):
    """The heatmap study, and the files that it is read from."""

    expression: Path = option(MISSING, DATA, positional=True)
