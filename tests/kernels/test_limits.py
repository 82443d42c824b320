"""Cores and memory, on made-up cgroup trees and under a real rlimit."""

import os
import subprocess
import sys

import pytest

from genesift_kernels import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")

VERSION_2 = {
    "cgroup": "0::/slurm/job/step",
    "mountinfo": "30 25 0:26 / {0}/fs rw shared:9 - cgroup2 cgroup2 rw",
    "fs/slurm/job/step/memory.max": "max",
    "fs/slurm/job/step/cpu.max": "max 100000",
    "fs/slurm/job/memory.max": "9000",
    "fs/slurm/job/memory.current": "5000",
    "fs/slurm/job/memory.stat": "anon 3000\nactive_file 500\ninactive_file 1500",
    "fs/slurm/cpu.max": "250000 100000",
}
VERSION_1 = {
    "cgroup": "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc/inner\n2:cpuset:/\n0::/",
    "mountinfo": "31 25 0:27 /docker/abc {0}/memory ro - cgroup cgroup rw,memory\n"
    "32 25 0:28 /docker/abc {0}/cpu ro - cgroup cgroup rw,cpu,cpuacct\n"
    "33 25 0:29 /elsewhere {0}/other ro - cgroup cgroup rw,memory",
    "memory/memory.limit_in_bytes": "9000",
    "memory/memory.usage_in_bytes": "5000",
    "memory/memory.stat": "inactive_file 1\ntotal_active_file 500\ntotal_inactive_file 1500",
    "cpu/inner/cpu.cfs_quota_us": "-1",
    "cpu/inner/cpu.cfs_period_us": "100000",
    "cpu/cpu.cfs_quota_us": "300000",
    "cpu/cpu.cfs_period_us": "100000",
}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Eight cores and no cgroup, until files are written here."""
    monkeypatch.setattr(limits, "_PROCESS", tmp_path)
    monkeypatch.setattr(limits, "_rlimit_room", list)
    for name in ("_cgroups", "_cpu_quotas"):
        monkeypatch.setattr(limits, name, getattr(limits, name).__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8))
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    return tmp_path


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_the_tightest_cgroup_holds_and_its_page_cache_counts_as_free(machine, files):
    for name, text in files.items():
        (machine / name).parent.mkdir(parents=True, exist_ok=True)
        (machine / name).write_text(text.format(machine) + "\n")
    assert (limits.usable_cores(), limits.usable_memory()) == (3, 9000 - 5000 + 2000)


def test_without_a_cgroup_the_affinity_and_numbas_variable_hold(machine, monkeypatch):
    assert limits.usable_cores() == 8 and limits.usable_memory() > 2**20
    monkeypatch.setenv("NUMBA_NUM_THREADS", "5")
    assert limits.usable_cores() == 5


@pytest.mark.parametrize("kind", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_the_memory_that_an_rlimit_leaves_can_be_allocated_and_no_more(kind):
    code = f"""
import resource
from genesift_kernels.limits import usable_memory
resource.setrlimit(resource.{kind}, (2**27, 2**27))
room = usable_memory()
bytearray(room - 2**22)
try:
    bytearray(room + 2**22)
except MemoryError:
    print("refused")
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "refused\n"
