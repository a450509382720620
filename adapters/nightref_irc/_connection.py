"""One socket to the server: the `irc` package's connection, with its sharp edges covered.

Only this module uses the package, or overrides its private methods. Import it only to connect,
since the package takes a while to load.
"""

import asyncio
import contextlib
import logging
import socket
import ssl
from collections import deque
from collections.abc import Callable

from irc.client import InvalidCharacters, MessageTooLong
from irc.client_aio import AioConnection, AioReactor
from irc.connection import AioFactory

from nightref_irc._config import IrcConfig
from nightref_irc._line import IrcLine, decode, parse

log = logging.getLogger(__package__)

_MAX_INCOMING_BYTES = 16 * 1024


class Connection(AioConnection):  # type: ignore[misc]
    """Lines in and out. None is logged, because they hold passwords and secrets."""

    def __init__(self, config: IrcConfig) -> None:
        self._loop = asyncio.get_running_loop()
        super().__init__(AioReactor(on_connect=self._greet, loop=self._loop))
        self._config = config
        self._partial = b""
        self._outgoing: list[bytes] = []
        self._backlog: deque[IrcLine] = deque()
        self._handle: Callable[[IrcLine], None] = self._backlog.append
        self._changed = asyncio.Event()
        self.transport: asyncio.Transport | None = None
        self.closed = asyncio.Event()
        self.close_reason = "the server closed the connection"
        self.heard_at = self._loop.time()

    async def open(self, tls: ssl.SSLContext | None) -> None:
        config = self._config
        await self.connect(
            config.host,
            config.port,
            config.nick,
            username=config.username,
            ircname=config.realname,
            connect_factory=AioFactory(ssl=tls),
        )

    def _greet(self, *_: object) -> None:
        self.send_raw("CAP LS 302")
        if self._config.password:
            self.send_raw(f"PASS :{self._config.password.get_secret_value()}")

    async def read(self) -> IrcLine:
        """The next line, for as long as nobody listens."""
        while not self._backlog:
            if self.closed.is_set():
                raise ConnectionError(self.close_reason)
            self._changed.clear()
            await self._changed.wait()
        return self._backlog.popleft()

    def listen(self, handle: Callable[[IrcLine], None], early: list[IrcLine]) -> None:
        """Pass every line to `handle`, starting with `early` and those that were not yet read."""
        self._handle = handle
        for line in [*early, *self._backlog]:
            self._dispatch(line)
        self._backlog.clear()

    def process_data(self, new_data: bytes) -> None:
        self.heard_at = self._loop.time()
        *lines, self._partial = (self._partial + new_data).split(b"\n")
        for raw in lines:
            self._dispatch(parse(decode(raw.rstrip(b"\r"))))
        self._changed.set()
        if not self._outgoing:
            self._acknowledge()
        if len(self._partial) > _MAX_INCOMING_BYTES:
            self.abort("the server sent a line without an end")

    def _dispatch(self, line: IrcLine) -> None:
        if line.command == "ERROR":
            self.close_reason = line.text
        try:
            self._handle(line)
        except Exception:
            log.exception("Skipped a %.20r line from %s", line.command, self._config.host)

    def send_raw(self, string: str) -> None:
        """Send a line. The lines of one pass of the event loop share a packet."""
        data = self._prep_message(string)
        if not self._outgoing:
            self._loop.call_soon(self._flush)
        self._outgoing.append(data)

    def _prep_message(self, string: str) -> bytes:
        if "\r" in string or "\n" in string or "\0" in string:
            raise InvalidCharacters("A line may not hold CR, LF or NUL")
        data = string.encode(errors="replace") + b"\r\n"
        # Tags have a limit of their own, far above what is put in them.
        if len(data.partition(b" ")[2] if data.startswith(b"@") else data) > 512:
            raise MessageTooLong("A line may not pass 512 bytes")
        return data

    def _flush(self) -> None:
        if self.transport and not self.transport.is_closing():
            self.transport.write(b"".join(self._outgoing))
        self._outgoing.clear()

    def _acknowledge(self) -> None:
        """ngIRCd holds its next line until TCP acknowledges the last, which can take 40 ms."""
        if self.transport and (quick := getattr(socket, "TCP_QUICKACK", None)):
            with contextlib.suppress(OSError, AttributeError):
                self.transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, quick, 1)

    def disconnect(self, message: str = "") -> None:
        """The package calls this when the socket has closed."""
        self.connected = False
        self.closed.set()
        self._changed.set()

    def abort(self, reason: str) -> None:
        """Close at once. Lines that have come but have not been handled are dropped."""
        self.close_reason = reason
        self._handle = lambda _: None
        if self.transport:
            self.transport.abort()
        self.disconnect()

    async def leave(self) -> None:
        """Quit, and give the server a moment to pass on our last lines."""
        try:
            if self.connected:
                self._handle = lambda _: None
                self.send_raw("QUIT :Good night")
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(1):
                        await self.closed.wait()
        finally:
            self.abort(self.close_reason)
