"""The flags that stand for receivers, which `run` and `alerts test` share."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import click

from logwatch.outputs.receivers import KINDS

F = TypeVar("F", bound=Callable[..., Any])


def receiver_flags(command: F) -> F:
    """Add each kind's flag. The command gets their values as `receivers`, by the name of the kind."""
    for kind in reversed(KINDS.values()):
        if kind.flag:
            click.option(
                kind.flag.name,
                metavar="URL" if kind.public_urls else "FILE",
                help=kind.flag.help,
                multiple=True,
                expose_value=False,
                callback=partial(_collect, kind.name),
            )(command)
    return command


def _collect(kind: str, context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> None:
    context.params.setdefault("receivers", {})[kind] = values
