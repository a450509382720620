"""Which of a room's events are new to the bot, gaps included."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncIterator
from typing import NamedTuple

from nightref_matrix import _limits
from nightref_matrix._client import Client, RequestError, log, network_errors, path
from nightref_matrix._json import Json, id_at, list_at, text_at, value_at
from nightref_matrix._offers import REACTION
from nightref_matrix._room import MEMBER, Room
from nightref_matrix._room_keys import ENCRYPTED

REDACTION = "m.room.redaction"
MESSAGE_TYPES = ("m.room.message", REACTION, REDACTION, ENCRYPTED)

_FILTER = json.dumps({"types": [*MESSAGE_TYPES, MEMBER]})
_PAGE = 100
# All rooms wait meanwhile, and the other server may be anybody's.
_OTHER_SERVER_SECONDS = 10


class TimelineStep(NamedTuple):
    """A message to hear, or a change of state to apply."""

    room: Room
    event: Json


class _Missed:
    """As many of the events that are added as the limits allow. The first to come go first."""

    def __init__(self) -> None:
        self.events: deque[Json] = deque()
        self.incomplete = False
        self._characters = 0

    def add(self, event: Json) -> None:
        self.events.append(event)
        self._characters += len(str(event))
        while (
            len(self.events) > _limits.MISSED_EVENTS or self._characters > _limits.MISSED_CHARACTERS
        ):
            self._characters -= len(str(self.events.popleft()))
            self.incomplete = True


async def steps(
    client: Client, room: Room, timeline: Json, cursor: str | None
) -> tuple[list[TimelineStep], bool]:
    """What happened in a room since the cursor, in order, without what preceded the bot.

    The second value says whether some of it is missing, being too much or not to be had.
    """
    recent, missed = list_at(timeline, "events"), _Missed()
    end = text_at(timeline, "prev_batch")
    if cursor and end and timeline.get("limited") and _joined_at(recent, client.user) is None:
        try:
            async for event in _history(client, room.id, {"dir": "f", "from": cursor, "to": end}):
                missed.add(event)
        except RequestError as error:
            if not error.final:
                raise
            log.warning("Could not read what was missed in %s: %s", room.id, error)
            missed.incomplete = True
    events = [*missed.events, *recent]
    joined = _joined_at(events, client.user)
    # The sync has already summed up the state that changed in the gap.
    news = [
        (index, event)
        for index, event in enumerate(events)
        if index >= (len(missed.events) if "state_key" in event else joined or 0)
    ]
    early: list[Json] | None = []
    if joined is not None and room.direct:
        join = text_at(events[joined], "event_id")
        early = await client.if_available(lambda: _since_invitation(client, room.id, join))
    before = [event for index, event in news if index < (joined or 0)]
    after = [event for index, event in news if index >= (joined or 0)]
    in_order = [TimelineStep(room, event) for event in (*before, *(early or ()), *after)]
    return in_order, early is None or (missed.incomplete and joined is None)


def redacted_by(redaction: Json) -> str:
    # `redacts` moved into the content in room version 11, and servers give it in both places.
    return id_at(redaction, "redacts") or id_at(redaction, "content", "redacts")


def became(event: Json, user: str, membership: str) -> bool:
    """Whether the user takes on this membership. A change of name does not count."""
    return (
        (event.get("type"), event.get("state_key")) == (MEMBER, user)
        and text_at(event, "content", "membership") == membership
        and value_at(event, "unsigned", "prev_content", "membership") != membership
    )


def _joined_at(events: list[Json], me: str) -> int | None:
    return max((i for i, event in enumerate(events) if became(event, me, "join")), default=None)


async def _since_invitation(client: Client, room_id: str, join: str) -> list[Json] | None:
    """What was said in a private chat before the bot joined, all of which was said to the bot.

    A sync leaves it out if the chat began on another server. Paging back makes ours fetch it.
    It is None if it cannot be told from what was said before the invitation.
    """
    said, before_join = _Missed(), False
    with network_errors():
        async with asyncio.timeout(_OTHER_SERVER_SECONDS):
            async for event in _history(client, room_id, {"dir": "b"}):
                if not before_join:
                    before_join = event.get("event_id") == join
                elif became(event, client.user, "invite"):
                    return list(reversed(said.events))
                elif event.get("state_key") == client.user or said.incomplete:
                    break
                elif "state_key" not in event:
                    said.add(event)
    return None if said.events else []


async def _history(client: Client, room_id: str, span: dict[str, str]) -> AsyncIterator[Json]:
    query = {**span, "limit": str(_PAGE), "filter": _FILTER}
    while True:
        page = await client.request("GET", path("rooms", room_id, "messages"), query=query)
        for event in list_at(page, "chunk"):
            yield event
        if text_at(page, "end") in ("", query.get("from")):
            return
        query["from"] = text_at(page, "end")
