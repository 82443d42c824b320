"""The options of `de`, `degnet` and `enrich`."""

from dataclasses import MISSING
from pathlib import Path

from genesift.options.base import Options, option
from genesift.options.data import DATA, Meaning, SampleFiles, Scaled
from genesift.options.genes import Annotations
from genesift.options.reading import AUTOMATIC, Layout


class Contrast(Scaled):
    """Which samples are compared. Columns are those of the sample table."""

    condition: str = option(MISSING, "Sample column of the two conditions.", metavar="COLUMN")
    reference: str | bool | int | float = option(MISSING, "The control condition.", metavar="LEVEL")
    treatment: str | bool | int | float | None = option(
        None, "The other condition, if there are more.", metavar="LEVEL"
    )
    batch: tuple[str, ...] = option(
        (), "Sample column of categories to allow for; may be repeated.", metavar="COLUMN"
    )
    covariate: tuple[str, ...] = option(
        (), "Sample column of numbers to allow for; may be repeated.", metavar="COLUMN"
    )
    groups: str | None = option(
        None, "Sample column of subjects, to pair by.  [default: found]", metavar="COLUMN|none"
    )
    min_count: int = option(10, "Fewest reads of a gene, over all samples.", least=1)

    def __post_init__(self) -> None:
        self.batch = () if self.batch is None else self.batch
        super().__post_init__()

    def meaning(self) -> Meaning:
        """How a `Dataset` is interpreted for this contrast."""
        return Meaning(label=self.condition, groups=self.groups, scale=self.scale)


class Cutoffs(Options):
    """What a gene must pass to be in the up or the down list."""

    fdr: float = option(
        0.05, "A listed gene's padj is below this.", least=1e-300, most=1, metavar="Q"
    )
    min_log2fc: float = option(
        1.0, "A listed gene's least log2 fold change.", least=0, metavar="LOG2"
    )


class Degnet(Cutoffs, Contrast):
    """The contrast, the cut-offs, and how DEGnet is trained and tested."""

    folds: int = option(5, "Folds of the tested genes.", least=2)
    width: int | None = option(
        None, "Units per layer.  [default: 82% of the samples, at least 60]", least=1, most=20_000
    )
    epochs: int | None = option(
        None, "Passes over the genes.  [default: by size]", least=1, most=100_000
    )
    batch_size: int = option(256, "Genes in each update.", least=1)
    learning_rate: float | None = option(
        None,
        "Adam's rate.  [default: 0.002 at width 60, less in wider networks]",
        least=1e-12,
        most=100,
    )
    fine_tune_steps: int = option(
        100, "Updates on the known genes, at a tenth of the rate.", least=1, most=1_000_000
    )
    baselines: tuple[str, ...] = option(
        ("logistic", "knn", "svm", "bayes", "tree", "forest"),
        "A model to compare with; may be repeated.",
        flag="--baseline",
        metavar="NAME",
    )


class DeFiles(SampleFiles, Contrast):
    """A contrast, and the files that it is read from."""

    counts: Path = option(MISSING, f"Counts, logs or intensities. {DATA}", positional=True)
    results: tuple[Path, ...] = option(
        (), "Your own DESeq2, edgeR or limma table, not fitted here; may be repeated."
    )


class DegnetFiles(Degnet, DeFiles):
    """The DEGnet study, and the files that it is read from."""

    known: Path | None = option(None, "Genes that are known to be up or down.")
    known_column: str | None = option(
        None, "Their directions or log fold changes.", metavar="COLUMN"
    )
    annotations: Annotations | None = None
    aliases: Path | None = option(None, "STRING's aliases, for the enrichment of the lists.")


class Enrichment(Cutoffs):
    """Which genes are listed, and which they are held against."""

    all_tested: bool = option(False, "Keep genes that are in no term in the background.")


class EnrichFiles(Annotations, Enrichment):
    """The lists of genes to test, and the terms to test them for. `layout` is that of `genes`."""

    genes: Path = option(
        MISSING,
        "A list or ranking of genes; a table of de, DESeq2, edgeR or limma; "
        "or the folder of degnet, sweep or panel.",
        positional=True,
    )
    tested: Path | None = option(None, "The genes that a list was chosen from.")
    top: int | None = option(
        None, "Test the first K genes of a ranking.  [default: a study's own]", least=1, metavar="K"
    )
    aliases: Path | None = option(None, "STRING's aliases, or gene and alias.")
    layout: Layout = AUTOMATIC
