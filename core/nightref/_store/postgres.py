"""The store in PostgreSQL, where several processes may wait to be its one writer.

The writer holds an advisory lock on the connection that writes, so it cannot write without it.
Each commit also signs the fact `pen` with the writer's name and a count. After a lost connection,
that tells it whether its last commit landed, and whether anyone else has written since.
"""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from nightref._errors import SetupError
from nightref._store.copying import copy_rows
from nightref._store.database import Database, Deposed, InDoubt, NoStore, StoreFailure, load
from nightref._store.files import whole_file
from nightref._store.migrations import fact, migrate, set_fact, stored_version
from nightref._store.postgres_link import Address, Link
from nightref._store.sqlite import SqliteFile

LEASE_SECONDS = 7
"""The server ends the session of a playing writer that is silent for this long."""

_OLDEST_SERVER = 14
_WRITER, _STANDBY = 0x6E726566, 0x6E726567
# A lock is the database's, but a store is one schema of it.
_SCHEMA = "hashtext(coalesce(current_schema(), '')) & 65535"
_HOLDERS = (
    "FROM pg_locks WHERE locktype = 'advisory' AND granted AND classid = {}"
    f" AND objid = {_SCHEMA}"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)
_HURRIED = (
    f"SET idle_session_timeout = '{LEASE_SECONDS}s';"
    f" SET idle_in_transaction_session_timeout = '{LEASE_SECONDS}s';"
    f" SET tcp_user_timeout = '{LEASE_SECONDS}s'; SET lock_timeout = '100ms'"
)


def try_lock(link: Link) -> bool:
    return bool(link.execute(f"SELECT pg_try_advisory_lock({_WRITER}, {_SCHEMA})")[0][0])


def stand_by(link: Link) -> None:
    """Let the writer see that someone is ready to take over."""
    link.execute(f"SELECT pg_advisory_lock_shared({_STANDBY}, {_SCHEMA})")


