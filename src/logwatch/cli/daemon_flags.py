"""The flags by which a command finds the daemon."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from logwatch.config.settings import Config

Command = TypeVar("Command", bound=Callable[..., Any])


def daemon_flags(command: Command) -> Command:
    command = click.option("--state-dir", metavar="DIR", help="The daemon's --state-dir.")(command)
    command = click.option("--listen", metavar="HOST:PORT", help="The daemon's --listen.")(command)
    return click.option("--config", metavar="FILE", help="The daemon's config.")(command)


def daemon_config(config: str | None, listen: str | None, state_dir: str | None) -> "Config":
    from logwatch.config.settings import Flags, load_config

    return Flags(listen=listen, state_dir=state_dir).over(load_config(config))
