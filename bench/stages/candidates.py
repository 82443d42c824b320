"""Finding held-out essential genes from the others, beside a random walk and the degree."""

from collections.abc import Iterator
from functools import partial

from bench.harness import Case, Measurement, Options, Verdict, measure_command, require
from bench.processes import python_process
from genesift.results.summary import read_summary

_FILES = {
    "network": "9606.protein.links.*",
    "aliases": "9606.protein.aliases.*",
    "gaf": "goa_human.*",
    "obo": "go.*.obo*",
    "kegg": "kegg_link_*",
    "kegg-names": "kegg_list_*",
    "positives": "essential_genes.*",
}


def cases(options: Options) -> list[Case]:
    return [partial(_essential, model) for model in ("logistic", "forest") if options.data]


def _essential(model: str, options: Options) -> Iterator[Measurement]:
    encoded, out = options.scratch / "essential.h5ad", options.scratch / f"essential-{model}"
    if not encoded.exists():
        folder = options.data / "genes"
        files = (f"--{role}={min(folder.glob(pattern))}" for role, pattern in _FILES.items())
        python_process("-m", "genesift", "encode", *files, "--out", encoded)

    def check() -> Verdict:
        found = read_summary(out)["candidates"]
        figures = {
            f"{name} {metric}": value
            for name, method in found["methods"].items()
            for metric, value in method.items()
        }
        figures |= dict(zip(("least gain", "most gain"), found["interval"], strict=True))
        claim = require(found["gain"] > 0, "the average precision is above the walk's")
        return Verdict(claim, figures=figures)

    job = ["sweep", encoded, "--model", model, "--max-size=1000", "--device", options.device]
    yield measure_command(f"essential genes, {model}", job, out, check, once=True)
