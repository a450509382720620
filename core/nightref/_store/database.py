"""A connection that runs ready SQL. Building each query anew costs more than the disk does."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import peewee
from pydantic_core import to_json

STORE_FAILURES = (peewee.OperationalError, peewee.InterfaceError, sqlite3.OperationalError)
"""The store cannot be written now, through no fault of the command."""

load = json.loads


def dump(value: object) -> str:
    return to_json(value).decode()


def to_stamp(seconds: float) -> int:
    return round(seconds * 1000)


class Database:
    def __init__(self, connection: peewee.Database) -> None:
        self.peewee: Any = connection
        self.is_sqlite = isinstance(connection, peewee.SqliteDatabase)

    def run(self, sql: str, *values: object) -> Any:
        """Execute a statement whose parameters are written `?`, and give its cursor."""
        return self.peewee.execute_sql(sql if self.is_sqlite else sql.replace("?", "%s"), values)

    def all(self, sql: str, *values: object) -> list[Any]:
        return list(self.run(sql, *values).fetchall())

    def one(self, sql: str, *values: object) -> Any:
        """The only row, or None."""
        rows = self.run(sql, *values).fetchall()
        return rows[0] if rows else None

    def value(self, sql: str, *values: object) -> Any:
        row = self.one(sql, *values)
        return row[0] if row else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Never await inside one: another task's statements would join it."""
        self.run("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
        try:
            yield
            self.run("COMMIT")
        except BaseException:
            # A full disk or a lost connection has rolled back already.
            with suppress(peewee.PeeweeException):
                self.run("ROLLBACK")
            raise

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read one consistent state, while the writer goes on."""
        self.run("BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            with suppress(peewee.PeeweeException):
                self.run("ROLLBACK")

    def scrub(self) -> None:
        """Outside a transaction: leave no copy of what has just been deleted."""
        if self.is_sqlite:
            self.all("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Within a transaction: an exception takes back what was written here."""
        self.run("SAVEPOINT attempt")
        try:
            yield
        except STORE_FAILURES:
            raise
        except BaseException:
            self.run("ROLLBACK TO attempt")
            self.run("RELEASE attempt")
            raise
        self.run("RELEASE attempt")

    def close(self) -> None:
        self.peewee.close()
