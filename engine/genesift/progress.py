"""The callback through which long stages report how far they are."""

import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager

from genesift_kernels.cancelling import stop_signal

Progress = Callable[[str, float, float], object]
"""Called with a stage's name, the work done and the total work."""

OVERALL = "overall"
"""The stage that stands for the whole job. Its total is 1, and its work done only rises."""
_PULSE_SECONDS = 0.5


def silent(stage: str, done: float, total: float) -> None:
    """The default callback."""


def as_stage(progress: Progress, stage: str) -> Progress:
    """The callback for a job within a larger one, in which its `OVERALL` counts as `stage`."""
    if progress is silent:
        return silent
    return lambda name, done, total: progress(stage if name == OVERALL else name, done, total)


class _Tracker:
    """Passes a job's reports on to the caller's function, each followed by `OVERALL`."""

    def __init__(self, callback: Progress) -> None:
        self.weights: Mapping[str, float] | None = None
        self.raised: BaseException | None = None
        self.cancelled = threading.Event()
        self._callback = callback
        self._shares: dict[str, float] = {}
        self._fraction = 0.0
        self._lock = threading.RLock()

    def __call__(self, stage: str, done: float, total: float) -> None:
        with self._lock:
            self._send(stage, done, total)
            self._shares[stage] = min(done / total, 1) if total else 1
            weights = self.weights or dict.fromkeys(self._shares, 1)
            reached = sum(weight * self._shares.get(name, 0) for name, weight in weights.items())
            self.advance(0.99 * reached / sum(weights.values()))

    def advance(self, fraction: float) -> None:
        with self._lock:
            self._fraction = max(self._fraction, fraction)
            self._send(OVERALL, self._fraction, 1)

    def _send(self, stage: str, done: float, total: float) -> None:
        if self.raised is not None:
            raise self.raised
        try:
            self._callback(stage, done, total)
        except BaseException as error:
            self.raised = error
            self.cancelled.set()
            raise

    def pulse(self, stopped: threading.Event) -> None:
        while not stopped.wait(_PULSE_SECONDS):
            try:
                self.advance(0)
            except BaseException:  # The job ends at its next report or kernel.
                return


@contextmanager
def tracking(
    progress: Progress | None, weights: Mapping[str, float] | None = None
) -> Iterator[Progress]:
    """Wrap a job, so that its caller's `progress` also gets `OVERALL`, twice a second or more.

    Parameters
    ----------
    progress : callable or None
        It is called by one thread at a time, and whatever it raises ends the job. If it came from
        `tracking`, this block is a part of that job.
    weights : mapping, optional
        Each stage's rough share of the job's time. The first that a job gives hold, and a job of
        one stage needs none.

    Yields
    ------
    callable
        The callback for the job's stages.
    """
    if progress is None or progress is silent:
        yield silent
    elif isinstance(progress, _Tracker):
        progress.weights = progress.weights or weights
        yield progress
    else:
        tracker = _Tracker(progress)
        tracker.weights = weights
        with _pulsing(tracker):
            yield tracker


@contextmanager
def _pulsing(tracker: _Tracker) -> Iterator[None]:
    tracker.advance(0)
    stopped = threading.Event()
    pulse = threading.Thread(target=tracker.pulse, args=[stopped], daemon=True)
    pulse.start()
    token = stop_signal.set(tracker.cancelled)
    try:
        yield
    except CancelledError as error:
        raise tracker.raised or error from None
    finally:
        stop_signal.reset(token)
        stopped.set()
        pulse.join()
    tracker.advance(1)
