"""Reads the time that a line of text shows, which often lacks its year and zone."""

from calendar import isleap
from datetime import date

from msgspec import Struct

from logwatch.model.clock import utc_time
from logwatch.support.lazy import lazy

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_CLOCK = r"(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)"
_FORMS = tuple(
    lazy(pattern)
    for pattern in (
        rf"(?P<year>20\d\d)[-/](?P<month>\d\d)[-/](?P<day>\d\d)[T _]{_CLOCK}"
        r"(?:[.,]\d{1,9})?(?P<zone>Z|[+-]\d\d:?\d\d)?",
        rf"(?P<month>{'|'.join(_MONTHS)}) (?P<day>[ \d]?\d) {_CLOCK}(?: (?P<year>20\d\d)\b)?",
        rf"\b[IWEF](?P<month>\d\d?)(?P<day>\d\d) {_CLOCK}",
        rf"[A-Z] (?P<month>\d\d)-(?P<day>\d\d) {_CLOCK}",
    )
)
_DAY = 86400
_LEAP_YEAR = 2000
_MARCH = (31 + 29) * _DAY


class Stamp(Struct, frozen=True):
    seconds: int
    """Since the start of the year, counted as in a leap year and with no regard to the zone."""
    year: int | None = None
    offset: int | None = None
    """How many seconds its zone is ahead of UTC."""

    def distance(self, other: "Stamp") -> float:
        """Where either lacks its zone, both are taken to come from one host's clock."""
        if self.year and other.year and self.year != other.year:
            return float("inf")
        shift = 0 if self.offset is None or other.offset is None else self.offset - other.offset
        return abs(self.seconds - other.seconds - shift)

    def since(self, earlier: "Stamp") -> float | None:
        """The seconds that have passed, or None if that cannot be told for want of a year or a zone."""
        if (self.offset is None) != (earlier.offset is None):
            return None
        if self.year and earlier.year:
            seconds = _epoch(self.year, self.seconds) - _epoch(earlier.year, earlier.seconds)
        elif earlier.seconds < _MARCH <= self.seconds:
            return None  # There may have been a leap day between them.
        else:
            seconds = self.seconds - earlier.seconds
        return seconds - (self.offset or 0) + (earlier.offset or 0)


def _epoch(year: int, seconds: int) -> int:
    missing_leap_day = seconds >= _MARCH and not isleap(year)
    return (date(year, 1, 1).toordinal() - missing_leap_day) * _DAY + seconds


def stamp_of_epoch(wall: float) -> Stamp:
    utc = utc_time(wall)
    return Stamp(_seconds(utc.month, utc.day, utc.hour, utc.minute, utc.second), utc.year, 0)


def stamp_in(text: str) -> Stamp | None:
    match = next(filter(None, (form.search(text, 0, 200) for form in _FORMS)), None)
    if match is None:
        return None
    parts = match.groupdict()
    month = _MONTHS.index(parts["month"]) + 1 if parts["month"] in _MONTHS else int(parts["month"])
    try:
        seconds = _seconds(month, *(int(parts[name]) for name in ("day", "hour", "minute", "second")))
    except ValueError:
        return None
    year = parts.get("year")
    return Stamp(seconds, int(year) if year else None, _offset(parts.get("zone")))


def _seconds(month: int, day: int, hour: int, minute: int, second: int) -> int:
    return (date(_LEAP_YEAR, month, day) - date(_LEAP_YEAR, 1, 1)).days * _DAY + hour * 3600 + minute * 60 + second


def _offset(zone: str | None) -> int | None:
    if zone is None or zone == "Z":
        return 0 if zone else None
    return (-1 if zone[0] == "-" else 1) * (int(zone[1:3]) * 3600 + int(zone[-2:]) * 60)
