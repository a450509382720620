"""The rooms that the bot is in."""

from collections.abc import Iterator

from nightref.adapter import Host
from nightref_matrix._client import Client, RequestError, log, path
from nightref_matrix._json import list_at
from nightref_matrix._room import Room

_WELCOME, _GUEST = "welcome", "guest"


class Rooms:
    """Each joined room's state, which of them are private chats, and which replaced which."""

    def __init__(self, client: Client, host: Host) -> None:
        self._client = client
        self._host = host
        self._rooms: dict[str, Room] = {}
        self._moved: set[str] = set()

    def __iter__(self) -> Iterator[Room]:
        return iter(list(self._rooms.values()))

    def get(self, room_id: str) -> Room | None:
        return self._rooms.get(room_id)

    def enter(self, room_id: str) -> Room:
        if room_id not in self._rooms:
            self._rooms[room_id] = self._blank(room_id)
        return self._rooms[room_id]

    def drop(self, room_id: str) -> None:
        self._rooms.pop(room_id, None)

    async def fetch(self, room_id: str) -> Room:
        """The room as the server has it this moment, which a sync may not have told us yet."""
        room = self._blank(room_id)
        answer = await self._client.request("GET", path("rooms", room_id, "state"))
        for event in list_at(answer, "list"):
            room.apply(event)
        if room.has(self._client.user):
            self._rooms.setdefault(room_id, room)
        return room

    async def leave(self, room_id: str, reason: str) -> None:
        try:
            await self._client.request("POST", path("rooms", room_id, "leave"), {"reason": reason})
        except RequestError as error:
            if not error.final:
                raise
        self.drop(room_id)
        self._host.remember(f"chat {room_id}", None)

    def shared_with(self, account: str) -> list[str]:
        """The rooms in use that the account is in, private chats aside."""
        return [
            room.id
            for room in self._rooms.values()
            if room.has(account) and not room.partner and room.id not in self._moved
        ]

    def mark_direct(self, room_id: str, *, guest: bool) -> None:
        """Note a private chat. A guest may have no other kind of room with the bot."""
        self._host.remember(f"chat {room_id}", _GUEST if guest else _WELCOME)

    def is_guests(self, room: Room) -> bool:
        if room.made_for:
            return True
        return room.direct and self._host.recall(f"chat {room.id}") == _GUEST

    def replaced_by(self, room_id: str) -> Room | None:
        """The room whose tombstone names this one."""
        return next((room for room in self._rooms.values() if room.successor == room_id), None)

    def follow_upgrade(self, new: Room) -> None:
        """Move a table to this room, if the room and its predecessor both name each other."""
        old = self._rooms.get(new.predecessor)
        if old is None or old.successor != new.id or old.id in self._moved:
            return
        if not old.partner and self._host.recall(f"moved {old.id}") is None:
            log.info("%s was upgraded to %s.", old.id, new.id)
            self._host.move_room(old.id, new.id)
            self._host.remember(f"moved {old.id}", new.id)
        self._moved.add(old.id)

    def _blank(self, room_id: str) -> Room:
        room = Room(room_id, self._client.user)
        room.direct = self._host.recall(f"chat {room_id}") is not None
        return room
