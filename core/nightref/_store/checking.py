"""What `nightref doctor` asks of a SQLite store, or of a SQLite copy of any store."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from nightref._base.errors import SetupError
from nightref._store.database import Damaged, Database, StoreFailure, load
from nightref._store.query import Undecoded, fn, peewee
from nightref._store.schema import StoredCampaign, StoredMember, StoredPerson
from nightref._store.sqlite import (
    CATALOG,
    FILE_NAME,
    LOCK_NAME,
    OURS,
    SqliteFile,
    column_names,
    in_memory,
    open_to_read,
    pragma,
)
from nightref._store.sqlite import size as size


def check_for_writer(folder: Path) -> bool:
    """Raise if a lock would stop a writer, without becoming one. Say whether there is one now."""
    path, lock = folder / FILE_NAME, folder / LOCK_NAME
    if path.exists():
        # The reader closes last, so that the other cannot fold the log into the file.
        with closing(open_to_read(path)), closing(SqliteFile(path)) as database:
            try:
                with database.transaction():
                    pass
            except StoreFailure as failure:
                raise SetupError(f"{failure}. Close any other program that has it open.") from None
    if not lock.exists():
        return False
    with closing(SqliteFile(lock, "ro")) as probe:
        probe.hurry()
        try:
            probe.tables()
        except Damaged:
            raise SetupError(f"{lock} should be empty, and is not. Delete it.") from None
        except StoreFailure:
            return True
    return False


def structural_faults(database: Database) -> Iterator[str]:
    """What is missing or broken in a store of the current format."""
    with closing(in_memory()) as new:
        if missing := _shape(new) - _shape(database):
            yield f"It lacks {max(missing)}"
    if (verdict := pragma(database, "integrity_check(1)")) != "ok":
        yield f"It is damaged ({' '.join(verdict.split())})"
    for table, parent, count in database.all(_orphans):
        yield f"Rows of {table} whose {parent} is missing: {count:,}"


def _shape(database: Database) -> set[str]:
    things = database.all(lambda: CATALOG.select().where(OURS))
    columns = [f"{t}.{name}" for t in database.tables() for name in column_names(database, t)]
    return {f"the {kind} {name}" for kind, name in things} | {f"the column {c}" for c in columns}


def _orphans() -> Any:
    broken: Any = peewee.Table("pragma_foreign_key_check", ["table", "parent"])
    return broken.select(broken.table, broken.parent, fn.count(1)).group_by(
        broken.table, broken.parent
    )


def people_with_profiles(database: Database) -> list[int]:
    return database.column(
        lambda: StoredPerson.select(StoredPerson.id).where(StoredPerson.profile != "{}")
    )


def unreadable_roll_records(database: Database) -> int:
    count = 0
    for rows in database.pages(
        lambda: StoredMember.select(Undecoded(StoredMember.rolls)).where(StoredMember.rolls != "{}")
    ):
        for (text,) in rows:
            try:
                count += not isinstance(load(text), dict)
            except ValueError:
                count += 1
    return count


def has_campaigns(database: Database) -> bool:
    """Whether a store, in any format, has a campaign."""
    return database.one(lambda: StoredCampaign.select(1).limit(1)) is not None
