"""The inbox of messages already obeyed, and the outbox of replies not yet delivered."""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from nightref._base.messages import File, Offer, Parcel, Urgency
from nightref._base.spans import Span, pictures_in
from nightref._store.database import Database, dump, to_stamp
from nightref._store.enclosures import Enclosures
from nightref._store.query import GIVEN, Undecoded, Write, fn, insert_row, peewee, select
from nightref._store.schema import StoredEntry, StoredInbox, StoredOutbox

LARGE_BYTES = 32 * 1024

Address = tuple[int, str | None, str | None]
"""A network, and a room or an account on it."""

_ADDRESS = StoredOutbox.network, StoredOutbox.room, StoredOutbox.account
_HEAD = StoredOutbox.id, *_ADDRESS, StoredOutbox.time
_BODY = Undecoded(StoredOutbox.body)
# In a damaged row, SQLite may hold anything as the time.
_TIME = StoredOutbox.time.cast("BIGINT")
_OFFER_FIELDS = [field.name for field in fields(Offer)]
_offer_values = attrgetter(*_OFFER_FIELDS)

_MARK_HANDLED = Write(insert_row(StoredInbox, or_update=[StoredInbox.ran]), key=slice(2))
_QUEUE = Write(insert_row(StoredOutbox), key=slice(1))
_REMOVE = Write(StoredOutbox.delete().where(StoredOutbox.id == GIVEN))


@dataclass(slots=True)
class Letter:
    """A parcel on its way."""

    network: int
    parcel: Parcel
    time: float
    sender: tuple[int, str] | None = None
    """The network and account to tell, once, if the letter has to wait."""
    recipient: str = ""
    """The recipient's name, for telling the sender."""
    id: int | None = None
    """The letter's row. Relayed talk has none: it is never stored."""
    dropped: int = 0
    """In the notice that letters were dropped, how many."""
    campaign: int | None = None
    """The campaign that has the picture, if a span is a picture to be attached."""
    after: int | None = None
    """For relayed talk: the id of the last letter that was queued before it."""
    leads: bool = False
    """For relayed talk: a command follows it in its post."""
    enclosure: str | None = None
    """The key under which the letter's file is stored, if the file is too large for the row."""
    resumes: bool = False
    """The letter says that the game goes on, so no X-card may pass it."""
    arrival: int = 0
    """The place of the letter's command among the writer's jobs. It is not stored."""

    @property
    def address(self) -> Address:
        return self.network, self.parcel.room, self.parcel.account


class OutboxRow(NamedTuple):
    """A row of the outbox. Its letter is None if it is large, or cannot be read."""

    id: int
    time: float
    letter: Letter | None
    large: bool


class _LetterBody(NamedTuple):
    """The stored form."""

    token: str
    spans: tuple[Span, ...]
    thread: str | None
    file: tuple[str, str, str] | tuple[str, str, str, str] | None
    """The file's name, content in Base64, media type, and any key of an enclosure."""
    sender: tuple[int, str] | None
    recipient: str
    cause: str | None
    refused: bool
    dropped: int
    offers: tuple[Offer, ...]
    campaign: int | None
    reply_to: str | None
    speaker: str | None
    urgency: Urgency
    resumes: bool


@cache
def _row_reader() -> TypeAdapter[_LetterBody]:
    return TypeAdapter(_LetterBody)


def _letter(row: Any) -> Letter | None:
    """None if the row cannot be read."""
    id, network, room, account, time, text = row
    try:
        body = _row_reader().validate_json(text)
        file = body.file and File(body.file[0], base64.b64decode(body.file[1]), body.file[2])
        seconds = time / 1000
    except (ValueError, TypeError):
        return None
    if {type(room), type(account)} != {str, type(None)}:
        return None
    about = False, body.refused, body.cause, body.offers, body.reply_to, body.speaker, body.urgency
    parcel = Parcel(body.token, room, account, body.spans, body.thread, file, *about)
    if body.campaign is not None and len(pictures_in(body.spans)) != 1:
        return None
    more = body.sender, body.recipient, id, body.dropped, body.campaign
    enclosure = body.file[3] if body.file and len(body.file) > 3 else None
    return Letter(network, parcel, seconds, *more, enclosure=enclosure, resumes=body.resumes)


