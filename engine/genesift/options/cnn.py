"""The options of the heatmap study."""

from dataclasses import MISSING
from pathlib import Path
from typing import Literal

from genesift.options.base import Options, option
from genesift.options.differential import MATRIX, SampleFiles
from genesift.options.sweep import Protocol

Scale = Literal["counts", "linear", "log"]


class Cnn(Options):
    """How the CNN is trained and tested. `label` and `groups` are columns of the sample table."""

    label: str = option(MISSING, "Sample column of the classes.", metavar="COLUMN")
    classes: tuple[str, ...] = option(
        (), "A class to keep; may be repeated.", flag="--class", metavar="CLASS"
    )
    positive: str | bool | int | float | None = option(
        None, "Positive class.  [default: the rarer]", metavar="CLASS"
    )
    groups: str | None = option(
        None, "Samples that share this stay together.  [default: the patient]", metavar="COLUMN"
    )
    protocol: Protocol = option("honest", "Under paper, the PCA sees test samples.")
    scale: Scale | None = option(None, "What the values are.  [default: told from the values]")
    repeats: int | None = option(None, "Splits.  [default: 10; 1 under paper]", least=1, most=1000)
    test_share: float = option(0.3, "Share of the samples that is tested.", least=0.001, most=0.999)
    epochs: int = option(40, "Passes over the training samples.", least=1, most=100_000)
    batch_size: int = option(32, "Samples in each update.", least=1)
    learning_rate: float = option(2e-4, "Adam's rate.", least=1e-12)


class CnnFiles(SampleFiles, Cnn):
    """The heatmap study, and the files that it is read from."""

    expression: Path = option(MISSING, f"Genes × samples: {MATRIX}.", positional=True)
