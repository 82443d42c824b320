"""The command line: parses arguments, calls the library and prints."""

import pkgutil
from importlib import import_module

from genesift.cli.app import app

for _module in pkgutil.iter_modules(__path__):
    import_module(f"genesift.cli.{_module.name}")


def main() -> None:
    app()
