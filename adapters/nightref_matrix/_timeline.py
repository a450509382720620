"""Which of a room's events are new to the bot, gaps included."""

import json
from typing import NamedTuple

from nightref_matrix._client import Client, RequestError, log, path
from nightref_matrix._json import Json, list_at, text_at, value_at
from nightref_matrix._keys import ENCRYPTED
from nightref_matrix._room import MEMBER, Room

MESSAGE_TYPES = ("m.room.message", ENCRYPTED)

_GAP_FILTER = json.dumps({"types": [*MESSAGE_TYPES, MEMBER]})


class Step(NamedTuple):
    """A message to hear, or a change of state to apply."""

    room: Room
    event: Json


async def steps(client: Client, room: Room, timeline: Json, cursor: str | None) -> list[Step]:
    """What happened in a room since the cursor, in order, without what preceded the bot."""
    recent = list_at(timeline, "events")
    # In a private chat, all that follows the invitation is said to the bot.
    arrival = "invite" if room.direct else "join"
    missed: list[Json] = []
    if cursor and timeline.get("limited") and _arrived(recent, client.user, arrival) is None:
        missed = await _gap(client, room.id, cursor, text_at(timeline, "prev_batch"))
    events = [*missed, *recent]
    start = _arrived(events, client.user, arrival)
    if start is None:
        start = _arrived(events, client.user, "join") or 0
    return [
        Step(room, event)
        for index, event in enumerate(events)
        # The sync has already summed up the state that changed in the gap.
        if index >= (len(missed) if "state_key" in event else start)
    ]


def _arrived(events: list[Json], me: str, membership: str) -> int | None:
    """Where the bot last took on this membership. A change of its name does not count."""
    for index, event in reversed(list(enumerate(events))):
        if (
            (event.get("type"), event.get("state_key")) == (MEMBER, me)
            and text_at(event, "content", "membership") == membership
            and value_at(event, "unsigned", "prev_content", "membership") != membership
        ):
            return index
    return None


async def _gap(client: Client, room_id: str, start: str, end: str) -> list[Json]:
    events: list[Json] = []
    while start and end:
        query = {"from": start, "to": end, "dir": "f", "limit": "500", "filter": _GAP_FILTER}
        try:
            page = await client.request("GET", path("rooms", room_id, "messages"), query=query)
        except RequestError as error:
            if not error.final:
                raise
            log.warning("Could not read what was missed in %s: %s", room_id, error)
            break
        events += list_at(page, "chunk")
        start = "" if page.get("end") == start else text_at(page, "end")
    return events
