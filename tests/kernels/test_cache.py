"""The cache of compiled kernels, on a copy of the package with one small kernel added."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

import genesift_kernels
from genesift_kernels.cache import cache_folder

CALLEE = """
from genesift_kernels.compiling import compiled

@compiled
def factor():
    return {}
"""
CALLER = """
from genesift_kernels.callee import compiled, factor

@compiled
def scale(x):
    return x * factor()
"""
find_folder = cache_folder.__wrapped__


def start(package, cache, *values):
    code = (
        "from genesift_kernels.caller import scale\n"
        f"print(*map(scale, {values}), 'compiled', sum(scale.stats.cache_misses.values()))"
    )
    paths = {"PYTHONPATH": str(package.parent), "XDG_CACHE_HOME": str(cache)}
    command = [sys.executable, "-B", "-c", code]
    return subprocess.Popen(command, env=os.environ | paths, stdout=subprocess.PIPE, text=True)


def printed(process):
    return process.communicate()[0].strip()


def test_kernels_are_shared_between_processes_and_installs_until_any_source_changes(tmp_path):
    package, cache = tmp_path / "one/genesift_kernels", tmp_path / "cache"
    shutil.copytree(Path(genesift_kernels.__file__).parent, package)
    (package / "callee.py").write_text(CALLEE.format(2))
    (package / "caller.py").write_text(CALLER)
    installed = set(package.rglob("*"))

    at_once = [start(package, cache, value) for value in (3, 0.25)]
    assert list(map(printed, at_once)) == ["6 compiled 1", "0.5 compiled 1"]
    assert set(package.rglob("*")) == installed

    package = package.parent.rename(tmp_path / "two") / package.name
    assert printed(start(package, cache, 3, 0.25)) == "6 0.5 compiled 0"
    for path in cache.glob("genesift/kernels/*/*"):
        path.write_bytes(path.read_bytes()[:100])
    assert printed(start(package, cache, 3)) == "6 compiled 1"

    (package / "callee.py").write_text(CALLEE.format(5))
    assert printed(start(package, cache, 3)) == "15 compiled 1"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home that does not exist yet, beside an empty temporary folder."""
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / "home"


def test_a_missing_or_unwritable_home_gives_a_private_temporary_folder(home):
    private = home.with_name(f"genesift-{os.geteuid()}")
    assert find_folder("kind", "key") == private / "kind/key"
    assert private.stat().st_mode & 0o777 == 0o700 and not home.exists()
    home.mkdir()
    (home / ".cache").touch()  # Permissions would not stop root.
    assert find_folder("kind", "key") == private / "kind/key"


def test_another_users_folder_is_never_used(home, monkeypatch):
    other = os.geteuid() + 1
    monkeypatch.setattr(os, "geteuid", lambda: other)
    assert find_folder("kind", "key") is None


def test_only_folders_unused_for_a_month_are_deleted(home):
    home.mkdir()
    for key, days in {"old": 31, "recent": 29, "wanted": 90}.items():
        (folder := home / ".cache/genesift/kind" / key).mkdir(parents=True)
        (folder / "code").touch()
        os.utime(folder, (time.time() - days * 86400,) * 2)
    parent = find_folder("kind", "wanted").parent
    assert {path.parent.name for path in parent.glob("*/code")} == {"recent", "wanted"}
