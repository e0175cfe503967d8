"""Reads a state file of any format without changing a byte of it, converts its records, and keeps a backup."""

import os
import sqlite3
from contextlib import closing, suppress
from urllib.parse import quote

from logwatch.state.schema import FORMAT_VERSION, Sections
from logwatch.support.errors import InputError


def read_untouched(path: str) -> tuple[int, Sections]:
    """Return the file's format and its records. One that is missing or still empty has the present format."""
    try:
        open(path, "rb").close()
    except FileNotFoundError:
        return FORMAT_VERSION, {}
    if os.path.exists(f"{path}-journal"):
        # We use a rollback journal only while we create the file, and it takes a writer to roll that back.
        with closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA user_version")
    with closing(_read_only(path)) as db:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has format {version}, from a newer logwatch; this one reads up to {FORMAT_VERSION}. "
                "Upgrade, or use another --state-dir"
            )
        if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict.splitlines()[-1])
        if version <= 0:
            return FORMAT_VERSION, {}
        sections: Sections = {}
        for section, key, value in db.execute("SELECT section, key, CAST(value AS BLOB) FROM records ORDER BY 1, 2"):
            sections.setdefault(section, {})[key] = value
        return version, sections


def converted(path: str, version: int, stored: Sections) -> Sections:
    """Return a copy of the records in the present format."""
    if version == FORMAT_VERSION:
        return {section: dict(records) for section, records in stored.items()}
    from logwatch.state import format_1  # It is needed once in a daemon's life.

    try:
        return format_1.convert(stored)
    except Exception as error:
        raise failed(path, version, error) from error


def failed(path: str, version: int, error: Exception) -> InputError:
    return InputError(
        f"cannot convert {path} from format {version} ({type(error).__name__}: {error}); it is unchanged, so the "
        "release that wrote it still runs with it"
    )


def back_up(path: str, version: int) -> str:
    """Copy the file, with what its write-ahead log holds, to one that the old release can open. Return its name."""
    backup = f"{path}.v{version}"
    partial = f"{backup}.partial"
    try:
        for leftover in (partial, f"{partial}-journal", f"{partial}-wal", f"{partial}-shm"):
            with suppress(FileNotFoundError):
                os.remove(leftover)
        os.close(os.open(partial, os.O_RDWR | os.O_CREAT, 0o600))
        with closing(_read_only(path)) as source, closing(sqlite3.connect(partial)) as copy:
            source.backup(copy)  # SQLite syncs the copy as it commits it.
        os.rename(partial, backup)
    finally:
        with suppress(OSError):
            os.remove(partial)
    folder = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
    return backup


def _read_only(path: str) -> sqlite3.Connection:
    """An ordinary connection would write the write-ahead log back into the file, or leave files of its own."""
    # We hold the folder's lock, so SQLite's locks and its shared memory file are not needed.
    options = "mode=ro&vfs=unix-none" if os.path.exists(f"{path}-wal") else "immutable=1"
    db = sqlite3.connect(f"file:{quote(os.fsencode(os.path.abspath(path)))}?{options}", uri=True)
    try:
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
    except sqlite3.Error:
        db.close()
        raise
    return db
