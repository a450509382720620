"""The store in PostgreSQL, where several processes may wait to be its one writer.

The writer holds an advisory lock on the connection that writes, so it cannot write without it.
Each commit also records the writer's name and a count, in the fact whose key is `pen`. After a lost
connection, that tells it whether its last commit landed, and whether anyone else has written since.
"""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from nightref._base.errors import SetupError
from nightref._store import postgres_catalog as catalog
from nightref._store.copying import copy_rows
from nightref._store.database import Database, Deposed, InDoubt, NoStore, StoreFailure, load
from nightref._store.files import whole_file
from nightref._store.leftovers import sweep
from nightref._store.migrations import current_version, fact, migrate, set_fact, stored_version
from nightref._store.postgres_catalog import LOCKS, SCHEMA_NUMBER, holders
from nightref._store.postgres_session import PostgresSession, ServerAddress
from nightref._store.query import FALSE, GIVEN, POSTGRES, Query, fn, select
from nightref._store.schema import SEARCH_INDEX, StoredFact
from nightref._store.search import rebuild
from nightref._store.sqlite import SqliteFile

LEASE_SECONDS = 7
"""The server ends the session of a playing writer that is silent for this long."""

_OLDEST_SERVER = 14
_WRITER, _STANDBY = 0x6E726566, 0x6E726567
_HURRIED = {
    "idle_session_timeout": f"{LEASE_SECONDS}s",
    "idle_in_transaction_session_timeout": f"{LEASE_SECONDS}s",
    "tcp_user_timeout": f"{LEASE_SECONDS}s",
    "lock_timeout": "100ms",
}
_LAST_COMMIT = StoredFact.key == "pen"
_RECORD_COMMIT = POSTGRES.text(StoredFact.update(value=GIVEN).where(_LAST_COMMIT))


def connect_to_write(address: ServerAddress) -> PostgresSession:
    session = PostgresSession(address)
    try:
        session.allow_writing()
    except BaseException:
        session.close()
        raise
    return session


def try_lock(session: PostgresSession) -> bool:
    return bool(session.value(lambda: select(fn.pg_try_advisory_lock(_WRITER, SCHEMA_NUMBER))))


def stand_by(session: PostgresSession) -> None:
    """Let the writer see that someone is ready to take over."""
    session.value(lambda: select(fn.pg_advisory_lock_shared(_STANDBY, SCHEMA_NUMBER)))


