"""Asking the server who wears a nick at this moment."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from nightref_irc._identity import User
from nightref_irc._line import IrcLine
from nightref_irc._members import Members
from nightref_irc._output import Output
from nightref_irc._pacing import Priority

MAX_BACKGROUND = 100

Answer = Callable[[User | None], None]


@dataclass(slots=True)
class _AskedWhois:
    deadline: asyncio.TimerHandle
    answers: list[Answer] = field(default_factory=list)
    nick: str = ""
    userhost: str = ""
    account: str | None = None


class Whois:
    def __init__(self, output: Output, members: Members, timeout: float) -> None:
        self._output = output
        self._server = output.server
        self._members = members
        self._timeout = timeout
        self._open: dict[str, _AskedWhois] = {}
        self._background: set[User] = set()

    def ask_now(self, nick: str, answer: Answer | None = None) -> None:
        """Call `answer` the moment that the server has described this nick."""
        key = self._server.fold(nick)
        if key not in self._open:
            deadline = asyncio.get_running_loop().call_later(self._timeout, self._end, key, False)
            self._open[key] = _AskedWhois(deadline)
            self._output.write(f"WHOIS {nick}")
        if answer:
            self._open[key].answers.append(answer)

    def ask_later(self, user: User) -> None:
        """Learn a member's account when the pace allows, unless too many wait already."""
        checked_at = user.checked_at

        def job() -> None:
            self._background.remove(user)
            if user.rooms and user.checked_at <= checked_at:
                self.ask_now(user.nick)

        if user not in self._background and len(self._background) < MAX_BACKGROUND:
            self._background.add(user)
            self._output.schedule(job, "whois", Priority.BACKGROUND)

    def take_in(self, line: IrcLine) -> bool:
        """Read a numeric, and say whether it was part of an answer."""
        key = self._server.fold(line.params[1])
        if not (question := self._open.get(key)):
            return False
        if line.command == "318":
            self._end(key, True)
        elif line.command == "311":
            question.nick, question.userhost = line.params[1], "@".join(line.params[2:4])
        elif line.command == "330":
            question.account = line.params[2]
        elif line.command == "307" and self._server.accounts_are_nicks:
            question.account = line.params[1]
        return bool(question.nick)

    def close(self) -> None:
        for question in self._open.values():
            question.deadline.cancel()

    def _end(self, key: str, complete: bool) -> None:
        question = self._open.pop(key)
        question.deadline.cancel()
        user = None
        if complete and question.nick:
            user = self._members.described(question.nick, question.userhost, question.account)
        for answer in question.answers:
            answer(user)
