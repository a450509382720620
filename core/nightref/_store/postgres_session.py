"""One connection to PostgreSQL, which never hangs for long and never shows its password."""

import logging
import re
import socket
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import lru_cache
from typing import Any

from pydantic import SecretStr

from nightref._base.errors import SetupError
from nightref._store.batch import Rows
from nightref._store.database import StoreFailure
from nightref._store.query import GIVEN, POSTGRES, Query, fn, peewee, select

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
    from psycopg.pq import TransactionStatus
except ImportError:
    raise SetupError(
        "The configuration names a PostgreSQL database, which needs the extra `postgres`."
        " In nightref's checkout: pip install '.[postgres]'"
    ) from None

SILENCE_SECONDS = 2

# The connection, a deadlock, resources, a lock, a shutdown, the disk, damage, a replica, rights.
_TROUBLE = ("08", "40", "53", "55", "57", "58", "XX", "25006", "42501")
_REFUSED = re.compile(
    "authentication failed|no password|does not exist|pg_hba|permission denied"
    "|no such (database|user)"
)
_POOLER_ROUNDS = 3
_ACTIVITY: Any = peewee.Table("pg_stat_activity", ["pid", "state", "wait_event_type"])

# psycopg's warnings only repeat the failures that we report.
logging.getLogger("psycopg").setLevel(logging.ERROR)


class RefusedByServer(StoreFailure):
    """The server is there, and will not have us as it is set up."""


class ServerAddress:
    def __init__(self, url: SecretStr) -> None:
        try:
            text = url.get_secret_value().strip()
            self._keys: dict[str, Any] = conninfo_to_dict(text)
        except (psycopg.Error, ValueError):
            text, self._keys = "", {}
        host, port, name = (str(self._keys.get(key, "")) for key in ("host", "port", "dbname"))
        # With a stray @ or /, a piece of the password would pass for one of these, and be shown.
        if not text.startswith(("postgresql://", "postgres://")) or "@" in host + port + name:
            raise SetupError(
                "Write `database` as postgresql://USER:PASSWORD@HOST:PORT/NAME. In the password,"
                " write @ as %40, / as %2F and % as %25."
            )
        place = f" at {host}{port and ':'}{port}" if host else ""
        self.name = f"The PostgreSQL database{name and ' '}{name}{place}"

    def connect(self) -> psycopg.Connection[Any]:
        keys: dict[str, Any] = {"connect_timeout": SILENCE_SECONDS, "application_name": "nightref"}
        keys |= {**self._keys, "client_encoding": "utf8"}
        try:
            return psycopg.connect(autocommit=True, prepare_threshold=None, **keys)
        except psycopg.Error as error:
            kind = RefusedByServer if _REFUSED.search(str(error)) else StoreFailure
            raise kind(self.describe(error)) from None

    def describe(self, error: psycopg.Error) -> str:
        cause = (error.diag.message_primary or str(error)).partition("\n")[0]
        return f"{self.name}: {' '.join(cause.rpartition('failed: ')[2].split())}"


