"""Which channels the bot belongs in. It needs no connection.

The host stores `invited` (each such channel with its key), `inviter:ROOM`, `left` (those that an
operator made it leave), and `shut-out:ROOM`.
"""

import json

from nightref.adapter import Host
from nightref_irc._config import IrcConfig
from nightref_irc._server import Server

_PER_JOIN = 10
_JOIN_BYTES = 500
_ADVICE = {
    "470": " The bot does not follow a forward.",
    "473": " Invite the bot.",
    "475": " Put its key in channel_keys.",
    "477": " Log the bot in with sasl_password or nickserv_password.",
}


def explain_refusal(room: str, numeric: str, reason: str) -> str:
    return f"cannot join {room}: {reason.rstrip('.')}.{_ADVICE.get(numeric, '')}"


class ChannelList:
    def __init__(self, config: IrcConfig, host: Host, server: Server) -> None:
        self._host = host
        fold = server.fold
        invited: dict[str, str] = json.loads(host.recall("invited") or "{}")
        self.invited = {fold(name): key for name, key in invited.items()}
        self.configured = {fold(name): name for name in config.channels}
        self.left: set[str] = set(map(fold, json.loads(host.recall("left") or "[]")))
        self.names = {fold(name): name for name in invited} | self.configured
        """Each channel's name as it was spelt at the start."""
        self._keys = {fold(c): key.get_secret_value() for c, key in config.channel_keys.items()}

    def wants(self, room: str) -> bool:
        return room not in self.left and (room in self.configured or room in self.invited)

    def inviter(self, room: str) -> str | None:
        return self._host.recall(f"inviter:{room}")

    def was_shut_out(self, room: str) -> bool:
        """Whether a configured channel refused or kicked the bot since it was last inside."""
        return self._host.recall(f"shut-out:{room}") is not None

    def set_shut_out(self, room: str, shut_out: bool) -> None:
        if room in self.configured and shut_out != self.was_shut_out(room):
            self._host.remember(f"shut-out:{room}", "yes" if shut_out else None)

    def add(self, room: str, inviter: str) -> None:
        if room in self.left:
            self.left.remove(room)
            self._save_left()
        if not self.wants(room):
            self.invited[room] = ""
            self._save_invited()
            self._host.remember(f"inviter:{room}", inviter, about=inviter)

    def forget_invitation(self, room: str) -> None:
        if self.invited.pop(room, None) is not None:
            self._save_invited()
            self._host.remember(f"inviter:{room}", None)

    def leave(self, room: str) -> None:
        self.forget_invitation(room)
        self.left.add(room)
        self._save_left()

    def rekey(self, room: str, key: str) -> None:
        if room in self.configured or room in self._keys:
            self._keys[room] = key
        if room in self.invited:
            self.invited[room] = key
            self._save_invited()

    def batches(self, rooms: list[str]) -> list[list[str]]:
        """The rooms, in groups that each fit one JOIN."""
        batches: list[list[str]] = []
        # Keys pair with channels by position, so the channels that have one go first.
        for room in sorted(rooms, key=lambda room: not self._key(room)):
            last = batches[-1] if batches else []
            if 0 < len(last) < _PER_JOIN and len(self.join([*last, room]).encode()) <= _JOIN_BYTES:
                last.append(room)
            else:
                batches.append([room])
        return batches

    def join(self, rooms: list[str]) -> str:
        names = ",".join([self.names.get(room, room) for room in rooms])
        keys = ",".join(filter(None, map(self._key, rooms)))
        return f"JOIN {names} {keys}".rstrip(" ")

    def _key(self, room: str) -> str | None:
        return self._keys.get(room, self.invited.get(room))

    def _save_invited(self) -> None:
        self._host.remember("invited", json.dumps(self.invited))

    def _save_left(self) -> None:
        self._host.remember("left", json.dumps(sorted(self.left)))
