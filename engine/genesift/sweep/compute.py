"""Where a sweep runs: in this process, on local workers, or on a cluster."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from genesift.device import DeviceChoice
from genesift.errors import InputError, require_at_least
from genesift.sweep.problem import Problem
from genesift.sweep.runner import InProcess, Runner


@dataclass(frozen=True, kw_only=True)
class Compute:
    """Where a sweep runs, which never changes what it computes."""

    device: DeviceChoice = "auto"
    workers: int | None = None
    """Start this many local dask workers."""
    client: Any = None
    """A dask `Client`, or a scheduler's address."""

    def __post_init__(self) -> None:
        require_at_least(1, workers=self.workers)
        if self.workers is not None and self.client is not None:
            raise InputError("either start workers or join a scheduler, not both")

    @contextmanager
    def runner(self, problem: Problem) -> Iterator[Runner]:
        if self.workers is None and self.client is None:
            yield InProcess(problem, self.device)
            return
        from genesift.sweep.clients import joined_client, local_client
        from genesift.sweep.cluster import on_cluster

        with ExitStack() as stack:
            client = self.client
            if self.workers is not None:
                client = stack.enter_context(local_client(self.workers, self.device))
            elif isinstance(client, str):
                client = stack.enter_context(joined_client(client))
            yield stack.enter_context(on_cluster(client, problem, self.device))
