"""The adapter itself: it keeps one connection alive, and answers the engine."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Iterable
from typing import TYPE_CHECKING, Any

from nightref.adapter import Account, Adapter, Host, Parcel, SetupError, Span, Unreachable
from nightref_irc._config import EXAMPLE, PLAIN_PORTS, TLS_PORT, IrcConfig, parse_url
from nightref_irc._delivery import Address, Delivery
from nightref_irc._sender import Sender
from nightref_irc._server import Server
from nightref_irc._text import render

if TYPE_CHECKING:
    from nightref_irc._session import Session

log = logging.getLogger(__package__)

_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 60.0
_LONG_NICK = "n" * 32


class IrcAdapter(Adapter[IrcConfig]):
    """An IRC network."""

    Config = IrcConfig
    example = EXAMPLE

    def __init__(self, config: IrcConfig, host: Host) -> None:
        super().__init__(config, host)
        self._sender = Sender(config.lines_per_second, config.burst)
        self._server = Server(config.nick)
        self._session: Session | None = None
        self._where = f"{config.host}:{config.port}"

    @classmethod
    def parse_url(cls, url: str) -> tuple[str, dict[str, Any]] | None:
        return parse_url(url)

    @classmethod
    def address(cls, config: IrcConfig) -> str:
        usual = config.port == TLS_PORT or config.port in PLAIN_PORTS
        return config.host.lower() if usual else f"{config.host.lower()}:{config.port}"

    @property
    def connected(self) -> bool:
        return self._session is not None

    async def run(self) -> None:
        from nightref_irc._login import Login
        from nightref_irc._session import Session
        from nightref_irc._wire import Wire

        pause, welcomed = _FIRST_PAUSE, False
        while True:
            wire = Wire(self.config)
            try:
                login = Login(self.config, wire)
                await login.run()
                welcomed, began, self._server = True, time.monotonic(), login.server
                log.info(
                    "%s: connected to %s as %s", self.host.name, self._where, login.server.nick
                )
                self._session = Session(self.config, self.host, wire, login.server, self._sender)
                await self._session.run(login.early)
                trouble = wire.farewell
                # A server that drops us straight after each welcome must not be hammered.
                if time.monotonic() - began > _LONGEST_PAUSE:
                    pause = _FIRST_PAUSE
            except (OSError, SetupError) as error:
                # Settings that have worked are not at fault: the services may just be down.
                if isinstance(error, SetupError) and not welcomed:
                    raise
                trouble = _describe(error) + ("" if welcomed else ". Check host, port and tls")
            finally:
                self._session = None
                await wire.leave()
            log.warning(
                "%s: no connection to %s: %s. Trying again in %.1f s.",
                *(self.host.name, self._where, trouble.rstrip("."), pause),
            )
            await asyncio.sleep(pause * random.uniform(0.9, 1.1))
            pause = min(pause * 1.5, _LONGEST_PAUSE)

    async def diagnose(self) -> str:
        from nightref_irc._login import Login
        from nightref_irc._wire import Wire

        wire = Wire(self.config)
        login = Login(self.config, wire)
        try:
            await login.run()
        except OSError as error:
            raise SetupError(
                f"Cannot connect to {self._where}: {_describe(error)}. Check host, port and tls."
            ) from None
        finally:
            await wire.leave()
        server = login.server
        manner = "with TLS" if self.config.tls else "without TLS"
        facts = [f"connects to {self._where} {manner} as {server.nick}"]
        if server.account:
            facts.append(f"logs in to the account {server.account}")
        basis = "services account" if server.has_accounts else "nick and user@host"
        return "; ".join([*facts, f"knows players by {basis}"])

    async def send(self, parcel: Parcel) -> Awaitable[None] | None:
        if parcel.account and parcel.account.startswith("relay:"):
            raise Unreachable("they speak through a bridge, which carries nothing private")
        spans: Iterable[Span] = parcel.spans
        formatting = self.config.formatting
        if session := self._session:
            spans = [_notify(session, span) if span.account else span for span in spans]
            channel = session.roster.channels.get(parcel.room or "")
            formatting = formatting and (channel is None or channel.refused_after is None)
        lines = render(spans, self._server.space(parcel.room or _LONG_NICK), formatting=formatting)
        if not lines:
            return None
        address = Address(None if parcel.account else parcel.room, parcel.account)
        return await self._sender.send(Delivery(address, lines, chatter=parcel.chatter))

    def find(self, room: str, name: str) -> Account | None:
        if not self._session or room not in self._session.roster.channels:
            return None
        roster = self._session.roster
        user = roster.users.get(self._server.fold(name))
        if user and room in user.rooms:
            return roster.identities.identify(user) if user.known else None
        return roster.channels[room].relayed.get(name.lower())

    def rooms_of(self, account: str) -> Iterable[str]:
        if not self._session:
            return ()
        users = self._session.roster.identities.holders(account)
        return sorted({room for user in users for room in user.rooms})


def _notify(session: "Session", mention: Span) -> Span:
    """A client notifies its user when it sees their nick."""
    user = session.roster.identities.holder(mention.account or "")
    if user is None or user.nick.lower() in mention.text.lower().split():
        return mention
    return Span(f"{mention.text} ({user.nick})")


def _describe(error: Exception) -> str:
    if isinstance(error, ConnectionRefusedError):
        return "nothing is listening there"
    return getattr(error, "strerror", None) or str(error) or "the server closed the connection"
