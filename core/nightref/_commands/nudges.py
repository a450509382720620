"""Chasing called checks, and leaving people in peace."""

import re
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from nightref._campaign.alarms import nudges_due
from nightref._commands.checks import addressed
from nightref._commands.registry import core
from nightref._commands.reminders import own_zone
from nightref._engine.turn import Turn
from nightref._errors import Refusal
from nightref._rules.character import Character
from nightref._rules.speech import Code, joined
from nightref._typed.durations import parse_duration
from nightref._typed.signature import Text
from nightref._typed.when import format_time, read_clock


@core.command
def away(t: Turn, span: Text) -> None:
    """Be neither nudged nor named for a while. End it early with !back. Example: !away 3d"""
    if span.lower() in ("off", "back"):
        back(t)
        return
    until = t._now + parse_duration(span.lower().removeprefix("for ")).total_seconds()
    t.desk.away[t.player.id] = until
    t.say(t.player, f"is away until {format_time(until, own_zone(t))}.")


@core.command
def back(t: Turn) -> None:
    """Return early from !away."""
    if t.desk.away.pop(t.player.id, 0) <= t._now:
        raise Refusal("You are not away.")
    t.say(t.player, "is back.")


@core.command
def quiet(t: Turn, hours: Text = "") -> None:
    """Set the hours, in your time zone, when a nudge must wait; or off.

    Example: !quiet 22:00-08:00
    """
    if hours.lower() == "off":
        t.profile.quiet = None
    elif hours:
        ends = re.split(r" ?- ?| to ", hours, maxsplit=1)
        if len(ends) != 2:
            raise Refusal("Give two times. Example: !quiet 22:00-08:00")
        twelve_hour = re.search("[ap]", hours.lower())
        if twelve_hour and any(re.fullmatch(r"[1-9]|1[0-2]", end) for end in ends):
            raise Refusal("That is ambiguous. Give both times am or pm, as in: !quiet 10pm-7am")
        start, end = (clock.hour * 60 + clock.minute for clock in map(read_clock, ends))
        if start == end:
            raise Refusal("Those are the same time. For whole days, use !away")
        t.profile.quiet = (start, end)
    t.save_profile()
    # A nudge that the old hours held back is weighed again.
    for nudge in t.desk.nudges.values() if t.campaign and hours else ():
        nudge.quiet_until = 0
    if t.profile.quiet is None:
        t.answer_here("You have no quiet hours. Set some:", Code("!quiet 22:00-08:00"))
    else:
        span = "-".join(f"{minutes // 60:02}:{minutes % 60:02}" for minutes in t.profile.quiet)
        t.answer_here(f"Your quiet hours are {span} {own_zone(t)}. Nudges wait until they end.")


def ring(t: Turn) -> None:
    """Nudge all who are due in one message, and report all who are overdue in another."""
    desk = t.desk
    nudged: list[Character[Any]] = []
    overdue: list[Character[Any]] = []
    for id, nudge, due in list(nudges_due(desk, t._game)):
        if due > t._now + 0.002:
            continue
        character = t.character_by_id(id)
        desk.nudges[id] = nudge
        if nudge.nudged_at is not None:
            nudge.reported = True
            overdue.append(character)
        elif until := _quiet_until(t, character):
            nudge.quiet_until = until
        else:
            nudge.nudged_at = t._game_time
            nudged.append(character)
    calls = t._game.calls
    if nudged:
        waiting = joined([addressed(t, c), ":", calls[c.id].title] for c in nudged)
        t.say("The story waits for", waiting, ". Roll with", Code("!check"))
    if overdue:
        t.tell_gms(f"In {t._campaign.name}, a nudge has not brought a roll from")
        t.tell_gms(joined([c, f"({calls[c.id].title})"] for c in overdue), ". Roll for them with")
        t.tell_gms(Code("!as NAME check"), ", or", Code("!call cancel"))


def _quiet_until(t: Turn, character: Character[Any]) -> float | None:
    profile = t.world.profile(character.player._row.person if character.player else None)
    if profile.quiet is None:
        return None
    start, end = profile.quiet
    zone = ZoneInfo(profile.timezone or t.desk.timezone)
    local = t.now.astimezone(zone)
    minutes = local.hour * 60 + local.minute
    if (minutes - start) % 1440 >= (end - start) % 1440:
        return None
    day = local.date() + timedelta(days=minutes >= end)
    ending = datetime.combine(day, time(end // 60, end % 60, fold=local.fold), zone)
    return max(ending.timestamp(), t._now + 60)