class PostgresSession:
    """A session starts out read-only, and changes nothing that would outlast a transaction.

    That matters behind a pooler, which gives the server's side to another client afterwards.
    """

    def __init__(self, address: ServerAddress) -> None:
        self._address = address
        self._raw = address.connect()
        self._raw.read_only = True
        self._socket = _second_handle(self._raw)
        self._statement: object = None
        self._closed = threading.Event()
        self._timed_out = False
        self.backend = 0
        """The server process's id. The one given at login may be a pooler's invention."""
        threading.Thread(target=self._watch, name="database watch", daemon=True).start()
        try:
            self.backend = self.ask_backend()
        except BaseException:
            self.close()
            raise
        self.pooled = self.backend != self._raw.info.backend_pid

    @property
    def alive(self) -> bool:
        return not self._raw.closed

    def check_pooler(self) -> None:
        """Refuse a pooler that shares out a server's session, and with it our locks and settings.

        A pooler does not tell its mode. But one that reuses its latest session gives ours to a
        second client, and one that takes them in rotation gives us another.
        """
        if not self.pooled:
            return
        with closing(PostgresSession(self._address)) as other:
            if other.backend == self.backend or any(
                session.ask_backend() != session.backend
                for session in (self, self, other, other) * _POOLER_ROUNDS
            ):
                raise RefusedByServer(
                    f"{self._address.name} is behind a pooler in transaction or statement mode,"
                    " where two bots could write at once. Connect directly, or give the pooler"
                    " pool_mode = session"
                )

    def allow_writing(self) -> None:
        self.check_pooler()
        self._raw.read_only = False
        self._raw.prepare_threshold = 5

    def execute(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        # Only a transaction can be read-only without a lasting setting.
        wrap = self._raw.read_only and self._raw.info.transaction_status == TransactionStatus.IDLE
        with self._watched(), self._raw.transaction() if wrap else nullcontext():
            cursor = self._raw.execute(_for_psycopg(sql), _storable(values))
            return cursor.fetchall() if cursor.rownumber is not None else []

    def value(self, query: Query) -> Any:
        compiled, values = POSTGRES.bind(query)
        rows = self.execute(compiled.sql, values)
        return rows[0][0] if rows else None

    def execute_many(self, statements: Mapping[str, Rows]) -> None:
        """Run all the statements in one round trip."""
        with self._watched(), self._raw.pipeline():
            for sql, rows in statements.items():
                self._raw.cursor().executemany(_for_psycopg(sql), map(_storable, rows))

    def script(self, sql: str) -> None:
        """Several statements without parameters, in one round trip."""
        with self._watched():
            self._raw.execute(sql.encode(), prepare=False)

    def close(self) -> None:
        self._closed.set()
        self._raw.close()
        self._socket.close()

    def abandon(self) -> None:
        """Close the session, though another thread may be in the middle of a statement."""
        _cut(self._socket)
        with self._raw.lock:
            self.close()

    def ask_backend(self) -> int:
        """The server process's id. No transaction is used: a pooler in statement mode has none."""
        with self._watched():
            query, _ = POSTGRES.bind(lambda: select(fn.pg_backend_pid()))
            rows = self._raw.execute(_for_psycopg(query.sql), prepare=False).fetchall()
        return int(rows[0][0])

    @contextmanager
    def _watched(self) -> Iterator[None]:
        self._statement = object()
        try:
            yield
        except psycopg.Error as error:
            if not self.alive:
                # The second handle would keep the session, and so the lock.
                self.close()
            elif not (error.sqlstate or "").startswith(_TROUBLE):
                raise
            if self._timed_out:
                hint = "" if self.backend else ". If it is behind a pooler, the pool may be full"
                raise StoreFailure(f"{self._address.name}: no answer in time{hint}") from None
            raise StoreFailure(self._address.describe(error)) from None
        finally:
            self._statement = None

    def _watch(self) -> None:
        """Cut the connection when an answer is overdue, unless the server is still at work on it.

        TCP's own timeouts miss a frozen server or proxy, whose kernel goes on answering.
        """
        seen = None
        while not self._closed.wait(SILENCE_SECONDS / 2):
            overdue, seen = seen is not None and seen is self._statement, self._statement
            if overdue and not (self.backend and self._at_work()):
                # The answer may be on its way.
                self._closed.wait(0.5)
                if seen is self._statement:
                    self._timed_out = True
                    _cut(self._socket)

    def _at_work(self) -> bool:
        query, _ = POSTGRES.bind(
            lambda: (
                _ACTIVITY.select(1)
                .where(_ACTIVITY.pid == GIVEN, _ACTIVITY.state == "active")
                .where(fn.coalesce(_ACTIVITY.wait_event_type, "") != "Client")
            )
        )
        try:
            with self._address.connect() as probe, _second_handle(probe) as handle:
                deadline = threading.Timer(SILENCE_SECONDS, _cut, [handle])
                deadline.start()
                try:
                    found = probe.execute(_for_psycopg(query.sql), [self.backend])
                    return found.fetchone() is not None
                finally:
                    deadline.cancel()
        except (StoreFailure, psycopg.Error):
            return False


def _second_handle(connection: psycopg.Connection[Any]) -> socket.socket:
    return socket.socket(fileno=socket.dup(connection.fileno()))


def _cut(handle: socket.socket) -> None:
    with suppress(OSError):
        handle.shutdown(socket.SHUT_RDWR)


@lru_cache(512)
def _for_psycopg(sql: str) -> bytes:
    return sql.replace("%", "%%").replace("?", "%s").encode()


def _storable(values: Sequence[object]) -> list[Any]:
    """PostgreSQL takes no NUL in text, and no boolean for a number."""
    return [
        value.replace("\0", "\ufffd")
        if isinstance(value, str)
        else int(value)
        if isinstance(value, bool)
        else value
        for value in values
    ]
