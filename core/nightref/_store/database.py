"""What the two kinds of database have in common."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar, cast

from pydantic_core import from_json, to_json

from nightref._base.errors import SetupError
from nightref._store.query import Dialect, Query

_Row = TypeVar("_Row")
_Read = TypeVar("_Read", bound=Callable[..., Any])

_MOST_REMEMBERED = 5000


class StoreFailure(Exception):
    """The store cannot be used now, through no fault of the command."""


class DiskFull(StoreFailure):
    """There is no room for a file, which need not be the store."""


class InDoubt(StoreFailure):
    """The connection broke during a commit. `Database.landed` will tell what became of it."""


class Damaged(StoreFailure):
    """Waiting will not help, and writing could do more harm."""


class Deposed(Exception):
    """Another process has become the writer."""


class NoStore(SetupError):
    """There is nothing to read."""


load = from_json


def dump(value: object) -> str:
    return to_json(value).decode()


def to_stamp(seconds: float) -> int:
    return round(seconds * 1000)


class Connection(Protocol):
    """Parameters are written `?`. Trouble that is not the statement's fault is a `StoreFailure`."""

    def execute(self, sql: str, values: Sequence[object] = ()) -> list[Any]: ...

    def execute_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None: ...

    def close(self) -> None: ...


@dataclass(slots=True)
class Meter:
    """What the command at hand has written, for its sender's quota."""

    added: int = 0
    """In bytes, without pictures."""
    pictures: bool = False
    shrank: bool = False
    """A campaign's state."""


class _OfThread(threading.local):
    connection: Connection | None = None
    remembered: dict[object, Any] | None = None
    """Only within a transaction."""


class _Savepoint:
    """A class, since every command has one and a generator costs several times as much."""

    def __init__(self, connection: Connection, on_rollback: Callable[[], None]) -> None:
        self._execute = connection.execute
        self._on_rollback = on_rollback

    def __enter__(self) -> None:
        self._execute("SAVEPOINT attempt")

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, StoreFailure):
            return
        if error is not None:
            self._on_rollback()
            self._execute("ROLLBACK TO attempt")
        self._execute("RELEASE attempt")


def remembered(read: _Read) -> _Read:
    """For a query that every command makes. Its result is shared, so never change it.

    The writer keeps the result until it rolls back, or writes to any table that is marked
    `remembered`. Nobody else writes. If the query reads a busier table, each write to that must
    call `Database.remember`.
    """

    @wraps(read)
    def recall(queries: Any, *arguments: object) -> Any:
        known = queries._db._thread.remembered  # noqa: SLF001
        if known is None:
            return read(queries, *arguments)
        result = known.get((recall, arguments), known)
        if result is known:
            if len(known) >= _MOST_REMEMBERED:
                known.clear()
            result = known[recall, arguments] = read(queries, *arguments)
        return result

    return cast(_Read, recall)


class Database(ABC):
    """The thread that opens it may write. Any other gets a connection of its own, to read."""

    is_sqlite: ClassVar[bool]
    dialect: ClassVar[Dialect]
    name: str
    """What to call it in a message. It holds no secret."""
    folder: Path | None = None
    """The data folder, if this process is the store's writer."""

    def __init__(self, connection: Connection) -> None:
        self._thread = _OfThread()
        self._thread.connection = connection
        self._bind = self.dialect.bind
        self._remembered: dict[object, Any] = {}
        self.meter = Meter()

    @property
    def connected(self) -> bool:
        """Whether the writer's connection is thought to be alive."""
        return True

    @property
    def connection(self) -> Connection:
        if self._thread.connection is None:
            self._thread.connection = self._connect_to_read()
        return self._thread.connection

    def run(
        self, query: Query, *values: object, row: Callable[..., object] | None = None
    ) -> list[Any]:
        compiled, bound = self._bind(query, values, row)
        if compiled.outdates:
            self._remembered.clear()
        return (self._thread.connection or self.connection).execute(compiled.sql, bound)

    all = run

    def run_many(self, query: Query, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            compiled, _ = self._bind(query)
            if compiled.outdates:
                self._remembered.clear()
            self.connection.execute_many(compiled.sql, rows)

    def one(self, query: Query, *values: object) -> Any:
        """The only row, or None."""
        rows = self.run(query, *values)
        return rows[0] if rows else None

    def value(self, query: Query, *values: object) -> Any:
        rows = self.run(query, *values)
        return rows[0][0] if rows else None

    def column(self, query: Query) -> list[Any]:
        return [value for (value,) in self.run(query)]

    def rows(self, make: Callable[..., _Row], query: Query) -> list[_Row]:
        """Select the model's fields that `make` has parameters for, and call it with each row."""
        return [make(*row) for row in self.run(query, row=make)]

    def row(self, make: Callable[..., _Row], query: Query) -> _Row | None:
        rows = self.run(query, row=make)
        return make(*rows[0]) if rows else None

    def remember(self, read: object, arguments: tuple[object, ...], result: object) -> None:
        """After a write: what a `remembered` query would now give."""
        if (read, arguments) in self._remembered:
            self._remembered[read, arguments] = result

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Never await inside one: another task's statements would join it."""
        self._thread.remembered = self._remembered
        try:
            with self._transaction():
                yield
        except BaseException:
            self._remembered.clear()
            raise
        finally:
            self._thread.remembered = None

    @abstractmethod
    def _transaction(self) -> AbstractContextManager[None]: ...

    def landed(self) -> bool:
        """Whether the commit that raised `InDoubt` took place."""
        raise NotImplementedError

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read one consistent state, while the writer goes on."""
        self.run("BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            with suppress(StoreFailure):
                self.run("ROLLBACK")

    def attempt(self) -> AbstractContextManager[None]:
        """Within a transaction: an exception takes back what was written here."""
        return _Savepoint(self.connection, self._remembered.clear)

    @abstractmethod
    def hurry(self) -> None:
        """From now on, fail rather than wait for a lock: waiting would stall the event loop."""

    @abstractmethod
    def scrub(self) -> bool:
        """Outside a transaction: leave no copy of what was deleted. False if a reader holds one."""

    @abstractmethod
    def tables(self) -> list[str]: ...

    @abstractmethod
    def pages(self, select: Query, size: int = 1000) -> Iterator[list[Any]]:
        """Within a snapshot: a query's rows, some at a time."""

    @abstractmethod
    def verify(self) -> str:
        """Look for damage, and say how the store stands."""

    @abstractmethod
    def back_up(self, target: Path) -> None:
        """Write the whole store as one SQLite file, even while another process is writing."""

    @abstractmethod
    def _connect_to_read(self) -> Connection: ...

    def release(self) -> None:
        """Close this thread's connection."""
        connection, self._thread.connection = self._thread.connection, None
        if connection:
            connection.close()

    def close(self) -> None:
        self.release()
