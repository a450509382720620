"""A large file that waits in the outbox lies beside its letter, in pieces.

Each piece is written and deleted in a step of its own, so that no other table waits for the file.
"""

import re
import secrets

from nightref._store.database import Database
from nightref._store.query import GIVEN, insert_row
from nightref._store.schema import StoredEnclosure, StoredOutbox

PIECE_BYTES = 2**20

_KEY = "enclosure:"
_KEYS = re.compile(_KEY + "[0-9a-f]{32}")


def new_key() -> str:
    return _KEY + secrets.token_hex(16)


class Enclosures:
    def __init__(self, database: Database) -> None:
        self._db = database
        self.arriving: set[str] = set()
        """The keys of the files whose letters have still to be stored."""

    def add(self, key: str, content: bytes, start: int) -> None:
        """Store the piece of `content` that begins at `start`."""
        self._db.run(
            lambda: insert_row(StoredEnclosure), key, start, content[start : start + PIECE_BYTES]
        )

    def read(self, key: str) -> bytes:
        """The whole file, or no bytes if there is none."""
        pieces = self._db.column(
            lambda: (
                StoredEnclosure.select(StoredEnclosure.content)
                .where(StoredEnclosure.key == key)
                .order_by(StoredEnclosure.start)
            )
        )
        return b"".join(pieces)

    def purge(self) -> bool:
        """Delete a few pieces that no letter needs. Say whether there were any."""
        pieces = self._db.all(
            lambda: StoredEnclosure.select(StoredEnclosure.key, StoredEnclosure.start)
        )
        if not pieces:
            return False
        bodies = self._db.column(
            lambda: StoredOutbox.select(StoredOutbox.body).where(StoredOutbox.body.contains(_KEY))
        )
        needed = self.arriving.union(_KEYS.findall(" ".join(bodies)))
        spare = [piece for piece in pieces if piece[0] not in needed][:4]
        self._db.run_many(
            lambda: StoredEnclosure.delete().where(
                StoredEnclosure.key == GIVEN, StoredEnclosure.start == GIVEN
            ),
            spare,
        )
        return bool(spare)
