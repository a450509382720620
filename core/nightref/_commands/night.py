"""The next game night."""

from typing import Literal

from nightref._campaign.desk import Night
from nightref._campaign.entries import Edition
from nightref._commands.registry import core
from nightref._commands.reminders import lateness, own_zone
from nightref._engine.turn import Turn
from nightref._errors import Frozen, Refusal
from nightref._record.recap import previously
from nightref._record.view import View
from nightref._rules.speech import Bold, Code, joined
from nightref._typed.signature import Text
from nightref._typed.when import Appointment, format_repeat, format_time, next_occurrence, read_when
from nightref._typed.words import shorten

_HOUR = 3600


@core.command
def night(t: Turn, when: Text = "") -> None:
    """Show the next game night, or as a GM set it. Example: !night every friday 19:30"""
    if not when:
        t.reply(Bold("Game night:"), _times(t, _planned(t)), _answers(t, _planned(t)))
        return
    t.require_gm("set the game night")
    read, rest = read_when(when, t.now, own_zone(t))
    if rest:
        raise Refusal(f'I did not expect "{shorten(rest)}". Example: !night friday 19:30')
    if isinstance(read, Appointment):
        planned = Night(start=read.time.timestamp(), announced=t._now, repeat=read.repeat)
    elif read.repeats or read.shortest != read.longest:
        raise Refusal("Give a day and a time. Example: !night every friday 19:30")
    else:
        planned = Night(start=t._now + read.shortest.total_seconds(), announced=t._now)
    t.desk.night = planned
    t.say(Bold("Game night:"), _times(t, planned), "Can you come?", Code("!rsvp yes|no|maybe"))


@core.command(gm=True)
def night_cancel(t: Turn) -> None:
    """Call off the game night, and any that would follow it."""
    _planned(t)
    t.desk.night = None
    t.say("Game night is called off.")


@core.command(gm=True)
def night_skip(t: Turn) -> None:
    """Call off only the next of the regular game nights."""
    _advance(t, _planned(t))
    t.say("The next game night is called off.")
    if t.desk.night:
        t.say("After it:", _times(t, t.desk.night))


@core.command
def rsvp(t: Turn, answer: Literal["yes", "no", "maybe"] = "yes", remark: Text = "") -> None:
    """Say whether you will come to the next game night. Example: !rsvp maybe"""
    planned = _planned(t)
    planned.answers[t.player.id] = answer
    t.say(_answers(t, planned))


def ring(t: Turn, due: float) -> None:
    planned = _planned(t)
    planned.announced = max(t._now, due)
    left = planned.start - planned.announced
    if left > 0:
        soon = (
            "in a day" if left > 23 * _HOUR else "in an hour" if 0.9 < left / _HOUR <= 1 else "soon"
        )
        t.say(
            Bold(f"Game night {soon}:"), _times(t, planned), _answers(t, planned), lateness(t, due)
        )
        return
    t.say(Bold("It is game night."), _answers(t, planned), lateness(t, planned.start))
    try:
        t.say(previously(View(t._campaign, Edition(), t._now)))
    except Frozen as frozen:
        t.say(str(frozen))
    _advance(t, planned)


def _advance(t: Turn, planned: Night) -> None:
    if planned.repeat is None:
        t.desk.night = None
        return
    t.desk.night = Night(
        start=next_occurrence(planned.repeat, max(t._now, planned.start), planned.start),
        announced=t._now,
        repeat=planned.repeat,
    )


def _planned(t: Turn) -> Night:
    if t.desk.night is None:
        raise Refusal("No game night is planned. A GM sets one: !night friday 19:30")
    return t.desk.night


def _times(t: Turn, planned: Night) -> list[object]:
    zone = planned.repeat.zone if planned.repeat else t.desk.timezone
    elsewhere: dict[str, list[object]] = {}
    for player in t._campaign.roster.everyone():
        theirs = t.world.profile(player._row.person).timezone or t.desk.timezone
        takes_part = player._row.seated or player.id in planned.answers or theirs != t.desk.timezone
        if theirs != zone and takes_part and not t.is_away(player):
            elsewhere.setdefault(theirs, []).append(player)
    times: list[object] = [format_time(planned.start, zone)]
    if planned.repeat:
        times.append(f"({format_repeat(planned.repeat)})")
    for theirs, players in elsewhere.items():
        times += ["; for", joined(players), format_time(planned.start, theirs, clock_only=True)]
    return [*times, "."]


def _answers(t: Turn, planned: Night) -> list[object]:
    answers = {t.player_by_id(number): answer for number, answer in planned.answers.items()}
    parts: list[object] = []
    for answer, title in (("yes", "Coming:"), ("maybe", "Maybe:"), ("no", "Not coming:")):
        if players := [player for player, theirs in answers.items() if theirs == answer]:
            parts += [title, joined(players), "."]
    return parts
