"""A transaction holds the rows of ordinary play in memory, and writes them together at its end.

So a command that fails has only to drop its rows. Any other write, and any read that could see a
held row, has the held rows written first. Only then does the command at hand need a savepoint.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from nightref._store.query import Compiled, Dialect, Write

Rows = Sequence[tuple[object, ...]]
_Held = list[tuple[Write, Rows]]


class DriverConnection(Protocol):
    """Parameters are written `?`. Trouble that is not the statement's fault is a `StoreFailure`."""

    def execute(self, sql: str, values: Sequence[object] = ()) -> list[Any]: ...

    def execute_many(self, statements: Mapping[str, Rows]) -> None:
        """Each statement in turn, once for each of its rows."""

    def close(self) -> None: ...


class WriteBatch:
    """The rows that one transaction holds. A `with` block is an attempt, and those do not nest."""

    def __init__(
        self,
        connection: DriverConnection,
        dialect: Dialect,
        undone: Callable[[], None],
        careful: bool,
    ) -> None:
        self._connection = connection
        self._dialect = dialect
        self._undone = undone
        self.careful = careful
        self.held: _Held = []
        """During an attempt, only that attempt's rows."""
        self.tables: set[str] = set()
        """The tables that may have a row held."""
        self.failure: Exception | None = None
        """Held rows could not be written, so the transaction must not be committed."""
        self._before_attempt: _Held | None = None
        self._has_savepoint = False

    def __enter__(self) -> None:
        self._before_attempt, self.held = self.held, []

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        own, self.held, self._before_attempt = self.held, self._before_attempt or [], None
        if error is None:
            self.held += own
        elif own or self._has_savepoint:
            self._undone()
        if self._has_savepoint:
            self._has_savepoint = False
            if error is not None:
                self._connection.execute("ROLLBACK TO attempt")
            self._connection.execute("RELEASE attempt")

    def make_way_for(self, statement: Compiled) -> None:
        """Write what is held, if the statement could tell the difference."""
        # On PostgreSQL even a read that fails would spoil the transaction.
        guarded = statement.writes or self.careful
        if (
            not guarded
            and statement.tables is not None
            and statement.tables.isdisjoint(self.tables)
        ):
            return
        if self._before_attempt is not None:
            self.write(self._before_attempt)
            self._before_attempt = []
            if (guarded or self.held) and not self._has_savepoint:
                self._connection.execute("SAVEPOINT attempt")
                self._has_savepoint = True
        self.write(self.held)
        self.held, self.tables = [], set()

    def write(self, held: _Held) -> None:
        """Write the rows now. Of rows that share a key, only the last is written."""
        if self.failure:
            raise self.failure
        latest: dict[object, tuple[Write, tuple[object, ...]]] = {}
        for write, rows in held:
            for row in rows:
                latest[write.table, row[write.key]] = write, row
        statements: dict[str, list[tuple[object, ...]]] = defaultdict(list)
        for write, row in latest.values():
            statements[write.texts[self._dialect]] += [row]
        try:
            if statements:
                self._connection.execute_many(statements)
        except Exception as error:
            self.failure = error
            raise
