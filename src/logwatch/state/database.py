"""The state file: JSON records by section and key, in one SQLite database that commits them together."""

import errno
import fcntl
import logging
import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain

from logwatch.support.errors import InputError

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
FILE_NAME = "state.db"

Records = dict[str, dict[str, bytes]]
Changes = Mapping[str, Mapping[str, bytes | None]]

_SCHEMA = f"""
    BEGIN;
    CREATE TABLE IF NOT EXISTS records (
        section TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (section, key)
    );
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""
_STORE = "INSERT INTO records VALUES {} ON CONFLICT (section, key) DO UPDATE SET value = excluded.value"
"""SQLite before 3.35, as on RHEL 8 and 9, needs the conflicting columns named."""
_ROWS_AT_ONCE = 64
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def _store(db: sqlite3.Connection, rows: list[tuple[str, str, bytes]]) -> None:
    """Many rows a statement, since each statement gives up the GIL and must win it back from a busy reader."""
    rest = len(rows) % _ROWS_AT_ONCE
    db.executemany(_STORE.format("(?, ?, ?)"), rows[:rest])
    db.executemany(
        _STORE.format(", ".join(["(?, ?, ?)"] * _ROWS_AT_ONCE)),
        (tuple(chain(*rows[first : first + _ROWS_AT_ONCE])) for first in range(rest, len(rows), _ROWS_AT_ONCE)),
    )


class StateFile:
    """Use it from one thread at a time."""

    def __init__(self, folder: str) -> None:
        self._folder, self.path = folder, os.path.join(folder, FILE_NAME)
        self._lock: int | None = None
        self._db: sqlite3.Connection | None = None
        self._uncommitted: dict[tuple[str, str], bytes | None] = {}
        self.degraded = False

    def load(self) -> Records:
        """Take the folder for ourselves and read it. Neither damage nor a full disk stops the daemon."""
        try:
            db = self._connect()
            if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                self.set_aside(verdict.splitlines()[-1])
                return {}
            records: Records = defaultdict(dict)
            for section, key, value in db.execute("SELECT section, key, value FROM records ORDER BY section, key"):
                records[section][key] = value
            return records
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise InputError(f"cannot keep state in {self._folder}: {error.strerror}; see --state-dir") from None
            self._degrade(error)
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE:
                self.set_aside(str(error))
            else:
                self._degrade(error)
        return {}

    def _take_folder(self) -> None:
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        folder = os.open(self._folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(folder)
            raise InputError(f"another logwatch is using {self._folder}; give each its own --state-dir") from None
        except OSError:
            pass  # NFS locks no folders; SQLite's own exclusive lock still holds
        self._lock = folder

    def _connect(self) -> sqlite3.Connection:
        if self._lock is None:
            self._take_folder()
        # It holds log text, so it is private. The header is checked by hand because SQLite writes on opening.
        with open(os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600), "rb") as file:
            header = file.read(64)
        if header.startswith(b"SQLite format 3\0"):
            self._require_known(int.from_bytes(header[60:64], "big"))
        db = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False, timeout=0)
        try:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            version = db.execute("PRAGMA user_version").fetchone()[0]
            self._require_known(version)
            # An fsync can take seconds beside a job that is writing a checkpoint. WAL alone survives kill -9.
            db.execute("PRAGMA synchronous = OFF")
            if version == 0:
                db.executescript(_SCHEMA)
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA cache_size = -512")
            db.execute("PRAGMA journal_size_limit = 8388608")
        except BaseException as error:
            db.close()
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise InputError(f"another program is using {self.path}; see --state-dir") from None
            raise
        self._db = db
        return db

    def _require_known(self, version: int) -> None:
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {version}, from a newer logwatch; this one reads up to {FORMAT_VERSION}. "
                "Upgrade, or use another --state-dir"
            )

    def set_aside(self, reason: str) -> None:
        self._disconnect()
        aside = f"{self.path}.corrupt-{time.strftime('%Y%m%dT%H%M%S')}"
        for suffix in ("-wal", "-journal", ""):
            with suppress(OSError):
                os.rename(self.path + suffix, aside + suffix)
        log.error("the state file is corrupt (%s); kept it as %s and starting afresh", reason, aside)

    def commit(self, changes: Changes) -> None:
        """What cannot be written now goes with the next commit that can."""
        pending = self._uncommitted
        pending.update(
            ((section, key), value) for section, records in changes.items() for key, value in records.items()
        )
        if not pending:
            return
        try:
            db = self._db or self._connect()
            with db:
                db.execute("BEGIN")
                _store(db, [(*key, value) for key, value in pending.items() if value is not None])
                db.executemany(
                    "DELETE FROM records WHERE section = ? AND key = ?",
                    [key for key, value in pending.items() if value is None],
                )
        except (OSError, sqlite3.Error, InputError) as error:
            self._degrade(error)
            return
        pending.clear()
        if self.degraded:
            self.degraded = False
            log.info("the state file can be written again")

    def _degrade(self, error: Exception) -> None:
        if not self.degraded:
            log.error("cannot write %s (%s); monitoring goes on, but a restart would repeat it", self.path, error)
        self.degraded = True

    def _disconnect(self) -> None:
        if self._db is not None:
            with suppress(sqlite3.Error):
                self._db.close()
            self._db = None

    def close(self) -> None:
        self._disconnect()
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None
