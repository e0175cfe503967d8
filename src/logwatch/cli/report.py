"""`logwatch report`"""

import os
import re
import time
from datetime import UTC, datetime

import click

from logwatch.config.settings import load_config
from logwatch.outputs import report, text
from logwatch.outputs.history import History
from logwatch.outputs.timestamps import utc_text
from logwatch.support.documents import parse_duration
from logwatch.support.errors import InputError

# The systemd unit and the Helm chart write their incident log here.
_DEPLOYED_LOG = "/var/lib/gpu-logwatch/incidents.jsonl"


@click.command()
@click.argument("paths", nargs=-1, metavar="[INCIDENT_LOG|FOLDER|-]...")
@click.option("--since", default="7d", show_default=True, help="A duration, a date such as 2026-01-31, or 'all'.")
@click.option("--by", type=click.Choice(report.GROUPINGS, case_sensitive=False), default="category", show_default=True)
@click.option(
    "--format", "form", type=click.Choice(["table", "csv"], case_sensitive=False), default="table", show_default=True
)
@click.option("--config", metavar="FILE", help="Read the incident log that this config names.")
def command(paths: tuple[str, ...], since: str, by: str, form: str, config: str | None) -> None:
    """Count the failures in one or many nodes' incident logs."""
    start = _start(since)
    history = History()
    history.read(paths or [_configured_log(config)])
    records = [
        record
        for record in history.incidents.values()
        if record.first_seen is None or record.first_seen.timestamp() >= start
    ]
    warnings = history.warnings
    if start and (undated := sum(record.first_seen is None for record in records)):
        warnings.append(f"{text.plural(undated, 'incident')} without a time counted whatever --since says")
    for warning in warnings:
        click.echo(f"logwatch: {text.inert(warning)}", err=True)
    rows = report.tally(records, by)
    if form == "csv":
        click.echo(report.as_csv(rows, by), nl=False)
    elif rows:
        click.echo(report.as_table(rows, by), nl=False)
    else:
        period = f" since {utc_text(start, '%Y-%m-%d %H:%M UTC')}" if start else ""
        click.echo(f"No incidents{period}.")


def _start(since: str) -> float:
    since = since.strip()
    if since.lower() == "all":
        return 0
    try:
        if not re.match(r"\d{4}-\d", since):
            return max(time.time() - parse_duration(since), 0)
        moment = datetime.fromisoformat(since)
    except ValueError:
        raise InputError(
            f"--since takes a duration such as 7d, a date such as 2026-01-31, or 'all', not {since!r}"
        ) from None
    return max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), 0)


def _configured_log(config: str | None) -> str:
    if config is None and os.path.isdir(os.path.dirname(_DEPLOYED_LOG)):
        return _DEPLOYED_LOG
    if config is None or (path := load_config(config).incident_log) is None:
        raise InputError("name an incident log, or a --config that sets incident_log")
    return path
