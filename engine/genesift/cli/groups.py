"""Options that several commands share, declared once as the parameters of a function.

A command takes one parameter for the group, and the decorator puts the options in its place:

    @app.command()
    @with_layout
    def rank(table: TableArgument, *, layout: "Layout") -> None: ...
"""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any

from genesift.cli.console import working

Command = Callable[..., Any]


def option_group(name: str, build: Command) -> Callable[[Command], Command]:
    """A decorator that fills a command's parameter `name` by calling `build` with its options."""
    options = signature(build).parameters

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> Any:
            with working():
                built = build(**{option: arguments.pop(option) for option in options})
            return command(**arguments, **{name: built})

        merged = {**signature(command).parameters, **options}
        del merged[name]
        run.__annotations__ = {key: parameter.annotation for key, parameter in merged.items()}
        run.__signature__ = Signature(  # type: ignore[attr-defined]
            [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in merged.values()]
        )
        return run

    return decorate
