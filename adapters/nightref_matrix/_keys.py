"""End-to-end encryption: nio's Olm machine, and the requests that keep it supplied."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from uuid import uuid4

from nio import (
    EncryptionError,
    KeysClaimResponse,
    KeysQueryResponse,
    KeysUploadResponse,
    MegolmEvent,
    ToDeviceEvent,
    ToDeviceResponse,
)

from nightref_matrix._client import Client, RequestError, log, path
from nightref_matrix._json import Json, dict_at, list_at, number_at, text_at

ENCRYPTED = "m.room.encrypted"
MEGOLM = "m.megolm.v1.aes-sha2"

# How long a server or device that gave no keys is left alone, so that it slows few answers.
_RETRY_SECONDS = 60


class MissingKey(Exception):
    """An event's key has not come. It still may."""


async def upload_keys(client: Client) -> None:
    """Publish the device's keys if it is new, and top up its one-time keys."""
    olm = client.nio.olm
    keys = olm.share_keys()
    olm.save_account()  # or after a crash the same key ids would name other keys
    try:
        answer = await client.request("POST", path("keys", "upload"), keys)
    except RequestError as error:
        if error.final:
            olm.mark_keys_as_published()  # a store from a backup repeats ids: move past them
        raise
    count = number_at(answer, "one_time_key_counts", "signed_curve25519")
    olm.handle_response(KeysUploadResponse(0, count))


