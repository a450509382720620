"""Bringing repeats back to the true date, after the machine's clock has run ahead and returned."""

from contextlib import suppress

from nightref._game.game import Game
from nightref._parsing.schedules import Repeat, format_time, next_occurrence
from nightref._rules.hooks import BotHook
from nightref._state import positions
from nightref._state.arrangements import ARRANGEMENTS
from nightref._state.records import TIMERS
from nightref._store import Store
from nightref._store.database import load

SMALLEST_JUMP = 86_400
"""Seconds. After a smaller jump, timers are only that much late."""


@BotHook
def clock_went_back(g: Game, ahead: float) -> None:
    """A timer has fired at the time `ahead`, which is still to come. Bring your repeats back."""


def true_date(repeat: Repeat, due: float, ahead: float, now: float) -> float:
    """When a repeat is next due. A first date that was set far ahead on purpose stays."""
    starts_later = due > next_occurrence(repeat, ahead, due)
    return due if starts_later else next_occurrence(repeat, now, due)


def campaigns_ahead(store: Store, now: float) -> list[int]:
    """The campaigns in which a timer has fired at a time that is still to come."""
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

    g.arrange().fired_at, jump = g.now, fired_at - g.now
    g.services.catalog.call(clock_went_back, g, fired_at)
    timers = g.campaign.parts.edit(TIMERS).due
    timers |= {name: round(due - jump, 3) for name, due in timers.items() if due - jump > g.time}
    g.voice.tell_gms(
        "My clock has gone back from {time}. In {campaign}, all that repeats goes on from today."
        " A single reminder or game night that came too early must be set again.",
        time=format_time(fired_at, g.arrangements.timezone),
        campaign=g.campaign.name,
    )
    return True
