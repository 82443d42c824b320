"""What every kind of result offers, in memory and loaded from its folder."""

import json
import pickle
from functools import cache
from typing import get_args, get_origin, get_type_hints, is_typeddict

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import cohen_kappa_score

import genesift
from genesift.results.contents import all_files
from genesift.results.manifest import read_manifest
from genesift.results.schema import Summary


def table(seed=0):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(45, 8))).add_prefix("g")
    is_sick = np.arange(45) % 3 == 0
    return frame.assign(g4=frame["g4"] + 3 * is_sick), np.where(is_sick, "sick", "well")


def expression():
    rng, is_tumour = np.random.default_rng(0), np.arange(12) % 2 == 1
    changes = rng.normal(size=120)
    counts = rng.poisson(np.exp(rng.normal(5, 1, (120, 1)) + changes[:, None] * is_tumour))
    counts = pd.DataFrame(counts).add_prefix("S").rename(index="G{}".format)
    samples = pd.DataFrame({"kind": np.where(is_tumour, "tumour", "normal")}, counts.columns)
    return counts, samples, pd.DataFrame({"voom": changes, "padj": 0.01}, counts.index)


def degnet():
    counts, samples, given = expression()
    options = genesift.Degnet(condition="kind", reference="normal", epochs=1, folds=2, baselines=())
    sets = {"first": counts.index[:40]}
    return genesift.degnet(counts, samples, options, results=given, sets=sets)


OWN = {"always": ["g0"], "folds": 3, "metric": lambda *pair: cohen_kappa_score(*pair)}
STUDIES = {
    "sweep": lambda: genesift.ifs(
        *table(), ["bayes", "tree"], rankers=["mrmr", "forward"], step=3, **OWN
    ),
    "panel": lambda: genesift.panel(*table(), models="bayes", max_size=3, repeats=1, **OWN),
    "validation": lambda: genesift.validate(result_of("panel"), *table(seed=1)),
    "degnet": degnet,
    "cnn": lambda: genesift.cnn(*expression()[:2], genesift.Cnn(label="kind", repeats=1, epochs=1)),
}


@cache
def result_of(study):
    return STUDIES[study]()


@pytest.fixture(scope="module", params=STUDIES)
def saved(request, tmp_path_factory):
    result, folder = result_of(request.param), tmp_path_factory.mktemp(request.param)
    result.save(str(folder))
    return result, folder


def undeclared(value, hint):
    """The keys within `value` that its type does not declare, or requires in vain."""
    if is_typeddict(hint):
        hints = get_type_hints(hint)
        yield from (value.keys() - hints.keys()) | (hint.__required_keys__ - value.keys())
        for key in value.keys() & hints.keys():
            if value[key] is not None:
                yield from undeclared(value[key], hints[key])
    elif get_origin(hint) is dict:
        for item in value.values():
            yield from undeclared(item, get_args(hint)[1])
    else:
        for alternative in filter(is_typeddict, get_args(hint)):
            yield from undeclared(value, alternative)


def test_the_summary_is_plain_json_of_the_declared_type(saved):
    result, folder = saved
    summary = result.summary()
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
    assert genesift.load(folder).summary() == summary
    assert not list(undeclared(summary, Summary))


def test_every_file_was_foreseen_and_is_recorded(saved):
    result, folder = saved
    summary = result.summary()
    written = {path.relative_to(folder).as_posix() for path in folder.rglob("*.*")}
    written = {name for name in written if not name.startswith(".genesift")}
    rankers = summary["settings"].get("rankers", ())
    assert written <= set(all_files(result.study, summary["models"], rankers))
    assert written == read_manifest(folder).keys()


def test_a_loaded_result_draws_and_shows_itself_as_it_did(saved):
    result, folder = saved
    loaded, figures = genesift.load(folder), result.figures()
    assert figures.keys() == {path.stem for path in folder.glob("figures/*.svg")}
    assert all(isinstance(figure, Figure) for figure in figures.values())
    assert (loaded.study, loaded.notices) == (result.study, result.notices)
    assert len(result.overview())
    shown, again = (each._repr_html_().partition("</p>")[2] for each in (result, loaded))
    assert shown == again and "<table" in shown and "<img" in shown


def test_the_expression_studies_load_with_their_tables_and_models(tmp_path):
    counts, called, classified = expression()[0], result_of("degnet"), result_of("cnn")
    called, again = (genesift.load(r.save(tmp_path / r.study).parent) for r in (called, classified))
    assert called.table("enrichment")["term"].unique().tolist() == ["first"]
    np.testing.assert_allclose(again.predict_proba(counts), classified.model.predict_proba(counts))
    with pytest.raises(genesift.InputError, match="keeps no model"):
        called.predict(counts.T)


@pytest.mark.parametrize("study", ["validation", "degnet", "cnn"])
def test_a_result_can_leave_a_worker_process(study):
    assert pickle.loads(pickle.dumps(result_of(study))).summary() == result_of(study).summary()
