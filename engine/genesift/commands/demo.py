"""A small generated study whose answer is known: a few planted terms mark the rare genes."""

from pathlib import Path
from shutil import copytree, ignore_patterns
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from genesift.commands.config import TableConfig, load_config
from genesift.commands.run import require_study_room, run_study
from genesift.device import DeviceChoice
from genesift.errors import InputError
from genesift.host import entry_point
from genesift.io.files import replacing
from genesift.io.tables.writing import write_table
from genesift.library.loading import Saved, load
from genesift.options.base import Seeded
from genesift.options.sweep import Compute
from genesift.progress import Progress, silent
from genesift.results.folder import publishing

N_MODULES, MODULE_SIZE, N_TERMS, N_PLANTED, N_TISSUES = 30, 50, 250, 5, 8

_CONFIG = """\
# A study on generated data. Run it again, or change it, with `genesift run`.
format = 1
title = "Demo"
class_names = { 0 = "rarely expressed", 1 = "widely expressed" }

[label]
expression = "expression.tsv"

[encode]
network = "network.tsv"
gmt = ["generated.gmt"]

[panel]

[sweep]
models = ["lstm", "forest", "logistic"]
folds = 5

# The planted terms are easy to learn, so a few long steps keep the demo quick.
[models.lstm]
small_table_steps = 128
learning_rate = 0.05
"""


@entry_point
def demo(
    out: str | Path,
    *,
    seed: int = 0,
    overwrite: bool = False,
    device: DeviceChoice = "auto",
    threads: int | None = None,
    workers: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> Saved:
    """Generate small input files with planted terms, and run a study on them as on real ones.

    Parameters
    ----------
    out : str or Path
        The results folder, which also gets the files and their config.
    seed : int
    overwrite : bool
        Whether results from other data or settings may be replaced.
    device, threads, workers, client, progress : optional
        As for `ifs`: where and how the work runs.

    Returns
    -------
    Saved
        The results in `out`.
    """
    compute = Compute(device=device, threads=threads, workers=workers, client=client)
    out, seed = Path(out).expanduser(), Seeded(seed=seed).seed
    name = f"generated-{seed}"
    own = out / name / "demo.toml"
    with TemporaryDirectory() as scratch:
        generated = Path(scratch, name)
        planted = generate(generated, seed)
        # The config is the user's to change, so one that is there stays, and is the one that runs.
        config = load_config(own if own.exists() else generated / own.name, out / name, seed)
        if not isinstance(config, TableConfig):
            raise InputError(f"{own}: is not the demo's config; move it, or choose another --out")
        require_study_room(config, out)
        with publishing(out, name) as staged:
            copytree(generated, staged / name, ignore=ignore_patterns(own.name))
    if not own.exists():
        _write_text(_CONFIG, own)
    notes = {"generated": True, "planted": planted}
    run_study(config, out, compute, overwrite=overwrite, progress=progress or silent, notes=notes)
    return load(out)


def generate(folder: Path, seed: int) -> list[str]:
    """Write a network of modules, a term for each, random terms, expression and a config.

    Most genes of the first few modules are rarely expressed. Returns those modules' terms.
    """
    rng = np.random.default_rng(seed)
    module = rng.permutation(np.repeat(np.arange(N_MODULES), MODULE_SIZE))
    genes = np.array([f"GENE{number}" for number in range(len(module))])

    linked = rng.random((len(genes),) * 2) < np.where(module[:, None] == module, 0.25, 0.006)
    first, second = np.nonzero(np.triu(linked, 1))
    scores = rng.integers(300, 1000, len(first))
    edges = {"protein1": genes[first], "protein2": genes[second], "combined_score": scores}
    write_table(pd.DataFrame(edges), folder / "network.tsv")

    terms = [f"DEMO:{number:04}" for number in rng.permutation(N_TERMS)]
    lines = []
    for index, term in enumerate(terms):
        share = np.where(module == index, 0.7, 0.002 if index < N_MODULES else 0.02)
        name = "planted term" if index < N_PLANTED else "generated term"
        lines.append("\t".join([term, name, *genes[rng.random(len(genes)) < share]]) + "\n")
    _write_text("".join(sorted(lines)), folder / "generated.gmt")

    rare = rng.random(len(genes)) < np.where(module < N_PLANTED, 0.9, 0.02)
    logs = rng.normal(np.where(rare, -3, 3)[:, None], 1.2, (len(genes), N_TISSUES))
    tissues = [f"tissue {number + 1}" for number in range(N_TISSUES)]
    expression = pd.DataFrame(np.exp(logs).round(3), pd.Index(genes, name="gene"), tissues)
    write_table(expression.reset_index(), folder / "expression.tsv")
    _write_text(_CONFIG, folder / "demo.toml")
    return terms[:N_PLANTED]


def planted_ranks(out: Path, planted: list[str]) -> list[int]:
    """The ranks that the finished study gave to the planted terms."""
    ranking = pd.read_csv(out / "ranking.tsv", sep="\t")
    return ranking["rank"][ranking["feature"].isin(planted)].tolist()


def _write_text(text: str, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")
