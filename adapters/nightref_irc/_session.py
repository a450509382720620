"""One connection, from its welcome to its end: it passes each line to the part that it concerns."""

import asyncio
import contextlib
from collections.abc import Callable

from nightref.adapter import Host, Unreachable
from nightref_irc._authors import Authors
from nightref_irc._batches import Batches
from nightref_irc._channels import Channels
from nightref_irc._config import IrcConfig
from nightref_irc._connection import Connection
from nightref_irc._delivery import Destination
from nightref_irc._identity import User
from nightref_irc._incoming import Incoming
from nightref_irc._line import IrcLine
from nightref_irc._members import Members
from nightref_irc._nick import NickKeeper
from nightref_irc._output import Output
from nightref_irc._sender import IrcSender
from nightref_irc._server import Server
from nightref_irc._whois import Whois

_BOUNCER_CUT_OFF = "the bouncer lost its connection to the network"
_SMALL_CHANNEL = 30


class IrcSession:
    def __init__(
        self,
        config: IrcConfig,
        host: Host,
        connection: Connection,
        server: Server,
        sender: IrcSender,
    ) -> None:
        self.server = server
        self.members = members = Members(host, server)
        self.output = output = Output(config, server, connection.send_raw)
        self.channels = Channels(config, host, output, sender, members.identities)
        self._config = config
        self._host = host
        self._connection = connection
        self._sender = sender
        self._incoming = Incoming(config, host, server, members, sender.offers)
        self._whois = Whois(output, members, config.timeout_seconds)
        self._authors = Authors(host.name, output, members, self._whois)
        self._nick = NickKeeper(config, output)
        self._batches = Batches()
        self._handlers: dict[str, Callable[[IrcLine], None]] = {
            "PRIVMSG": self._on_privmsg,
            "TAGMSG": self._on_tagmsg,
            "NOTICE": sender.take_in,
            "FAIL": sender.take_in,
            "PING": lambda line: output.write(f"PONG :{line.text}"),
            "PONG": sender.take_in,
            "CAP": self._on_cap,
            "INVITE": self._on_invite,
            "JOIN": self._on_join,
            "KICK": self._on_kick,
            "MODE": self._on_mode,
            "NICK": self._on_nick_freed,
            "QUIT": self._on_nick_freed,
            "PART": members.on_part,
            "ACCOUNT": members.on_account,
            "CHGHOST": members.on_chghost,
            # A second welcome. Lines were lost meanwhile, and no later probe may vouch for them.
            "001": lambda _: connection.abort(_BOUNCER_CUT_OFF),
            "005": server.learn,
            "302": sender.take_in,
            "303": self._nick.on_ison,
            "352": members.on_who,
            "353": members.on_names,
            "354": members.on_who,
            "366": self._on_end_of_names,
            "396": self._on_new_host,
            "901": lambda _: self._on_logged_out(),
        }

    async def run(self, early: list[IrcLine]) -> None:
        """Return when the connection is lost."""
        try:
            if mode := self.server.features.get("BOT"):
                self.output.urgent(f"MODE {self.server.nick} +{mode}")
            self.channels.join_all()
            self._sender.attach(self)
            self._connection.listen(self._handle, early)
            self._host.wake()
            await self._watch()
        finally:
            self._sender.detach()
            self.output.close()
            self._whois.close()

    def leave(self, room: str) -> None:
        inside = room in self.members.channels
        self.members.remove_channel(room)
        self.channels.leave(room, inside=inside)

    async def _watch(self) -> None:
        connection, loop = self._connection, asyncio.get_running_loop()
        timeout = self._config.timeout_seconds
        retry_at = loop.time() + timeout
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(timeout / 4):
                    await connection.closed.wait()
                    return
            silence = loop.time() - connection.heard_at
            unanswered = self.output.unconfirmed.unanswered_for
            if unanswered >= (timeout / 2 if silence >= unanswered else timeout):
                connection.abort("the server stopped answering")
            elif silence >= timeout / 2:
                self.output.probe()
            if loop.time() >= retry_at:
                retry_at = loop.time() + timeout
                self.channels.retry()
            self._nick.check()

    # What the sender needs.

    def target(self, address: Destination) -> str | None:
        room, account = address
        if account is not None:
            user = self.members.identities.holder(account)
            return user.nick if user and self.server.follows_members else None
        if room in self.members.channels:
            return room
        if room in self.channels.pending:
            return None
        raise Unreachable(f"the bot is not in {room}")

    def verify(self, account: str, then: Callable[[str | None], None]) -> None:
        identities = self.members.identities
        holder = identities.holder(account)
        nick = holder.nick if holder else identities.last_nick(account)
        if not nick:
            raise Unreachable("they are not known on this network")

        def answer(user: User | None) -> None:
            found = user.nick if user and user.id == account else None
            then(found or self.target(Destination(None, account)))

        self._whois.ask_now(nick, answer)

    # What the server says.

    def _handle(self, received: IrcLine) -> None:
        if (line := self._batches.take_in(received)) is None:
            return
        if self.server.is_cut_off(line):
            self._connection.abort(_BOUNCER_CUT_OFF)
        elif handler := self._handlers.get(line.command):
            handler(line)
        elif line.command.isdigit():
            self._on_numeric(line)

    def _on_numeric(self, line: IrcLine) -> None:
        if len(line.params) > 2:
            # OFTC describes someone in +g with the numeric that also refuses a message to them.
            if self._whois.take_in(line):
                return
            if line.command >= "400" and self.channels.on_error(line):
                return
        self._sender.take_in(line)

    def _on_privmsg(self, line: IrcLine) -> None:
        if self.server.is_me(line.nick):
            self._sender.take_in(line)
        elif listener := self._incoming.listener(line):

            def hear(user: User) -> None:
                listener(user)
                # A server lets us answer someone who has just written to us.
                if user.id and self.server.is_me(line.params[0]):
                    self._sender.resume(Destination(None, user.id))
                    self._host.wake(account=user.id)

            self._authors.identify(line, hear)

    def _on_tagmsg(self, line: IrcLine) -> None:
        if not self.server.is_me(line.nick) and (listener := self._incoming.listener(line)):
            self._authors.identify(line, listener)

    def _on_cap(self, line: IrcLine) -> None:
        if line.params[1] == "DEL":
            self.server.caps.difference_update(line.text.split())

    def _on_invite(self, line: IrcLine) -> None:
        nick, name = line.params[:2]

        def consider(user: User) -> None:
            if self.server.fold(name) not in self.members.channels:
                self.channels.on_invite(user, name)

        if self.server.is_me(nick):
            self._authors.identify(line, consider)

    def _on_join(self, line: IrcLine) -> None:
        room = self.server.fold(line.params[0])
        self.members.on_join(line)
        if not self.server.is_me(line.nick):
            if user := self.members.users.get(self.server.fold(line.nick)):
                self._look_up(room, [user])
        elif not self.channels.on_joined(room):
            self.members.remove_channel(room)
        elif question := self.members.question(room):
            self.output.command(question)

    def _on_end_of_names(self, line: IrcLine) -> None:
        self.members.on_end_of_names(line)
        room = self.server.fold(line.params[1])
        if channel := self.members.channels.get(room):
            self._look_up(room, list(channel.modes))

    def _look_up(self, room: str, users: list[User]) -> None:
        """OFTC names accounts only in WHOIS, so ask about those who are likely to play."""
        if self.server.accounts_are_nicks and (channel := self.members.channels.get(room)):
            small = len(channel.modes) <= _SMALL_CHANNEL
            for user in users:
                if not user.account_known and (small or self.members.identities.has_met(user.nick)):
                    self._whois.ask_later(user)

    def _on_kick(self, line: IrcLine) -> None:
        self.members.on_part(line)
        if self.server.is_me(line.params[1]):
            self.channels.kicked(self.server.fold(line.params[0]), line.nick)

    def _on_mode(self, line: IrcLine) -> None:
        room = self.server.fold(line.params[0])
        if room in self.members.channels:
            for adds, mode, argument in self.server.mode_changes(line.params[1], line.params[2:]):
                if mode in self.server.ranks.values():
                    self.members.set_rank(room, argument, mode, adds)
                elif mode == "k":
                    self.channels.list.rekey(room, argument if adds else "")
            # We may have been given a voice.
            self._sender.resume(Destination(room, None))
            self._host.wake(room=room)
        elif self.server.is_me(room) and self.server.accounts_are_nicks:
            _, _, removed = line.params[1].partition("-")
            if "R" in removed.partition("+")[0]:
                self._on_logged_out()

    def _on_logged_out(self) -> None:
        if self._config.logs_in:
            self._connection.abort("the services logged the bot out")

    def _on_new_host(self, line: IrcLine) -> None:
        if user := self.server.userhost.partition("@")[0]:
            host = line.params[1]
            self.server.userhost = host if "@" in host else f"{user}@{host}"

    def _on_nick_freed(self, line: IrcLine) -> None:
        ours = self.server.is_me(line.nick)
        (self.members.on_nick if line.command == "NICK" else self.members.on_quit)(line)
        if not ours:
            self._nick.on_freed(line.nick)
