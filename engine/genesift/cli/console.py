"""What a command shows while it works: notices, progress bars and errors, all on stderr."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from genesift.errors import InputError
from genesift.progress import Progress, silent


class _Notices(logging.Handler):
    """Says each thing once, though a panel and a sweep in one run both read the table."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        text = ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()
        if text not in self._said:
            self._said.add(text)
            # Looked up on each call, since the progress display redirects it while it runs.
            print(text, file=sys.stderr)


@contextmanager
def _progress_bars() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as rich
    from rich.console import Console

    bars: dict[str, rich.TaskID] = {}
    with rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        speed_estimate_period=3600,
        redirect_stdout=False,
    ) as display:

        def update(stage: str, done: float, total: float) -> None:
            if stage not in bars:
                bars[stage] = display.add_task(stage)
            display.update(bars[stage], completed=done, total=total)

        yield update


@contextmanager
def working() -> Iterator[Progress]:
    """Wrap a command's work: gives the progress callback, and turns failures into messages."""
    logger, notices = logging.getLogger("genesift"), _Notices()
    logger.addHandler(notices)
    logger.setLevel(logging.INFO)
    # A cluster's SIGTERM then unwinds like Ctrl-C, through every clean-up block.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with _progress_bars() as progress:
            yield progress
    except InputError as error:
        raise _failure(str(error)) from None
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        raise _failure(cause) from None
    except MemoryError as error:
        raise _failure(f"out of memory. {error}") from None
    except KeyboardInterrupt:
        raise _failure("interrupted", status=130) from None
    finally:
        signal.signal(signal.SIGTERM, previous)
        logger.removeHandler(notices)


def _failure(message: str, status: int = 1) -> typer.Exit:
    typer.echo(f"error: {message}", err=True)
    return typer.Exit(status)
