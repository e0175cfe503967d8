"""Reads and shows times. A job can stamp its lines with any date, so nothing here raises."""

from datetime import UTC, datetime


def epoch_seconds(stamp: str | None) -> float | None:
    try:
        return datetime.fromisoformat(stamp).timestamp() if stamp else None
    except (ValueError, OverflowError, OSError):
        return None


def utc_text(seconds: float | None, pattern: str) -> str:
    """Format seconds since the epoch with a `strftime` pattern."""
    try:
        return "unknown" if seconds is None else datetime.fromtimestamp(seconds, UTC).strftime(pattern)
    except (ValueError, OverflowError, OSError):
        return "unknown"
