"""`logwatch scan`"""

import os
import sys
import time

import click

from logwatch.model.incident import Incident
from logwatch.outputs.redact import redact, redact_text
from logwatch.outputs.terminal import render
from logwatch.outputs.text import inert
from logwatch.scanning import Scan


class _ProgressLine:
    """Shows how much has been read, but only on a terminal and once the scan has taken a noticeable time."""

    def __init__(self, total_bytes: int) -> None:
        self._total = total_bytes
        self._done = 0
        self._next = time.monotonic() + 0.5
        self._shown = False

    def advance(self, size: int) -> None:
        self._done += size
        if (now := time.monotonic()) >= self._next:
            self._next, self._shown = now + 0.1, True
            of_total = f" of {self._total / 1e6:,.0f}" if self._done <= self._total else ""
            click.echo(f"\rRead {self._done / 1e6:,.0f}{of_total} MB\x1b[K", err=True, nl=False)

    def clear(self) -> None:
        if self._shown:
            click.echo("\r\x1b[K", err=True, nl=False)


def _count(number: int, noun: str) -> str:
    return f"{number or 'No'} {noun}{'' if number == 1 else 's'}"


def _report(shown: list[Incident], hidden: int, files: int) -> str:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    failures = sum(incident.status == "failed" for incident in shown)
    closing = f"{_count(failures, 'failure')} in {_count(files, 'file').lower()}."
    if hidden:
        closing += (
            f" The job went on after {_count(hidden, 'other error')}; --all shows {'them' if hidden > 1 else 'it'}."
        )
    return "\n\n".join([*(render(incident, colour) for incident in shown), closing]) + "\n"


@click.command("scan")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--format", "form", type=click.Choice(["text", "json"], case_sensitive=False), default="text",
              help="A report to read, or one JSON incident a line.")  # fmt: skip
@click.option("--all", "with_recovered", is_flag=True, help="Also show errors after which the job went on.")
@click.option("--rules", "rule_files", multiple=True, metavar="FILE", help="Add or override rules. Repeatable.")
def command(paths: tuple[str, ...], form: str, with_recovered: bool, rule_files: tuple[str, ...]) -> int:
    """Diagnose log files, folders or - for standard input.

    Exits 0 for no failure, 1 for a failure and 2 for an input that cannot be read.
    """
    job = Scan(paths, rule_files)
    progress = _ProgressLine(job.total_bytes)
    try:
        incidents = job.run(progress.advance if sys.stderr.isatty() else None, may_fork=True)
    finally:
        progress.clear()
    shown = [redact(incident) for incident in incidents if with_recovered or incident.status == "failed"]
    if form == "json":
        sys.stdout.buffer.writelines(incident.to_json() + b"\n" for incident in shown)
    elif shown or not job.problems:
        report = _report(shown, len(incidents) - len(shown), job.file_count)
        sys.stdout.buffer.write(report.encode(sys.stdout.encoding, "replace"))
    for problem in (*job.warnings, *job.problems):
        click.echo(f"logwatch: {inert(redact_text(str(problem)))}", err=True)
    return 2 if job.problems else int(any(incident.status == "failed" for incident in shown))