def _row(letter: Letter) -> tuple[object, ...]:
    parcel = letter.parcel
    file = parcel.file and (
        parcel.file.name,
        "" if letter.enclosure else base64.b64encode(parcel.file.content).decode(),
        parcel.file.media_type,
        *filter(None, [letter.enclosure]),
    )
    # The encoder takes many times as long over a named tuple or a dataclass as over plain data.
    content = parcel.id, [*map(tuple, parcel.spans)], parcel.thread, file
    offers = parcel.offers and [
        dict(zip(_OFFER_FIELDS, _offer_values(offer), strict=True)) for offer in parcel.offers
    ]
    about = letter.sender, letter.recipient, parcel.cause, parcel.refused, letter.dropped
    more = offers, letter.campaign, parcel.reply_to, parcel.speaker
    body = dump((*content, *about, *more, parcel.urgency, letter.resumes))
    return letter.id, letter.network, parcel.room, parcel.account, to_stamp(letter.time), body


def _in_queue(row: Any) -> OutboxRow:
    letter = _letter(row[:6])
    large = row[5] is None or bool(letter and letter.enclosure)
    return OutboxRow(row[0], row[6] / 1000, None if large else letter, large)


def _to_room(network: int, room: str) -> Any:
    return (
        (StoredOutbox.network == network)
        & (StoredOutbox.room == room)
        & StoredOutbox.account.is_null()
    )


def _to_account(network: int, account: str | None) -> Any:
    return (
        (StoredOutbox.network == network)
        & StoredOutbox.room.is_null()
        & (StoredOutbox.account == account)
    )


def _count(queue: object) -> Any:
    return StoredOutbox.select(fn.count(StoredOutbox.id)).where(queue)


def _some(queue: object, after: int, limit: int, *, newest_first: bool) -> Any:
    small = peewee.Case(None, [(fn.length(_BODY) <= LARGE_BYTES, _BODY)])
    found = StoredOutbox.select(*_HEAD, small, _TIME).where(queue, StoredOutbox.id > after)
    # PostgreSQL reads in the index's order only if every column of it is named.
    order = StoredOutbox.room, StoredOutbox.account, StoredOutbox.id
    return found.order_by(*(each.desc() if newest_first else each for each in order)).limit(limit)


def _latest(model: Any) -> Any:
    return model.select(fn.max(model.time.cast("BIGINT")))


