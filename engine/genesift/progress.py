"""The callback through which long stages report how far they are."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

Progress = Callable[[str, float, float], None]
"""Called with a stage's name, the work done and the total work."""

OVERALL = "overall"
"""The stage that stands for the whole job. Its total is 1, and its work done only rises."""
_PULSE_SECONDS = 1.0


def silent(stage: str, done: float, total: float) -> None:
    """The default callback."""


class _Tracker:
    def __init__(self, callback: Progress, weights: Mapping[str, float]) -> None:
        self._callback, self._weights = callback, weights
        self._shares: dict[str, float] = {}
        self._fraction = 0.0
        self._raised: BaseException | None = None
        self._lock = threading.RLock()

    def __call__(self, stage: str, done: float, total: float) -> None:
        with self._lock:
            if stage != OVERALL:  # that of a job within this one
                self._send(stage, done, total)
                self._shares[stage] = min(done / total, 1) if total else 1
            reached = sum(w * self._shares.get(name, 0) for name, w in self._weights.items())
            self.advance(0.99 * reached / sum(self._weights.values()))

    def advance(self, fraction: float) -> None:
        with self._lock:
            self._fraction = max(self._fraction, fraction)
            self._send(OVERALL, self._fraction, 1)

    def _send(self, stage: str, done: float, total: float) -> None:
        if self._raised is not None:
            raise self._raised
        try:
            self._callback(stage, done, total)
        except BaseException as error:
            self._raised = error
            raise

    def pulse(self, stopped: threading.Event) -> None:
        while not stopped.wait(_PULSE_SECONDS):
            try:
                self.advance(0)
            except BaseException:  # the job raises it when it next reports
                return


@contextmanager
def tracking(progress: Progress | None, weights: Mapping[str, float]) -> Iterator[Progress]:
    """Wrap a job, so that its caller's `progress` also gets `OVERALL`, at least once a second.

    Parameters
    ----------
    progress : callable or None
        It is called by one thread at a time, and whatever it raises ends the job.
    weights : mapping
        Each stage's rough share of the job's time.

    Yields
    ------
    callable
        The callback for the job's stages.
    """
    if progress is None or progress is silent:
        yield silent
        return
    tracker, stopped = _Tracker(progress, weights), threading.Event()
    tracker.advance(0)
    pulse = threading.Thread(target=tracker.pulse, args=[stopped], daemon=True)
    pulse.start()
    try:
        yield tracker
    finally:
        stopped.set()
        pulse.join()
    tracker.advance(1)
