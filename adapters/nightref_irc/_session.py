"""One connection, from its welcome to its end: it passes each line to the part that it concerns."""

import asyncio
import contextlib
import logging
from collections.abc import Callable

from nightref.adapter import Host, Unreachable
from nightref_irc._channels import Channels
from nightref_irc._config import IrcConfig
from nightref_irc._delivery import Address
from nightref_irc._hearing import Hearing
from nightref_irc._identity import User
from nightref_irc._line import Line
from nightref_irc._masks import Masks
from nightref_irc._roster import Roster
from nightref_irc._sender import Sender
from nightref_irc._server import Server
from nightref_irc._whois import Whois
from nightref_irc._wire import Wire

log = logging.getLogger(__package__)

_LIVE_BATCHES = {"netsplit", "netjoin", "labeled-response"}
# No such nick or channel, cannot send, not on the channel, and the modes that bar private messages.
_UNDELIVERED = {"401", "403", "404", "442", "477", "486", "531", "716"}


class Session:
    def __init__(
        self, config: IrcConfig, host: Host, wire: Wire, server: Server, sender: Sender
    ) -> None:
        self.server = server
        self.roster = roster = Roster(host, server)
        self._config = config
        self._host = host
        self._wire = wire
        self._sender = sender
        self._channels = Channels(config, host, server, sender)
        self._hearing = Hearing(config, host, server, roster)
        self._whois = Whois(server, roster, config.timeout_seconds)
        self._inviters = Masks(config.invites_from, server)
        self._playback: set[str] = set()
        self._times_free = 0
        self._held: dict[str, list[Callable[[User], None]]] = {}
        self._handlers: dict[str, Callable[[Line], None]] = {
            "PRIVMSG": self._on_privmsg,
            "PING": lambda line: sender.at_once(f"PONG :{line.text}"),
            "PONG": self._on_pong,
            "BATCH": self._on_batch,
            "CAP": self._on_cap,
            "INVITE": self._on_invite,
            "JOIN": self._on_join,
            "KICK": self._on_kick,
            "MODE": self._on_mode,
            "NICK": self._on_nick_freed,
            "QUIT": self._on_nick_freed,
            "PART": roster.on_part,
            "ACCOUNT": roster.on_account,
            "CHGHOST": roster.on_chghost,
            "005": server.learn,
            "303": self._on_ison,
            "311": self._whois.on_reply,
            "318": self._whois.on_reply,
            "330": self._whois.on_reply,
            "352": roster.on_who,
            "353": roster.on_names,
            "354": roster.on_who,
            "366": roster.on_end_of_names,
            "396": self._on_new_host,
        }

    async def run(self, early: list[Line]) -> None:
        """Return when the connection is lost."""
        try:
            if mode := self.server.features.get("BOT"):
                self._sender.command(f"MODE {self.server.nick} +{mode}", urgent=True)
            self._channels.join_all()
            self._sender.attach(self)
            self._wire.listen(self._handle, early)
            self._host.wake()
            await self._watch()
        finally:
            self._sender.detach()
            self._whois.close()

    async def _watch(self) -> None:
        wire, loop = self._wire, asyncio.get_running_loop()
        half = self._config.timeout_seconds / 2
        retry_at = loop.time() + 2 * half
        pinged_at = float("-inf")
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(half / 2):
                    await wire.closed.wait()
                    return
            now = loop.time()
            if wire.heard_at < pinged_at:
                if now - pinged_at >= half:
                    wire.abort("the server stopped answering")
            elif now - wire.heard_at >= half:
                pinged_at = now
                self._sender.ping()
            if now >= retry_at:
                retry_at = now + 2 * half
                self._channels.retry()
            if not self.server.is_me(self._proper_nick):
                self._sender.command(f"ISON {self._proper_nick}")

    # What the sender needs.

    def write(self, line: str) -> None:
        self._wire.send_raw(line)

    def target(self, address: Address) -> str | None:
        room, account = address
        if account is not None:
            user = self.roster.identities.holder(account)
            sees_logouts = "account-notify" in self.server.caps or not self.server.has_accounts
            return user.nick if user and sees_logouts else None
        if room in self.roster.channels:
            return room
        if room in self._channels.pending:
            return None
        raise Unreachable(f"the bot is not in {room}")

    def verify(self, account: str, then: Callable[[str | None], None]) -> str:
        identities = self.roster.identities
        holder = identities.holder(account)
        nick = holder.nick if holder else identities.last_nick(account)
        if not nick:
            raise Unreachable("they are not known on this network")

        def answer(user: User | None) -> None:
            found = user.nick if user and user.id == account else None
            then(found or self.target(Address(None, account)))

        self._whois.expect(nick, answer)
        return f"WHOIS {nick}"

    # What the server says.

    def _handle(self, line: Line) -> None:
        if self._playback and line.tags.get("batch") in self._playback and line.command != "BATCH":
            return
        if handler := self._handlers.get(line.command):
            handler(line)
        elif line.command.isdigit() and line.command >= "400" and len(line.params) > 2:
            self._on_error(line)

    def _on_privmsg(self, line: Line) -> None:
        if self.server.is_me(line.nick):
            self._sender.ledger.echo(self.server.fold(line.params[0]))
        elif listener := self._hearing.listener(line):
            self._with_sender(line, listener)

    def _with_sender(self, line: Line, listener: Callable[[User], None]) -> None:
        """Where lines carry no account, a stranger's must wait until the server has named it."""
        user = self.roster.sender(line)
        if user.known and line.nick not in self._held:
            listener(user)
            return
        if line.nick not in self._held:
            self._held[line.nick] = []
            self._whois.expect(line.nick, lambda found: self._release(line.nick, found))
            self._sender.command(f"WHOIS {line.nick}")

        def checked(found: User) -> None:
            if user.known or (not user.rooms and found.userhost == line.userhost and found.known):
                listener(user if user.known else found)

        self._held[line.nick].append(checked)

    def _release(self, nick: str, found: User | None) -> None:
        for listener in self._held.pop(nick):
            listener(found or User(nick))

    def _on_pong(self, line: Line) -> None:
        self._wire.acknowledge()
        if line.text.isdecimal():
            self._sender.ledger.confirm(int(line.text))

    def _on_error(self, line: Line) -> None:
        target = self.server.fold(line.params[1])
        if target in self._channels.pending:
            self._channels.refused(target, line.command, line.text)
        elif line.command in _UNDELIVERED:
            channel = self.roster.channels.get(target)
            if channel and channel.refused_after is None:
                log.warning("%s: cannot speak in %s: %s", self._host.name, target, line.text)
                channel.refused_after = self._sender.ledger.serial
            self._sender.refused(target, line.text, channel.refused_after if channel else None)

    def _on_batch(self, line: Line) -> None:
        sign, name = line.params[0][0], line.params[0][1:]
        if sign == "-":
            self._playback.discard(name)
        elif line.params[1] not in _LIVE_BATCHES or line.tags.get("batch") in self._playback:
            self._playback.add(name)

    def _on_cap(self, line: Line) -> None:
        if line.params[1] == "DEL":
            self.server.caps.difference_update(line.text.split())

    def _on_invite(self, line: Line) -> None:
        nick, name = line.params[:2]
        room = self.server.fold(name)

        def consider(user: User) -> None:
            operator = self.roster.identities.login(user) in self._host.operators
            if operator or self._inviters.match(user) or self._channels.wants(room):
                self._channels.invite(name)
            else:
                log.info("%s: ignored %s's invite: see invites_from", self._host.name, user.nick)

        if self.server.is_me(nick) and room not in self.roster.channels:
            self._with_sender(line, consider)

    def _on_join(self, line: Line) -> None:
        self.roster.on_join(line)
        if self.server.is_me(line.nick):
            room = self.server.fold(line.params[0])
            self._channels.joined(room)
            if question := self.roster.question(room):
                self._sender.command(question)

    def _on_kick(self, line: Line) -> None:
        self.roster.on_part(line)
        if self.server.is_me(line.params[1]):
            self._channels.kicked(self.server.fold(line.params[0]), line.nick)

    def _on_mode(self, line: Line) -> None:
        room = self.server.fold(line.params[0])
        if room in self.roster.channels:
            for adds, mode, argument in self.server.mode_changes(line.params[1], line.params[2:]):
                if mode in self.server.ranks.values():
                    self.roster.set_rank(room, argument, mode, adds)
                elif mode == "k":
                    self._channels.rekey(room, argument if adds else "")
            # We may have been given a voice.
            self.roster.channels[room].refused_after = None
            self._sender.resume(room)
            self._host.wake(room=room)

    def _on_new_host(self, line: Line) -> None:
        if user := self.server.userhost.partition("@")[0]:
            host = line.params[1]
            self.server.userhost = host if "@" in host else f"{user}@{host}"

    # Getting our own nick back.

    @property
    def _proper_nick(self) -> str:
        limit = self.server.features.get("NICKLEN", "")
        return self._config.nick[: int(limit) if limit.isdecimal() else None]

    def _on_nick_freed(self, line: Line) -> None:
        ours = self.server.is_me(line.nick)
        (self.roster.on_nick if line.command == "NICK" else self.roster.on_quit)(line)
        if not ours and self.server.fold(line.nick) == self.server.fold(self._proper_nick):
            self._regain_nick()

    def _on_ison(self, line: Line) -> None:
        if not line.text.strip():
            # Services can hold a nick that looks free, and each try costs a whole burst.
            self._times_free += 1
            if self._times_free.bit_count() == 1:
                self._regain_nick()

    def _regain_nick(self) -> None:
        if not self.server.is_me(self._proper_nick):
            self._sender.command(f"NICK {self._proper_nick}", urgent=True)
