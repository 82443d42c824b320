"""The command line: parses arguments, calls the library and prints."""

import atexit
import gc
import pkgutil
from importlib import import_module

from genesift.cli.app import app

for _module in pkgutil.iter_modules(__path__):
    import_module(f"genesift.cli.{_module.name}")


def main() -> None:
    # Importing pandas and Numba makes some 100,000 lasting objects. Searching them for cycles,
    # on the way in and again at exit, would be a third of a short command.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    app()
