"""The next game night."""

from typing import Literal

from nightref._base.errors import Frozen, Refusal
from nightref._campaign.entries import Edition
from nightref._commands.context import CommandContext
from nightref._commands.registry import core_on
from nightref._commands.reminders import lateness, moment, own_zone
from nightref._features.offers import night_offers
from nightref._game.speech import Bold, Code, joined
from nightref._parsing.schedules import format_repeat, format_time, next_occurrence
from nightref._parsing.signature import Text, Words
from nightref._parsing.time_advice import doubt
from nightref._parsing.time_words import in_line
from nightref._parsing.when import Appointment, read_when
from nightref._state.arrangements import Night
from nightref._views.recap import previously
from nightref._views.view import View

_HOUR = 3600

core = core_on("time")


@core.command
def night(c: CommandContext, when: Words = "") -> None:
    """Show the next game night, or as a GM set it.

    A GM's example: !night every friday 19:30
    """
    if not when:
        c.voice.reply(Bold("Game night:"), _times(c, _planned(c)), _answers(c, _planned(c)))
        c.voice.offer(*night_offers(c.game))
        return
    c.game.require_gm("set the game night")
    with in_line("!night "):
        read = read_when(when, moment(c), own_zone(c))
    if isinstance(read, Appointment):
        planned = Night(start=read.time.timestamp(), announced=c.now, repeat=read.repeat)
    elif read.repeats or read.shortest != read.longest:
        raise Refusal("Give a day and a time. Example: !night every friday 19:30")
    else:
        planned = Night(start=c.now + read.shortest.total_seconds(), announced=c.now)
    c.game.arrange().night = planned
    c.voice.say(Bold("Game night:"), _times(c, planned))
    c.voice.say(doubt(when) if isinstance(read, Appointment) else None, "Can you come?")
    c.voice.say(Code("!rsvp yes|no|maybe"))
    c.voice.offer(*night_offers(c.game))


@core.command(gm=True)
def night_cancel(c: CommandContext) -> None:
    """Call off the game night, and any that would follow it."""
    _planned(c)
    c.game.arrange().night = None
    c.voice.say("Game night is called off.")


@core.command(gm=True)
def night_skip(c: CommandContext) -> None:
    """Call off only the next of the regular game nights."""
    _advance(c, _planned(c))
    c.voice.say("The next game night is called off.")
    if c.game.arrangements.night:
        c.voice.say("After it:", _times(c, c.game.arrangements.night))
        c.voice.offer(*night_offers(c.game))


@core.command
def rsvp(
    c: CommandContext, answer: Literal["yes", "no", "maybe"] = "yes", remark: Text = ""
) -> None:
    """Say whether you will come to the next game night. Example: !rsvp maybe"""
    planned = _planned(c)
    meant = c.game.typed.replies_to("rsvp")
    if meant is not None and f"{planned.start:.0f}/{answer}" not in meant:
        raise Refusal("That game night is over, or was called off. For the next one, see !night")
    planned.answers[c.sender.player.id] = answer
    c.voice.say(_answers(c, planned))


def fire(c: CommandContext, due: float) -> None:
    planned = _planned(c)
    planned.announced = max(c.now, due)
    left = planned.start - planned.announced
    if left > 0:
        soon = (
            "in a day" if left > 23 * _HOUR else "in an hour" if 0.9 < left / _HOUR <= 1 else "soon"
        )
        c.voice.say(
            Bold(f"Game night {soon}:"), _times(c, planned), _answers(c, planned), lateness(c, due)
        )
        c.voice.offer(*night_offers(c.game))
        return
    c.voice.say(Bold("It is game night."), _answers(c, planned), lateness(c, planned.start))
    try:
        c.voice.say(previously(View(c.campaign, Edition(), c.now)))
    except Frozen as frozen:
        c.voice.say(str(frozen))
    _advance(c, planned)


def _advance(c: CommandContext, planned: Night) -> None:
    if planned.repeat is None:
        c.game.arrange().night = None
        return
    c.game.arrange().night = Night(
        start=next_occurrence(planned.repeat, max(c.now, planned.start), planned.start),
        announced=c.now,
        repeat=planned.repeat,
    )


def _planned(c: CommandContext) -> Night:
    planned = c.game.arrange().night
    if planned is None:
        raise Refusal("No game night is planned. A GM sets one: !night friday 19:30")
    return planned


def _times(c: CommandContext, planned: Night) -> list[object]:
    zone = planned.repeat.zone if planned.repeat else c.game.arrangements.timezone
    elsewhere: dict[str, list[object]] = {}
    for player in c.campaign.roster.everyone():
        row = c.campaign.roster.row(player.id)
        theirs = c.services.profile(row.person).timezone or c.game.arrangements.timezone
        takes_part = (
            row.seated or player.id in planned.answers or theirs != c.game.arrangements.timezone
        )
        if theirs != zone and takes_part and not c.game.is_away(player):
            elsewhere.setdefault(theirs, []).append(player)
    times: list[object] = [format_time(planned.start, zone)]
    if planned.repeat:
        times.append(f"({format_repeat(planned.repeat)})")
    for theirs, players in elsewhere.items():
        times += ["; for", joined(players), format_time(planned.start, theirs, clock_only=True)]
    return [*times, "."]


def _answers(c: CommandContext, planned: Night) -> list[object]:
    answers = {c.campaign.roster[number]: answer for number, answer in planned.answers.items()}
    parts: list[object] = []
    for answer, title in (("yes", "Coming:"), ("maybe", "Maybe:"), ("no", "Not coming:")):
        if players := [player for player, theirs in answers.items() if theirs == answer]:
            parts += [title, joined(players), "."]
    return parts
