"""Whole sweeps of three models, and what follows one: `predict`, `report` and `compare`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

from bench import work
from bench.harness import (
    Case,
    Measurement,
    Options,
    Verdict,
    Work,
    measure,
    measure_command,
    require,
)
from bench.inputs.tables import Table, load_table, table_file, table_names
from genesift import ifs, read
from genesift.io.arrays import read_arrays
from genesift.models.fitted import Fitted
from genesift.models.forest import Forest
from genesift.models.registry import make_model
from genesift.results.summary import read_summary
from genesift.sweep.outcome import Sweep

MODELS = ["forest", "logistic", "lstm"]


def cases(options: Options) -> list[Case]:
    names = table_names(options)[-1:] if options.quick else table_names(options)
    # Each of the last two takes the results folder that `_command` leaves.
    jobs = _in_python, _command, _predict, _report
    return [partial(job, name) for name in names for job in jobs]


def _settings(table: Table, options: Options) -> dict[str, int]:
    is_short = options.quick or table.name == "tenfold"
    return {"max_size": 200 if options.quick else 1000, "folds": 3 if is_short else 10}


def _trees(table: Table) -> int:
    return 4 if table.name == "tenfold" else 100


def _case(table: Table, options: Options) -> str:
    text = "{}, top {max_size:,}, {folds} folds, {} trees"
    return text.format(table, _trees(table), **_settings(table, options))


def _verdict(
    table: Table, options: Options, curve: pd.DataFrame, truth: np.ndarray, best: dict
) -> Verdict:
    """`best` holds each model's out-of-fold scores at its best size."""
    peaks, settings = curve.groupby("model")["youden"].max(), _settings(table, options)
    for name, scores in best.items():
        expected = balanced_accuracy_score(truth, scores.argmax(1), adjusted=True)
        claim = require(np.isclose(peaks[name], expected), "each peak J is scikit-learn's")
    require(peaks.max() > 0.1, "the classes are told apart")
    split = table.split(options.device)
    per_fold = work.ranking(table.X, table.order[: settings["max_size"]], options.device)
    for name, sizes in curve.groupby("model")["size"]:
        per_fold.append(work.scoring(make_model(name), split, sizes.to_numpy()))
    return Verdict(claim, per_fold * settings["folds"], figures={"peak J": peaks.max()})


def _in_python(name: str, options: Options) -> Iterator[Measurement]:
    table = load_table(options, name)
    settings = _settings(table, options)

    def check(sweep: Sweep) -> Verdict:
        best = {
            name: model.scores[model.curve["size"] == model.best_size][0]
            for name, model in sweep.models.items()
        }
        return _verdict(table, options, sweep.curve, table.y[sweep.rows], best)

    models = [Forest(trees=_trees(table)), *MODELS[1:]]
    job = partial(ifs, table.X, table.y, models, device=options.device, **settings)
    yield measure(f"ifs, {_case(table, options)}", job, check, once=name != "small")


def _folder(options: Options, name: str) -> Path:
    return options.scratch / f"sweep-{name}"


def _command(name: str, options: Options) -> Iterator[Measurement]:
    table, out = load_table(options, name), _folder(options, name)
    arguments = ["sweep", table_file(options, table), "--device", options.device]
    arguments += [f"--model={model}" for model in MODELS] + [f"--set=forest.trees={_trees(table)}"]
    arguments += [f"--{key.replace('_', '-')}={n}" for key, n in _settings(table, options).items()]

    def check() -> Verdict:
        arrays, curve = read_arrays(out / "scores.h5", "scores")[0], out / "curve.tsv"
        best = {model: arrays[f"{model}/best"] for model in MODELS}
        return _verdict(table, options, pd.read_csv(curve, sep="\t"), arrays["truth"], best)

    yield measure_command(f"sweep, {_case(table, options)}", arguments, out, check, once=True)


def _predict(name: str, options: Options) -> Iterator[Measurement]:
    table, folder = load_table(options, name), _folder(options, name)
    fitted, out = Fitted.load(folder / "models" / "forest.h5"), options.scratch / "calls.tsv"

    def check(scores: np.ndarray) -> Verdict:
        found = balanced_accuracy_score(table.y, scores.argmax(1), adjusted=True)
        held_out = read_summary(folder)["models"]["forest"]["youden"]
        claim = require(found >= held_out, "training rows score no lower than held-out rows")
        return Verdict(claim, [Work(work.matrix_bytes(table.X))])

    case = f"predict, {table}, forest"
    yield measure(case, lambda: fitted.predict_proba(table.X, device=options.device), check)
    path = table_file(options, table)

    def check_file() -> Verdict:
        calls = pd.read_csv(out, sep="\t", index_col=0, dtype={0: str})
        # The real file also holds genes without a label, which get a call too.
        labelled = calls.loc[read(path).samples.index.astype(str)]
        return check(labelled.filter(like="probability_").to_numpy())

    arguments = ["predict", folder, path, "--model=forest", "--device", options.device]
    yield measure_command(case, arguments, out, check_file)


def _report(name: str, options: Options) -> Iterator[Measurement]:
    folder, out = _folder(options, name), options.scratch / "comparison"
    (folder / "report.html").unlink()

    def names_the_answer() -> Verdict:
        size = f"{read_summary(folder)['winner']['best_size']:,}"
        page = (folder / "report.html").read_text(encoding="utf-8")
        return Verdict(require(size in page, "the page gives the best size"), [Work(len(page))])

    def is_one_throughout() -> Verdict:
        curve = pd.read_csv(out / "jaccard.tsv", sep="\t")
        claim = require((curve["jaccard"] == 1).all(), "a ranking equals itself")
        return Verdict(claim, [Work((out / "report.html").stat().st_size)])

    yield measure_command(f"report, {name}", ["report", folder], None, names_the_answer)
    yield measure_command(f"compare, {name}", ["compare", folder, folder], out, is_one_throughout)