class Postgres(Database):
    is_sqlite = False
    dialect = POSTGRES

    def __init__(self, address: ServerAddress, session: PostgresSession) -> None:
        super().__init__(session)
        self.name = address.name
        self._address = address
        self._session = session
        self._writer = secrets.token_hex(8)
        self._commits = 0
        self._landed = False

    @property
    def connected(self) -> bool:
        return self._session.alive

    def check_server(self) -> None:
        if int(_setting(self._session, "server_version_num")) < _OLDEST_SERVER * 10_000:
            raise SetupError(f"{self.name} needs a server of version {_OLDEST_SERVER} or later.")
        if _setting(self._session, "server_encoding") not in ("UTF8", "SQL_ASCII"):
            raise SetupError(f"{self.name} must be made with the encoding UTF8.")
        may_create = self.value(lambda: select(catalog.MAY_CREATE))
        if not (may_create or self.tables()):
            raise SetupError(f"{self.name} lets this role make no tables. Make the role its owner.")

    def take_over(self, backups: Path) -> None:
        """Become the writer, on a connection that has the lock."""
        self.check_server()
        _prepare_to_write(self._session)
        migrate(self, backups)
        self.folder = backups
        # Record a commit at once, for the last writer to see.
        with self.transaction():
            pass

    def begin(self) -> None:
        self._session.script("BEGIN")

    def commit(self) -> None:
        try:
            # Only statements without parameters can share a round trip.
            record = _RECORD_COMMIT.replace("?", f"'{self._commit_id(1)}'")
            self._session.script(f"{record}; COMMIT")
        except Exception as error:
            self.roll_back()
            if self._session.alive:
                raise
            self._landed = False
            raise InDoubt(str(error)) from None
        self._commits += 1

    def roll_back(self) -> None:
        with suppress(StoreFailure):
            self._session.script("ROLLBACK")

    def landed(self) -> bool:
        if not self.connected:
            raise StoreFailure(f"{self.name}: there is no connection")
        return self._landed

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        session = cast(PostgresSession, self.connection)
        session.script("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            with suppress(StoreFailure):
                session.script("ROLLBACK")

    def hurry(self) -> None:
        _hurry(self._session)

    def standbys(self) -> int:
        """How many processes are ready to take over. Asking also renews the lease."""
        return int(self.value(lambda: holders(_STANDBY, fn.count(1))))

    def reconnect(self) -> tuple[PostgresSession, bool]:
        """On any thread: a new connection with the lock, and whether one more commit has landed."""
        session = connect_to_write(self._address)
        try:
            _hurry(session)
            # The lock comes first: until we have it, the lost session could still commit.
            locked = try_lock(session)
            last = session.value(lambda: StoredFact.select(StoredFact.value).where(_LAST_COMMIT))
            if last not in (self._commit_id(0), self._commit_id(1)):
                raise Deposed
            if not locked:
                lost = self._session.backend
                session.value(
                    lambda: holders(_WRITER, fn.pg_terminate_backend(LOCKS.c.pid)).where(
                        LOCKS.c.pid == lost
                    )
                )
                raise StoreFailure(f"{self.name}: the lost connection still has the lock")
            _prepare_to_write(session)
        except BaseException:
            session.close()
            raise
        return session, last == self._commit_id(1)

    def resume(self, session: PostgresSession, landed: bool) -> None:
        """On the writer's thread: go on with what `reconnect` gave."""
        self.thread.connection = self._session = session
        self._commits += landed
        # The connection may break again before anyone has asked.
        self._landed |= landed

    def reset_pooled_session(self) -> None:
        """Give up the lock and the settings, which a pooler can be set up to leave in place."""
        if self._session.pooled:
            with suppress(StoreFailure):
                self._session.script("DISCARD ALL")

    def scrub(self) -> bool:
        """Dead rows are the server's to vacuum."""
        return True

    def tables(self) -> list[str]:
        return self.column(catalog.tables)

    def pages(self, select: Query, size: int = 1000) -> Iterator[list[Any]]:
        query, values = POSTGRES.bind(select)
        self.run(f"DECLARE pages NO SCROLL CURSOR FOR {query.sql}", *values)
        # Worded anew each time, or the writer's psycopg would prepare it for one table's columns.
        while rows := self.all(f"FETCH {size} FROM pages -- {secrets.token_hex(8)}"):
            yield rows
        self.run("CLOSE pages")

    def has_writer(self) -> bool:
        return bool(self.value(lambda: holders(_WRITER, fn.count(1))))

    def verify(self) -> str:
        size = self.value(lambda: select(fn.pg_database_size(fn.current_database())))
        playing = self.has_writer()
        state = f"one process plays and {self.standbys()} stand by" if playing else "nobody plays"
        return f"{size / 1e6:,.1f} MB, {state}"

    def back_up(self, target: Path) -> None:
        with whole_file(target) as partial, closing(SqliteFile(partial)) as copy, self.snapshot():
            copy.set_pragmas(journal_mode="memory")
            with copy.transaction():
                for statement in load(fact(self, "as_sqlite")):
                    copy.run(statement)
                for table in copy.tables():
                    if not table.startswith(SEARCH_INDEX):
                        copy_rows(self, copy, table)
                if SEARCH_INDEX in copy.tables():
                    rebuild(copy)
                set_fact(copy, "version", fact(self, "version"))

    def _commit_id(self, ahead: int) -> str:
        return f"{self._writer} {self._commits + ahead}"

    def _connect_to_read(self) -> PostgresSession:
        return PostgresSession(self._address)


def _setting(session: PostgresSession, name: str) -> str:
    return str(session.value(lambda: select(fn.current_setting(name))))


def _hurry(session: PostgresSession) -> None:
    session.value(lambda: select(*(fn.set_config(*each, FALSE) for each in _HURRIED.items())))


def _prepare_to_write(session: PostgresSession) -> None:
    session.value(
        lambda: holders(_STANDBY, fn.pg_advisory_unlock_shared(_STANDBY, SCHEMA_NUMBER)).where(
            LOCKS.c.pid == fn.pg_backend_pid()
        )
    )
    if _setting(session, "synchronous_commit") == "off":
        session.value(lambda: select(fn.set_config("synchronous_commit", "local", FALSE)))


def open_to_read(address: ServerAddress) -> Postgres:
    database = Postgres(address, session := PostgresSession(address))
    try:
        session.check_pooler()
        if stored_version(database) is None:
            database.check_server()
            raise NoStore(f"{address.name} holds no store yet.")
    except BaseException:
        database.close()
        raise
    return database


def check_for_writer(address: ServerAddress) -> bool:
    """Raise what would stop a writer, without becoming one. Say whether there is one now."""
    with closing(Postgres(address, session := PostgresSession(address))) as database:
        session.check_pooler()
        database.check_server()
        for query, problem in catalog.OBSTACLES.items():
            if found := database.value(query):
                raise SetupError(f"{address.name} {problem.format(found)}")
        outdated = stored_version(database) not in (None, current_version())
        if outdated and not database.value(catalog.may_upgrade):
            raise SetupError(
                f"{address.name} needs an upgrade, which this role may not make."
                " Make the role the owner of it and of its tables."
            )
        return database.has_writer()


@contextmanager
def open_to_write(
    address: ServerAddress, backups: Path, locked: PostgresSession | None = None
) -> Iterator[Postgres]:
    session = locked or connect_to_write(address)
    with closing(Postgres(address, session)) as database:
        if not (locked or try_lock(session)):
            raise SetupError(
                f"{address.name} is in use by another nightref. Stop it and its standbys first."
            )
        try:
            sweep(backups)
            database.take_over(backups)
            yield database
        finally:
            database.reset_pooled_session()
