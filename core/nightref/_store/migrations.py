"""The store's format version, and the way forward from each older one."""

from collections.abc import Callable

from nightref._errors import SetupError
from nightref._store.database import Database
from nightref._store.schema import TABLES

STEPS: list[Callable[[Database], None]] = []
"""`STEPS[0]` takes format 1 to format 2, and so on. A released step never changes."""


def current_version() -> int:
    return len(STEPS) + 1


def stored_version(database: Database, name: str) -> int | None:
    """The store's format, or None if it is empty. Reading it changes nothing."""
    tables = set(database.peewee.get_tables())
    if not tables:
        return None
    text = "fact" in tables and database.value("SELECT value FROM fact WHERE key = 'version'")
    if not text or not text.isdecimal():
        raise SetupError(f"{name} is not a nightref store. It has been left untouched.")
    if int(text) > current_version():
        raise SetupError(
            f"{name} has format {text}, newer than this nightref's {current_version()}."
            " Upgrade nightref. The store has been left untouched."
        )
    return int(text)


def migrate(database: Database, name: str, back_up: Callable[[int], None]) -> None:
    """Create the tables, or bring them up to date after a backup. It is all or nothing."""
    version = stored_version(database, name)
    if version == current_version():
        return
    if version is not None:
        back_up(version)
    with database.transaction():
        if version is None:
            with database.peewee.bind_ctx(TABLES):
                database.peewee.create_tables(TABLES)
            database.run("INSERT INTO fact (key, value) VALUES ('version', '')")
        for step in STEPS[version - 1 :] if version else ():
            step(database)
        database.run("UPDATE fact SET value = ? WHERE key = 'version'", str(current_version()))
