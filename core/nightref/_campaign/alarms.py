"""When each of a campaign's timers is due, in real time.

Timers live in the campaign's snapshot, so they are saved, undone and exported with it. The
store keeps only the earliest time in a column, for the scheduler to watch.
"""

from collections.abc import Iterator
from typing import Any

from nightref._campaign.desk import Desk, Night, Nudge, Reminder
from nightref._campaign.game import Game

NIGHT_WARNINGS = (86_400, 3_600, 0)
"""How many seconds before a game night the table is reminded."""


def reminder_due(desk: Desk, reminder: Reminder) -> float | None:
    return reminder.due if reminder.calendar else desk.real_time(reminder.due)


def night_due(night: Night) -> float:
    times = [night.start - warning for warning in NIGHT_WARNINGS]
    return next((time for time in times if time > night.announced), night.start)


def nudges_due(desk: Desk, game: Game[Any, Any, Any]) -> Iterator[tuple[int, Nudge, float]]:
    """Each called character still to be chased, how far that has gone, and the next step's time."""
    for character, call in game.calls.items():
        record = game.characters[character]
        nudge = desk.nudges.get(character)
        if nudge is None or nudge.called_at != call.at:
            nudge = Nudge(called_at=call.at)
        if game.room.nudge_after is None or nudge.reported or record.player is None:
            continue
        since = call.at if nudge.nudged_at is None else nudge.nudged_at
        due = desk.real_time(since + game.room.nudge_after.total_seconds())
        if due is not None:
            yield character, nudge, max(due, nudge.quiet_until, desk.away.get(record.player, 0))


def earliest(desk: Desk, game: Game[Any, Any, Any] | None) -> float | None:
    times = [reminder_due(desk, reminder) for reminder in desk.reminders.values()]
    if desk.night:
        times.append(night_due(desk.night))
    if game:
        times += map(desk.real_time, game.timers.values())
        times += [due for _, _, due in nudges_due(desk, game)]
    return min((time for time in times if time is not None), default=None)
