"""The requests that keep encryption supplied: one-time keys, lists of devices, and channels."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Iterable
from uuid import uuid4

import peewee

from nightref_matrix._client import Client, RequestError, log, path
from nightref_matrix._ids import server_of
from nightref_matrix._json import Json, dict_at, list_at, number_at, text_at
from nightref_matrix._nio import ONE_TIME_KEY, Device, Peer
from nightref_matrix._room_keys import ENCRYPTED, RoomKeys

# How long a server or device that gave no keys is left alone, so that it slows few answers.
_RETRY_SECONDS = 60
# Only the last two fallback keys work, so messages to the one before need time to arrive.
_FALLBACK_SECONDS = 3600
_DEVICES_PER_REQUEST = 20


async def upload_keys(client: Client, device: Device, keys: Json) -> None:
    try:
        await client.request("POST", path("keys", "upload"), keys)
    except RequestError as error:
        if error.final:
            device.mark_published()  # a store from a backup repeats ids: move past them
        raise
    device.mark_published()


class Keys:
    """One device's exchange of keys with all others."""

    def __init__(self, client: Client, device: Device) -> None:
        self._client = client
        self._device = device
        self.me = device.me
        self.room_keys = RoomKeys(device)
        self.unanswered: set[str] = set()
        """The people whose server failed to list their devices when it was last asked."""
        self._devices_good_until: dict[str, float] = {}
        self._changed_meanwhile: set[str] = set()
        self._next_claim: defaultdict[str, dict[str, float]] = defaultdict(dict)
        self._next_fallback = 0.0
        self._querying = asyncio.Lock()
        self._grown = True

    def take_in(self, sync: Json) -> None:
        """Learn the keys and the changes of devices that a sync brought."""
        if events := list_at(sync, "to_device", "events"):
            self._grown = True
            with self._device.transaction():
                for event in events:
                    self._receive(event)
        for change in ("changed", "left"):
            self.doubt_devices(list_at(sync, "device_lists", change))

    def doubt_devices(self, users: Iterable[str]) -> None:
        """Look up these people's devices again before the next message to them."""
        for user in users:
            if self._querying.locked():
                self._changed_meanwhile.add(user)
            self._devices_good_until.pop(user, None)
            self._next_claim.pop(user, None)
            self.unanswered.discard(user)

    async def keep_up(self, sync: Json) -> None:
        """Refill the keys that a sync shows to be low, mend channels, and keep to the limits."""
        try:
            await self._refill(sync)
            if broken := self._device.take_broken_channels():
                await self.send(await self._claim(broken), "m.dummy", {})
        except RequestError as error:
            log.warning("Could not exchange encryption keys: %s", error)
        if self._grown:
            with self._device.transaction():
                self.room_keys.trim()
                self.doubt_devices(self._device.trim())
            self._grown = False

    async def devices(self, users: set[str]) -> list[Peer]:
        if self._doubtful(users):
            async with self._querying:
                await self._query(self._doubtful(users))
        return [peer for user in users for peer in self._device.devices_of(user)]

    async def reachable(self, peers: list[Peer]) -> list[Peer]:
        """Open every channel that can be opened, and give the devices that have one."""
        await self._claim([peer for peer in peers if not self._device.has_channel(peer)])
        return [peer for peer in peers if self._device.has_channel(peer)]

    async def send(self, peers: list[Peer], kind: str, content: Json) -> None:
        """Send each device the same event through its channel."""
        await self.devices({self.me.user})  # each message carries the bot's own published keys
        self._grown = True
        for start in range(0, len(peers), _DEVICES_PER_REQUEST):
            messages: defaultdict[str, Json] = defaultdict(dict)
            with self._device.transaction():
                for peer in peers[start : start + _DEVICES_PER_REQUEST]:
                    messages[peer.user][peer.id] = self._device.encrypt_for(peer, kind, content)
            endpoint = path("sendToDevice", ENCRYPTED, uuid4().hex)
            await self._client.request("PUT", endpoint, {"messages": messages})

    def _receive(self, event: Json) -> None:
        try:
            payload = self._device.decrypt(event) if text_at(event, "type") == ENCRYPTED else None
        except peewee.PeeweeException:
            raise
        except Exception as error:  # anyone may send these, and nio trusts their shape
            log.info("Dropped a key from %r: %s", event.get("sender"), type(error).__name__)
            return
        if text_at(payload, "type") == "m.room_key":
            self.room_keys.add(text_at(event, "sender"), dict_at(payload, "content"))

    async def _refill(self, sync: Json) -> None:
        # A server may leave out a count of zero. One without fallback keys leaves out their list.
        count = number_at(sync, "device_one_time_keys_count", ONE_TIME_KEY)
        unused = sync.get("device_unused_fallback_key_types")
        fallback = isinstance(unused, list) and ONE_TIME_KEY not in unused
        fallback = fallback and self._next_fallback <= time.monotonic()
        half = self._device.most_one_time_keys // 2
        if not count:  # make sure, since every key too many pushes an older one out
            answer = await self._client.request("POST", path("keys", "upload"), {})
            count = number_at(answer, "one_time_key_counts", ONE_TIME_KEY)
        if fallback or count <= half:
            keys = self._device.more_keys(int(count), new_fallback=fallback)
            await upload_keys(self._client, self._device, keys)
        if fallback:
            self._next_fallback = time.monotonic() + _FALLBACK_SECONDS

    def _doubtful(self, users: set[str]) -> list[str]:
        now = time.monotonic()
        return [user for user in users if self._devices_good_until.get(user, 0) <= now]

    async def _query(self, users: list[str]) -> None:
        if not users:
            return
        self._changed_meanwhile.clear()
        wanted: Json = {"device_keys": {user: [] for user in users}}
        answer = await self._client.request("POST", path("keys", "query"), wanted)
        for user in users:
            if server_of(user) in dict_at(answer, "failures"):
                self.unanswered.add(user)
                good_until = time.monotonic() + _RETRY_SECONDS
            else:
                self.unanswered.discard(user)
                with self._device.transaction():
                    self._device.learn_devices(user, dict_at(answer, "device_keys", user))
                self._grown, good_until = True, math.inf
            if user not in self._changed_meanwhile:
                self._devices_good_until[user] = good_until
            await asyncio.sleep(0)  # a large room's signatures take a while to check

    async def _claim(self, peers: list[Peer]) -> list[Peer]:
        """Open a channel to each device that has a key to spare, and say which did."""
        now = time.monotonic()
        peers = [peer for peer in peers if self._next_claim[peer.user].get(peer.id, 0) <= now]
        if not peers:
            return []
        wanted: defaultdict[str, Json] = defaultdict(dict)
        for peer in peers:
            wanted[peer.user][peer.id] = ONE_TIME_KEY
        body = {"one_time_keys": wanted}
        answer = await self._client.request("POST", path("keys", "claim"), body)
        opened = []
        for peer in peers:
            self._next_claim[peer.user][peer.id] = time.monotonic() + _RETRY_SECONDS
            if key := dict_at(answer, "one_time_keys", peer.user, peer.id):
                self._device.open_channel(peer, key)
                opened.append(peer)
        return [peer for peer in opened if self._device.has_channel(peer)]
