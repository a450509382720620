"""What `nightref doctor` tries: the login, each configured channel, and the need for accounts."""

import asyncio
import contextlib
import re
import time
from collections.abc import Callable

from nightref.adapter import Host, SetupError
from nightref_irc._channel_list import ChannelList, explain_refusal
from nightref_irc._config import IrcConfig
from nightref_irc._connection import Connection
from nightref_irc._line import IrcLine
from nightref_irc._login import Login
from nightref_irc._pacing import TokenBucket
from nightref_irc._services import NickInUse

_ANSWER_SECONDS = 15
_MODES_SECONDS = 25
_HARMLESS_MODES = set("+ntcCT")
_VOICE_SECONDS = 3


class Diagnosis:
    def __init__(self, config: IrcConfig, host: Host, connection: Connection) -> None:
        self._config = config
        self._host = host
        self._connection = connection
        self._login = Login(config, connection, trial=True)
        self._server = self._login.server
        self._bucket = TokenBucket(config.lines_per_second, config.burst)
        self._patience = min(config.timeout_seconds, _ANSWER_SECONDS)
        self._joined: set[str] = set()
        self._voiced: set[str] = set()
        self._modes: dict[str, str] = {}
        self._errors: dict[str, IrcLine] = {}
        self._caught_up = False
        self._has_bans: set[str] = set()
        self._bans_listed: set[str] = set()
        self._faults: list[str] = []
        self._facts: list[str] = []

    async def run(self) -> str:
        """Say what works, or raise `SetupError` with all that does not."""
        config, server = self._config, self._server
        try:
            await self._login.run()
        except NickInUse as error:
            raise SetupError(
                f"The login was not tried: {error}. If the bot is running, stop it and try again."
            ) from None
        self._bucket.spend(server.cost("WHOIS"))
        manner = "with TLS" if config.tls else "without TLS"
        self._facts.append(f"connects to {config.host}:{config.port} {manner} as {server.nick}")
        if server.bouncer:
            self._facts.append("is behind a bouncer")
        if server.account:
            self._facts.append(f"logs in to the account {server.account}")
        basis = "services account" if server.has_accounts else "nick and user@host"
        self._facts.append(f"knows players by {basis}")
        self._check_accounts()
        await self._check_channels()
        if self._faults:
            raise SetupError(" ".join(self._faults))
        return "; ".join(self._facts)

    def _check_accounts(self) -> None:
        if self._server.has_accounts:
            return
        config, host = self._config, self._host
        needs = {
            "operators": [o for o in host.operators if o.rpartition("/")[0] == host.name],
            "invites_from": [e for e in config.invites_from if e.startswith("account:")],
            "relay_bots": [e for e in config.relay_bots if e.startswith("account:")],
        }
        self._faults += [
            f"The network shows no accounts, so {min(entries)} in {key} matches nobody."
            for key, entries in needs.items()
            if entries
        ]

    async def _check_channels(self) -> None:
        channels = ChannelList(self._config, self._host, self._server)
        self._faults += [
            f"An operator made it leave {room}. Invite it back, or take that out of channels."
            for room in channels.configured
            if room in channels.left
        ]
        rooms = [room for room in channels.configured if channels.wants(room)]
        limit = re.search(r"#[^,:]*:(\d+)", self._server.features.get("CHANLIMIT", ""))
        if limit and 0 < int(limit[1]) < len(rooms):
            self._faults.append(f"The server allows only {limit[1]} channels.")
        for line in self._login.early:
            self._take_in(line)
        untroubled = [room for room in rooms if not channels.was_shut_out(room)]
        if open_rooms := await self._find_open(untroubled):
            self._facts.append(f"finds no barring mode in {', '.join(open_rooms)}")
            if hidden := [room for room in open_rooms if room not in self._bans_listed]:
                self._facts.append(f"cannot see the bans of {', '.join(hidden)} from outside")
            rooms = [room for room in rooms if room not in open_rooms]
        for batch in channels.batches([room for room in rooms if room not in self._joined]):
            await self._send(channels.join(batch))
        await self._read_until(lambda: {*self._joined, *self._errors} >= {*rooms}, self._patience)
        for room in rooms:
            if room not in self._joined:
                error = self._errors.get(room)
                numeric, reason = (error.command, error.text) if error else ("", "no answer")
                self._faults.append(f"It {explain_refusal(room, numeric, reason)}")
        if joined := [room for room in rooms if room in self._joined]:
            self._facts.append(f"joins {', '.join(joined)}")
            await self._check_modes(joined)

    async def _find_open(self, rooms: list[str]) -> list[str]:
        """The rooms that are plainly open, seen from outside. Joining would disturb a game."""
        if not await self._ask_about(rooms, "MODE {}", "MODE {} b"):
            return []
        # The answer to WHOIS comes after those to MODE, even behind a bouncer.
        self._caught_up = False
        await self._send(f"WHOIS {self._server.nick}")
        await self._read_until(lambda: self._caught_up, self._patience)
        self._errors.clear()
        return [
            room
            for room in rooms
            if room not in self._has_bans and set(self._modes.get(room, "?")) <= _HARMLESS_MODES
        ]

    async def _ask_about(self, rooms: list[str], *questions: str) -> set[str]:
        """Ask about as many rooms as the pace allows in good time, and say which."""
        deadline, asked = time.monotonic() + _MODES_SECONDS, set()
        for room in rooms:
            if time.monotonic() < deadline:
                asked.add(room)
                for question in questions:
                    await self._send(question.format(room))
        return asked

    async def _check_modes(self, rooms: list[str]) -> None:
        asked = await self._ask_about(
            [room for room in rooms if room not in self._modes], "MODE {}"
        )
        await self._read_until(lambda: asked <= self._modes.keys(), self._patience)
        # ChanServ takes a moment to give a voice.
        await self._read_until(lambda: not any(map(self._silencing_mode, rooms)), _VOICE_SECONDS)
        for room in rooms:
            if mode := self._silencing_mode(room):
                remedy = "Give it voice." if mode == "m" else "Log it in, or give it voice."
                self._faults.append(f"It may not speak in {room}, which is +{mode}. {remedy}")
        if unchecked := [room for room in rooms if room not in self._modes]:
            self._facts.append(f"had no time to see if it may speak in {', '.join(unchecked)}")

    def _silencing_mode(self, room: str) -> str | None:
        # Where +R bars those who are logged out from joining instead, the bot is not inside.
        barring = "m" if self._server.account else "mMR"
        modes = "" if room in self._voiced else self._modes.get(room, "")
        return next((mode for mode in barring if mode in modes), None)

    async def _send(self, line: str) -> None:
        await asyncio.sleep(self._bucket.wait(self._server.cost(line)))
        self._bucket.spend(self._server.cost(line))
        self._connection.send_raw(line)

    async def _read_until(self, done: Callable[[], bool], seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not done():
                    self._take_in(await self._connection.read())

    def _take_in(self, line: IrcLine) -> None:
        server = self._server
        match line.command, line.params:
            case "PING", _:
                self._connection.send_raw(f"PONG :{line.text}")
            case "JOIN", [name, *_] if server.is_me(line.nick):
                self._joined.add(server.fold(name))
            case "KICK", [name, nick, *_] if server.is_me(nick):
                self._joined.discard(server.fold(name))
                self._faults.append(f"It is kicked from {name}: {line.text}.")
            case "324", [_, name, modes, *_]:
                self._modes[server.fold(name)] = modes
            case "318", _:
                self._caught_up = True
            case "367", [_, name, *_]:
                self._has_bans.add(server.fold(name))
            case "368", [_, name, *_]:
                self._bans_listed.add(server.fold(name))
            case "353", [*_, name, entries]:
                for entry in entries.split(" "):
                    mask = entry.lstrip("".join(server.ranks))
                    if mask != entry and self._is_the_bot(mask.partition("!")[0]):
                        self._voiced.add(server.fold(name))
            case "MODE", [name, flags, *arguments]:
                for adds, mode, nick in server.mode_changes(flags, arguments):
                    if adds and mode in server.ranks.values() and self._is_the_bot(nick):
                        self._voiced.add(server.fold(name))
            case numeric, [_, name, _, *_] if numeric.isdigit() and numeric >= "400":
                self._errors.setdefault(server.fold(name), line)

    def _is_the_bot(self, nick: str) -> bool:
        """This connection, or the running bot beside it."""
        server = self._server
        return server.is_me(nick) or server.fold(nick) == server.fold(self._config.nick)
