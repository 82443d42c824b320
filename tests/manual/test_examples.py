"""The manual's examples run, and its links lead somewhere."""

import json
import re
import shlex
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

import pytest
import typer

from genesift.cli import app
from genesift.commands.config import TableConfig, load_config, shipped_configs
from genesift.io.addresses import remotes
from genesift.options.genes import Release

ROOT = Path(__file__).parents[2]
PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text(page))


def commands(page):
    lines = re.findall(r"(?m)^(?:    )?genesift (.*--.*|report .*)", text(page).replace("\\\n", ""))
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_examples_run(page, workspace):
    namespace = {}
    for block in blocks(page, "python"):
        exec(compile(block, str(PAGES[page]), "exec"), namespace)


@pytest.mark.parametrize(
    "page", ["tables", "ranking", "sweeps", "encoding", "cnn", "degnet", "enrich", "candidates"]
)
def test_command_examples_run(page, workspace, genesift):
    if page == "degnet" and not find_spec("pydeseq2"):
        pytest.skip("needs the de extra")
    assert commands(page)
    for command in commands(page):
        genesift(*command)
        assert Path(command[command.index("--out") + 1]).exists()


def test_report_examples_run(workspace, genesift):
    for name, model in (("normal", "knn"), ("cancer", "bayes")):
        genesift("sweep", "table.csv", "--model", model, "--out", f"results/{name}")
    for command in commands("reports"):
        genesift(*command)
    assert Path("comparison/jaccard.tsv").exists()


def test_examples_that_need_a_network_or_a_gpu_have_valid_options():
    known = typer.main.get_command(app).commands
    in_help = [shlex.split(c.epilog.split("\n")[0].split("genesift ")[1]) for c in known.values()]
    for name, *arguments in in_help + [command for page in PAGES for command in commands(page)]:
        assert known[name].make_context(name, arguments).params


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")])
def test_config_examples_load(page, tmp_path):
    for block in blocks(page, "toml"):
        (tmp_path / "study.toml").write_text(block, encoding="utf-8")
        config = load_config(tmp_path / "study.toml")
        assert isinstance(config, TableConfig) == ("[sweep]" in block or "[panel]" in block)


def test_the_config_for_current_releases_fetches_what_it_lacks(workspace, genesift):
    handler = partial(SimpleHTTPRequestHandler, directory=workspace / "data")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        addresses = "".join(
            f'{role} = "http://127.0.0.1:{server.server_port}/{remote.name}"\n'
            for role, remote in remotes(Release()).items()
        )
        config = shipped_configs()["current-releases"].read_text().replace('"lstm", ', "")
        Path("study.toml").write_text(f"{config}\n[fetch.addresses]\n{addresses}")
        try:
            genesift("run", "study.toml", "--data", "fresh", "--out", "out")
        finally:
            server.shutdown()
    summary = json.loads(Path("out/summary.json").read_text())
    assert summary["data"]["classes"] == {"0": 60, "1": 180}
    assert summary["winner"]["estimate"] > 0.9


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_page_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)(?:#([^)]*))?\)", text(page)):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
