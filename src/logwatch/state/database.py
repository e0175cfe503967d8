"""The state file: JSON records by section and key, in one SQLite database that commits them together."""

import errno
import fcntl
import logging
import os
import sqlite3
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain

from logwatch.state import migration
from logwatch.state.schema import FORMAT_VERSION, UNREADABLE, Sections, set_unreadable_aside
from logwatch.support.errors import InputError

log = logging.getLogger(__name__)

FILE_NAME = "state.db"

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
    """Store many rows a statement, since each statement gives up the GIL and must win it back from a busy reader."""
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
        self._file: os.stat_result
        self._replacing = False
        """Whatever file now has our path is not the one that we loaded, so its records must go."""
        self._uncommitted: dict[tuple[str, str], bytes | None] = {}
        self.migrating_from: int | None = None
        """The format that the file still has. `load` converts it in memory, and the next commit writes that."""
        self.unreadable = 0
        """How many damaged records `load` has set aside."""
        self.degraded = False

    def load(self) -> Sections:
        """Take the folder for ourselves and read it. Neither damage nor a full disk stops the daemon."""
        try:
            self._take_folder()
            version, stored = migration.read_untouched(self.path)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise self._unusable(error) from None
            self._degrade(error)
            return {}
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF not in _DAMAGE:
                raise InputError(f"cannot read {self.path}: {error}") from None
            self.set_aside(str(error))
            version, stored = FORMAT_VERSION, {}
        self.migrating_from = version if version < FORMAT_VERSION else None
        sections = migration.converted(self.path, version, stored)
        set_unreadable_aside(sections)
        self._queue_differences(stored, sections)
        if not self.migrating_from:
            self._open_for_writing()
        return sections

    def commit(self, changes: Changes) -> None:
        """What cannot be written now goes with the next commit that can."""
        pending = self._uncommitted
        pending.update(
            ((section, key), value) for section, records in changes.items() for key, value in records.items()
        )
        try:
            if self._db and self._is_deleted():
                self._start_again(self._db)
            if not (pending or self.migrating_from):
                return
            if self.migrating_from:
                self._migrate(self.migrating_from)
            else:
                self._write(self._db or self._connect())
        except (OSError, sqlite3.Error, InputError) as error:
            self._degrade(error)
            return
        pending.clear()
        if self.degraded:
            self.degraded = False
            log.info("the state file can be written again")

    def set_aside(self, reason: str) -> None:
        self._disconnect()
        self._uncommitted.clear()
        aside = f"{self.path}.corrupt-{time.strftime('%Y%m%dT%H%M%S')}"
        for suffix in ("-wal", "-journal", ""):
            with suppress(OSError):
                os.rename(self.path + suffix, aside + suffix)
        log.error("the state file is corrupt (%s); kept it as %s and starting afresh", reason, aside)

    def close(self) -> None:
        self._disconnect()
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _queue_differences(self, stored: Sections, sections: Sections) -> None:
        for section in stored.keys() | sections.keys():
            before, after = stored.get(section, {}), sections.get(section, {})
            for key in before.keys() | after.keys():
                if before.get(key) != after.get(key):
                    self._uncommitted[section, key] = after.get(key)
                    self.unreadable += section == UNREADABLE
        if self.unreadable:
            log.error("%d records of %s cannot be read; they are kept, and skipped", self.unreadable, self.path)

    def _is_deleted(self) -> bool:
        """SQLite goes on writing to a file that has lost its name, and says nothing."""
        try:
            return not os.path.samestat(os.stat(self.path), self._file)
        except (FileNotFoundError, NotADirectoryError):
            return True

    def _start_again(self, db: sqlite3.Connection) -> None:
        """Queue all that the deleted file holds, to be written to a new one."""
        for section, key, value in db.execute("SELECT section, key, CAST(value AS BLOB) FROM records").fetchall():
            self._uncommitted.setdefault((section, key), value)
        self.close()
        self._replacing = True
        log.warning("%s has been deleted or replaced; saving the state there again", self.path)

    def _open_for_writing(self) -> None:
        try:
            self._db or self._connect()
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise self._unusable(error) from None
            self._degrade(error)
        except sqlite3.Error as error:
            self._degrade(error)

    def _unusable(self, error: OSError) -> InputError:
        return InputError(f"cannot keep state in {self._folder}: {error.strerror}; see --state-dir")

    def _migrate(self, version: int) -> None:
        """Keep a backup, and then change the records and the version in one synced transaction."""
        backup = migration.back_up(self.path, version) if self._db is None else None
        db = self._db or self._connect()
        db.execute("PRAGMA synchronous = FULL")
        try:
            self._write(db, f"PRAGMA user_version = {FORMAT_VERSION}")
            self.migrating_from = None
            # An older release reads the version from the file's header, which the write-ahead log does not change.
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            db.execute("PRAGMA synchronous = OFF")
        log.info(
            "converted the state file from format %d to %d%s",
            version,
            FORMAT_VERSION,
            f"; the old one is {backup}" if backup else "",
        )

    def _write(self, db: sqlite3.Connection, *statements: str) -> None:
        pending = self._uncommitted
        with db:
            db.execute("BEGIN")
            if self._replacing:
                db.execute("DELETE FROM records")
            _store(db, [(*key, value) for key, value in pending.items() if value is not None])
            db.executemany(
                "DELETE FROM records WHERE section = ? AND key = ?",
                [key for key, value in pending.items() if value is None],
            )
            for statement in statements:
                db.execute(statement)
        self._replacing = False

    def _take_folder(self) -> None:
        if self._lock is not None:
            return
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        folder = os.open(self._folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(folder)
            raise InputError(f"another logwatch is using {self._folder}; give each its own --state-dir") from None
        except OSError:
            pass  # NFS locks no folders, but SQLite's own exclusive lock still holds.
        self._lock = folder

    def _connect(self) -> sqlite3.Connection:
        self._take_folder()
        os.close(os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600))  # It holds log text, so it is private.
        db = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False, timeout=0)
        try:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            # An fsync can take seconds beside a job that is writing a checkpoint. WAL alone survives kill -9.
            db.execute("PRAGMA synchronous = OFF")
            if db.execute("PRAGMA user_version").fetchone()[0] == 0:
                db.executescript(_SCHEMA)
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA cache_size = -512")
            db.execute("PRAGMA journal_size_limit = 8388608")
        except BaseException as error:
            db.close()
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise InputError(f"another program is using {self.path}; see --state-dir") from None
            raise
        self._db, self._file = db, os.stat(self.path)
        return db

    def _degrade(self, error: Exception) -> None:
        if not self.degraded:
            log.error("cannot write %s (%s); monitoring goes on, but a restart would repeat it", self.path, error)
        self.degraded = True

    def _disconnect(self) -> None:
        if self._db is not None:
            with suppress(sqlite3.Error):
                self._db.close()
            self._db = None
