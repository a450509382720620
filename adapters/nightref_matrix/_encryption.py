"""Encrypting the bot's messages, and renewing each room's key when the specification says to."""

import asyncio
import json
import time
from collections import defaultdict
from weakref import WeakValueDictionary

from nightref.adapter import Unreachable
from nightref_matrix import _limits
from nightref_matrix._json import Json
from nightref_matrix._keys import Keys
from nightref_matrix._nio import Peer, new_room_key
from nightref_matrix._room import Room
from nightref_matrix._room_keys import MEGOLM


class _RoomKey:
    """The key that the bot is using in a room, and who has it."""

    def __init__(self, room: Room) -> None:
        self.session = new_room_key()
        self.holders: set[Peer] = set()
        self.owed: dict[Peer | str, str] = {}
        """For a device, or a person's unknown devices: the key as of the first message missed."""
        self.room = room.id
        self._shareable = room.shares_history
        self._made = time.time()

    def suits(self, room: Room, devices: list[Peer]) -> bool:
        messages, seconds = room.key_lifetime
        return (
            self.session.message_count < messages
            and 0 <= time.time() - self._made < seconds
            and self._shareable == room.shares_history
            and self.holders <= set(devices)
        )

    def owed_to(self, who: Peer | str) -> str:
        return self.owed.get(who) or self.owed.get(who.user if isinstance(who, Peer) else who, "")

    def content(self, session_key: str) -> Json:
        return {
            "algorithm": MEGOLM,
            "room_id": self.room,
            "session_id": self.session.id,
            "session_key": session_key,
            "shared_history": self._shareable,
            # Element's library reads only this name, and drops a key that has MSC3061's as well.
            "m.shared_history": self._shareable,
        }


class Encryption:
    """Outbound Megolm sessions. They are never stored, so each start makes new ones."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._current: dict[str, _RoomKey] = {}
        self._owing: dict[_RoomKey, None] = {}
        """The keys that someone has yet to get, even those that have been replaced."""
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def discard(self, room_id: str) -> None:
        """Use a new key for the room's next message."""
        self._current.pop(room_id, None)

    async def can_decrypt(self, user: str) -> bool:
        """Whether the person has any device that does encryption, as of now."""
        self._keys.doubt_devices([user])
        devices = await self._keys.devices({user})
        if not devices and user in self._keys.unanswered:
            raise Unreachable(f"the server of {user} does not say which devices they have")
        return bool(devices)

    async def encrypt(self, room: Room, content: Json) -> Json:
        """A message that the devices of the room's readers can read, and no others."""
        me = self._keys.me
        async with self._locks.setdefault(room.id, asyncio.Lock()):
            key = await self._shared_key(room)
            inner = {"type": "m.room.message", "content": content, "room_id": room.id}
            ciphertext = key.session.encrypt(json.dumps(inner, separators=(",", ":")))
        relation = {"m.relates_to": content["m.relates_to"]} if "m.relates_to" in content else {}
        return {
            "algorithm": MEGOLM,
            "ciphertext": ciphertext,
            "session_id": key.session.id,
            "sender_key": me.curve25519,
            "device_id": me.id,
            **relation,
        }

    async def _shared_key(self, room: Room) -> _RoomKey:
        keys, readers = self._keys, room.readers
        devices = await keys.devices(readers)
        reachable = await keys.reachable(devices)
        missed: list[Peer | str] = [*set(devices) - set(reachable), *readers & keys.unanswered]
        if (missed or room.partner) and all(peer.user == keys.me.user for peer in reachable):
            raise Unreachable(f"nobody in {room.id} can be given its key")
        key = self._current.get(room.id)
        if key is None or not key.suits(room, devices):
            key = self._current[room.id] = _RoomKey(room)
            # A command may be a reply to one of the bot's own files.
            keys.room_keys.add(keys.me.user, key.content(key.session.session_key))
        for earlier in [each for each in self._owing if each.room == room.id and each is not key]:
            await self._share(earlier, reachable, missed, "")
        try:
            await self._share(key, reachable, missed, key.session.session_key)
        except BaseException:
            self.discard(room.id)  # nobody knows who has it now
            raise
        return key

    async def _share(
        self, key: _RoomKey, reachable: list[Peer], missed: list[Peer | str], latest: str
    ) -> None:
        """Give each device the key from the first message that it missed, or else `latest`."""
        to_share: defaultdict[str, list[Peer]] = defaultdict(list)
        for peer in set(reachable) - key.holders:
            if session_key := key.owed_to(peer) or latest:
                to_share[session_key].append(peer)
        for session_key, peers in to_share.items():
            await self._keys.send(peers, "m.room_key", key.content(session_key))
            key.holders.update(peers)
        key.owed = {who: owed for who in missed if (owed := key.owed_to(who) or latest)}
        self._owing.pop(key, None)
        if key.owed:
            self._owing[key] = None
            _limits.keep_latest(self._owing, _limits.OWED_KEYS)
