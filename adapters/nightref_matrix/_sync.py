"""One batch of news from the homeserver. The cursor moves only once all of it is stored."""

import asyncio
import heapq
import json
import random
from collections.abc import Awaitable
from functools import partial

from nightref.adapter import Host
from nightref_matrix._chats import Chats
from nightref_matrix._client import Client, RequestError, log, path
from nightref_matrix._doors import Doors
from nightref_matrix._json import Json, dict_at, list_at, sent_at, text_at
from nightref_matrix._keys import Keys, MissingKey
from nightref_matrix._late_keys import LateKeys, Waiting
from nightref_matrix._reader import Reader
from nightref_matrix._room import ENCRYPTION, MEMBER, STATE_TYPES, TOMBSTONE, Room
from nightref_matrix._rooms import Rooms
from nightref_matrix._timeline import MESSAGE_TYPES, steps

_POLL_SECONDS = 30
_NOTHING = {"not_types": ["*"]}
_FILTER = json.dumps(
    {
        "presence": _NOTHING,
        "account_data": _NOTHING,
        "room": {
            "ephemeral": _NOTHING,
            "account_data": _NOTHING,
            "state": {"types": STATE_TYPES},
            "timeline": {"types": [*STATE_TYPES, *MESSAGE_TYPES], "limit": 50},
        },
    },
    separators=(",", ":"),
)


class Sync:
    """Follows the account's rooms from the stored cursor on."""

    def __init__(
        self,
        client: Client,
        host: Host,
        keys: Keys,
        rooms: Rooms,
        doors: Doors,
        chats: Chats,
        reader: Reader,
        started: float,
    ) -> None:
        self._client = client
        self._host = host
        self._keys = keys
        self._rooms = rooms
        self._doors = doors
        self._chats = chats
        self._reader = reader
        self._started = started
        self._late = LateKeys(keys, host, client.user)
        self._cursor_key = f"cursor {client.user}"
        self._cursor = host.recall(self._cursor_key)
        self._knows_state = False
        self._storing: list[Awaitable[None]] = []

    async def step(self, *, wait: bool) -> None:
        """Take in one batch. After any failure the same batch comes again."""
        batch = await self._poll(wait)
        self._storing = []
        self._keys.take_in(batch)
        read, spoiled = await self._hear_late()
        await self._take_in_rooms(dict_at(batch, "rooms"))
        for receipt in self._storing:
            await receipt
        self._late.release(read, spoiled)
        self._late.tell()
        if batch["next_batch"] != self._cursor:
            self._host.remember(self._cursor_key, batch["next_batch"])
            self._cursor = batch["next_batch"]
        self._knows_state = True
        for user in list_at(batch, "device_lists", "changed"):
            self._host.wake(account=user)
        await self._keys.keep_up()

    async def _poll(self, wait: bool) -> Json:
        seconds = min(_POLL_SECONDS, self._late.seconds_to_notice) if wait else 0
        query = {"filter": _FILTER, "timeout": str(round(seconds * 1000))}
        if self._cursor:
            query["since"] = self._cursor
        if not self._knows_state:
            # This returns at once. An odd timeout keeps Synapse from repeating a cached answer.
            query |= {"full_state": "true", "timeout": str(random.randrange(1000))}
        try:
            patience = seconds + 30 if self._knows_state else 600
            batch = await self._client.request("GET", path("sync"), query=query, seconds=patience)
        except RequestError as error:
            if error.final and error.status == 400 and self._cursor:
                log.warning("The homeserver no longer knows where we left off. Starting from now.")
                self._cursor, self._knows_state = None, False
            raise
        if not text_at(batch, "next_batch"):
            raise RequestError("its answer is not a sync")
        return batch

    async def _take_in_rooms(self, news: Json) -> None:
        for room_id in (*dict_at(news, "leave"), *dict_at(news, "invite")):
            if self._rooms.get(room_id):
                log.info("No longer in %s.", room_id)
                self._rooms.drop(room_id)
        rooms, timelines = [], []
        for room_id, joined in dict_at(news, "join").items():
            room = self._rooms.enter(room_id)
            for event in list_at(joined, "state", "events"):
                self._apply(room, event)
            # At once, or an answer might go out in plain text while the batch is being read.
            for event in list_at(joined, "timeline", "events"):
                if event.get("type") == ENCRYPTION:
                    room.apply(event)
            rooms.append(room)
            timelines.append(
                await steps(self._client, room, dict_at(joined, "timeline"), self._cursor)
            )
        # A table's private chats and linked rooms are heard in the order in which people spoke.
        for room, event in heapq.merge(*timelines, key=lambda step: sent_at(step.event)):
            if "state_key" in event:
                self._apply(room, event)
            elif self._cursor or sent_at(event) >= self._started:
                try:
                    await self._hear(room, event)
                except MissingKey:
                    self._late.hold(room, event)
        for room in rooms:
            self._rooms.follow_upgrade(self._rooms.get(room.successor) or room)
            self._rooms.follow_upgrade(room)
            self._doors.review(room)
        for room_id, invitation in dict_at(news, "invite").items():
            self._doors.invited(room_id, invitation)

    def _apply(self, room: Room, event: Json) -> None:
        room.apply(event)
        if event.get("type") == TOMBSTONE:
            self._doors.upgraded(room)
        if not self._knows_state:
            return
        if event.get("type") == MEMBER:
            user = text_at(event, "state_key")
            self._keys.doubt_devices([user])
            if user == room.partner:
                self._host.wake(account=user)
        self._host.wake(room=room.id)  # we may have been let in, or allowed to speak

    async def _hear(self, room: Room, event: Json) -> None:
        if event.get("sender") == self._client.user:
            return
        if text_at(event, "content", "m.relates_to", "rel_type") == "m.annotation":
            return
        if self._rooms.is_guests(room) and not room.partner:
            return  # we are about to leave
        opened = self._keys.decrypt(room.id, event)
        if opened and (message := await self._reader.read(room, opened)):
            if message.room is None:
                self._chats.prefer(message.sender.id, room)
            self._rooms.follow_upgrade(room)
            self._storing.append(asyncio.ensure_future(self._host.hear(message)))

    async def _hear_late(self) -> tuple[list[Waiting], list[Waiting]]:
        read: list[Waiting] = []
        spoiled: list[Waiting] = []
        for waiting in self._late.unlocked():
            client = self._client
            endpoint = path("rooms", waiting.room, "event", waiting.event)
            event = await client.if_available(partial(client.request, "GET", endpoint))
            room = self._rooms.get(waiting.room) or await client.if_available(
                partial(self._rooms.fetch, waiting.room)
            )
            try:
                if event and room:
                    await self._hear(room, event)
                read.append(waiting)
            except MissingKey:
                spoiled.append(waiting)
        return read, spoiled
