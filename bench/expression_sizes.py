"""Time and peak memory of `degnet` and `cnn` on generated inputs of the papers' sizes."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from bench.expression_inputs import generated_counts
from bench.harness import Measurement, Options, python_process
from genesift.features.fold_changes import LIBRARIES


def run(options: Options) -> Iterator[Measurement]:
    short = ["--repeats", 2, "--epochs", 1 if options.quick else 40]
    shape = (500, 40) if options.quick else (60_483, 334)
    yield _command(options, "cnn", shape, ["--label", "condition", *short], "Two splits.")
    if all(map(find_spec, LIBRARIES)):
        contrast = [
            "--condition",
            "condition",
            "--reference",
            "normal",
            "--folds",
            2,
            "--epochs",
            1,
        ]
        shape = (500, 20) if options.quick else (20_000, 1_215)
        yield _command(options, "degnet", shape, contrast, "Two folds of one epoch.")


def _command(
    options: Options, name: str, shape: tuple[int, int], arguments: list[object], note: str
) -> Measurement:
    counts, samples = _files(options.scratch, *shape)
    seconds, peak = python_process(
        *("-m", "genesift", name, counts, "--samples", samples, *arguments),
        *("--device", options.device, "--overwrite", "--out", options.scratch / f"{name}-results"),
    )
    case = f"genesift {name}, {shape[0]:,} genes × {shape[1]:,} samples"
    return Measurement(case, seconds, figures={"peak GB": peak}, note=note)


def _files(folder: Path, n_genes: int, n_samples: int) -> tuple[Path, Path]:
    paths = [folder / f"{kind}-{n_genes}-{n_samples}.tsv" for kind in ("counts", "samples")]
    if not all(path.exists() for path in paths):
        tables = generated_counts(n_genes, n_samples, tumour_share=0.9)
        for table, path in zip(tables, paths, strict=False):
            table.to_csv(path, sep="\t")
    return paths[0], paths[1]
