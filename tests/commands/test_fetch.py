"""Downloads, from a server on this machine that misbehaves on request."""

import gzip
import hashlib
import json
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from genesift import __version__
from genesift.commands.fetch import MANIFEST, fetch
from genesift.errors import InputError
from genesift.io.addresses import ADDRESSES, remotes
from genesift.options.genes import Release

TEXT = b"data-version: releases/2030-01-01\n" + b"a\tb\n" * 50
PACKED = gzip.compress(TEXT)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.calls.append(self.path)
        faults = self.server.faults.get(self.path)
        fault = faults.pop(0) if faults else None
        self.server.agents.add(self.headers["User-Agent"])
        if isinstance(fault, tuple):
            self.send_response(fault[0])
            self.send_header("Retry-After", fault[1])
            self.end_headers()
            return
        if isinstance(fault, int):
            self.send_error(fault)
            return
        whole = PACKED if self.path.endswith(".gz") else TEXT
        body = {"page": b"<html>Moved</html>\n", "empty": b"\n"}.get(fault, whole)
        self.send_response(200)
        if fault != "cut, no length":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:-9] if fault in ("cut", "cut, no length", "stall") else body)
        if fault == "stall":
            self.server.finished.wait(30)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.faults, server.finished = [], {}, threading.Event()
        server.agents = set()
        base = f"http://127.0.0.1:{server.server_port}"
        server.addresses = {role: f"{base}/{role}" for role in ADDRESSES}
        server.addresses["network"] = base + "/{taxon}.v{string}.gz"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


def test_files_are_fetched_once_and_recorded(server, tmp_path):
    release, reports = Release(addresses=server.addresses), []
    paths = fetch(tmp_path, **vars(release), progress=lambda *report: reports.append(report))
    assert list(paths) == ["network", "aliases", "info", "gaf", "obo", "atlas"]
    assert paths["network"].read_bytes() == PACKED
    assert paths["network"].stat().st_mode == (tmp_path / MANIFEST).stat().st_mode
    assert (paths["obo"].name, len(TEXT), len(TEXT)) in reports
    entry = json.loads((tmp_path / MANIFEST).read_text())["files"][paths["obo"].name]
    assert entry["sha256"] == hashlib.sha256(TEXT).hexdigest()
    assert (entry["url"], entry["release"]) == (server.addresses["obo"], "releases/2030-01-01")

    server.calls.clear()
    paths["gaf"].unlink()
    assert fetch(tmp_path, **vars(release)) == paths
    assert server.calls == ["/gaf"]
    paths["gaf"].write_text("edited\n")
    with pytest.raises(InputError, match="has changed"):
        fetch(tmp_path, **vars(release))


def test_a_file_placed_by_hand_is_kept(server, tmp_path):
    (tmp_path / "go-basic.current.obo").write_text("mine\n")
    for _ in range(2):
        assert fetch(tmp_path, addresses=server.addresses)["obo"].read_text() == "mine\n"
    assert "/obo" not in server.calls


@pytest.mark.parametrize("role", ["network", "obo"])
@pytest.mark.parametrize(
    "fault", [403, 404, 500, "cut", "cut, no length", "stall", "page", "empty"]
)
def test_a_failed_reply_is_never_kept(server, tmp_path, role, fault):
    timeout = 0.3 if fault == "stall" else 30
    release = Release(addresses=server.addresses, retries=1, timeout=timeout)
    remote = remotes(release)[role]
    route = "/" + remote.url.rpartition("/")[2]
    server.faults[route] = [fault] * 2
    with pytest.raises(InputError, match=f"{route}: download failed"):
        fetch(tmp_path, **vars(release))
    assert server.calls.count(route) == (2 if fault in (500, "cut", "stall") else 1)
    others = {other.name for other in remotes(release).values()} - {remote.name}
    assert {path.name for path in tmp_path.iterdir()} <= {*others, MANIFEST, ".downloads.lock"}


def test_a_passing_fault_is_retried(server, tmp_path):
    server.faults["/obo"] = [503, "cut"]
    assert fetch(tmp_path, addresses=server.addresses)["obo"].read_bytes() == TEXT


def test_requests_name_us_and_wait_as_long_as_they_are_asked_to(server, tmp_path, pauses):
    in_a_while = formatdate(time.time() + 300, usegmt=True)
    server.faults["/obo"] = [(429, "120"), (503, in_a_while), (429, "soon")]
    assert fetch(tmp_path, addresses=server.addresses)["obo"].read_bytes() == TEXT
    assert [pause for pause in pauses if pause > 10] == [120, pytest.approx(300, abs=100)]
    assert server.agents == {f"genesift/{__version__}"}


def test_a_long_wait_is_left_to_the_user(server, tmp_path):
    server.faults["/obo"] = [(429, "3600")]
    with pytest.raises(InputError, match="status 429: try again in 60 minutes"):
        fetch(tmp_path, addresses=server.addresses)


def test_kegg_is_opt_in_slow_and_comes_with_its_licence(genesift, server, tmp_path, pauses):
    options = [f"--address={role}={url}" for role, url in server.addresses.items()]
    genesift("fetch", "--out", tmp_path, *options)
    assert not any("kegg" in call for call in server.calls)
    assert "academic" in genesift("fetch", "--out", tmp_path, "--kegg", *options)
    assert server.calls[-2:] == ["/kegg", "/kegg_names"]
    assert sum(pause > 1 / 3 for pause in pauses) == 2


def test_addresses_follow_the_species_and_release():
    mouse = remotes(Release(taxon=10090, string="11.5", kegg=True))
    assert mouse["network"].url.endswith("/protein.links.v11.5/10090.protein.links.v11.5.txt.gz")
    assert mouse["gaf"].url.endswith("/annotations/gaf/MOUSE-uniprot.gaf.gz")
    assert mouse["kegg"].url.endswith("/link/mmu/pathway")
    assert "atlas" not in mouse
    old = remotes(Release(go="2024-01-17"))
    assert old["gaf"].url.endswith("/2024-01-17/annotations/goa_human.gaf.gz")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"addresses": {"netwrk": "x"}}, "did you mean 'network'"),
        ({"addresses": {"obo": "go.obo"}}, "https://"),
        ({"taxon": 1}, "--address gaf=URL"),
        ({"string": "../12"}, "a version"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        remotes(Release(**settings))
