"""The daemon's own log, on standard error."""

import logging
import queue
import sys
import threading
import time
from contextlib import suppress

from logwatch.outputs.text import inert
from logwatch.support.redaction import redact_text

MOST_WAITING = 10_000


class OwnLog(logging.Handler):
    """Writes from a thread of its own, so that a reader that has stopped cannot stop the daemon."""

    def __init__(self) -> None:
        super().__init__()
        self._waiting: queue.Queue[str | threading.Event] = queue.Queue(MOST_WAITING)
        threading.Thread(target=self._write, name="own log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        """The rules ignore lines of this form, so a daemon that is made to read its own log stays quiet."""
        lines = [record.getMessage()]
        lines += logging.Formatter().formatException(record.exc_info).split("\n") if record.exc_info else ()
        stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        lines = [redact_text(line) for line in lines]
        with suppress(queue.Full):
            self._waiting.put_nowait("".join(f"{stamp} logwatch {record.levelname} {inert(line)}\n" for line in lines))

    def _write(self) -> None:
        while True:
            item = self._waiting.get()
            if isinstance(item, threading.Event):
                item.set()
                continue
            with suppress(OSError, ValueError):
                sys.stderr.write(item)
                sys.stderr.flush()

    def flush(self) -> None:
        with suppress(queue.Full):
            self._waiting.put_nowait(written := threading.Event())
            written.wait(0.1)
