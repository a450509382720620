"""What a campaign is waiting to do, in real time.

Timers live in the campaign's parts, so they are saved, undone and exported with it. The store
keeps only the earliest time in a column, for the scheduler to watch.
"""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from nightref._base.errors import Refusal
from nightref._rules.declarations import Handler
from nightref._rules.rulebook import Rulebook
from nightref._state.arrangements import ARRANGEMENTS
from nightref._state.parts import Parts
from nightref._state.records import TIMERS

MAX_TIMERS = 200


class Timer(NamedTuple):
    due: float
    fire: Callable[[Any], None] | None = None
    """For a feature's own timer: what to do, which is given the `Game`."""
    key: str = ""
    """For a timer that was set with `after`: its key in `TIMERS`."""
    repeats: bool = False
    """The timer may come round again, so it rests while nobody can be reached."""
    reader: int | None = None
    """The one player that it is for, if it is not for the table."""
    orphaned: bool = False
    """The timer's plugin is missing, so the timer is kept and never fired."""


def set_timer(
    parts: Parts, rulebook: Rulebook, time: float, delay: timedelta | None, timer: Handler, key: str
) -> None:
    """`time` is the present, on the game's clock. A `delay` of None cancels the timer."""
    members = rulebook.members.values()
    owner = next((m for m in members if m.timers.get(timer.__name__) is timer), None)
    if owner is None:
        raise TypeError(f"{timer.__name__} must be declared with @rules.timer")
    name, timers = f"{owner.key}/{timer.__name__}:{key}", parts.edit(TIMERS).due
    if delay is None:
        timers.pop(name, None)
    elif len(timers) >= MAX_TIMERS and name not in timers:
        raise Refusal("The game has reached its limit of {most} timers.", most=MAX_TIMERS)
    else:
        # At least a moment ahead, so that a timer that sets itself cannot hold the bot.
        timers[name] = round(time + max(delay.total_seconds(), 0.1), 3)


def stored_timers(parts: Parts, rulebook: Rulebook) -> Iterator[Timer]:
    """The timers that `set_timer` has stored, in real time."""
    arranged = parts.read(ARRANGEMENTS)
    for key, time in parts.read(TIMERS).due.items():
        if (due := arranged.real_time(time)) is not None and not arranged.timers_stopped:
            orphaned = key.partition("/")[0] not in rulebook.members
            yield Timer(due, key=key, repeats=True, orphaned=orphaned)
