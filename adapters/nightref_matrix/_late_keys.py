"""Messages that wait for their keys."""

import json
import math
import time
from typing import NamedTuple

from nightref.adapter import Host
from nightref_matrix._json import Json, text_at
from nightref_matrix._keys import Keys
from nightref_matrix._room import Room

_GRACE_SECONDS = 8
_KEPT_SECONDS = 24 * 3600
_MOST_KEPT = 200

_NOTICE = (
    "I cannot decrypt what {name} wrote: its key has not reached me. I will act on it if the key "
    "comes within a day. If this goes on, {name} can type /discardsession, and check that their "
    "client sends keys to sessions that they have not verified."
)


class Waiting(NamedTuple):
    room: str
    event: str
    session: str
    since: float


class LateKeys:
    """Remembers unread events across restarts, and tells each sender once."""

    def __init__(self, keys: Keys, host: Host, me: str) -> None:
        self._keys = keys
        self._host = host
        self._key = f"undecrypted {me}"
        self._waiting = [Waiting(*row) for row in json.loads(host.recall(self._key) or "[]")]
        self._to_tell: dict[Waiting, tuple[str, str]] = {}

    def hold(self, room: Room, event: Json) -> None:
        event_id = text_at(event, "event_id")
        if any(waiting.event == event_id for waiting in self._waiting):
            return
        waiting = Waiting(room.id, event_id, text_at(event, "content", "session_id"), time.time())
        sender = room.account(text_at(event, "sender"))
        self._to_tell[waiting] = (sender.id, sender.name)
        self._keep([*self._waiting, waiting])

    def unlocked(self) -> list[Waiting]:
        """The events whose keys have come, oldest first."""
        oldest = time.time() - _KEPT_SECONDS
        return [
            waiting
            for waiting in self._waiting
            if waiting.since > oldest and self._keys.has_key(waiting.room, waiting.session)
        ]

    def release(self, read: list[Waiting], spoiled: list[Waiting]) -> None:
        """Stop waiting for events. Those that even their key does not open are still told of."""
        for waiting in read:
            self._to_tell.pop(waiting, None)
        if read or spoiled:
            self._keep([waiting for waiting in self._waiting if waiting not in (*read, *spoiled)])

    @property
    def seconds_to_notice(self) -> float:
        first = min((waiting.since for waiting in self._to_tell), default=math.inf)
        return max(0, first + _GRACE_SECONDS - time.time())

    def tell(self) -> None:
        """Tell those whose keys are overdue, at most once a day in each room."""
        now = time.time()
        for waiting in [w for w in self._to_tell if w.since + _GRACE_SECONDS <= now]:
            user, name = self._to_tell.pop(waiting)
            key = f"told of keys {waiting.room} {user}"
            if float(self._host.recall(key) or 0) + _KEPT_SECONDS <= now:
                self._host.say(waiting.room, _NOTICE.format(name=name))
                self._host.remember(key, str(now), about=user)

    def _keep(self, waiting: list[Waiting]) -> None:
        oldest = time.time() - _KEPT_SECONDS
        self._waiting = [each for each in waiting if each.since > oldest][-_MOST_KEPT:]
        self._host.remember(self._key, json.dumps(self._waiting) if self._waiting else None)
