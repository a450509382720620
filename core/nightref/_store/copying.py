"""A whole store, row for row, from one kind of database to the other."""

from nightref._errors import SetupError
from nightref._store.database import Database


def copy_rows(source: Database, target: Database, table: str) -> None:
    """One of the two is SQLite. Facts are about a database, so they stay behind."""
    if table == "fact":
        return
    sqlite = source if source.is_sqlite else target
    names = [f'"{name}"' for (name,) in sqlite.all("SELECT name FROM pragma_table_info(?)", table)]
    columns, marks = ", ".join(names), ", ".join("?" * len(names))
    for rows in source.pages(f'SELECT {columns} FROM "{table}"'):
        target.run_many(f'INSERT INTO "{table}" ({columns}) VALUES ({marks})', rows)


def fill_postgres(source: Database, target: Database) -> None:
    """Copy a store of the current format into an empty one. It is all or nothing."""
    from nightref._store.schema import TABLES, numbered_tables, table_name

    tables = [table_name(model) for model in TABLES]
    with source.snapshot(), target.transaction():
        if any(target.one(f'SELECT 1 FROM "{t}" LIMIT 1') for t in tables if t != "fact"):
            raise SetupError(
                f"{target.name} is not empty, and has been left untouched."
                " Make a new database, and name that in the configuration."
            )
        for table in tables:
            copy_rows(source, target, table)
        for table in numbered_tables():
            target.run(
                "SELECT setval(pg_get_serial_sequence(?, 'id'), coalesce(max(id), 0) + 1, false)"
                f' FROM "{table}"',
                table,
            )
        target.run(f"ANALYZE {', '.join(tables)}")
