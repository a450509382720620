"""The bot's device: all that the adapter takes from nio, which is its cryptography and key store.

nio has no public way to publish a fallback key, to say who sent a room key, to add a field to one,
or to forget anything. So this module, and no other, uses nio's private members and its tables.
tests/adapters/matrix/test_nio.py checks each of them by name.

A channel is an Olm session with one other device. Room keys (Megolm sessions) travel through them.
"""

import json
import logging
import math
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import peewee
from nio import EncryptionError, KeysClaimResponse, KeysQueryResponse, ToDeviceEvent
from nio.crypto import (
    InboundGroupSession,
    Olm,
    OlmAccount,
    OutboundGroupSession,
    decrypt_attachment,
    encrypt_attachment,
)
from nio.store import SqliteStore, models

from nightref_matrix import _limits
from nightref_matrix._json import Json, dict_at, text_at, unpadded_base64

__all__ = [
    "ONE_TIME_KEY",
    "Device",
    "EncryptionError",
    "InboundGroupSession",
    "Peer",
    "decrypt_attachment",
    "encrypt_attachment",
    "new_room_key",
    "stored_signing_key",
]

# nio's warnings quote whole events, decrypted ones too.
logging.getLogger("nio").setLevel(logging.CRITICAL)

ONE_TIME_KEY = "signed_curve25519"
_OLM = "m.olm.v1.curve25519-aes-sha2"


class Peer(NamedTuple):
    """Another device."""

    user: str
    id: str
    curve25519: str
    ed25519: str


class _Olm(Olm):  # type: ignore[misc]
    def _handle_olm_event(self, sender: str, sender_key: str, payload: Json) -> Json:
        return payload  # nio would keep a room key for ever, and not who sent it


def new_room_key() -> Any:
    """An outbound Megolm session that leaves it to the caller to say when it is worn out."""
    session = OutboundGroupSession()
    session.max_age, session.max_messages, session.shared = timedelta.max, math.inf, True
    return session


def stored_signing_key(store: Path, pickle_key: str) -> str:
    """The Ed25519 key in a key store, or "" if it is missing or damaged. Nothing is written."""
    try:
        with closing(sqlite3.connect(f"{store.absolute().as_uri()}?mode=ro", uri=True)) as database:
            query = models.Accounts.select(models.Accounts.account)
            (pickle,) = database.execute(*peewee.Context().parse(query)).fetchone()
            if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
                return ""
        return str(OlmAccount.from_pickle(pickle, pickle_key).identity_keys["ed25519"])
    except Exception:  # a damaged store fails in many ways
        return ""


