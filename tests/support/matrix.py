"""A person on Matrix, for tests. It uses nio's own client and shares no code with the adapter."""

import asyncio
import io
import json
import time
from collections import defaultdict
from contextlib import suppress
from urllib.parse import quote
from uuid import uuid4

import aiohttp
import nio
from nio.crypto import decrypt_attachment
from nio.store import SqliteMemoryStore

DEADLINE = 120
_FILTER = {"presence": {"not_types": ["*"]}, "room": {"timeline": {"limit": 100}}}


def _checked(response):
    assert not isinstance(response, nio.ErrorResponse), response
    return response


class Player:
    """Use it as `async with Player(synapse, "Ida") as ida`. It syncs only while it is awaited."""

    def __init__(self, synapse, name, *, encryption=True, user=None):
        self.user = user or synapse.register(name)
        self.id = self.user.id
        self.url = synapse.url
        config = nio.AsyncClientConfig(store=SqliteMemoryStore, encryption_enabled=encryption)
        self.client = nio.AsyncClient(synapse.url, self.id, config=config)
        self.client.restore_login(self.id, self.user.device, self.user.token)
        self.events = defaultdict(list)
        self._read = defaultdict(int)
        self._syncs = 0

    async def __aenter__(self):
        await self.sync()
        return self

    async def __aexit__(self, *_):
        await self.client.close()

    async def api(self, method, *parts, body=None):
        """A call of the client API that nio knows nothing of."""
        path = "/_matrix/client/v3/" + "/".join(quote(part, safe="") for part in parts)
        data = None if method == "GET" else json.dumps(body or {})
        headers = {"Authorization": f"Bearer {self.user.token}"}
        async with await self.client.send(method, path, data, headers) as response:
            assert response.status == 200, await response.text()
            return await response.json()

    async def sync(self, seconds=0):
        client = self.client
        # Synapse repeats its answer to an identical request, so each has a timeout of its own.
        self._syncs += 1
        response = _checked(await client.sync(int(seconds * 1000) + self._syncs % 20, _FILTER))
        for room, news in response.rooms.join.items():
            self.events[room] += news.timeline.events
        for room in response.rooms.leave:
            client.invited_rooms.pop(room, None)
        if client.should_upload_keys:
            _checked(await client.keys_upload())
        if client.should_query_keys:
            _checked(await client.keys_query())

    async def until(self, condition, seconds=DEADLINE):
        """Sync until `condition()` is true, and give its value."""
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, f"{self.id} waited in vain, and saw {self._seen()}"
            await self.sync(1)
        return value

    async def create_room(self, *invite, encrypted=False, direct=False, **more):
        """A new room. `invite` holds ids."""
        state = [{"type": "m.room.encryption", "content": {"algorithm": "m.megolm.v1.aes-sha2"}}]
        body = {"invite": invite, "is_direct": direct, "initial_state": state if encrypted else []}
        room = (await self.api("POST", "createRoom", body={**body, **more}))["room_id"]
        await self.until(lambda: room in self.client.rooms)
        return room

    async def invite(self, room, user):
        await self.api("POST", "rooms", room, "invite", body={"user_id": user})

    async def join(self, room):
        await self.api("POST", "join", room)
        await self.until(lambda: room in self.client.rooms)

    async def set_state(self, room, kind, **content):
        await self.api("PUT", "rooms", room, "state", f"m.room.{kind}", body=content)

    async def leave(self, room):
        await self.api("POST", "rooms", room, "leave")

    async def accept_invitation(self):
        """Wait to be invited, join, and give the room."""
        room = next(iter(await self.until(lambda: self.client.invited_rooms)))
        # Another server shows its invitation before the inviter's own has stored it.
        for _ in range(20):
            with suppress(AssertionError):
                await self.join(room)
                return room
            await asyncio.sleep(0.25)
        await self.join(room)
        return room

    def membership(self, room, user):
        changes = [
            event.membership
            for event in self.events[room]
            if isinstance(event, nio.RoomMemberEvent) and event.state_key == user
        ]
        return changes[-1] if changes else None

    async def sees(self, room, user, membership="join"):
        await self.until(lambda: self.membership(room, user) == membership)

    async def send(self, room, content):
        """Send a message, encrypted if the room is, and give its id."""
        if self.client.rooms[room].encrypted:
            await self.sync()
        sent = await self.client.room_send(
            room, "m.room.message", content, ignore_unverified_devices=True
        )
        return _checked(sent).event_id

    async def say(self, room, text, **more):
        return await self.send(room, {"msgtype": "m.text", "body": text, **more})

    async def reply(self, room, event, text):
        return await self.say(
            room, text, **{"m.relates_to": {"m.in_reply_to": {"event_id": event}}}
        )

    async def react(self, room, event, key):
        """In the clear, as clients do."""
        relation = {"rel_type": "m.annotation", "event_id": event, "key": key}
        return await self.send_raw(room, "m.reaction", {"m.relates_to": relation})

    async def send_raw(self, room, kind, content):
        sent = await self.api("PUT", "rooms", room, "send", kind, uuid4().hex, body=content)
        return sent["event_id"]

    def reactions(self, room, event, sender):
        """The keys that someone has put on an event."""
        sources = [each.source for each in self.events[room] if each.sender == sender]
        relations = [s["content"].get("m.relates_to") for s in sources if s["type"] == "m.reaction"]
        return [each["key"] for each in relations if each and each["event_id"] == event]

    async def finds(self, room, text, *, sender=None):
        """As `hears`, but give the event's id."""
        await self.hears(room, text, sender=sender)
        return self.events[room][self._read[room] - 1].event_id

    async def edit(self, room, event, text):
        more = {
            "m.new_content": {"msgtype": "m.text", "body": text},
            "m.relates_to": {"rel_type": "m.replace", "event_id": event},
        }
        return await self.say(room, f"* {text}", **more)

    async def upload(self, room, name, data, *, caption=None, msgtype="m.file"):
        encrypted = self.client.rooms[room].encrypted
        stored, key = await self.client.upload(
            io.BytesIO(data), "text/plain", name, encrypt=encrypted, filesize=len(data)
        )
        url = {"url": _checked(stored).content_uri}
        content = {"msgtype": msgtype, "body": caption or name, "filename": name}
        return await self.send(room, content | ({"file": key | url} if encrypted else url))

    async def download(self, content):
        """The bytes of the file in a message."""
        sealed = content.get("file")
        address = (sealed or content)["url"].removeprefix("mxc://")
        url = f"{self.url}/_matrix/client/v1/media/download/{address}"
        headers = {"Authorization": f"Bearer {self.user.token}"}
        async with aiohttp.request("GET", url, headers=headers, raise_for_status=True) as response:
            data = await response.read()
        if not sealed:
            return data
        return decrypt_attachment(
            data, sealed["key"]["k"], sealed["hashes"]["sha256"], sealed["iv"]
        )

    def messages(self, room, sender=None):
        """The content of each message that others sent and this person can read, in order."""
        return [content for _, content in self._numbered(room, sender)]

    async def hears(self, room, text="", *, sender=None, seconds=DEADLINE):
        """Wait for a message with this text, after the last one heard, and give its content."""

        def find():
            unread = self._numbered(room, sender, self._read[room])
            return next((each for each in unread if text in each[1].get("body", "")), None)

        index, content = await self.until(find, seconds)
        self._read[room] = index + 1
        return content

    async def ask(self, room, text, expected="", sender=None):
        """Say something, and give the text of the answer."""
        await self.sync()
        self._read[room] = len(self.events[room])
        await self.say(room, text)
        return (await self.hears(room, expected, sender=sender))["body"]

    def _numbered(self, room, sender, start=0):
        for index, event in enumerate(self.events[room][start:], start):
            said = event.source["type"] == "m.room.message" and event.sender != self.id
            if said and sender in (None, event.sender):
                yield index, event.source["content"]

    def _seen(self):
        return {room: [m.get("body") for m in self.messages(room)] for room in list(self.events)}


async def eventually(condition, seconds=DEADLINE):
    """Wait until `condition()` is true, and give its value."""
    async with asyncio.timeout(seconds):
        while not (value := condition()):
            await asyncio.sleep(0.01)
    return value
