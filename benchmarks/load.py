"""An IRC client that times a bot's answers. It shares no code with either bot."""

import asyncio
import socket
import time
from collections import deque

DEADLINE = 120


class LoadClient(asyncio.Protocol):
    """It has at most one command in flight in a channel, so a fitting line there is its answer."""

    def __init__(self, nick):
        self.nick = nick
        self._rest = b""
        self._expected = {}
        self._joins = {}
        self._latest = b""

    @classmethod
    async def connect(cls, server, nick, channels):
        loop = asyncio.get_running_loop()
        transport, self = await loop.create_connection(lambda: cls(nick), server.host, server.port)
        self._transport, self._socket = transport, transport.get_extra_info("socket")
        self._welcome = loop.create_future()
        self._send(f"NICK {nick}\r\nUSER {nick} 0 * :load")
        await asyncio.wait_for(self._welcome, DEADLINE)
        joined = self.sees_join(nick, channels)
        self._send("\r\n".join(f"JOIN {channel}" for channel in channels))
        await joined
        return self

    def close(self):
        self._transport.close()

    def sees_join(self, nick, channels):
        """Call it before they join, and await it afterwards."""
        joins = {(nick.encode(), channel.encode()): asyncio.Future() for channel in channels}
        self._joins |= joins
        return asyncio.wait_for(asyncio.gather(*joins.values()), DEADLINE)

    async def drive(self, channels, command, answer, count, *, at_once):
        """Send a command round the channels. Give each delay, and the answers a second."""
        free, delays, finished = deque(channels), [], asyncio.Future()
        unsent = count

        def ask():
            nonlocal unsent
            unsent -= 1
            channel, sent = free.popleft(), time.perf_counter()

            def answered(at):
                delays.append(at - sent)
                free.append(channel)
                if unsent:
                    ask()
                elif len(delays) == count:
                    finished.set_result(at)

            self._expected[channel.encode()] = (answer.encode(), answered)
            self._send(f"PRIVMSG {channel} :{command}")

        started = time.perf_counter()
        for _ in range(min(at_once, count)):
            ask()
        try:
            ended = await asyncio.wait_for(finished, DEADLINE)
        except TimeoutError:
            raise SystemExit(f"No answer to {command}. The last line: {self._latest!r}") from None
        return delays, count / (ended - started)

    async def everywhere(self, channels, command, answer):
        await self.drive(channels, command, answer, len(channels), at_once=len(channels))

    def data_received(self, data):
        now = time.perf_counter()
        # ngIRCd leaves Nagle's algorithm on, so a delayed ACK would add 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        *lines, self._rest = (self._rest + data).split(b"\r\n")
        for line in lines:
            source, verb, target, text = (*line.split(b" ", 3), b"", b"", b"")[:4]
            if verb == b"PRIVMSG":
                self._latest = line
                if target in self._expected and self._expected[target][0] in text:
                    self._expected.pop(target)[1](now)
            elif verb == b"JOIN":
                who = source[1:].partition(b"!")[0]
                if join := self._joins.pop((who, target.lstrip(b":")), None):
                    join.set_result(None)
            elif verb == b"001":
                self._welcome.set_result(None)
            elif source == b"PING":
                self._send(f"PONG {verb.decode()}")

    def _send(self, text):
        self._transport.write(f"{text}\r\n".encode())
