"""Write version-1.tar.xz: every stored format, on generated data.

Run it with the Python of an install of commit d1a75c6, with the `de` extra.
"""

import gzip
import os
import shlex
import tarfile
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

import genesift
from genesift.cli import app
from genesift.io import addresses

MODELS = ("lstm", "mlp", "forest", "tree", "knn", "svm", "logistic", "bayes")
CONFIG = """\
format = 1
title = "Stored"
[label]
expression = "tissues.tsv"
[encode]
network = "network.tsv"
gmt = ["sets.gmt"]
[sweep]
models = ["forest", "bayes"]
sizes = [2, 4]
folds = 2
[models.forest]
trees = 5
"""


def run(command):
    assert not app(shlex.split(command), standalone_mode=False), command


def tables(rng):
    for name in ("table", "new"):
        is_sick = np.arange(40) % 3 == 0
        frame = pd.DataFrame(rng.normal(size=(40, 8)).round(3)).add_prefix("g")
        frame["g2"] += 2 * is_sick
        frame["g5"] += 5000 + is_sick
        frame.insert(0, "class", np.where(is_sick, "sick", "well"))
        frame.rename(index=f"{name}{{}}".format).to_csv(f"{name}.csv", index_label="sample")
    models = " ".join(f"--model {model}" for model in MODELS)
    run(f"sweep table.csv {models} --set forest.trees=5 --sizes 4 --folds 2 --out sweep")
    for model in MODELS:
        run(f"predict sweep new.csv --model {model} --out calls/{model}.tsv")
    genesift.mutual_information(frame.filter(like="g"), out="information.h5")


def genes(rng):
    names, module = np.array([f"GENE{number}" for number in range(60)]), np.arange(60) % 4
    linked = rng.random((60, 60)) < np.where(module[:, None] == module, 0.5, 0.03)
    first, second = np.nonzero(np.triu(linked, 1))
    edges = {"protein1": names[first], "protein2": names[second], "combined_score": 900}
    pd.DataFrame(edges).to_csv("network.tsv", sep="\t", index=False)
    members = [names[(module == term) | (rng.random(60) < 0.15)] for term in range(6)]
    lines = ("\t".join([f"SET{term}", "generated", *own]) for term, own in enumerate(members))
    Path("sets.gmt").write_text("\n".join(lines) + "\n")
    levels = np.exp(rng.normal(np.where(module == 0, -3, 3)[:, None], 0.5, (60, 3))).round(3)
    tissues = pd.DataFrame(levels, pd.Index(names, name="gene"), ["liver", "lung", "skin"])
    tissues.to_csv("tissues.tsv", sep="\t")
    Path("study.toml").write_text(CONFIG)
    run("run study.toml --out study")
    run("compare sweep sweep --out comparison")


def expression(rng):
    is_tumour = np.arange(12) % 2 == 1
    means = np.exp(rng.normal(5, 1, (120, 1)) + rng.normal(size=(120, 1)) * is_tumour)
    counts = pd.DataFrame(rng.negative_binomial(20, 20 / (20 + means))).add_prefix("S")
    counts.rename(index="GENE{}".format).to_csv("counts.tsv", sep="\t", index_label="gene")
    samples = {"sample": counts.columns, "condition": np.where(is_tumour, "tumour", "normal")}
    pd.DataFrame(samples).to_csv("samples.tsv", sep="\t", index=False)
    inputs = "counts.tsv --samples samples.tsv"
    run(f"cnn {inputs} --label condition --repeats 1 --epochs 2 --out cnn")
    run("predict cnn counts.tsv --out calls/cnn.tsv")
    run(f"degnet {inputs} --condition condition --reference normal --epochs 2 --out degnet")


def downloads():
    """Files that are already there are recorded, and nothing is downloaded."""
    Path("downloads").mkdir()
    for remote in addresses.Release().remotes().values():
        path, text = Path("downloads", remote.name), "first\tsecond\n"
        if path.suffix == ".zip":
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr("table.tsv", text)
        else:
            path.write_bytes((gzip.compress if path.suffix == ".gz" else bytes)(text.encode()))
    run("fetch --out downloads")


def kept(member):
    """One figure of each report stands for all."""
    member.uname = member.gname = ""
    is_figure = "/figures/" in member.name
    return None if is_figure and Path(member.name).stem not in ("roc", "jaccard") else member


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name("version-1.tar.xz")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for write in (tables, genes, expression):
            write(np.random.default_rng(0))
        downloads()
        with tarfile.open(target, "w:xz") as archive:
            archive.add(".", filter=kept)