class Postgres(Database):
    is_sqlite = False

    def __init__(self, address: Address, link: Link) -> None:
        super().__init__(link)
        self.name = address.name
        self._address = address
        self._link = link
        self._writer = secrets.token_hex(8)
        self._commits = 0
        self._landed = False

    @property
    def connected(self) -> bool:
        return self._link.alive

    def check_server(self) -> None:
        if int(self.value("SHOW server_version_num")) < _OLDEST_SERVER * 10_000:
            raise SetupError(f"{self.name} needs a server of version {_OLDEST_SERVER} or later.")
        if self.value("SHOW server_encoding") not in ("UTF8", "SQL_ASCII"):
            raise SetupError(f"{self.name} must be made with the encoding UTF8.")
        may_create = self.value("SELECT has_schema_privilege(current_schema(), 'CREATE')")
        if not (may_create or self.tables()):
            raise SetupError(f"{self.name} lets this role make no tables. Make the role its owner.")

    def take_over(self, backups: Path) -> None:
        """Become the writer, on a connection that has the lock."""
        self.check_server()
        _prepare_to_write(self._link)
        migrate(self, backups)
        # Sign at once, for the last writer to see.
        with self.transaction():
            pass

    @contextmanager
    def transaction(self) -> Iterator[None]:
        link = self._link
        link.script("BEGIN")
        try:
            yield
        except BaseException:
            with suppress(StoreFailure):
                link.script("ROLLBACK")
            raise
        try:
            link.script(f"UPDATE fact SET value = '{self._signature(1)}' WHERE key = 'pen'; COMMIT")
        except Exception as error:
            with suppress(StoreFailure):
                link.script("ROLLBACK")
            if link.alive:
                raise
            self._landed = False
            raise InDoubt(str(error)) from None
        self._commits += 1

    def landed(self) -> bool:
        if not self.connected:
            raise StoreFailure(f"{self.name}: there is no connection")
        return self._landed

    def hurry(self) -> None:
        self._link.script(_HURRIED)

    def standbys(self) -> int:
        """How many are ready to take over. Asking also renews the lease."""
        return int(self.value(f"SELECT count(*) {_HOLDERS.format(_STANDBY)}"))

    def reconnect(self) -> tuple[Link, bool]:
        """On any thread: a new connection with the lock, and whether one more commit has landed."""
        link = Link(self._address)
        try:
            link.script(_HURRIED)
            # The lock comes first: until we have it, the lost session could still commit.
            locked = try_lock(link)
            pen = link.execute("SELECT value FROM fact WHERE key = 'pen'")[0][0]
            if pen not in (self._signature(0), self._signature(1)):
                raise Deposed
            if not locked:
                ghost = f"SELECT pg_terminate_backend(pid) {_HOLDERS.format(_WRITER)} AND pid = ?"
                link.execute(ghost, [self._link.backend])
                raise StoreFailure(f"{self.name}: the lost connection still has the lock")
            _prepare_to_write(link)
        except BaseException:
            link.close()
            raise
        return link, pen == self._signature(1)

    def resume(self, link: Link, landed: bool) -> None:
        """On the writer's thread: go on with what `reconnect` gave."""
        self._thread.connection = self._link = link
        self._commits += landed
        # The connection may break again before anyone has asked.
        self._landed |= landed

    def scrub(self) -> bool:
        """Dead rows are the server's to vacuum."""
        return True

    def tables(self) -> list[str]:
        rows = self.all("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        return [name for (name,) in rows]

    def pages(self, select: str) -> Iterator[list[Any]]:
        self.run(f"DECLARE pages NO SCROLL CURSOR FOR {select}")
        # Worded anew each time, or psycopg would prepare it for one table's columns.
        while rows := self.all(f"FETCH 1000 FROM pages -- {secrets.token_hex(8)}"):
            yield rows
        self.run("CLOSE pages")

    def verify(self) -> str:
        size = self.value("SELECT pg_database_size(current_database())")
        playing = self.value(f"SELECT count(*) {_HOLDERS.format(_WRITER)}")
        state = f"one process plays and {self.standbys()} stand by" if playing else "nobody plays"
        return f"{size / 1e6:,.1f} MB, {state}"

    def back_up(self, target: Path) -> None:
        with whole_file(target) as partial, closing(SqliteFile(partial)) as copy, self.snapshot():
            copy.run("PRAGMA journal_mode = memory")
            with copy.transaction():
                for statement in load(fact(self, "as_sqlite")):
                    copy.run(statement)
                for table in copy.tables():
                    copy_rows(self, copy, table)
                set_fact(copy, "version", fact(self, "version"))

    def _signature(self, ahead: int) -> str:
        return f"{self._writer} {self._commits + ahead}"

    def _connect_to_read(self) -> Link:
        link = Link(self._address)
        link.script("SET default_transaction_read_only = on")
        return link


def _prepare_to_write(link: Link) -> None:
    link.execute(
        f"SELECT pg_advisory_unlock_shared({_STANDBY}, {_SCHEMA})"
        f" {_HOLDERS.format(_STANDBY)} AND pid = pg_backend_pid()"
    )
    if link.execute("SHOW synchronous_commit")[0][0] == "off":
        link.script("SET synchronous_commit = local")


def open_to_read(address: Address) -> Postgres:
    database = Postgres(address, Link(address))
    try:
        database.run("SET default_transaction_read_only = on")
        if stored_version(database) is None:
            database.check_server()
            raise NoStore(f"{address.name} holds no store yet.")
    except BaseException:
        database.close()
        raise
    return database


@contextmanager
def open_to_write(
    address: Address, backups: Path, locked: Link | None = None
) -> Iterator[Postgres]:
    link = locked or Link(address)
    with closing(Postgres(address, link)) as database:
        if not (locked or try_lock(link)):
            raise SetupError(
                f"{address.name} is in use by another nightref. Stop it and its standbys first."
            )
        database.take_over(backups)
        yield database