class Device:
    """The device's own keys, the other devices that it knows, and its channels to them."""

    def __init__(self, user: str, id: str, store: Path, pickle_key: str) -> None:
        self._store = SqliteStore(user, id, str(store.parent), pickle_key, store.name)
        self.database = self._store.database
        self.pickle_key = pickle_key
        try:
            self._olm = _Olm(user, id, self._store)
        except BaseException:
            self.database.close()
            raise
        keys = self._olm.account.identity_keys
        self.me = Peer(user, id, keys["curve25519"], keys["ed25519"])
        self.most_one_time_keys: int = self._olm.account.max_one_time_keys
        self._published: Json = {}
        """The device's keys as the server lists them, so with its cross-signature."""

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """On failure, memory goes back too, so that the same messages can be decrypted again."""
        try:
            with self.database.atomic():
                yield
        except peewee.PeeweeException:
            self._olm.load()
            self._olm.account = self._store.load_account()
            raise

    def first_keys(self) -> Json:
        """The body of a new device's first `keys/upload`."""
        self._olm.account.shared = False
        body: Json = self._olm.share_keys()
        self._olm.save_account()  # or after a crash the same key ids would name other keys
        return body

    def more_keys(self, on_server: int, *, new_fallback: bool) -> Json:
        """The body of a later `keys/upload`. It repeats the keys of one that failed."""
        account = self._olm.account._account  # noqa: SLF001
        missing = self.most_one_time_keys - on_server - len(account.one_time_keys)
        account.generate_one_time_keys(max(0, missing))
        if new_fallback and not account.fallback_key:
            account.generate_fallback_key()
        self._olm.save_account()
        return {
            "one_time_keys": self._signed(account.one_time_keys),
            "fallback_keys": self._signed(account.fallback_key, fallback=True),
        }

    def mark_published(self) -> None:
        self._olm.account.shared = True
        self._olm.mark_keys_as_published()
        self._olm.save_account()

    def learn_devices(self, user: str, listed: Json) -> None:
        """Take a person's part of the answer to `keys/query` for all the devices that they have."""
        if user == self.me.user:
            own = dict_at(listed, self.me.id)
            self._published = {name: own[name] for name in own if name != "unsigned"}
        listed = dict(listed)
        _limits.keep_latest(listed, _limits.DEVICES_PER_PERSON)
        known = self._olm.device_store[user]
        self._forget_devices(user, [id for id in known if known[id].deleted or id not in listed])
        # One person's malformed keys must not silence the room.
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            self._olm.handle_response(KeysQueryResponse({user: listed}, {}))

    def devices_of(self, user: str) -> list[Peer]:
        people = self._olm.device_store._entries  # noqa: SLF001
        if user not in people:
            return []
        people[user] = people.pop(user)  # the last in line to be forgotten
        return [_peer(device) for device in people[user].values() if not device.deleted]

    def has_channel(self, peer: Peer) -> bool:
        return bool(self._olm.session_store._entries.get(peer.curve25519))  # noqa: SLF001

    def open_channel(self, peer: Peer, claimed: Json) -> None:
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            self._olm.handle_response(KeysClaimResponse({peer.user: {peer.id: claimed}}, {}))

    def take_broken_channels(self) -> list[Peer]:
        """The devices whose messages could not be decrypted since this was last asked."""
        broken, self._olm.wedged_devices = self._olm.wedged_devices, []
        return [_peer(device) for device in broken]

    def encrypt_for(self, peer: Peer, kind: str, content: Json) -> Json:
        payload = {
            "type": kind,
            "content": content,
            "sender": self.me.user,
            "sender_device": self.me.id,
            "keys": {"ed25519": self.me.ed25519},
            "recipient": peer.user,
            "recipient_keys": {"ed25519": peer.ed25519},
            **({"sender_device_keys": self._published} if self._published else {}),
        }
        channel = self._olm.session_store.get(peer.curve25519)
        form, body = channel.encrypt(json.dumps(payload, separators=(",", ":"))).to_parts()
        self._store.save_session(peer.curve25519, channel)
        return {
            "algorithm": _OLM,
            "sender_key": self.me.curve25519,
            "ciphertext": {peer.curve25519: {"type": form, "body": unpadded_base64(body)}},
        }

    def decrypt(self, event: Json) -> Json | None:
        """What a to-device event holds, if it passes the specification's checks."""
        payload = self._olm.decrypt_event(ToDeviceEvent.parse_event(event))
        if not isinstance(payload, dict):
            return None
        self._olm.save_account()  # nio saves it before the one-time key is used up
        user, curve = text_at(event, "sender"), text_at(event, "content", "sender_key")
        signing = text_at(payload, "keys", "ed25519")
        if any(p.curve25519 == curve and p.ed25519 != signing for p in self.devices_of(user)):
            return None
        if claim := dict_at(payload, "sender_device_keys"):
            id = text_at(claim, "device_id")
            keys = [text_at(claim, "keys", f"{kind}:{id}") for kind in ("curve25519", "ed25519")]
            if (claim.get("user_id"), keys) != (user, [curve, signing]):
                return None
            if not self._olm.verify_json(claim, signing, user, id):
                return None
        return payload

    def take_nios_room_keys(self) -> list[tuple[str, Any]]:
        """Remove the room keys that nio itself has stored. Each comes with its owner, or ""."""
        owners = {device.curve25519: device.user_id for device in self._olm.device_store}
        owners[self.me.curve25519] = self.me.user
        keys = [(owners.get(key.sender_key, ""), key) for key in self._olm.inbound_group_store]
        if keys:
            models.MegolmInboundSessions.delete().execute(self.database)
            self._olm.inbound_group_store._entries.clear()  # noqa: SLF001
        return keys

    def trim(self) -> list[str]:
        """Keep devices and channels within their limits, and say whose devices were forgotten."""
        people, forgotten = self._olm.device_store._entries, []  # noqa: SLF001
        excess = sum(len(devices) or 1 for devices in people.values()) - _limits.DEVICES
        while excess > 0:
            forgotten.append(user := next(iter(people)))
            excess -= len(people[user]) or 1
            self._forget_devices(user, list(people[user]))
            del people[user]
        channels = self._olm.session_store._entries  # noqa: SLF001
        known = {device.curve25519 for device in self._olm.device_store}
        strangers = [(key, each) for key in channels.keys() - known for each in channels[key]]
        self._close_oldest(strangers, _limits.CHANNELS_TO_STRANGERS)
        for key in list(channels):
            self._close_oldest([(key, each) for each in channels[key]], _limits.CHANNELS_PER_DEVICE)
            if not channels[key]:
                del channels[key]
        return forgotten

    def _close_oldest(self, channels: list[tuple[str, Any]], most: int) -> None:
        for key, channel in sorted(channels, key=lambda each: each[1].use_time)[:-most]:
            self._olm.session_store[key].remove(channel)
            table = models.OlmSessions
            table.delete().where(table.session_id == channel.id).execute(self.database)

    def _forget_devices(self, user: str, ids: list[str]) -> None:
        devices = models.DeviceKeys
        for id in ids:
            del self._olm.device_store[user][id]
            row = devices.select(devices.id).where(devices.user_id == user, devices.device_id == id)
            for column in (models.Keys.device, models.DeviceTrustState.device, devices.id):
                column.model.delete().where(column.in_(row)).execute(self.database)

    def _signed(self, keys: dict[str, Any], **more: bool) -> Json:
        signed = {}
        for id, key in keys.items():
            fields = {"key": key.to_base64(), **more}
            signature = {f"ed25519:{self.me.id}": self._olm.sign_json(fields)}
            signed[f"{ONE_TIME_KEY}:{id}"] = {**fields, "signatures": {self.me.user: signature}}
        return signed


def _peer(device: Any) -> Peer:
    return Peer(device.user_id, device.id, device.curve25519, device.ed25519)
