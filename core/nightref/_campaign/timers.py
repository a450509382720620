"""What a campaign is waiting to do, in real time.

Timers live in the campaign's parts, so they are saved, undone and exported with it. The store
keeps only the earliest time in a column, for the scheduler to watch.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from nightref._rules.rulebook import Rulebook
from nightref._state.arrangements import ARRANGEMENTS
from nightref._state.parts import Parts
from nightref._state.records import TIMERS


class Timer(NamedTuple):
    due: float
    fire: Callable[[Any], None] | None = None
    """For a feature's own: what to do, which is given the `Game`."""
    key: str = ""
    """For one that was set with `after`: its key in `TIMERS`."""
    repeats: bool = False
    """It may come round again, so it rests while nobody can be reached."""
    reader: int | None = None
    """The one player that it is for, if it is not for the table."""
    orphaned: bool = False
    """Its plugin is missing. It is kept, and never fired."""


def set_timers(parts: Parts, rulebook: Rulebook) -> Iterator[Timer]:
    """Those that were set with `after`."""
    arranged = parts.read(ARRANGEMENTS)
    for key, time in parts.read(TIMERS).due.items():
        if (due := arranged.real_time(time)) is not None and not arranged.timers_stopped:
            orphaned = key.partition("/")[0] not in rulebook.members
            yield Timer(due, key=key, repeats=True, orphaned=orphaned)
