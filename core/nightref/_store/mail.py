"""The inbox of messages already obeyed, and the outbox of replies not yet delivered."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass

from nightref._spans import Span
from nightref._store.database import Database, dump, load, to_stamp
from nightref.adapter import File, Parcel


@dataclass(slots=True)
class Letter:
    """A parcel on its way."""

    network: int
    parcel: Parcel
    time: float
    sender: tuple[int, str] | None = None
    """The network and account to tell, once, if it has to wait."""
    recipient: str = ""
    """The name to tell them."""
    id: int | None = None
    """Its row. Relayed talk has none: it is never stored."""
    bounces: int = 0
    """How often the network has taken it, and then turned it down."""


def _row(letter: Letter) -> tuple[object, ...]:
    parcel = letter.parcel
    file = parcel.file and (
        parcel.file.name,
        base64.b64encode(parcel.file.content).decode(),
        parcel.file.media_type,
    )
    body = dump((parcel.id, parcel.spans, parcel.thread, file, letter.sender, letter.recipient))
    return letter.network, parcel.room, parcel.account, to_stamp(letter.time), body, letter.id


class Mail:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._last_id: int | None = None

    def has_run(self, network: int, key: str) -> bool | None:
        """Whether a message's commands took effect, or None if it is new."""
        ran = self._db.value("SELECT ran FROM inbox WHERE network_id = ? AND key = ?", network, key)
        return None if ran is None else bool(ran)

    def mark_handled(self, network: int, key: str, time: float, *, ran: bool) -> None:
        self._db.run(
            "INSERT INTO inbox (network_id, key, time, ran) VALUES (?, ?, ?, ?)"
            " ON CONFLICT (network_id, key) DO UPDATE SET ran = excluded.ran",
            *(network, key, to_stamp(time), int(ran)),
        )

    def prune(self, before: float) -> None:
        """Forget the messages handled before a time."""
        self._db.run("DELETE FROM inbox WHERE time < ?", to_stamp(before))

    def post(self, letter: Letter) -> None:
        # SQLite would give a delivered letter's id to the next, which a late job could then harm.
        if self._last_id is None:
            self._last_id = int(self._db.value("SELECT max(id) FROM outbox") or 0)
        letter.id = self._last_id = self._last_id + 1
        self._db.run(
            "INSERT INTO outbox (network_id, room, account, time, body, id)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            *_row(letter),
        )

    def rewrite(self, letter: Letter) -> None:
        self._db.run(
            "UPDATE outbox SET network_id = ?, room = ?, account = ?, time = ?, body = ?"
            " WHERE id = ?",
            *_row(letter),
        )

    def remove(self, letters: Iterable[Letter]) -> None:
        if ids := [(letter.id,) for letter in letters if letter.id is not None]:
            self._db.run_many("DELETE FROM outbox WHERE id = ?", ids)

    def expire(self, before: float) -> None:
        """Drop old letters, even those for a network that is no longer configured."""
        self._db.run("DELETE FROM outbox WHERE time < ?", to_stamp(before))

    def waiting(self) -> list[Letter]:
        letters = []
        sql = "SELECT id, network_id, room, account, time, body FROM outbox ORDER BY id"
        for row_id, network, room, account, time, body in self._db.all(sql):
            token, spans, thread, file, sender, recipient = load(body)
            file = file and File(file[0], base64.b64decode(file[1]), file[2])
            parcel = Parcel(token, room, account, tuple(Span(*s) for s in spans), thread, file)
            sender = sender and tuple(sender)
            letters.append(Letter(network, parcel, time / 1000, sender, recipient, row_id))
            self._last_id = max(self._last_id or 0, row_id)
        return letters
