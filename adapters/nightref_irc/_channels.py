"""Which channels the bot belongs in, and getting into them."""

import json
import logging

from nightref.adapter import Host
from nightref_irc._config import CHANNEL, IrcConfig
from nightref_irc._sender import Sender
from nightref_irc._server import Server, fold

log = logging.getLogger(__package__)

_PER_JOIN = 10
_JOIN_BYTES = 500
_ADVICE = {
    "473": " Invite the bot.",
    "475": " Put its key in channel_keys.",
    "477": " Log the bot in with sasl_password.",
}


class Channels:
    """The host stores the channels that the bot was invited to, each with its key if it has one."""

    def __init__(self, config: IrcConfig, host: Host, server: Server, sender: Sender) -> None:
        self._host = host
        self._server = server
        self._sender = sender
        keys = {server.fold(c): key.get_secret_value() for c, key in config.channel_keys.items()}
        invited: dict[str, str] = json.loads(host.recall("invited") or "{}")
        self._invited = {server.fold(name): key for name, key in invited.items()}
        self._keys = self._invited | keys
        self._names = {server.fold(name): name for name in [*config.channels, *invited]}
        self._configured = set(map(server.fold, config.channels))
        self._refused: set[str] = set()
        self._unanswered: set[str] = set()
        self.pending: set[str] = set()

    def join_all(self) -> None:
        self._keep_ids()
        self._join(list(self._names))

    def retry(self) -> None:
        """Give up on JOINs that the server has long ignored, and try the refused ones again."""
        for room in self._unanswered & self.pending:
            self.refused(room, "", "no answer")
        self._unanswered = set(self.pending)
        self._join(sorted(self._refused & self._configured - self.pending))

    def wants(self, room: str) -> bool:
        return room in self._configured or room in self._invited

    def invite(self, name: str) -> None:
        room = self._server.fold(name)
        if CHANNEL.fullmatch(name) and room not in self.pending:
            self._names.setdefault(room, name)
            self._join([room])

    def joined(self, room: str) -> None:
        if room in self.pending and not self.wants(room):
            self._invited[room] = ""
            self._save()
        log.info("%s: joined %s", self._host.name, room)
        self._refused.discard(room)
        self._settle(room)
        self._host.wake(room=room)

    def refused(self, room: str, numeric: str, reason: str) -> None:
        if room not in self._refused:
            advice = _ADVICE.get(numeric, "")
            log.warning("%s: cannot join %s: %s.%s", self._host.name, room, reason, advice)
        self._refused.add(room)
        self._settle(room)

    def kicked(self, room: str, by: str) -> None:
        log.warning(
            "%s: %s kicked the bot from %s. An invite undoes it.", self._host.name, by, room
        )
        if self._invited.pop(room, None) is not None:
            self._save()

    def rekey(self, room: str, key: str) -> None:
        self._keys[room] = key
        if room in self._invited:
            self._invited[room] = key
            self._save()

    def _settle(self, room: str) -> None:
        self.pending.discard(room)
        self._unanswered.discard(room)
        self._sender.resume(room)

    def _save(self) -> None:
        self._host.remember("invited", json.dumps(self._invited))

    def _keep_ids(self) -> None:
        """A room's id is its folded name, which changes if the network's way of folding does."""
        old, new = self._host.recall("casemapping"), self._server.casemapping
        if old != new:
            for room, name in self._names.items():
                if old and fold(name, old) != room:
                    self._host.move_room(fold(name, old), room)
            self._host.remember("casemapping", new)

    def _join(self, rooms: list[str]) -> None:
        self.pending.update(rooms)
        batch: list[str] = []
        # Keys pair with channels by position, so the channels that have one go first.
        for room in sorted(rooms, key=lambda room: not self._keys.get(room)):
            too_long = len(self._command([*batch, room]).encode()) > _JOIN_BYTES
            if batch and (too_long or len(batch) == _PER_JOIN):
                self._sender.command(self._command(batch), urgent=True)
                batch = []
            batch.append(room)
        if batch:
            self._sender.command(self._command(batch), urgent=True)

    def _command(self, rooms: list[str]) -> str:
        names = ",".join([self._names[room] for room in rooms])
        keys = ",".join(filter(None, map(self._keys.get, rooms)))
        return f"JOIN {names} {keys}".rstrip(" ")
