"""The command line: parses arguments, calls a command and prints."""

import atexit
import gc
from importlib import import_module

from genesift.cli.app import app

# Importing a module adds its commands, in the order that the help lists them.
for _name in ("panels", "studies", "tables", "genes", "expression", "tools"):
    import_module(f"genesift.cli.{_name}")


def main() -> None:
    """Run the command in `sys.argv`, and exit."""
    # Importing pandas and Numba makes some 100,000 lasting objects. Searching them for cycles,
    # on the way in and again at exit, would be a third of a short command.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    app()
