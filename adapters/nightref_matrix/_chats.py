"""Where to say something to one person alone."""

from nightref.adapter import Host, Unreachable
from nightref_matrix._client import Client, RequestError, path
from nightref_matrix._ids import USER_ID
from nightref_matrix._json import text_at
from nightref_matrix._keys import MEGOLM, Keys
from nightref_matrix._room import CHAT_WITH, ENCRYPTION, HISTORY, Room
from nightref_matrix._rooms import Rooms


class Chats:
    """Each person's private chat with the bot."""

    def __init__(self, client: Client, rooms: Rooms, keys: Keys, host: Host) -> None:
        self._client = client
        self._rooms = rooms
        self._keys = keys
        self._host = host

    def prefer(self, user: str, room: Room) -> None:
        """Make this the chat for the person's whispers, if it is encrypted."""
        if room.encrypted and self._host.recall(f"whispers {user}") != room.id:
            self._host.remember(f"whispers {user}", room.id, about=user)

    async def room_for(self, user: str, asked_in: str) -> Room:
        """A room that the server has just confirmed to hold this person and nobody else."""
        if not USER_ID.fullmatch(user):
            raise Unreachable("someone behind a bridge cannot be spoken to in private")
        usual = self._host.recall(f"whispers {user}")
        chats = [room for room in self._rooms if room.partner == user and not room.successor]
        chats.sort(key=lambda room: (room.id != asked_in, not room.encrypted, room.id != usual))
        can_decrypt = await self._keys.can_decrypt(user)
        if not can_decrypt:
            chats.sort(key=lambda room: (room.id != asked_in, room.encrypted))
        # Someone who plays only in the clear, with no keys at all, could never read anything else.
        tables = [self._rooms.get(room_id) for room_id in self._rooms.shared_with(user)]
        plain = not can_decrypt and bool(tables) and not any(t and t.encrypted for t in tables)
        for known in [chat for chat in chats if not (plain and chat.encrypted)]:
            # An unencrypted chat is for answering there, and for those who can read no other.
            fit = known.encrypted or known.id == asked_in or not can_decrypt
            if fit and (room := await self._confirm(known.id, user)):
                break
        else:
            room = await self._create(user, encrypted=not plain)
        if room.encrypted and not can_decrypt and not room.has(user):
            raise Unreachable(f"{user} has no device to encrypt for, and has not joined yet")
        return room

    async def _confirm(self, room_id: str, user: str) -> Room | None:
        try:
            room = await self._rooms.fetch(room_id)
        except RequestError as error:
            if error.final:
                return None
            raise
        if room.partner != user or not room.has(self._client.user):
            return None
        if user not in room.memberships:  # the room was made, but its invitation failed
            await self._client.request("POST", path("rooms", room_id, "invite"), {"user_id": user})
            room.memberships[user] = "invite"
        return room if user in room.readers else None

    async def _create(self, user: str, *, encrypted: bool) -> Room:
        encryption = [{"type": ENCRYPTION, "content": {"algorithm": MEGOLM}}] if encrypted else []
        request = {
            "preset": "private_chat",
            "is_direct": True,
            "invite": [user],
            "creation_content": {CHAT_WITH: user},
            "power_level_content_override": {"invite": 100},
            "initial_state": [
                *encryption,
                {"type": HISTORY, "content": {"history_visibility": "invited"}},
            ],
        }
        answer = await self._client.request("POST", path("createRoom"), request)
        room = await self._confirm(text_at(answer, "room_id"), user)
        if room is None or (encrypted and not room.encrypted):
            raise Unreachable(f"the server made no fit private chat with {user}")
        self.prefer(user, room)
        return room
