"""Reads how fast a training loop says that it runs, from one of its progress lines."""

from logwatch.support.lazy import lazy

_NUMBER = r"(\d{1,12}(?:\.\d{1,20})?(?:e[-+]?\d{1,2})?)"
_STEP = r"(?:it|iter|step|batch)"
_PER_SECOND = lazy(
    rf"(?<![\d.]){_NUMBER} ?{_STEP}s?/s(?:ec)?\b|\b{_STEP}s?(?:/|_per_)s(?:ec(?:ond)?)?'?[:=] *{_NUMBER}"
)
_TIME_PER_STEP = tuple(
    lazy(pattern)
    for pattern in (
        rf"(?<![\d.]){_NUMBER} ?(m?s)/{_STEP}\b",  # tqdm and Keras
        rf"time per iteration \((m?s)\): *{_NUMBER}",  # Megatron
        rf"(?:\b{_STEP}[ _](?:time|avg)|(?:, |\| )(?:time|dt)) ?[:= ] *{_NUMBER} ?(m?s)\b",  # NeMo, nanoGPT
    )
)


def printed_rate(text: str) -> float | None:
    """In steps a second."""
    text = text.lower()
    if match := _PER_SECOND.search(text):
        return float(match[1] or match[2]) or None
    if match := next(filter(None, (pattern.search(text) for pattern in _TIME_PER_STEP)), None):
        number, unit = sorted(match.groups())  # Digits sort before letters.
        return (1000 if unit == "ms" else 1) / float(number) if float(number) else None
    return None
