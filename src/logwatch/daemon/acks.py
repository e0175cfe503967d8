"""`logwatch ack`, `status` and `stacks` reach the daemon through its state folder, so only who may write there can."""

import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from logwatch.model.run import digest
from logwatch.support.errors import InputError

PATIENCE = 10.0

_ID = re.compile(r"[\w-]{1,100}", re.ASCII)
_ASKED, _CLOSED, _UNKNOWN = ".ack", ".closed", ".unknown"
_STATUS_ASKED, _STATUS_DRAFT, _STATUS = ".status-asked", ".status-draft", ".status"
_LOGS_ASKED = ".logs-asked"


def request(folder: str, incident_id: str) -> bool:
    """Return whether the daemon closed the incident."""
    if not _ID.fullmatch(incident_id):
        raise InputError(f"{incident_id!r} is not an incident id")
    return _ask(folder, incident_id, _ASKED, (_CLOSED, _UNKNOWN))[0] == _CLOSED


def request_status(folder: str) -> bytes:
    return _ask(folder, os.urandom(8).hex(), _STATUS_ASKED, (_STATUS,))[1]


def request_logs(folder: str, workload: str) -> bytes:
    return _ask(folder, f"{digest(workload)}-{os.urandom(4).hex()}", _LOGS_ASKED, (_STATUS,))[1]


def _ask(folder: str, name: str, question: str, answers: Sequence[str]) -> tuple[str, bytes]:
    """Leave a file that ends in `question`. Return the ending and the content of the one that takes its place."""
    stem = os.path.join(folder, name)
    try:
        open(stem + question, "w").close()
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            for answer in answers:
                with suppress(FileNotFoundError), open(stem + answer, "rb") as file:
                    os.remove(stem + answer)
                    return answer, file.read()
            time.sleep(0.05)
    except OSError as error:
        raise InputError(
            f"cannot reach the daemon's state folder {folder}: {error.strerror}; see --state-dir"
        ) from None
    finally:
        with suppress(OSError):
            os.remove(stem + question)
    raise InputError(f"no logwatch is running with its state in {folder}")


def answer_requests(folder: str, acknowledge: Callable[[str], bool], logs_of: Callable[[str], bytes]) -> list[str]:
    """Answer all but the requests for the status, and return those, since it is drawn up only if there are any."""
    wanting_status = []
    with suppress(OSError):
        for name in os.listdir(folder):
            path = os.path.join(folder, name)
            stem, ending = os.path.splitext(path)
            if ending == _ASKED:
                os.rename(path, stem + (_CLOSED if acknowledge(os.path.basename(stem)) else _UNKNOWN))
            elif ending == _LOGS_ASKED:
                give_status([stem], logs_of(os.path.basename(stem).partition("-")[0]), _LOGS_ASKED)
            elif ending == _STATUS_ASKED:
                wanting_status.append(stem)
            elif ending in (_STATUS_DRAFT, _STATUS) and time.time() - os.lstat(path).st_mtime > 2 * PATIENCE:
                os.remove(path)  # Whoever asked for it was killed.
    return wanting_status


def give_status(requests: Sequence[str], status: bytes, question: str = _STATUS_ASKED) -> None:
    for stem in requests:
        with suppress(OSError):
            os.remove(stem + question)
            # It quotes log text, so it is as private as the incident log.
            with open(stem + _STATUS_DRAFT, "xb", opener=lambda path, flags: os.open(path, flags, 0o640)) as file:
                file.write(status)
            os.rename(stem + _STATUS_DRAFT, stem + _STATUS)
