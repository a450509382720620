"""The step from format 2 to format 3.

It describes the tables for itself, as they were then, since the models in `schema` will change.
"""

from collections.abc import Callable

from nightref._store.database import Database

_CHANGES: list[Callable[[Database], None]] = []
"""They run in this order, in one transaction, on SQLite or PostgreSQL."""


def to_format_3(database: Database) -> None:
    for change in _CHANGES:
        change(database)
