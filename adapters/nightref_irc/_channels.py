"""Getting into the channels that the bot belongs in, and out of any other."""

import logging
import time
import unicodedata

from nightref.adapter import Host
from nightref_irc._channel_list import ChannelList, explain_refusal
from nightref_irc._config import CHANNEL, IrcConfig
from nightref_irc._delivery import Destination
from nightref_irc._identity import Identities, User
from nightref_irc._line import IrcLine
from nightref_irc._masks import Masks
from nightref_irc._output import Output
from nightref_irc._sender import IrcSender
from nightref_irc._server import fold

log = logging.getLogger(__package__)

MAX_INVITED = 200
MAX_INVITED_BY_ONE = 25

# Each try after a forward is seen as a JOIN and a PART in the other channel.
_RETRIES_SKIPPED_AFTER_FORWARD = 15
_NOTICE_GAP = 10


class Channels:
    def __init__(
        self,
        config: IrcConfig,
        host: Host,
        output: Output,
        sender: IrcSender,
        identities: Identities,
    ) -> None:
        self._host = host
        self._output = output
        self._server = output.server
        self._sender = sender
        self._identities = identities
        self._inviters = Masks(config.invites_from, self._server)
        self._refused: dict[str, int] = {}
        """The channels that refused the bot, each with the number of retries to skip."""
        self._invitations: dict[str, str] = {}
        """The inviter for each channel that has yet to let the bot in."""
        self._unanswered: set[str] = set()
        self._asked: set[str] = set()
        self._forwarded_to: str | None = None
        self._next_notice = 0.0
        self.list = ChannelList(config, host, self._server)
        self.pending: set[str] = set()

    def join_all(self) -> None:
        self._keep_ids()
        for room in self.list.left & self.list.configured.keys():
            log.warning("%s: stays out of %s until it is invited back.", self._host.name, room)
        # The configured ones first, in case the server limits the number.
        self._join([room for room in self.list.configured if self.list.wants(room)])
        self._join([room for room in self.list.invited if room not in self.pending])

    def retry(self) -> None:
        """Give up on JOINs that the server has long ignored, and try the refused ones again."""
        for room in self._unanswered & self._asked:
            self.refused(room, "", "no answer")
        self._unanswered = set(self._asked)
        due = {room for room, skips in self._refused.items() if not skips} - self.pending
        self._refused = {room: max(0, skips - 1) for room, skips in self._refused.items()}
        self._join(sorted(due & self.list.configured.keys()))

    def on_invite(self, user: User, name: str) -> None:
        room, host = self._server.fold(name), self._host
        if not CHANNEL.fullmatch(name) or room in self.pending:
            return
        operator = self._identities.login(user) in host.operators
        if not (operator or self.list.wants(room) or self._inviters.match(user)):
            log.info("%s: ignored %s's invite: see invites_from", host.name, user.nick)
            return
        inviter = self._identities.identify(user).id
        if not operator and host.is_blocked(inviter):
            log.info("%s: ignored %s's invite: they are blocked", host.name, user.nick)
        elif not (operator or room in self.list.configured) and (full := self._full(room, inviter)):
            self._decline(user.nick, room, full)
        else:
            self._invitations[room] = inviter
            self.pending.add(room)
            self._output.schedule(lambda: self._accept(room), inviter)

    def on_joined(self, room: str) -> bool:
        """Say whether the bot stays. A server can put it in a channel that it never asked for."""
        forwarded, self._forwarded_to = room == self._forwarded_to, None
        # A server may know more ways to spell one name than it tells us of.
        spellings = [asked for asked in self._asked if _plainly(asked) == _plainly(room)]
        asked = room if room in spellings or not spellings else spellings[0]
        if inviter := self._invitations.get(asked):
            self.list.add(asked, inviter)
        # A bouncer's own list of channels is its owner's choice.
        bouncers = self._server.bouncer and not forwarded and room not in self.list.left
        if not (self.list.wants(asked) or bouncers):
            log.warning("%s: was put in %s unasked, and leaves it.", self._host.name, room)
            self._output.urgent(f"PART {room}")
            return False
        log.info("%s: joined %s", self._host.name, room)
        self._refused.pop(asked, None)
        self.list.set_shut_out(asked, False)
        self._settle(asked)
        self._host.wake(room=room)
        return True

    def on_error(self, line: IrcLine) -> bool:
        """Read an error numeric, and say whether it was about a JOIN."""
        room = self._server.fold(line.params[1])
        if line.command == "470":
            self._forwarded_to = self._server.fold(line.params[2])
        if room not in self._asked:
            return False
        self.refused(room, line.command, line.text)
        return True

    def refused(self, room: str, numeric: str, reason: str) -> None:
        if room not in self._refused:
            log.warning("%s: %s", self._host.name, explain_refusal(room, numeric, reason))
        if self.list.wants(room):
            self._refused[room] = _RETRIES_SKIPPED_AFTER_FORWARD if numeric == "470" else 0
        self.list.set_shut_out(room, True)
        self._settle(room)

    def kicked(self, room: str, by: str) -> None:
        log.warning(
            "%s: %s kicked the bot from %s. An invite undoes it.", self._host.name, by, room
        )
        self.list.forget_invitation(room)
        self.list.set_shut_out(room, True)

    def leave(self, room: str, *, inside: bool) -> None:
        self.list.leave(room)
        self._refused.pop(room, None)
        self._settle(room)
        if inside:
            self._output.urgent(f"PART {room}")

    def _full(self, room: str, inviter: str) -> str | None:
        """Which limit one more channel would pass."""
        others = {other: self.list.inviter(other) for other in self.list.invited}
        others |= self._invitations
        others.pop(room, None)
        if list(others.values()).count(inviter) >= MAX_INVITED_BY_ONE:
            return f"one person may invite the bot to {MAX_INVITED_BY_ONE} channels"
        if len(others) >= MAX_INVITED:
            return f"the bot may be invited to {MAX_INVITED} channels"
        return None

    def _decline(self, nick: str, room: str, limit: str) -> None:
        if time.monotonic() >= self._next_notice:
            self._next_notice = time.monotonic() + _NOTICE_GAP
            log.warning("%s: declined %s's invite to %s: %s.", self._host.name, nick, room, limit)
            self._output.command(f"NOTICE {nick} :Sorry, {limit} at most.")

    def _accept(self, room: str) -> None:
        if room in self.pending:
            self._asked.add(room)
            self._output.write(self.list.join([room]))

    def _settle(self, room: str) -> None:
        for rooms in (self.pending, self._asked, self._unanswered):
            rooms.discard(room)
        self._invitations.pop(room, None)
        self._sender.resume(Destination(room, None))

    def _keep_ids(self) -> None:
        """A room's id is its folded name, which changes if the network's way of folding does."""
        old, new = self._host.recall("casemapping"), self._server.casemapping
        if old != new:
            for room, name in self.list.names.items():
                if old and fold(name, old) != room:
                    self._host.move_room(fold(name, old), room)
            self._host.remember("casemapping", new)

    def _join(self, rooms: list[str]) -> None:
        self.pending.update(rooms)
        self._asked.update(rooms)
        for batch in self.list.batches(rooms):
            self._output.urgent(self.list.join(batch))


def _plainly(room: str) -> str:
    """A channel's name without Unicode's variants."""
    return unicodedata.normalize("NFKC", room).casefold()
