"""The store as a SQLite file in the data folder."""

import sqlite3
from contextlib import closing
from pathlib import Path

import peewee

from nightref._errors import SetupError
from nightref._store.database import Database
from nightref._store.migrations import migrate, stored_version

FILE_NAME = "nightref.db"

# secure_delete, so that what is deleted for good leaves the file too.
_PRAGMAS = {"synchronous": "full", "foreign_keys": 1, "secure_delete": 1}


def make_private(folder: Path) -> None:
    """Create the data folder if need be, and keep everyone else out of it."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise SetupError(f"Cannot use {folder} as the data folder: {error.strerror}.") from None


def in_memory() -> Database:
    """A store that is gone when it closes."""
    database = Database(peewee.SqliteDatabase(":memory:", pragmas=_PRAGMAS))
    migrate(database, "memory", lambda version: None)
    return database


class SqliteDatabase(Database):
    def __init__(self, folder: Path, *, writer: bool) -> None:
        self.path = folder / FILE_NAME
        # The wait for a lock is short because it stalls the event loop. The writer tries again.
        timeout = 0.1 if writer else 5
        super().__init__(peewee.SqliteDatabase(self.path, pragmas=_PRAGMAS, timeout=timeout))
        self._lock: sqlite3.Connection | None = None
        if not writer and not self.path.exists():
            raise SetupError(f"There is no store in {folder}. Name its folder with --data.")
        try:
            if writer:
                make_private(folder)
                self._open_for_writing()
            else:
                stored_version(self, str(self.path))
        except BaseException as error:
            self.close()
            if isinstance(error, peewee.DatabaseError | sqlite3.DatabaseError | OSError):
                raise self._unusable(error) from None
            raise

    def _open_for_writing(self) -> None:
        # SQLite's own lock on a second file: portable, and it goes with the process.
        self._lock = sqlite3.connect(self.path.with_suffix(".lock"), timeout=0)
        try:
            self._lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise SetupError(
                f"Another nightref is already using {self.path.parent}."
                " Stop it, or give this one a folder of its own with --data."
            ) from None
        if not self.path.exists():
            self.path.touch(mode=0o600)
        self.verify()
        stored_version(self, str(self.path))
        self.run("PRAGMA journal_mode = wal")
        migrate(
            self,
            str(self.path),
            lambda version: self.back_up(self.path.with_suffix(f".format-{version}.db")),
        )

    def verify(self) -> None:
        verdict = self.value("PRAGMA quick_check(1)")
        if verdict != "ok":
            raise peewee.DatabaseError(" ".join(verdict.split()))

    def _unusable(self, error: BaseException) -> SetupError:
        if isinstance(error, peewee.OperationalError | sqlite3.OperationalError | OSError):
            return SetupError(f"Cannot open {self.path}: {error}.")
        return SetupError(
            f"{self.path} is damaged ({error}). It has been left untouched: restore a backup."
        )

    def back_up(self, target: Path) -> None:
        """Write a whole, consistent copy, even while another process is writing."""
        partial = target.with_name(f"{target.name}.partial")
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600)
        with closing(sqlite3.connect(partial)) as copy:
            self.peewee.connection().backup(copy)
        partial.replace(target)

    def close(self) -> None:
        super().close()
        if self._lock:
            self._lock.close()