class Mail:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._last_id: int | None = None
        self.enclosures = Enclosures(database)

    def has_run(self, network: int, key: str) -> bool | None:
        """Whether a message's commands took effect, or None if it is new."""
        ran = self._db.value(
            lambda: StoredInbox.select(StoredInbox.ran).where(
                StoredInbox.network == network, StoredInbox.key == key
            )
        )
        return None if ran is None else bool(ran)

    def mark_handled(self, network: int, key: str, time: float, *, ran: bool) -> None:
        self._db.hold(_MARK_HANDLED, [(network, key, to_stamp(time), int(ran))])

    def prune(self, before: float) -> None:
        """Forget the messages handled before a time."""
        stamp = to_stamp(before)
        self._db.run(lambda: StoredInbox.delete().where(StoredInbox.time < stamp))

    def last_activity(self) -> float | None:
        """When a message was last handled, or anything was logged or answered."""
        stamps = self._db.one(
            lambda: select(*map(_latest, (StoredInbox, StoredEntry, StoredOutbox)))
        )
        return max((stamp / 1000 for stamp in stamps if stamp), default=None)

    def last_id(self) -> int:
        # SQLite would give a delivered letter's id to the next, which a late job could then harm.
        if self._last_id is None:
            self._last_id = int(
                self._db.value(lambda: StoredOutbox.select(fn.max(StoredOutbox.id))) or 0
            )
        return self._last_id

    def queue(self, letter: Letter) -> None:
        letter.id = self._last_id = (self._last_id or self.last_id()) + 1
        self._db.hold(_QUEUE, [_row(letter)])

    def rewrite(self, letter: Letter) -> None:
        id, network, room, account, time, body = _row(letter)
        self._db.run(
            lambda: StoredOutbox.update(
                network=network, room=room, account=account, time=time, body=body
            ).where(StoredOutbox.id == id)
        )

    def remove(self, letters: Iterable[Letter]) -> None:
        self._db.hold(_REMOVE, [(letter.id,) for letter in letters if letter.id is not None])

    def remove_rows(self, ids: Iterable[int]) -> None:
        self._db.hold(_REMOVE, [(id,) for id in ids])

    def queues(self) -> list[tuple[Address, int, float]]:
        """Each address that has letters waiting, how many, and the time of the oldest."""
        rows = self._db.all(
            lambda: (
                StoredOutbox.select(
                    *_ADDRESS, fn.count(StoredOutbox.id), fn.min(StoredOutbox.time).cast("BIGINT")
                )
                .where(StoredOutbox.room.is_null() != StoredOutbox.account.is_null())
                .group_by(*_ADDRESS)
            )
        )
        return [(tuple(row[:3]), row[3], row[4] / 1000) for row in rows]

    def count(self, address: Address) -> int:
        network, room, account = address
        if room is None:
            return int(self._db.value(lambda: _count(_to_account(network, account))))
        return int(self._db.value(lambda: _count(_to_room(network, room))))

    def rows(
        self, address: Address, limit: int, *, after: int = 0, newest_first: bool = False
    ) -> list[OutboxRow]:
        """Some of a queue. A large letter is left unread: `letter` fetches it."""
        network, room, account = address
        if room is None:
            oldest, newest = (
                lambda: _some(_to_account(network, account), after, limit, newest_first=False),
                lambda: _some(_to_account(network, account), after, limit, newest_first=True),
            )
        else:
            oldest, newest = (
                lambda: _some(_to_room(network, room), after, limit, newest_first=False),
                lambda: _some(_to_room(network, room), after, limit, newest_first=True),
            )
        rows = self._db.all(newest if newest_first else oldest)
        return list(map(_in_queue, rows))

    def letter(self, id: int) -> Letter | None:
        row = self._db.one(lambda: StoredOutbox.select(*_HEAD, _BODY).where(StoredOutbox.id == id))
        return self._whole(row) if row else None

    def waiting(self) -> Iterator[Letter]:
        """Every letter that can be read, a few in memory at a time."""
        return filter(None, self._read_all())

    def unreadable(self) -> int:
        """How many rows of the outbox cannot be read, whether or not they have been set aside."""
        return sum(letter is None for letter in self._read_all())

    def set_aside(self, ids: Iterable[int]) -> None:
        """Take rows out of their queue. With no address, they stay until they expire."""
        self._db.run_many(
            lambda: StoredOutbox.update(room=None, account=None).where(StoredOutbox.id == GIVEN),
            [(id,) for id in ids],
        )

    def expire_set_aside(self, before: float) -> None:
        stamp = to_stamp(before)
        self._db.run(
            lambda: StoredOutbox.delete().where(
                StoredOutbox.room.is_null() == StoredOutbox.account.is_null(), stamp > _TIME
            )
        )

    def _whole(self, row: Any) -> Letter | None:
        letter = _letter(row)
        if letter and letter.enclosure and (file := letter.parcel.file):
            if not (content := self.enclosures.read(letter.enclosure)):
                return None
            letter.parcel = replace(letter.parcel, file=File(file.name, content, file.media_type))
        return letter

    def _read_all(self) -> Iterator[Letter | None]:
        def page() -> Any:
            return (
                StoredOutbox.select(*_HEAD, _BODY)
                .where(StoredOutbox.id > last)
                .order_by(StoredOutbox.id)
                .limit(20)
            )

        last = 0
        while rows := self._db.all(page):
            yield from map(self._whole, rows)
            last = rows[-1][0]
