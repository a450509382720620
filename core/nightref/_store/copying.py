"""Copying a whole store: to a temporary file, or from one kind of database to the other."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from nightref._base.errors import SetupError
from nightref._store.database import Database
from nightref._store.files import temporary_folder
from nightref._store.migrations import migrate
from nightref._store.query import FALSE, GIVEN, fn, peewee, table_name
from nightref._store.schema import (
    TABLES,
    StoredEnclosure,
    StoredFact,
    StoredImage,
    StoredNetwork,
    StoredPicture,
)
from nightref._store.sqlite import FILE_NAME, SqliteFile, check_library, column_names


@contextmanager
def upgraded_copy(source: Database) -> Iterator[Database]:
    """The store in the current format, in a private temporary file that may be changed freely."""
    check_library()
    with temporary_folder() as folder:
        source.back_up(path := Path(folder, FILE_NAME))
        with closing(SqliteFile(path, name=f"The copy in {folder}")) as copy:
            copy.set_pragmas(journal_mode="memory", synchronous="off", foreign_keys=1)
            migrate(copy, None)
            yield copy


def check_moved(folder: Path, database: Database | None) -> None:
    """Refuse to begin on an unused PostgreSQL database while a SQLite store waits to be moved."""
    if (folder / FILE_NAME).exists() and not (
        database and database.one(lambda: StoredNetwork.select(1))
    ):
        raise SetupError(
            f"The PostgreSQL database is empty, and {folder / FILE_NAME} has not been moved there."
            " Run `nightref move`. To begin afresh instead, put that file elsewhere."
        )


def copy_rows(source: Database, target: Database, table: str) -> None:
    """Copy a table to or from SQLite. Facts are about one database, so they stay behind."""
    if table == "fact":
        return
    # The table may be of an older format, which the models do not describe.
    names = column_names(source if source.is_sqlite else target, table)
    both = peewee.Table(table, names)
    insert = target.dialect.text(both.insert([[GIVEN] * len(names)]))
    # A row of these tables can hold megabytes. Format 2 kept a picture's bytes in its own row.
    at_once = 2 if table in map(table_name, (StoredImage, StoredEnclosure, StoredPicture)) else 1000
    for rows in source.pages(source.dialect.text(both.select()), at_once):
        target.run_many(insert, rows)


def fill_postgres(source: Database, target: Database) -> None:
    """Copy a store of the current format into an empty one. It is all or nothing."""
    tables, text = [table_name(model) for model in TABLES], target.dialect.text
    with source.snapshot(), target.transaction():
        if any(
            target.one(text(model.select(1).limit(1)))
            for model in TABLES
            if model is not StoredFact
        ):
            raise SetupError(
                f"{target.name} is not empty, and has been left untouched."
                " Make a new database, and name that in the configuration."
            )
        for table in tables:
            copy_rows(source, target, table)
        for model in TABLES:
            if isinstance(id := getattr(model, "id", None), peewee.BigAutoField):
                sequence = fn.pg_get_serial_sequence(table_name(model), "id")
                following = fn.coalesce(fn.max(id), 0) + 1
                target.run(text(model.select(fn.setval(sequence, following, FALSE))))
        target.run(f"ANALYZE {', '.join(tables)}")
