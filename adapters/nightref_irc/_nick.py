"""Getting the bot's own nick back while it wears another."""

import time

from nightref_irc._config import IrcConfig
from nightref_irc._line import IrcLine
from nightref_irc._output import Output


class NickKeeper:
    def __init__(self, config: IrcConfig, output: Output) -> None:
        self._config = config
        self._output = output
        self._server = output.server
        self._times_free = 0
        self._next_try = 0.0

    def check(self) -> None:
        if not self._server.is_me(self._nick):
            self._output.command(f"ISON {self._nick}")

    def on_freed(self, nick: str) -> None:
        # Someone who takes and drops the nick over and over must not use up the pace.
        now = time.monotonic()
        if self._server.fold(nick) == self._server.fold(self._nick) and now >= self._next_try:
            self._next_try = now + self._config.timeout_seconds
            self._take()

    def on_ison(self, line: IrcLine) -> None:
        if not line.text.strip():
            # Services can hold a nick that looks free, and each try costs a whole burst.
            self._times_free += 1
            if self._times_free.bit_count() == 1:
                self._take()

    @property
    def _nick(self) -> str:
        return self._server.shorten(self._config.nick)

    def _take(self) -> None:
        if not self._server.is_me(self._nick):
            self._output.urgent(f"NICK {self._nick}")
