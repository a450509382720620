"""From a room's events to the engine's messages."""

from contextlib import suppress
from dataclasses import replace

from nightref.adapter import Account, File, Host, Message, Upload
from nightref_matrix import _files, _markup, _offers, _threads, _words
from nightref_matrix._client import Client, path
from nightref_matrix._downloads import Fetcher
from nightref_matrix._ids import localpart
from nightref_matrix._json import Json, dict_at, sent_at, text_at
from nightref_matrix._room import Room
from nightref_matrix._room_keys import MissingKey, RoomKeys
from nightref_matrix._timeline import REDACTION, redacted_by
from nightref_matrix._uploads import Uploads

_TEXTS = ("m.text", "m.emote", "m.notice")
_SPOKEN = ("m.text", "m.emote", *_words.UPLOADS)


class MessageReader:
    """Reads messages, fetching what they refer to."""

    def __init__(self, client: Client, keys: RoomKeys, host: Host, relay_bots: list[str]) -> None:
        self._client = client
        self._keys = keys
        self._host = host
        self._downloads = Fetcher(client)
        self._relay_bots = {user.lower() for user in relay_bots}
        self.uploads = Uploads(host, client.user)

    async def read(self, room: Room, event: Json) -> Message | None:
        """What a decrypted event says, or None if it is nothing that a person said."""
        if _offers.is_annotation(event):
            return await self._reaction(room, event)
        if event.get("type") == REDACTION:
            self.uploads.withdraw(redacted_by(event))
            return _retraction(room, event)
        if event.get("type") != "m.room.message":
            return None
        user, content = text_at(event, "sender"), dict_at(event, "content")
        original, edits = content, _words.related(content, "m.replace")
        if edits:
            content = dict_at(content, "m.new_content")
        # Notices are what bots say. Obeying them could set two bots talking for ever.
        if content.get("msgtype") not in _SPOKEN or not (said := self._said(room, user, content)):
            return None
        sender, text = said
        if edits:
            edited = await self._edited(room, edits, user, sender)
            if edited is None:
                return None
            original = edited
        bridged, private = sender.login is None, room.partner == user
        if (bridged and private) or not (text or original.get("msgtype") in _words.UPLOADS):
            return None
        if bridged:
            room.note_relayed(sender)
        action = content["msgtype"] == "m.emote"
        me = self._client.user
        rest = None if action else _words.after_address(text, content, me, self._names(room))
        reply = None
        if earlier := _words.replied_to(original):
            command = private or rest is not None or _words.may_hold_a_command(text)
            fetch = command and not self._host.is_blocked(sender.id)
            reply = _offers.reference(
                earlier, await self._event(room, earlier) if fetch else None, me
            )
        root = _words.related(original, "m.thread")
        message = Message(
            sender=sender,
            room=None if private else room.id,
            text=text if rest is None else rest,
            id=text_at(event, "event_id"),
            time=sent_at(event),
            thread=_threads.place(room.id, root) if root or private else None,
            addressed=rest is not None,
            action=action,
            moderator=not (bridged or private) and room.is_moderator(user),
            encrypted=room.encrypted,
            relayed=bridged,
            edits=edits or None,
            ref=edits or text_at(event, "event_id"),
            reply=reply,
            spans=_markup.spans_of(content, room.name_of),
        )
        file = await self._file(room, message, event, original)
        if file and (text or _files.is_picture(original)):
            return replace(message, file=file)
        return message if text else None

    async def _reaction(self, room: Room, event: Json) -> Message | None:
        user, found = text_at(event, "sender"), _offers.reaction_in(event)
        # A bridge's reaction does not say whose it is.
        if not found or user.lower() in self._relay_bots or self._host.is_blocked(user):
            return None
        target = await self._event(room, found[0])
        reply = _offers.reference(found[0], target, self._client.user)
        if not reply.offers:
            return None
        root, private = _words.related(dict_at(target, "content"), "m.thread"), room.partner == user
        return Message(
            sender=room.account(user),
            room=None if private else room.id,
            text="",
            id=text_at(event, "event_id"),
            time=sent_at(event),
            thread=_threads.place(room.id, root) if root or private else None,
            encrypted=room.encrypted,
            ref=reply.ref,
            reply=reply,
            reaction=found[1],
        )

    def _names(self, room: Room) -> set[str]:
        return {room.account(self._client.user).name, localpart(self._client.user)}

    def _said(self, room: Room, user: str, content: Json) -> tuple[Account, str] | None:
        text = _words.own_words(content, room.name_of)
        if user.lower() not in self._relay_bots:
            return room.account(user), text
        if not (relayed := _words.relayed(text)):
            return None
        name, text = relayed
        if name.casefold() in {own.casefold() for own in self._names(room)}:
            return None  # our own answer, back from the other side
        return Account(id=f"relayed {user} {name.casefold()}", name=name), text

    async def _edited(self, room: Room, event_id: str, user: str, sender: Account) -> Json | None:
        """The content of the message that is edited, if the editor wrote it."""
        event = await self._event(room, event_id)
        content = dict_at(event, "content")
        if text_at(event, "sender") != user or _words.related(content, "m.replace"):
            return None
        said = self._said(room, user, content)
        return content if said and said[0].id == sender.id else None

    async def _file(self, room: Room, message: Message, event: Json, content: Json) -> File | None:
        """The upload that a message is the caption of, replies to or follows.

        It is fetched only if a command or the story would take it.
        """
        own = _files.unfetched(content) if content.get("msgtype") in _words.UPLOADS else None
        if self._host.is_blocked(message.sender.id):
            return own
        wanted = self._host.upload_for(replace(message, file=own) if own else message)
        upload = await self._upload(room, message, event, content, wanted)
        if not (upload and wanted):
            return own
        return await _files.download(self._downloads, event["sender"], upload, wanted.limit)

    async def _upload(
        self, room: Room, message: Message, event: Json, content: Json, wanted: Upload | None
    ) -> Json | None:
        named, is_own = None, content.get("msgtype") in _words.UPLOADS
        if is_own:
            named = content
        elif wanted and (reply := _words.replied_to(content)):
            replied = dict_at(await self._event(room, reply), "content")
            # What cannot be read may be an upload, and no other must take its place.
            named = None if replied.get("msgtype") in _TEXTS else replied
        upload = named if named and wanted and _files.suits(named, wanted) else None
        # A picture with words of its own was meant as a post, and not for the next command.
        is_loose = content.get("msgtype") == "m.file" and not (wanted and message.text)
        is_loose |= content.get("msgtype") == "m.image" and not message.text
        if is_loose and not message.edits:
            self.uploads.add(room, message, event)
            return upload
        if not message.edits:
            upload = self.uploads.take(room, message, wanted if named is None else None) or upload
        if wanted and not upload:
            self.uploads.expect(room, message, wanted)
        elif wanted and wanted.picture and (named is None or (is_own and not message.room)):
            # The guess may be wrong, or the caption may be for several secret pictures.
            self.uploads.expect_more(room, message)
        elif not (wanted or message.room or message.action):
            # In private any line may be a command, and its sender may think that it takes one.
            self.uploads.expect_more(room, message)
        return upload

    async def _event(self, room: Room, event_id: str) -> Json | None:
        """An earlier event, decrypted if that is possible."""
        endpoint = path("rooms", room.id, "event", event_id)
        event = await self._client.if_available(lambda: self._client.request("GET", endpoint))
        with suppress(MissingKey):
            return event and self._keys.decrypt(room.id, event)
        return event


def _retraction(room: Room, event: Json) -> Message | None:
    target = redacted_by(event)
    if not target:
        return None
    user = text_at(event, "sender")
    return Message(
        sender=room.account(user),
        room=None if room.partner == user else room.id,
        text="",
        id=text_at(event, "event_id"),
        time=sent_at(event),
        moderator=room.partner != user and room.is_moderator(user),
        retracts=target,
    )
