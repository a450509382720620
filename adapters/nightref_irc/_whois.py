"""Asking the server who wears a nick at this moment."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from nightref_irc._identity import User
from nightref_irc._line import Line
from nightref_irc._roster import Roster
from nightref_irc._server import Server

Answer = Callable[[User | None], None]


@dataclass(slots=True)
class _Question:
    answers: list[Answer]
    deadline: asyncio.TimerHandle
    nick: str = ""
    userhost: str = ""
    account: str | None = None


class Whois:
    def __init__(self, server: Server, roster: Roster, patience: float) -> None:
        self._server = server
        self._roster = roster
        self._patience = patience
        self._open: dict[str, _Question] = {}

    def expect(self, nick: str, answer: Answer) -> None:
        """Call `answer` the moment that a WHOIS for this nick ends. The caller sends it."""
        key = self._server.fold(nick)
        if key not in self._open:
            deadline = asyncio.get_running_loop().call_later(self._patience, self._end, key, False)
            self._open[key] = _Question([], deadline)
        self._open[key].answers.append(answer)

    def on_reply(self, line: Line) -> None:
        key = self._server.fold(line.params[1])
        if question := self._open.get(key):
            if line.command == "311":
                question.nick, question.userhost = line.params[1], "@".join(line.params[2:4])
            elif line.command == "330":
                question.account = line.params[2]
            else:
                self._end(key, True)

    def close(self) -> None:
        for question in self._open.values():
            question.deadline.cancel()

    def _end(self, key: str, complete: bool) -> None:
        question = self._open.pop(key)
        question.deadline.cancel()
        user = None
        if complete and question.nick:
            user = self._roster.described(question.nick, question.userhost, question.account)
        for answer in question.answers:
            answer(user)