class Keys:
    """Encrypts and decrypts for one device."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._olm = client.nio.olm
        self._devices_good_until: dict[str, float] = {}
        self._changed_meanwhile: set[str] = set()
        self._next_claim: defaultdict[str, dict[str, float]] = defaultdict(dict)
        self._sharing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._querying = asyncio.Lock()

    def take_in(self, sync: Json) -> None:
        """Learn the keys and the changes of devices that a sync brought."""
        for raw in list_at(sync, "to_device", "events"):
            if text_at(raw, "type") == ENCRYPTED:
                try:
                    self._olm.handle_to_device_event(ToDeviceEvent.parse_event(raw))
                except Exception as error:  # anyone may send these, and nio trusts their shape
                    log.info("Dropped a key from %r: %s", raw.get("sender"), type(error).__name__)
        for change in ("changed", "left"):
            self.doubt_devices(list_at(sync, "device_lists", change))
        if "device_one_time_keys_count" in sync:
            count = number_at(sync, "device_one_time_keys_count", "signed_curve25519")
            self._olm.uploaded_key_count = int(count)

    def doubt_devices(self, users: Iterable[str]) -> None:
        """Look up these people's devices again before the next message to them."""
        for user in users:
            if self._querying.locked():
                self._changed_meanwhile.add(user)
            self._devices_good_until.pop(user, None)
            self._next_claim.pop(user, None)

    async def keep_up(self) -> None:
        """Refill one-time keys, mend broken channels to other devices, and ask for missing keys."""
        olm = self._olm
        try:
            count = olm.uploaded_key_count
            if count is not None and count <= olm.account.max_one_time_keys // 2:
                await upload_keys(self._client)
            if olm.wedged_devices:
                await self._claim(list(olm.wedged_devices))
            while olm.outgoing_to_device_messages:
                message = olm.outgoing_to_device_messages[0]
                await self._to_devices(message.type, message.as_dict())
                olm.handle_response(ToDeviceResponse(message))
        except RequestError as error:
            log.warning("Could not exchange encryption keys: %s", error)

    def has_key(self, room: str, session: str) -> bool:
        return self._owner(room, session) is not None

    def decrypt(self, room: str, event: Json) -> Json | None:
        """An event as its sender wrote it, or None if it is malformed."""
        if event.get("type") != ENCRYPTED:
            return event
        sealed = dict_at(event, "content")
        session = text_at(sealed, "session_id")
        if sealed.get("algorithm") != MEGOLM or not (session and text_at(sealed, "ciphertext")):
            return None
        # nio needs two fields that the specification lets a sender leave out.
        sender_key = self._owner(room, session) or text_at(sealed, "sender_key") or "unknown"
        sealed = {**sealed, "sender_key": sender_key, "device_id": text_at(sealed, "device_id")}
        try:
            megolm = MegolmEvent.from_dict({**event, "content": sealed, "room_id": room})
            opened = self._olm.decrypt_megolm_event(megolm).source
        except EncryptionError:
            raise MissingKey from None
        except Exception:  # nio trusts the shape of what it has decrypted
            return None
        return {**event, "type": text_at(opened, "type"), "content": dict_at(opened, "content")}

    async def can_decrypt(self, user: str) -> bool:
        """Whether the person has any device that does encryption, as of now."""
        self.doubt_devices([user])
        return bool(await self._devices({user}))

    async def encrypt(self, room: str, readers: set[str], content: Json) -> Json:
        """A message that the devices of `readers` can read, and no others."""
        olm = self._olm
        async with self._sharing[room]:
            devices = await self._devices(readers)
            await self._claim([d for d in devices if not olm.session_store.get(d.curve25519)])
            audience = {(d.user_id, d.id) for d in devices if olm.session_store.get(d.curve25519)}
            session = olm.outbound_group_sessions.get(room)
            if session is None or session.expired or session.users_shared_with - audience:
                olm.create_outbound_group_session(room)
                session = olm.outbound_group_sessions[room]
            if audience - session.users_shared_with:
                await self._share(room, readers)
            session.shared = True
            sealed: Json = olm.group_encrypt(room, {"type": "m.room.message", "content": content})
        if "m.relates_to" in content:
            sealed["m.relates_to"] = content["m.relates_to"]
        return sealed

    async def _share(self, room: str, readers: set[str]) -> None:
        session = self._olm.outbound_group_sessions[room]
        session.shared = False  # or nio starts another
        try:
            for recipients, messages in self._olm.share_group_session_parallel(
                room, list(readers), ignore_unverified_devices=True
            ):
                await self._to_devices(ENCRYPTED, messages)
                session.users_shared_with.update(recipients)
        except BaseException:
            del self._olm.outbound_group_sessions[room]  # nobody knows who has it now
            raise

    def _owner(self, room: str, session: str) -> str | None:
        senders = self._olm.inbound_group_store[room]
        return next((key for key, sessions in senders.items() if session in sessions), None)

    async def _devices(self, users: set[str]) -> list[Any]:
        if self._doubtful(users):
            async with self._querying:
                await self._query(self._doubtful(users))
        store = self._olm.device_store
        return [device for user in users for device in store.active_user_devices(user)]

    def _doubtful(self, users: set[str]) -> list[str]:
        now = time.monotonic()
        return [user for user in users if self._devices_good_until.get(user, 0) <= now]

    async def _query(self, users: list[str]) -> None:
        if not users:
            return
        self._changed_meanwhile.clear()
        wanted: Json = {"device_keys": {user: [] for user in users}}
        answer = await self._client.request("POST", path("keys", "query"), wanted)
        failures, found = dict_at(answer, "failures"), dict_at(answer, "device_keys")
        for user in users:
            good_until = time.monotonic() + _RETRY_SECONDS
            if user.partition(":")[2] not in failures:
                # One person's malformed keys must not silence the room.
                with suppress(LookupError, TypeError, ValueError):
                    self._olm.handle_response(KeysQueryResponse({user: dict_at(found, user)}, {}))
                good_until = math.inf
            if user not in self._changed_meanwhile:
                self._devices_good_until[user] = good_until

    async def _claim(self, devices: list[Any]) -> None:
        """Open a channel to each device that has a one-time key left."""
        wanted: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for device in devices:
            if self._next_claim[device.user_id].get(device.id, 0) <= time.monotonic():
                wanted[device.user_id][device.id] = "signed_curve25519"
        if not wanted:
            return
        answer = await self._client.request(
            "POST", path("keys", "claim"), {"one_time_keys": wanted}
        )
        for user, ids in wanted.items():
            for device in ids:
                self._next_claim[user][device] = time.monotonic() + _RETRY_SECONDS
                if key := dict_at(answer, "one_time_keys", user, device):
                    with suppress(LookupError, TypeError, ValueError):
                        self._olm.handle_response(KeysClaimResponse({user: {device: key}}, {}))

    async def _to_devices(self, kind: str, messages: Json) -> None:
        await self._client.request("PUT", path("sendToDevice", kind, uuid4().hex), messages)
