"""Markdown in which log text stays text: it makes no link, image, tag, heading or mention."""

import re
from collections.abc import Iterable

from logwatch.model.incident import Incident
from logwatch.outputs import text

_MAX_LINE = 600
_SPECIAL = re.compile(r"[\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])")
# GitHub finds addresses and mentions even in escaped text, but not in code.
_CODE_OR_LINK = re.compile(r"`([^`]+)`|(\S*(?:://|www\.|@)\S*)")


def code(words: str) -> str:
    """Quote untrusted text. Its fence is longer than any run of backticks in it."""
    words = text.inert(words).strip()
    fence = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    pad = " " if len(fence) > 1 else ""
    return f"{fence}{pad}{words}{pad}{fence}" if words else ""


def prose(words: str) -> str:
    """Show a rule's title or advice, which may quote the log. Only its code spans keep their meaning."""
    parts = _CODE_OR_LINK.split(text.prose(words))
    shown = (code(part) if index % 3 else _SPECIAL.sub(r"\\\g<0>", part) for index, part in enumerate(parts) if part)
    joined = ""
    for part in shown:  # Two fences that touch would be read as one longer fence.
        joined += f" {part}" if joined.endswith("`") and part.startswith("`") else part
    return joined


def cell(words: str) -> str:
    """A table is split at its bars before code spans are read, and readers differ on a backslash before one."""
    return code(words.replace("\\|", "\\ |")).replace("|", "\\|")


def block(lines: Iterable[str], language: str = "text") -> str:
    body = "\n".join(map(text.inert, lines))
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", body)), default=0))
    return f"{fence}{language}\n{body}\n{fence}"


def item(label: str, value: str) -> str:
    return f"- **{label}:** {value}"


def render(incident: Incident) -> str:
    """Say what `terminal.render` says. The text has no final newline."""
    context = [line for line in incident.context if line.strip()]
    if incident.line not in context:
        context.append(incident.line)
    rows = [item(label, value if label == "Blame" else code(value)) for label, value in text.facts(incident)]
    rows += [item("What to do", prose(text.remedy(incident))), item("Rule", code(incident.rule))]
    heading = f"### {incident.status.capitalize()}: {prose(incident.title)} ({code(incident.category)})"
    return "\n\n".join([heading, block(text.clip(line.rstrip(), _MAX_LINE) for line in context), "\n".join(rows)])
