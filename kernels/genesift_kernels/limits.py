"""The cores and memory that this process may use, which under a scheduler are not the host's."""

import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_PROCESS = Path("/proc/self")
# Each version's files for the limit and the use, and its names for the page cache within that use.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ("active_file", "inactive_file")),
    (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
)


def usable_cores() -> int:
    """The least of the CPU affinity, the cgroup's quota and `NUMBA_NUM_THREADS`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("NUMBA_NUM_THREADS", "")
    return max(1, min(cores or 1, *_cpu_quotas(), int(asked) if asked.isdecimal() else cores or 1))


def usable_memory() -> int:
    """Bytes that can still be allocated: the least that the host, cgroups and rlimits leave."""
    if sys.platform != "linux":
        import psutil

        return int(psutil.virtual_memory().available)
    on_host = _listed_bytes(Path("/proc/meminfo"), "MemAvailable")
    return max(0, min([on_host, *_cgroup_room(), *_rlimit_room()]))


@cache
def _cpu_quotas() -> list[int]:
    quotas = []
    for folder in _cgroups("cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError):
                quota, period = " ".join((folder / name).read_text() for name in names).split()
                if quota.isdecimal():  # No limit is "max", or -1.
                    quotas.append(math.ceil(int(quota) / int(period)))
    return quotas


def _cgroup_room() -> Iterator[int]:
    for folder in _cgroups("memory"):
        for limit_file, use_file, page_cache in _MEMORY_FILES:
            with suppress(OSError):
                if (limit := (folder / limit_file).read_text().strip()).isdecimal():
                    lines = (folder / "memory.stat").read_text().splitlines()
                    stat = dict(line.split() for line in lines)
                    reclaimable = sum(int(stat.get(name, 0)) for name in page_cache)
                    yield int(limit) - int((folder / use_file).read_text()) + reclaimable


def _rlimit_room() -> Iterator[int]:
    import resource

    for kind, use in ((resource.RLIMIT_AS, "VmSize"), (resource.RLIMIT_DATA, "VmData")):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            yield limit - _listed_bytes(_PROCESS / "status", use)


def _listed_bytes(path: Path, name: str) -> int:
    """Read by hand, since a GPU node's image need not have psutil."""
    return 1024 * int(re.findall(rf"{name}:\s*(\d+) kB", path.read_text())[0])


@cache
def _cgroups(controller: str) -> list[Path]:
    """The folders of this process's cgroup and those above it, whose limits all hold."""
    folders = []
    with suppress(OSError):
        entries = [line.split(":", 2) for line in (_PROCESS / "cgroup").read_text().splitlines()]
        # Version 2 has one hierarchy, which names no controller.
        groups = {name: Path(path) for _, names, path in entries for name in names.split(",")}
        for mount in (_PROCESS / "mountinfo").read_text().splitlines():
            _, _, _, root, place, *_, kind, _, options = mount.split(" ")
            is_own = kind == "cgroup" and controller in options.split(",")
            group = groups.get(controller) if is_own else kind == "cgroup2" and groups.get("")
            if group and group.is_relative_to(root):
                below = group.relative_to(root)
                folders += [place / level for level in (below, *below.parents)]
    return folders
