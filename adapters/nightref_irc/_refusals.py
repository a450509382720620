"""The ways in which a server refuses a line, and the pauses before the next try."""

import asyncio
import re
from collections.abc import Callable, Collection
from enum import Enum, auto
from typing import NamedTuple

from nightref_irc._delivery import Destination
from nightref_irc._line import IrcLine
from nightref_irc._recent import Recent
from nightref_irc._server import Server

MAX_ADDRESSES = 1000

_LONGEST_PAUSE = 300
_LONGEST_THROTTLED_PAUSE = 15
# Numerics from 400 up that are news, or that answer another command than PRIVMSG.
_NOT_REFUSALS = re.compile(r"422|43[1235678]|50[12]|67[01]|71[0-48]|72[89]|73[0-4]|90[0-8]")
_REFUSING_NOTICE = re.compile(
    r"message\b.*\b(throttled|blocked|dropped|discarded|filtered|rejected"
    r"|not (been |be )?(sent|delivered))|(cannot|can't|unable to) (send|speak|message)",
    re.IGNORECASE,
)
_THROTTLE = re.compile(r"throttl|flood|too (fast|quickly)|rate.limit", re.IGNORECASE)
_FILTER = re.compile(
    r"\b(phrase|word|censor|filter|swear|capital|caps\b|upper.?case|similar)", re.IGNORECASE
)


class Ground(Enum):
    THROTTLE = auto()
    WORDS = auto()
    """A filter dislikes the text itself, so waiting will not help."""
    PERHAPS_BOLD = auto()
    OTHER = auto()


class ServerRefusal(NamedTuple):
    reason: str
    ground: Ground = Ground.OTHER


def read_refusal(
    line: IrcLine, server: Server, targets: Collection[str]
) -> tuple[ServerRefusal, list[str]] | None:
    """If the line refuses a message: why, and which `targets` it may have been for."""
    command, subjects = line.command, line.params[1:-1]
    if command == "NOTICE":
        from_server = not line.userhost and server.is_me(line.params[0])
        if not (from_server and _REFUSING_NOTICE.search(line.text)):
            return None
    elif command == "FAIL":
        if line.params[0].upper() not in ("PRIVMSG", "*"):
            return None
    elif (
        not command.isdigit()
        or _NOT_REFUSALS.fullmatch(command)
        or (command < "400" and command != "263")
    ):
        return None
    elif subjects and subjects[0].upper() not in ("PRIVMSG", "*"):
        named = [name for name in map(server.fold, subjects) if name in targets]
        return (_explain(line), named[:1]) if named else None
    words = [*subjects, *re.findall(r"\bto (?:user |channel )?(\S+)", line.text)]
    spellings = (server.fold(form) for word in words for form in (word, word.rstrip(".,:")))
    named = [name for name in spellings if name in targets]
    return _explain(line), named[:1] or list(targets)


def _explain(line: IrcLine) -> ServerRefusal:
    reason = line.text.lstrip("* ")
    # A channel's name in the text must not be taken for the server's own words.
    words = re.sub(r"[#&]\S+", "", reason)
    if line.command in ("263", "439", "707") or _THROTTLE.search(words):
        return ServerRefusal(reason, Ground.THROTTLE)
    if line.command in ("404", "531", "936", "FAIL") and _FILTER.search(words):
        return ServerRefusal(reason, Ground.WORDS)
    return ServerRefusal(
        reason, Ground.PERHAPS_BOLD if line.command in ("404", "408") else Ground.OTHER
    )


class _Pause(NamedTuple):
    seconds: float
    reason: str
    timer: asyncio.TimerHandle | None


class Pauses:
    """Where the server has lately refused lines, so that tries there do not use up the pace."""

    def __init__(self, wake: Callable[[Destination], None]) -> None:
        self._wake = wake
        self._latest: Recent[Destination, _Pause] = Recent(MAX_ADDRESSES)

    def begin(self, address: Destination, refusal: ServerRefusal) -> bool:
        """Each pause is twice the last. Say whether this is the first."""
        last = self._latest.get(address)
        longest = _LONGEST_THROTTLED_PAUSE if refusal.ground is Ground.THROTTLE else _LONGEST_PAUSE
        seconds = min(2 * last.seconds, longest) if last else 1
        self.clear(address)
        timer = asyncio.get_running_loop().call_later(seconds, self._end, address)
        self._latest[address] = _Pause(seconds, refusal.reason, timer)
        return last is None

    def reason(self, address: Destination) -> str | None:
        """Why the address is paused, if it is."""
        pause = self._latest.get(address)
        return pause.reason if pause and pause.timer else None

    def clear(self, address: Destination) -> None:
        if (pause := self._latest.pop(address, None)) and pause.timer:
            pause.timer.cancel()

    def _end(self, address: Destination) -> None:
        if pause := self._latest.get(address):
            self._latest[address] = _Pause(pause.seconds, pause.reason, None)
        self._wake(address)
