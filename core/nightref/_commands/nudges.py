"""Chasing those who are awaited, and leaving people in peace."""

import re
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from nightref._base.errors import Refusal
from nightref._base.zones import zone_named
from nightref._campaign.timers import nudges_due
from nightref._commands.context import CommandContext
from nightref._commands.registry import core_on
from nightref._commands.reminders import moment, own_zone
from nightref._features.calls import addressed, call_part, offer_of, unless_away
from nightref._features.waits import Kind, waits
from nightref._game.cast import Character
from nightref._game.speech import BREAK, Code, joined
from nightref._parsing.schedules import format_time
from nightref._parsing.signature import Words
from nightref._parsing.time_words import Unclear, in_line, lowered
from nightref._parsing.times_of_day import read_clock
from nightref._parsing.when import read_end


class _Wording(NamedTuple):
    wanted: str
    to_player: list[object]
    to_gms: list[object]


_WORDING: dict[Kind, _Wording] = {
    "call": _Wording(
        "a roll",
        [". Roll with", Code("!check")],
        [". Roll for them with", Code("!as NAME check"), ", or", Code("!call cancel")],
    ),
    "ask": _Wording(
        "a post",
        [". Post, or", Code("!pass")],
        [". Pass for them with", Code("!as NAME pass"), ", or", Code("!ask cancel")],
    ),
    "turn": _Wording(
        "a turn",
        [". Take your turn, and end it with", Code("!next")],
        [". End it for them with", Code("!next")],
    ),
}

core = core_on("time")


@core.command
def away(c: CommandContext, span: Words) -> None:
    """Be neither nudged nor named for a while. End it early with !back. Example: !away 3d"""
    if span.lower() in ("off", "back"):
        back(c)
        return
    with in_line("!away "):
        until = read_end(span, moment(c), own_zone(c)).timestamp()
    c.game.arrange().away[c.sender.player.id] = until
    c.voice.say(c.sender.player, f"is away until {format_time(until, own_zone(c))}.")


@core.command
def back(c: CommandContext) -> None:
    """Return early from !away."""
    if c.game.arrange().away.pop(c.sender.player.id, 0) <= c.now:
        raise Refusal("You are not away.")
    c.voice.say(c.sender.player, "is back.")


@core.command
def quiet(c: CommandContext, hours: Words = "") -> None:
    """Set the hours, in your time zone, when a nudge must wait; or off.

    Example: !quiet 22:00-08:00
    """
    if hours.lower() == "off":
        c.profile.quiet = None
    elif hours:
        c.profile.quiet = _read_hours(hours)
    c.save_profile()
    # A nudge that the old hours held back is weighed again.
    for nudge in c.game.arrange().nudges.values() if c.at_table and hours else ():
        nudge.quiet_until = 0
    if c.profile.quiet is None:
        c.voice.answer_here("You have no quiet hours. Set some:", Code("!quiet 22:00-08:00"))
    else:
        span = "-".join(f"{minutes // 60:02}:{minutes % 60:02}" for minutes in c.profile.quiet)
        c.voice.answer_here(
            f"Your quiet hours are {span} {own_zone(c)}. Nudges wait until they end."
        )


def fire(c: CommandContext) -> None:
    """Nudge all who are due in one message, and report all who are overdue in another."""
    g, arranged = c.game, c.game.arrange()
    nudged: dict[Kind, list[object]] = {}
    overdue: dict[Kind, list[object]] = {}
    calls: set[int] = set()
    for wait, nudge, due in list(nudges_due(g.state)):
        if due > c.now + 0.002:
            continue
        character, title = g.cast[wait.character], wait.kind == "call" and wait.about
        arranged.nudges[wait.key] = nudge
        if nudge.nudged_at is not None:
            nudge.reported = True
            overdue.setdefault(wait.kind, []).append([character, f"({title})" if title else None])
        elif until := _quiet_until(c, character):
            nudge.quiet_until = until
        else:
            nudge.nudged_at = g.time
            named = addressed(character)
            nudged.setdefault(wait.kind, []).append([named, ":", title] if title else named)
            if wait.kind == "call":
                calls.add(g.state.read(call_part(character.id)).number)
    c.voice.offer(*map(offer_of, sorted(calls)))
    for kind, who in nudged.items():
        c.voice.new_line()
        c.voice.say("The story waits for", joined(who), _WORDING[kind].to_player)
    for kind, who in overdue.items():
        wanted, _, advice = _WORDING[kind]
        c.voice.tell_gms(BREAK, f"In {c.title}, a nudge has not brought {wanted} from")
        c.voice.tell_gms(joined(who), advice)


def report_silence(c: CommandContext) -> None:
    g = c.game
    g.arrange().silent_since = None
    silence = c.campaign.rulebook.house_rules["idle_after"].shown(g.state)
    c.voice.tell_gms(f"{c.title} has been silent for {silence}.")
    if awaited := dict.fromkeys(wait.character for wait in waits(g.state)):
        c.voice.tell_gms("It waits for", unless_away(g, list(awaited), lambda each: each), ".")
    else:
        c.voice.tell_gms("No player is awaited. To go on:", Code("!ask all What do you do?"))


def _read_hours(hours: str) -> tuple[int, int]:
    """The start and the end, in minutes after midnight."""
    low = re.sub(r"^(?:from|between) ", "", lowered(hours)).replace("24:00", "00:00")
    ends = re.split(r" ?[-~] ?| (?:to|till?|until|and) ", low, maxsplit=1)
    if len(ends) != 2:
        raise Refusal("Give two times. Example: !quiet 22:00-08:00")
    if re.search("[ap]", "".join(ends)) and any(re.fullmatch(r"[1-9]|1[0-2]", e) for e in ends):
        raise Refusal("That is ambiguous. Give both times am or pm, as in: !quiet 10pm-7am")
    try:
        start, end = (read_clock(end, bare=True) for end in ends)
    except Unclear as unclear:
        raise Unclear(unclear.cause, "!quiet 22:00-08:00") from None
    if start == end:
        raise Refusal("Those are the same time. For whole days, use !away")
    return start.hour * 60 + start.minute, end.hour * 60 + end.minute


def _quiet_until(c: CommandContext, character: Character[Any]) -> float | None:
    profile = c.services.profile(c.campaign.roster.person_of(character.player))
    if profile.quiet is None:
        return None
    start, end = profile.quiet
    zone = zone_named(profile.timezone or c.game.arrangements.timezone)
    local = moment(c).astimezone(zone)
    minutes = local.hour * 60 + local.minute
    if (minutes - start) % 1440 >= (end - start) % 1440:
        return None
    day = local.date() + timedelta(days=minutes >= end)
    ending = datetime.combine(day, time(end // 60, end % 60, fold=local.fold), zone)
    return max(ending.timestamp(), c.now + 60)
