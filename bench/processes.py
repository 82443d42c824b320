"""Fresh processes, in which first calls are first and peak memory belongs to one job."""

import logging
import multiprocessing
import subprocess
import sys
import traceback
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from typing import Any

# A child's peak memory starts from its parent's size, so both kinds have a small parent.
_CONTEXT = multiprocessing.get_context("forkserver")
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Failure(Exception):
    """A process raised an error, died or ran out of time."""


def isolated(function: Callable[..., Any], *arguments: Any, timeout: float | None = None) -> Any:
    """The result of a call that is made in a process of its own."""
    receiver, sender = _CONTEXT.Pipe(duplex=False)
    process = _CONTEXT.Process(target=_reply, args=(sender, function, arguments))
    process.start()
    sender.close()
    try:
        if not receiver.poll(timeout):
            process.kill()
            raise Failure(f"stopped after {timeout:.0f} s")
        outcome = receiver.recv()
    except EOFError:
        raise Failure("its process died; was it out of memory?") from None
    finally:
        process.join()
    if isinstance(outcome, Failure):
        raise outcome
    return outcome


def _reply(sender: Connection, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    logging.getLogger("genesift").setLevel(logging.ERROR)
    try:
        sender.send(function(*arguments))
    except Exception:
        sender.send(Failure(traceback.format_exc()))


def python_process(
    *arguments: object, python: object = sys.executable, env: Mapping[str, str] | None = None
) -> tuple[float, float]:
    """Seconds and peak GB of a whole Python process, such as `"-m", "genesift", "rank", ...`."""
    command = [sys.executable, "-c", _LAUNCHER, str(python), *map(str, arguments)]
    report = subprocess.run(command, capture_output=True, text=True, env=env)
    if report.returncode:
        raise Failure(f"{' '.join(command[4:])}: {report.stderr.strip()}")
    seconds, kibibytes = report.stdout.split()
    return float(seconds), int(kibibytes) * 1024 / 1e9
