"""The keys that people have sent the bot, and reading their messages with them."""

import json
from typing import Any

import peewee

from nightref_matrix import _limits
from nightref_matrix._json import Json, dict_at, id_at, text_at
from nightref_matrix._nio import Device, InboundGroupSession

ENCRYPTED = "m.room.encrypted"
MEGOLM = "m.megolm.v1.aes-sha2"

_ROW: Any = peewee.SQL("rowid")


class _Key(peewee.Model):
    room = peewee.TextField()
    session = peewee.TextField()
    owner = peewee.TextField(index=True)
    used = peewee.IntegerField(index=True)
    pickle = peewee.BlobField()

    class Meta:
        table_name = "room_keys"
        legacy_table_names = False
        primary_key = False
        # The owner is part of the key, since any member can pass on another's session as their own.
        constraints = [peewee.SQL("UNIQUE (room, session, owner)")]


class MissingKey(Exception):
    """An event's key has not come from its sender. It still may."""


class RoomKeys:
    """Inbound Megolm sessions. They stay on disk, and each opens only its owner's messages."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._seen: dict[tuple[str, str, int], str] = {}
        with device.transaction():
            peewee.SchemaManager(_Key, device.database).create_all()
            for owner, key in device.take_nios_room_keys():
                self._save(owner, key, used=True)

    def add(self, owner: str, content: Json) -> None:
        """Keep the content of an `m.room_key`, unless it is malformed."""
        room = id_at(content, "room_id")
        try:
            key = InboundGroupSession(text_at(content, "session_key"), "", "", room)
        except Exception:  # vodozemac's errors have no common base
            return
        if room and (content.get("algorithm"), content.get("session_id")) == (MEGOLM, key.id):
            held = self._find(room, key.id, owner)
            if not held or key.first_known_index < held[2].first_known_index:
                # The bot needs its own keys to read what a tap is for, in however many rooms.
                own = owner == self._device.me.user
                self._save(owner, key, used=own)
                if own:
                    self._keep_latest(_Key.used == 1, _limits.ROOM_KEYS)
                else:
                    self._keep_latest(_Key.owner == owner, _limits.ROOM_KEYS_PER_PERSON)

    def has(self, room: str, session: str, owner: str | None) -> bool:
        """Whether the key has come from this person or, with None, from anyone."""
        rows = self._run(_Key.select(_Key.owner).where(_Key.room == room, _Key.session == session))
        return any(owner is None or held in (owner, "") for (held,) in rows)

    def decrypt(self, room: str, event: Json) -> Json | None:
        """An event as its sender wrote it, or None if it is malformed or a replay."""
        if event.get("type") != ENCRYPTED:
            return event
        outer, sender = dict_at(event, "content"), text_at(event, "sender")
        session, ciphertext = id_at(outer, "session_id"), text_at(outer, "ciphertext")
        if outer.get("algorithm") != MEGOLM or not (session and ciphertext):
            return None
        if not (found := self._find(room, session, sender)):
            raise MissingKey
        row, settled, key = found
        try:
            plaintext, index = key.decrypt(ciphertext)
        except Exception:  # the key may begin at a later message
            raise MissingKey from None
        if not settled:
            self._run(_Key.update(used=1, owner=sender).where(row == _ROW))
            self._keep_latest(_Key.used == 1, _limits.ROOM_KEYS)
        event_id = text_at(event, "event_id")
        if self._seen.setdefault((sender, session, index), event_id) != event_id:
            return None
        _limits.keep_latest(self._seen, _limits.REPLAY_CHECKS)
        try:
            inner = json.loads(plaintext)
        except (ValueError, RecursionError):
            return None
        if text_at(inner, "room_id") != room:
            return None
        relation = {"m.relates_to": outer["m.relates_to"]} if "m.relates_to" in outer else {}
        content = relation | dict_at(inner, "content")
        return {**event, "type": text_at(inner, "type"), "content": content}

    def trim(self) -> None:
        """Anyone can send keys, so those that have opened nothing never displace the others."""
        self._keep_latest(_Key.used == 0, _limits.UNUSED_ROOM_KEYS)

    def _find(
        self, room: str, session: str, owner: str
    ) -> tuple[int, bool, InboundGroupSession] | None:
        # A key that nio stored may have no known owner. The first to use it is taken for that.
        rows = self._run(
            _Key.select(_ROW, _Key.used & (_Key.owner != ""), _Key.pickle)
            .where(_Key.room == room, _Key.session == session, _Key.owner.in_([owner, ""]))
            .order_by(_Key.owner.desc())
        )
        if not rows:
            return None
        row, settled, pickle = rows[0]
        key = InboundGroupSession.from_pickle(pickle, "", "", room, self._device.pickle_key)
        return row, settled, key

    def _save(self, owner: str, key: InboundGroupSession, *, used: bool) -> None:
        pickle = key.pickle(self._device.pickle_key)
        self._run(
            _Key.replace(room=key.room_id, session=key.id, owner=owner, used=used, pickle=pickle)
        )

    def _keep_latest(self, condition: object, most: int) -> None:
        older = _Key.select(_ROW).where(condition).order_by(_ROW.desc()).offset(most)
        self._run(_Key.delete().where(_ROW.in_(older)))

    def _run(self, query: object) -> list[Any]:
        return list(self._device.database.execute(query))
