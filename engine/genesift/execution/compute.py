"""Where a sweep runs: in this process, on local workers, or on a cluster."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from genesift.execution.problem import Problem
from genesift.execution.runner import InProcess, Runner
from genesift.imports import importing
from genesift.options.sweep import Compute


@contextmanager
def runner_for(problem: Problem, compute: Compute) -> Iterator[Runner]:
    """What runs the jobs of `problem`. Any workers that it starts are stopped afterwards."""
    if compute.workers is None and compute.client is None:
        yield InProcess(problem, compute.device)
        return
    with importing():
        from genesift.execution.clients import joined_client, local_client
        from genesift.execution.cluster import on_cluster

    with ExitStack() as stack:
        client = compute.client
        if compute.workers is not None:
            client = stack.enter_context(local_client(compute.workers, compute.device))
        else:
            client = stack.enter_context(joined_client(client))
        yield stack.enter_context(on_cluster(client, problem, compute))
