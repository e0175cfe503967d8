"""`logwatch ack` talks to the daemon through its state folder, so only who may write there can close an incident."""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress

from logwatch.support.errors import InputError

PATIENCE = 10.0

_ID = re.compile(r"[\w-]{1,100}", re.ASCII)
_ASKED, _CLOSED, _UNKNOWN = ".ack", ".closed", ".unknown"


def request(folder: str, incident_id: str) -> bool:
    """Return whether the daemon closed the incident."""
    if not _ID.fullmatch(incident_id):
        raise InputError(f"{incident_id!r} is not an incident id")
    stem = os.path.join(folder, incident_id)
    try:
        open(stem + _ASKED, "w").close()
    except OSError as error:
        raise InputError(
            f"cannot reach the daemon's state folder {folder}: {error.strerror}; see --state-dir"
        ) from None
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        for answer in (_CLOSED, _UNKNOWN):
            with suppress(FileNotFoundError):
                os.remove(stem + answer)
                return answer == _CLOSED
        time.sleep(0.05)
    with suppress(FileNotFoundError):
        os.remove(stem + _ASKED)
    raise InputError(f"no logwatch is running with its state in {folder}")


def answer_requests(folder: str, acknowledge: Callable[[str], bool]) -> None:
    with suppress(OSError):
        for name in os.listdir(folder):
            if name.endswith(_ASKED):
                incident_id = name.removesuffix(_ASKED)
                answer = _CLOSED if acknowledge(incident_id) else _UNKNOWN
                os.rename(os.path.join(folder, name), os.path.join(folder, incident_id + answer))
