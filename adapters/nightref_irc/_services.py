"""After the welcome: logging in without SASL, and making sure that a login took."""

import asyncio
import contextlib
from collections.abc import Callable

from nightref.adapter import SetupError
from nightref_irc._config import IrcConfig
from nightref_irc._connection import Connection
from nightref_irc._line import IrcLine
from nightref_irc._server import Server
from nightref_irc._text import clean

_LONGEST_WAIT = 15
_ASK_AGAIN_SECONDS = 3


class NickServices:
    def __init__(
        self,
        config: IrcConfig,
        connection: Connection,
        server: Server,
        keep: Callable[[IrcLine], None],
    ) -> None:
        """`keep` is given the lines that are about something else."""
        self._config = config
        self._connection = connection
        self._server = server
        self._keep = keep
        self._last_notice = ""

    async def look_up_self(self) -> None:
        """Learn the bot's account from WHOIS. No bouncer answers that by itself."""
        server, account, asked = self._server, None, None
        while True:
            if asked != server.fold(server.nick):  # services can change it meanwhile
                account, asked = None, server.fold(server.nick)
                self._connection.send_raw(f"WHOIS {server.nick}")
            line = await self._read()
            if len(line.params) < 3 or server.fold(line.params[1]) != asked:
                continue
            if line.command == "330":
                account = line.params[2]
            elif line.command == "307":
                account = account or line.params[1]
            elif line.command == "318":
                server.account = account
                return

    async def log_in(self, *, take_nick: bool) -> None:
        """Identify to NickServ, or wait for it to recognise the certificate."""
        config, server = self._config, self._server
        if server.bouncer:
            raise SetupError(
                f"{config.host} is a bouncer. Let it log in to the network, and remove "
                f"{'nickserv_password' if config.nickserv_password else 'certificate'}."
            )
        secret = config.nickserv_password.get_secret_value() if config.nickserv_password else ""
        nick, argument = server.shorten(config.nick), ""
        if not server.is_me(nick):
            if not (secret and take_nick and server.accounts_are_nicks):
                raise NickInUse(f"the nick {nick} is in use, and the login needs it")
            argument = f" {nick}"  # OFTC then takes the nick from whoever has it
        if secret:
            # The server routes this command. A PRIVMSG would reach anyone who took the nick.
            self._connection.send_raw(f"NICKSERV IDENTIFY {secret}{argument}")
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(min(config.timeout_seconds, _LONGEST_WAIT)):
                while True:
                    await self.look_up_self()
                    if server.account:
                        return
                    await self._wait_for_news()
        said = self._last_notice.replace(secret, "…") if secret else self._last_notice
        remedy = (
            "Check nickserv_password"
            if secret
            else "Add the certificate's fingerprint to the bot's account (NickServ CERT ADD)"
        )
        raise SetupError(
            f"{config.host} did not log the bot in as {nick}. {remedy}, and see that the nick is "
            "registered and verified." + (f" NickServ said: {said}" if said else "")
        )

    async def _wait_for_news(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_ASK_AGAIN_SECONDS):
                while (await self._read()).command not in ("MODE", "900"):
                    pass

    async def _read(self) -> IrcLine:
        line, server = await self._connection.read(), self._server
        match line.command, line.params:
            case "PING", _:
                self._connection.send_raw(f"PONG :{line.text}")
            case "NICK", [nick] if server.is_me(line.nick):
                server.nick = nick
            case "NOTICE", _ if line.nick.lower() == "nickserv":
                self._last_notice = clean(line.text)
            case "440", _:
                raise ConnectionError("its services are down")
            case "421", [_, "NICKSERV", *_]:
                raise SetupError(
                    f"{self._config.host} has no NICKSERV command. Use sasl_password in place of "
                    "nickserv_password."
                )
            case "MODE", [target, *_] if server.is_me(target):
                pass  # by the time that the session read it, a logout would be out of date
            case "302", _:
                pass  # a bouncer's answer to an earlier connection's probe
            case _:
                self._keep(line)
        return line


class NickInUse(ConnectionError):
    """The login belongs to a nick that another connection has."""
