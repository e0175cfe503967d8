"""`logwatch ack`"""

import click

from logwatch.daemon.acks import request
from logwatch.support.errors import InputError


@click.command("ack")
@click.argument("incident_id", metavar="ID")
@click.option("--config", metavar="FILE", help="The daemon's config.")
@click.option("--listen", metavar="HOST:PORT", help="The daemon's --listen.")
@click.option("--state-dir", metavar="DIR", help="The daemon's --state-dir.")
def command(incident_id: str, config: str | None, listen: str | None, state_dir: str | None) -> None:
    """Close an open incident, such as that of a GPU that has been repaired, and resolve its alerts."""
    from logwatch.config.settings import Flags, load_config

    folder = Flags(listen=listen, state_dir=state_dir).over(load_config(config)).state_folder()
    if not request(folder, incident_id):
        raise InputError(f"no open incident has the id {incident_id}")
    click.echo(f"Closed {incident_id}.")
