"""Bringing repeats back to the true date, after the machine's clock has run ahead and returned."""

from contextlib import suppress

from nightref._game.game import Game
from nightref._parsing.schedules import Repeat, format_time, next_occurrence
from nightref._state import positions
from nightref._state.arrangements import ARRANGEMENTS, Night
from nightref._state.records import TIMERS
from nightref._store import Store
from nightref._store.database import load

SMALLEST_JUMP = 86_400
"""Seconds. After a smaller jump, timers are only that much late."""


def campaigns_ahead(store: Store, now: float) -> list[int]:
    """Those in which a timer has fired at a time that is still to come."""
    limit = now + SMALLEST_JUMP
    rows = store.campaigns.part_of_those_due_after(limit, ARRANGEMENTS.key)
    ahead = []
    for campaign, text in rows:
        # One campaign's damaged part must not cost another campaign its message.
        with suppress(ValueError):
            if load(text).get("fired_at", 0) > limit:
                ahead.append(campaign)
    return ahead


def return_to_the_present(g: Game) -> bool:
    """Say whether the campaign was ahead."""
    fired_at = g.arrangements.fired_at
    if fired_at <= g.now + SMALLEST_JUMP:
        return False
    # Before the campaign began, it is today's clock that is wrong.
    first = g.store.journal.get(g.campaign.id, positions.after(0, public=True))
    if first and g.now < first.time:
        return False

    def true_date(repeat: Repeat, due: float) -> float:
        starts_later = due > next_occurrence(repeat, fired_at, due)
        return due if starts_later else next_occurrence(repeat, g.now, due)

    arranged, jump = g.arrange(), fired_at - g.now
    arranged.fired_at = g.now
    for reminder in arranged.reminders.values():
        if reminder.repeat:
            reminder.due = true_date(reminder.repeat, reminder.due)
        elif reminder.every:
            reminder.due -= reminder.every * max(0, (reminder.due - g.time) // reminder.every)
    if (night := arranged.night) and night.repeat:
        start = true_date(night.repeat, night.start)
        answers = night.answers if start == night.start else {}
        arranged.night = Night(start=start, announced=g.now, repeat=night.repeat, answers=answers)
    timers = g.campaign.parts.edit(TIMERS).due
    timers |= {name: round(due - jump, 3) for name, due in timers.items() if due - jump > g.time}
    g.voice.tell_gms(
        f"My clock has gone back from {format_time(fired_at, arranged.timezone)}. In"
        f" {g.campaign.name}, all that repeats goes on from today. A single reminder or game night"
        " that came too early must be set again."
    )
    return True
