"""Delivering parcels."""

import json

from nightref.adapter import File, Parcel, Span, Unreachable
from nightref_matrix import _files, _limits, _offers, _threads
from nightref_matrix._chats import Chats
from nightref_matrix._client import Client, RequestError, path
from nightref_matrix._encryption import Encryption
from nightref_matrix._heisenbridge import drops_notices
from nightref_matrix._json import Json, text_at
from nightref_matrix._pace import SendingPace
from nightref_matrix._render import render, without_markup
from nightref_matrix._room import Room
from nightref_matrix._room_keys import ENCRYPTED
from nightref_matrix._rooms import Rooms
from nightref_matrix._suggestions import Suggestions

_SHORT_CHARACTERS = 400
_CARD_YIELDS, _LONG_YIELDS, _CHATTER_YIELDS = -3600, 30, 120


class MatrixSender:
    """Sends each parcel as one event where it fits, under a transaction id that never changes."""

    def __init__(self, client: Client, encryption: Encryption, rooms: Rooms, chats: Chats) -> None:
        self._client = client
        self._encryption = encryption
        self._rooms = rooms
        self._chats = chats
        self.pace = SendingPace()
        self.suggestions = Suggestions(client, self.pace)
        self._in_hand: set[str] = set()

    async def send(self, parcel: Parcel) -> None:
        self._in_hand.add(parcel.id)
        try:
            await self._send(parcel)
        finally:
            self._in_hand.discard(parcel.id)
            self.pace.dismissed.discard(parcel.id)

    def make_way(self, parcel: Parcel) -> None:
        if parcel.id in self._in_hand:
            self.pace.dismiss(parcel.id)

    async def _send(self, parcel: Parcel) -> None:
        room = await self._destination(parcel)
        spans, file = parcel.spans, parcel.file
        content = render(spans, parcel.speaker)
        if len(json.dumps(content | _offers.as_content(parcel.offers))) > _limits.CONTENT_BYTES:
            text = without_markup(spans)
            whole = File("answer.txt", text.encode(errors="replace"), "text/plain; charset=utf-8")
            opening = Span(text.strip().partition("\n")[0][:200] + " …")
            caption = render([opening]) | {"m.mentions": content["m.mentions"]}
            transaction = f"{parcel.id}.text" if file else parcel.id
            await self._post(parcel, room, transaction, await self._attach(room, caption, whole))
            if not file:
                return
            content = render([])
        if file:
            content = await self._attach(room, content, file)
        await self._post(parcel, room, parcel.id, content)

    async def put(self, room: Room, transaction: str, content: Json) -> str:
        """Try once to send a message, encrypted if the room is, and give its id."""
        kind, body = "m.room.message", content
        if room.encrypted:
            if "url" in content:
                raise Unreachable(f"{room.id} turned encryption on after the file was stored")
            kind, body = ENCRYPTED, await self._encryption.encrypt(room, content)
        endpoint = path("rooms", room.id, "send", kind, transaction)
        return text_at(await self._client.request("PUT", endpoint, body, patient=False), "event_id")

    async def _destination(self, parcel: Parcel) -> Room:
        if parcel.account is not None:
            asked_in, _ = _threads.room_and_root(parcel.thread)
            return await self._chats.room_for(parcel.account, asked_in)
        room = await self.joined(parcel.room or "")
        successor = self._rooms.get(room.successor) and await self._rooms.known(room.successor)
        return successor if successor and successor.predecessor == room.id else room

    async def joined(self, room_id: str) -> Room:
        if room := self._rooms.get(room_id) and await self._rooms.known(room_id):
            return room
        raise Unreachable(f"the bot is not in {room_id}")

    async def _still_private(self, room_id: str, user: str) -> Room:
        room = await self._rooms.fetch(room_id)
        if room and room.partner == user and room.has(user):
            return room
        raise Unreachable(f"the chat with {user} is no longer theirs alone")

    async def _attach(self, room: Room, caption: Json, file: File) -> Json:
        try:
            fields = await _files.upload(self._client, file, encrypted=room.encrypted)
        except RequestError as error:
            if not (error.final or error.status == 413):
                raise
            # Trying again would hold up all that follows in this room.
            apology = f"{caption['body']}\nThe homeserver would not take {file.name} ({error})."
            return render([Span(apology.strip())])
        return {**caption, **fields, "body": caption["body"] or file.name}

    async def _post(self, parcel: Parcel, room: Room, transaction: str, content: Json) -> None:
        content, event_id = content | _offers.as_content(parcel.offers), None
        if content["msgtype"] == "m.notice" and drops_notices(room):
            content["msgtype"] = "m.text"
        if relation := _relation(parcel, room.id):
            try:
                related = {**content, "m.relates_to": relation}
                event_id = await self._put(parcel, room.id, transaction, related)
            except RequestError as error:
                if not error.final:  # otherwise the thread may be gone: answer in the room
                    raise
        if event_id is None:
            event_id = await self._put(parcel, room.id, transaction, content)
        if event_id and parcel.room and transaction == parcel.id:
            self.suggestions.add(parcel, room.id, event_id)

    async def _put(self, parcel: Parcel, room_id: str, transaction: str, content: Json) -> str:
        event_id = ""

        async def attempt() -> None:
            nonlocal event_id
            # The room may have changed while this waited for the server's limit.
            user = parcel.account
            room = await (self._still_private(room_id, user) if user else self.joined(room_id))
            event_id = await self.put(room, transaction, content)

        long = content["msgtype"] == "m.file" or len(content["body"]) > _SHORT_CHARACTERS
        yields = _CHATTER_YIELDS if parcel.chatter else _LONG_YIELDS if long else 0
        yields = _CARD_YIELDS if parcel.urgency == "card" else yields
        await self.pace.send(attempt, parcel.cause or room_id, yields, parcel.id)
        return event_id


def _relation(parcel: Parcel, room_id: str) -> Json:
    asked_in, root = _threads.room_and_root(parcel.thread)
    command = parcel.reply_to if parcel.room == room_id else None
    if root and asked_in == room_id:
        return {
            "rel_type": "m.thread",
            "event_id": root,
            "is_falling_back": command is None,
            "m.in_reply_to": {"event_id": command or root},
        }
    return {"m.in_reply_to": {"event_id": command}} if command else {}
