"""What the two kinds of database have in common."""

import threading
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, ClassVar, TypeVar, cast

from pydantic_core import from_json, to_json

from nightref._base.errors import SetupError
from nightref._store.batch import DriverConnection, Rows, WriteBatch
from nightref._store.query import Compiled, Dialect, Query, Write, table_name

_Row = TypeVar("_Row")
_Read = TypeVar("_Read", bound=Callable[..., Any])

_MOST_REMEMBERED = 3000
_READERS: dict[str, list[object]] = defaultdict(list)
"""The `remembered` queries that depend on each table."""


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


@dataclass(slots=True)
class WriteMeter:
    """What the command at hand has written, for its sender's quota."""

    added: int = 0
    """In bytes, without pictures."""
    pictures: bool = False
    shrank: bool = False
    """A campaign's state became smaller."""


class _OfThread(threading.local):
    connection: DriverConnection | None = None
    batch: WriteBatch | None = None
    """Only within a transaction."""


def remembered(*models: object) -> Callable[[_Read], _Read]:
    """For a query of these tables that every command makes. Never change its result: it is shared.

    The writer keeps the result until one of the tables is written, or a write is taken back.
    Nobody else writes. Whoever holds a row that changes the result must put it in `Database.known`.
    """

    def decorate(read: _Read) -> _Read:
        @wraps(read)
        def recall(queries: Any, *arguments: object) -> Any:
            database = queries._db  # noqa: SLF001
            if database.thread.batch is None:
                return read(queries, *arguments)
            known = database.known[recall]
            if arguments not in known:
                if len(known) >= _MOST_REMEMBERED:
                    known.clear()
                known[arguments] = read(queries, *arguments)
            return known[arguments]

        for model in models:
            _READERS[table_name(model)].append(recall)
        return cast(_Read, recall)

    return decorate


class _Transaction:
    """A class, since a lone command has one to itself, and a generator costs several times more."""

    def __init__(self, database: "Database", batch: WriteBatch) -> None:
        self._database, self._batch = database, batch

    def __enter__(self) -> None:
        self._database.begin()
        self._database.thread.batch = self._batch

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        database, committed = self._database, False
        database.thread.batch = None
        try:
            if error is None:
                self._batch.write(self._batch.held)
                database.commit()
                committed = True
        finally:
            if not committed:
                database.known.clear()
                database.roll_back()


class Database(ABC):
    """Only the thread that opens a database may write. Each other thread has its own connection."""

    is_sqlite: ClassVar[bool]
    dialect: ClassVar[Dialect]
    name: str
    """What a message calls the database. The name holds no secret."""
    folder: Path | None = None
    """The data folder, if this process is the store's writer."""

    def __init__(self, connection: DriverConnection) -> None:
        self.thread = _OfThread()
        self.thread.connection = connection
        self.known: dict[object, dict[tuple[object, ...], Any]] = defaultdict(dict)
        """For each `remembered` query, its results by their arguments."""
        self.meter = WriteMeter()

    @property
    def connected(self) -> bool:
        """Whether the writer's connection is thought to be alive."""
        return True

    @property
    def connection(self) -> DriverConnection:
        if self.thread.connection is None:
            self.thread.connection = self._connect_to_read()
        return self.thread.connection

    def run(
        self, query: Query, *values: object, row: Callable[..., object] | None = None
    ) -> list[Any]:
        compiled, bound = self.dialect.bind(query, values, row)
        self._make_way_for(compiled)
        return self.connection.execute(compiled.sql, bound)

    all = run

    def run_many(self, query: Query, rows: Rows) -> None:
        if rows:
            compiled, _ = self.dialect.bind(query)
            self._make_way_for(compiled)
            self.connection.execute_many({compiled.sql: rows})

    def hold(self, write: Write, rows: Rows) -> None:
        """Write some rows by the end of the transaction, or sooner if anything could see them."""
        batch = self.thread.batch
        if batch is None or batch.careful:
            self.run_many(write.texts[self.dialect], rows)
        else:
            batch.held += [(write, rows)]
            batch.tables |= {write.table}

    def _make_way_for(self, statement: Compiled) -> None:
        if self.thread.batch:
            self.thread.batch.make_way_for(statement)
        if statement.writes:
            for table in statement.tables or _READERS:
                for read in _READERS.get(table, ()):
                    self.known.pop(read, None)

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

    def transaction(self, *, careful: bool = False) -> AbstractContextManager[None]:
        """Never await inside one: another task's statements would join it.

        A `careful` transaction holds nothing back, so a bad row fails only its own command.
        """
        connection = self.thread.connection or self.connection
        return _Transaction(self, WriteBatch(connection, self.dialect, self.known.clear, careful))

    def attempt(self) -> AbstractContextManager[None]:
        """Within a transaction: an exception takes back what was written here."""
        assert self.thread.batch
        return self.thread.batch

    @abstractmethod
    def begin(self) -> None:
        """`begin`, `commit` and `roll_back` are the steps of `transaction`."""

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def roll_back(self) -> None:
        """Rolling back never fails, and may follow a commit that failed."""

    def landed(self) -> bool:
        """Whether the commit that raised `InDoubt` took place."""
        raise NotImplementedError

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[None]:
        """Read one consistent state, while the writer goes on."""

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
    def _connect_to_read(self) -> DriverConnection: ...

    def release(self) -> None:
        """Close this thread's connection."""
        connection, self.thread.connection = self.thread.connection, None
        if connection:
            connection.close()

    def close(self) -> None:
        self.release()
