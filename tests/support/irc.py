"""A person on IRC, for tests. It uses none of the bot's own code."""

import asyncio
import base64
import contextlib
import re
import time
from dataclasses import dataclass

DEADLINE = 120
"""Only a test that fails waits this long, and a busy machine may need most of it."""
_FORMATTING = re.compile(r"[\x02\x1e]")


async def until(condition, deadline=DEADLINE):
    """Wait for a function to return something true, and return that."""
    async with asyncio.timeout(deadline):
        while not (result := condition()):
            await asyncio.sleep(0.005)
    return result


@dataclass(frozen=True)
class Heard:
    raw: bytes
    nick: str
    command: str
    params: list[str]
    at: float

    @property
    def tags(self):
        head = self.raw.decode(errors="replace").partition(" ")[0]
        return dict(tag.partition("=")[::2] for tag in head[1:].split(";") if head[0] == "@")

    @property
    def text(self):
        """The last parameter, without formatting."""
        return _FORMATTING.sub("", self.params[-1]) if self.params else ""


def _parse(raw):
    rest = raw.decode(errors="replace").rstrip("\r\n")
    if rest.startswith("@"):
        rest = rest.partition(" ")[2]
    source = ""
    if rest.startswith(":"):
        source, _, rest = rest[1:].partition(" ")
    head, colon, trailing = rest.partition(" :")
    command, *params = head.split(" ") + ([trailing] if colon else [])
    return Heard(raw, source.partition("!")[0], command, params, time.monotonic())


class IrcClient:
    """`lines` holds all that it has received. Each line answers one `expect` or `hears`."""

    def __init__(self, nick, reader, writer, bot):
        self.nick = nick
        self.bot = bot
        self.lines = []
        self._unread = []
        self._arrived = asyncio.Event()
        self._writer = writer
        self._reading = asyncio.create_task(self._read(reader))

    @classmethod
    async def connect(cls, server, nick, *channels, user=None, sasl=None, tls=None, bot="nightref"):
        """`sasl` is an account and its password; `tls` is an `ssl.SSLContext`."""
        port = server.tls_port if tls else server.port
        self = cls(nick, *await asyncio.open_connection(server.host, port, ssl=tls), bot)
        if sasl:
            self.send("CAP REQ :sasl")
        self.send(f"NICK {nick}")
        self.send(f"USER {user or re.sub('[^A-Za-z0-9]', '', nick)[:9]} 0 * :a test")
        if sasl:
            self.send("AUTHENTICATE PLAIN")
            await self.expect("AUTHENTICATE")
            self.send(b"AUTHENTICATE " + base64.b64encode("\0".join(["", *sasl]).encode()))
            await self.expect("903")
            self.send("CAP END")
        await self.expect("001")
        for channel in channels:
            await self.join(channel)
        return self

    def send(self, line):
        self._writer.write((line.encode() if isinstance(line, str) else line) + b"\r\n")

    def say(self, target, text):
        """Bytes go out as they are."""
        self.send(
            f"PRIVMSG {target} :".encode() + (text.encode() if isinstance(text, str) else text)
        )

    async def expect(self, command, where=lambda line: True, deadline=DEADLINE):
        """Take the first unread line of this kind that fits, waiting for one if need be."""
        try:
            async with asyncio.timeout(deadline):
                while True:
                    for index, line in enumerate(self._unread):
                        if line.command == command and where(line):
                            return self._unread.pop(index)
                    self._arrived.clear()
                    await self._arrived.wait()
        except TimeoutError:
            latest = b"".join(line.raw for line in self.lines[-15:]).decode(errors="replace")
            raise AssertionError(f"{self.nick} got no such {command}, only:\n{latest}") from None

    async def hears(self, target, text="", deadline=DEADLINE):
        """The first unread line from the bot to a channel or nick that holds `text`."""
        line = await self.expect(
            "PRIVMSG", lambda line: self._is_for(line, target) and text in line.text, deadline
        )
        return line.text

    async def ask(self, target, text, answer=""):
        """Say something in a channel or to the bot, and return the line that holds the answer."""
        place = self.nick if target == self.bot else target
        await self.sync()
        self._unread = [line for line in self._unread if not self._is_for(line, place)]
        self.say(target, text)
        return await self.hears(place, answer)

    def heard(self, target):
        """All that the bot has said to a channel or nick."""
        return [line.text for line in self.lines if self._is_for(line, target)]

    async def sync(self):
        """Wait until the server has dealt with all that we sent."""
        self.send("PING :sync")
        await self.expect("PONG")

    async def join(self, channel, key=""):
        self.send(f"JOIN {channel} {key}".strip())
        await self.expect("366", lambda line: line.params[1].lower() == channel.lower())

    async def rename(self, nick):
        self.send(f"NICK {nick}")
        await self.expect("NICK", lambda line: (line.nick, line.text) == (self.nick, nick))
        self.nick = nick

    async def sees_bot_join(self, channel):
        await self.expect(
            "JOIN", lambda line: line.nick == self.bot and line.params[0].lower() == channel.lower()
        )

    async def nickserv(self, command):
        """REGISTER, IDENTIFY or LOGOUT, waiting until the server has it."""
        self.say("NickServ", command)
        await self.expect("901" if command == "LOGOUT" else "900")

    async def quit(self):
        self.send("QUIT")
        await asyncio.wait_for(self._reading, DEADLINE)
        self.close()

    def close(self):
        self._reading.cancel()
        self._writer.close()

    def _is_for(self, line, target):
        return (
            line.command == "PRIVMSG"
            and line.nick == self.bot
            and line.params[0].lower() == target.lower()
        )

    async def _read(self, reader):
        with contextlib.suppress(OSError):
            while raw := await reader.readline():
                line = _parse(raw)
                if line.command == "PING":
                    self.send(f"PONG :{line.text}")
                self.lines.append(line)
                self._unread.append(line)
                self._arrived.set()
