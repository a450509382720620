"""What keeps a message from being obeyed or relayed. All of it is short-lived, and in memory."""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from nightref._game.services import Memory, Services
from nightref._parsing.words import fold

BACKLOG_MINUTES = 10
"""How many minutes' worth of commands one sender can have in backlogs, in a day."""

_MINUTE = 60
_DAY = 86_400
_TWIN_SECONDS = 30


@dataclass
class _CommandPace:
    live: deque[float] = field(default_factory=deque)
    late: deque[float] = field(default_factory=deque)
    """When the latest commands of a backlog were sent."""
    backlog: int = 0
    backlog_since: float = 0
    told: float | None = None


class RateLimit:
    """Late commands are counted at the time that they were sent, so a backlog is no flood.

    That time is another server's word, so it is taken for only so many, and never if it is ahead.
    """

    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        self._paces: dict[Hashable, _CommandPace] = {}

    def has_room(self, sender: Hashable, now: float, sent: float | None) -> bool:
        pace = self._paces.get(sender)
        return pace is None or len(self._minute(pace, now, sent)[0]) < self.per_minute

    def admits(self, sender: Hashable, now: float, sent: float | None) -> bool:
        """Count a command, if there is room for it."""
        if not self.per_minute:
            return True
        pace = self._paces.get(sender) or self._paces.setdefault(sender, _CommandPace())
        times, time = self._minute(pace, now, sent)
        if has_room := len(times) < self.per_minute:
            times.append(time)
            if times is pace.late:
                pace.backlog_since = pace.backlog_since if pace.backlog else now
                pace.backlog += 1
        return has_room

    def should_tell(self, sender: Hashable, now: float) -> bool:
        """True for the first refusal of a flood, which ends after a minute without one."""
        pace = self._paces[sender]
        first = pace.told is None or now - pace.told >= _MINUTE
        pace.told = now
        return first

    def prune(self, now: float) -> None:
        self._paces = {
            sender: pace
            for sender, pace in self._paces.items()
            if (pace.live and now - pace.live[-1] < 2 * _MINUTE)
            or (pace.backlog and now - pace.backlog_since < _DAY)
        }

    def _minute(
        self, pace: _CommandPace, now: float, sent: float | None
    ) -> tuple[deque[float], float]:
        """The commands that a new one is counted with, and its own time."""
        times, time = pace.live, now
        if sent and sent <= now - _MINUTE:
            if now - pace.backlog_since >= _DAY:
                pace.backlog = 0
            if pace.backlog < BACKLOG_MINUTES * self.per_minute:
                times, time = pace.late, sent
        while times and abs(time - times[0]) >= _MINUTE:
            times.popleft()
        return times, time


class CommandLimit(RateLimit, Memory):
    survives_rollback = False

    def __init__(self, services: Services) -> None:
        super().__init__(services.commands_per_minute)


class _RecentLine(NamedTuple):
    time: float
    room: int
    campaign: int | None
    name: str
    text: str
    relayed: bool


class Echoes(Memory):
    """Knows a bridge's copy of a command, and our own relayed talk coming back."""

    survives_rollback = False

    def __init__(self, services: Services) -> None:
        self._commands: dict[str, list[_RecentLine]] = {}
        self._swept = 0.0
        self._relayed: deque[tuple[float, int, str]] = deque(maxlen=500)

    def is_twin(
        self, now: float, room: int, campaign: int | None, name: str, text: str, relayed: bool
    ) -> bool:
        """Whether the same command came a moment ago in another room, one copy through a bridge."""
        if now - self._swept > _TWIN_SECONDS:
            self._swept = now
            self._commands = {
                key: said
                for key, said in self._commands.items()
                if now - said[-1].time < _TWIN_SECONDS
            }
        key, name = f"{not relayed} {text}", fold(name)
        for earlier in self._commands.get(key, ()):
            same_table = campaign is not None and campaign == earlier.campaign
            same_name = name.startswith(earlier.name) or earlier.name.startswith(name)
            recent = now - earlier.time < _TWIN_SECONDS and earlier.room != room
            # Bridges rewrite names, so at one table a late copy needs only the same words.
            if recent and (same_name or (same_table and relayed)):
                self._commands[key].remove(earlier)
                if not self._commands[key]:
                    del self._commands[key]
                return True
        said = self._commands.setdefault(f"{relayed} {text}", [])
        said.append(_RecentLine(now, room, campaign, name, text, relayed))
        del said[:-100]
        return False

    def note_relayed(self, now: float, campaign: int, line: str) -> None:
        # The line's start is enough, and survives being split or cut on the way.
        self._relayed.append((now, campaign, line[:80]))

    def is_own_relay(self, now: float, campaign: int | None, text: str) -> bool:
        while self._relayed and now - self._relayed[0][0] > 5 * _MINUTE:
            self._relayed.popleft()
        for _, where, line in self._relayed:
            if where == campaign and line in text:
                return True
        return False
