"""Takes tokens, keys and passwords out of text.

A secret is recognised by its shape, by the name that it is given, or by its position in a URL, a header or a command.
Every pattern either bounds what it reads before it can fail, or cannot fail after a long read, so the time is linear in
the text. Patterns compile on first use, and most run only on text that holds a keyword of theirs.
"""

from collections.abc import Iterable
from functools import lru_cache
from zlib import crc32

from logwatch.support.lazy import lazy
from logwatch.support.redaction import commands, names, positions, shapes
from logwatch.support.redaction.values import MASK, Span

_MAY_HOLD_A_SECRET = lazy(r"[=:]|(?=[a-z\d]{0,19}[A-Z])[A-Za-z\d]{20}")


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        elif start < end:
            merged.append((start, end))
    return merged


@lru_cache(maxsize=512)  # Each revision of an incident, and each run of a crash loop, quotes the same text.
def split_secrets(text: str) -> tuple[str, tuple[str, ...]]:
    """Return the text with its secrets masked, and the secrets."""
    # Lowering the bytes keeps every offset, which `str.lower` does not for letters such as İ.
    lowered = text.encode("ascii", "replace").lower().decode()
    spans = _merged(span for finder in (shapes, names, positions, commands) for span in finder.find(text, lowered))
    kept, position = [], 0
    for start, end in spans:
        kept.append(text[position:start])
        position = end
    return MASK.join([*kept, text[position:]]), tuple(text[start:end] for start, end in spans)


def redact_text(text: str) -> str:
    return split_secrets(text)[0]


def redact_name(name: str) -> str:
    """Redact a path or a workload's name. A sweep may name each folder after its arguments, tokens included.

    The mask carries 16 bits of a checksum. That keeps two names apart, and is too little to confirm a guess.
    """
    if not _MAY_HOLD_A_SECRET.search(name):
        return name
    return "/".join(map(_redact_component, name.split("/")))


def _redact_component(component: str) -> str:
    masked = redact_text(component)
    if masked == component:
        return component
    return masked.replace(MASK, f"[redacted-{crc32(component.encode(errors='replace')) & 0xFFFF:04x}]")
