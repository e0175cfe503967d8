"""`logwatch alerts`"""

import click

from logwatch.support.errors import InputError


@click.group()
def command() -> None:
    """Check that alerts arrive."""


@command.command()
@click.argument("names", nargs=-1, metavar="[RECEIVER]...")
@click.option("--config", metavar="FILE", help="The daemon's config file.")
@click.option("--slack-webhook-file", metavar="FILE", help="A file that holds a Slack webhook's URL.")
@click.option("--alertmanager", metavar="URL", multiple=True, help="An Alertmanager; repeat for each instance.")
def test(
    names: tuple[str, ...], config: str | None, slack_webhook_file: str | None, alertmanager: tuple[str, ...]
) -> int:
    """Send a sample alert to each receiver, and say what happened.

    Exits 1 if any of them did not take it.
    """
    import asyncio

    from logwatch.config.settings import load_config
    from logwatch.outputs.alerts.routing import require_known
    from logwatch.outputs.alerts.settings import with_flags
    from logwatch.outputs.alerts.trial import try_receivers

    loaded = load_config(config)
    settings = with_flags(loaded.alerts, slack_webhook_file, alertmanager)
    if not settings.receivers:
        raise InputError("no receivers: give --slack-webhook-file, --alertmanager, or a --config with alerts.receivers")
    for name in names:
        require_known(name, [receiver.name for receiver in settings.receivers], "there is no receiver")
    results = asyncio.run(try_receivers(settings, loaded.host, names))
    for endpoint, answer in results:
        verdict = {"delivered": "delivered", "rejected": "REFUSED", "failed": "FAILED"}[answer.outcome]
        click.echo(f"{endpoint} [{endpoint.receiver.type}]: {verdict}, {answer.detail}")
    return int(any(answer.outcome != "delivered" for _, answer in results))
