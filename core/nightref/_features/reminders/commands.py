"""Time zones, reminders and hidden fuses."""

import secrets
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Annotated, Literal

from nightref._base.errors import Refusal
from nightref._base.expectations import LAST_MOMENT, Moment, PlayerId, between
from nightref._base.model import Model
from nightref._base.sentences import Sentence
from nightref._campaign.campaign import Campaign
from nightref._campaign.timers import Timer
from nightref._engine.clock_jumps import clock_went_back, true_date
from nightref._engine.timers import lateness
from nightref._game import hooks
from nightref._game.entries import Edition
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.speech import Bold, Code, Mention
from nightref._parsing.durations import format_duration
from nightref._parsing.schedules import Repeating, format_repeat, format_time, next_occurrence
from nightref._parsing.signature import Text, Words
from nightref._parsing.time_advice import doubt
from nightref._parsing.time_words import in_line
from nightref._parsing.when import Appointment, Delay, mentions_range, read_when_and_text
from nightref._parsing.words import number, sentence, shorten, within
from nightref._parsing.zones import read_zone
from nightref._state.arrangements import ARRANGEMENTS, Arrangements
from nightref._state.patch import Json

MAX_REMINDERS = 200
MAX_REMINDERS_EACH = 50
"""The limit for each player, so that nobody can use up the table's reminders."""
MAX_TEXT = 500

_SHORTEST_REPEAT = timedelta(minutes=1)
_LISTED = 25


class Reminder(Model):
    number: int
    """The number that people cite. A secret reminder may share it with one of the table's."""
    player: PlayerId
    text: str
    due: Moment
    calendar: bool
    """Whether `due` is a real date. If not, it is on the game's clock."""
    kind: Literal["table", "private", "fuse"]
    repeat: Repeating | None = None
    every: Annotated[float, between(1, LAST_MOMENT)] | None = None
    """Seconds between repeats on the game's clock."""


class Reminders(Model):
    waiting: dict[int, Reminder] = {}
    count: int = 0
    """How many reminders the table has set, not counting secret ones."""


feature = Feature("reminders", topic="time")
REMINDERS = feature.lasting(Reminders, secret=False)


def own_zone(g: Game) -> str:
    return g.origin.profile.timezone or (g.arrangements.timezone if g.at_table else "UTC")


def moment(g: Game) -> datetime:
    return datetime.fromtimestamp(g.now, UTC)


@feature.command
def timezone(g: Game, zone: Words = "") -> None:
    """Show the time zones, or as a GM set the table's.

    A GM's example: !timezone Europe/London
    """
    if zone:
        if not g.sender.is_gm:
            g.require_gm(
                "Only a GM can set the table's time zone (for your own: !timezone me ZONE)."
            )
        with in_line("!timezone "):
            name = g.arrange().timezone = read_zone(zone)
        g.voice.say(
            "The table's time is now {time}.", _if_offset(name), time=format_time(g.now, name)
        )
        return
    if g.at_table:
        g.voice.reply(
            "The table's time is {time}.", time=format_time(g.now, g.arrangements.timezone)
        )
    if g.origin.profile.timezone:
        g.voice.reply("Yours is {time}.", time=format_time(g.now, g.origin.profile.timezone))
    else:
        g.voice.reply("Set your own with {command}", command=Code("!timezone me Europe/London"))


@feature.command(taught={"time": 10})
def timezone_me(g: Game, zone: Words) -> None:
    """Set your own time zone, or with off use the table's. Example: !timezone me Asia/Tokyo"""
    with in_line("!timezone me "):
        g.origin.profile.timezone = None if zone.lower() == "off" else read_zone(zone)
    g.services.save_profile(g.origin)
    name = own_zone(g)
    g.voice.answer_here("Your time is now {time}.", _if_offset(name), time=format_time(g.now, name))


@feature.command(taught={"time": 20})
def remind(g: Game, when_and_text: Text = "") -> None:
    """Post a reminder: in 10m, friday 19:30, every friday 7pm. A GM's in 10-20m is a hidden fuse.

    Example: !remind friday 19:30 light the candles
    """
    if not when_and_text:
        remind_list(g)
        return
    when, text = _read(g, when_and_text)
    reminder = Reminder(
        number=0, player=g.sender.player.id, text=text, due=0, calendar=False, kind="table"
    )
    if g.sender.private:
        reminder.kind = "private"
    if isinstance(when, Appointment):
        reminder.due, reminder.calendar, reminder.repeat = when.time.timestamp(), True, when.repeat
        told = _schedule(g, reminder, str(when.time.tzinfo))
    else:
        spread = int((when.longest - when.shortest).total_seconds())
        reminder.due = g.time + when.shortest.total_seconds() + secrets.randbelow(spread + 1)
        if spread:
            g.typed.keep_secret()
            g.require_gm("Only a GM can set a hidden fuse.")
            reminder.kind = "fuse"
        if when.repeats and when.shortest < _SHORTEST_REPEAT:
            raise Refusal("A reminder can repeat once a minute at most.")
        reminder.every = when.shortest.total_seconds() if when.repeats else None
        told = _schedule(g, reminder, own_zone(g))
        if spread:
            shortest, longest = format_duration(when.shortest), format_duration(when.longest)
            told = Sentence("in {shortest} to {longest}", shortest=shortest, longest=longest)
    if not text:
        raise Refusal("Say what to remind of. Example: !remind in 10m the lights fail")
    within(text, MAX_TEXT, "A reminder")
    _check_room_for_one(g)
    reminders = g.lasting.edit(REMINDERS)
    if reminder.kind == "table":
        reminder.number = reminders.count = reminders.count + 1
    else:
        # The next number that its owner can see, which tells nobody else that it exists.
        theirs = [r.number for r in reminders.waiting.values() if _may_touch(g, r)]
        reminder.number = max([reminders.count, *theirs]) + 1
    reminders.waiting[max(reminders.waiting, default=0) + 1] = reminder
    repeated = Sentence("It will say: {text}", text=sentence(text))
    if reminder.kind == "fuse":
        g.voice.confide(
            "Fuse {number} is lit, and goes off {when}.",
            repeated,
            number=reminder.number,
            when=told,
        )
    else:
        warning = doubt(when_and_text, text) if isinstance(when, Appointment) else None
        g.voice.reply(
            "Reminder {number} is set: {when}.",
            warning,
            repeated,
            number=reminder.number,
            when=told,
        )


@feature.command
def remind_list(g: Game) -> None:
    """List the table's reminders. In private, your own private ones and a GM's fuses too."""
    reminders = g.lasting.read(REMINDERS).waiting.values()
    visible = [r for r in reminders if r.kind == "table" or (g.sender.private and _may_touch(g, r))]
    visible.sort(key=lambda reminder: (reminder.kind == "fuse", reminder.number))
    for place, reminder in enumerate(visible[-_LISTED:]):
        g.voice.reply("\n" if place else None, Bold(f"{reminder.number}."), _summary(g, reminder))
    if len(visible) > _LISTED:
        older = Sentence("...and {count} older ones.", count=len(visible) - _LISTED)
        g.voice.reply(["\n", older])
    if not visible:
        g.voice.reply(
            "No reminders. Set one: {command}", command=Code("!remind in 10m the lights fail")
        )


def _summary(g: Game, reminder: Reminder) -> Sentence:
    text = shorten(reminder.text, 80)
    if reminder.kind == "fuse":
        return Sentence("a hidden fuse: {text}", text=text)
    when = _schedule(g, reminder, own_zone(g))
    if reminder.kind == "private":
        return Sentence("{when} (private): {text}", when=when, text=text)
    return Sentence("{when}: {text}", when=when, text=text)


@feature.command
def remind_cancel(g: Game, which: Words) -> None:
    """Cancel a reminder of yours by its number, or as a GM any. Example: !remind cancel 2"""
    n = number(which.lstrip("#").rstrip("."), "A reminder's number", 1)
    reminders = g.lasting.edit(REMINDERS).waiting
    found = [key for key, r in reminders.items() if r.number == n and _may_touch(g, r)]
    if not found:
        raise Refusal("You have no reminder {number}. See !remind list", number=n)
    # Of two reminders with this number, the secret one is meant in private, the other in a room.
    key = max(found, key=lambda key: (reminders[key].kind != "table") == g.sender.private)
    reminder = reminders.pop(key)
    tell = g.voice.reply if reminder.kind == "table" else g.voice.confide
    text = sentence(shorten(reminder.text, 80))
    tell(Sentence("Reminder {number} is cancelled: {text}", number=n, text=text))


def fire(g: Game, key: int, due: float) -> None:
    reminders = g.lasting.edit(REMINDERS).waiting
    reminder = reminders[key]
    owner = g.effects.on_behalf_of = g.campaign.roster[reminder.player]
    text, late = sentence(reminder.text), lateness(g, due)
    if reminder.kind == "fuse":
        g.voice.mark("fuse")
        g.voice.say(Bold(reminder.text), late)
    elif reminder.kind == "private":
        g.voice.whisper(
            owner, "{player}, your reminder: {text}", late, player=Mention(owner), text=text
        )
    elif g.is_away(owner):
        g.voice.say("**Reminder**: {text}", late, text=text)
    else:
        g.voice.say("**Reminder** ({player}): {text}", late, player=Mention(owner), text=text)
    if reminder.repeat:
        reminder.due = next_occurrence(reminder.repeat, max(g.now, due), due)
    elif reminder.every:
        reminder.due += reminder.every * (max(0, g.time - reminder.due) // reminder.every + 1)
    else:
        del reminders[key]


def _if_offset(zone: str) -> Sentence | None:
    fixed = zone.startswith(("UTC+", "UTC-"))
    return Sentence("An offset does not follow summer time, as a city does.") if fixed else None


def _read(g: Game, typed: str) -> tuple[Delay | Appointment, str]:
    try:
        with in_line("!remind "):
            return read_when_and_text(typed, moment(g), own_zone(g))
    except Refusal:
        # The line to copy would repeat a fuse's text.
        if g.sender.is_gm and mentions_range(typed):
            g.typed.keep_secret()
        raise


def _may_touch(g: Game, reminder: Reminder) -> bool:
    if reminder.kind == "fuse":
        return g.sender.is_gm
    return g.campaign.roster[reminder.player] == g.sender.player or (
        reminder.kind == "table" and g.sender.is_gm
    )


def _schedule(g: Game, reminder: Reminder, zone: str) -> Sentence | str:
    due = reminder_due(g.arrangements, reminder)
    if due is None:
        left = format_duration(timedelta(seconds=reminder.due - g.time))
        return Sentence("{duration} after the pause", duration=left)
    time = format_time(due, reminder.repeat.zone if reminder.repeat else zone)
    if reminder.every:
        every = format_duration(timedelta(seconds=reminder.every))
        return Sentence("{time}, then every {duration}", time=time, duration=every)
    if reminder.repeat:
        return Sentence("{time}, then {repeat}", time=time, repeat=format_repeat(reminder.repeat))
    return time


def _check_room_for_one(g: Game) -> None:
    """The GMs' reminders are counted apart from the players'."""
    owners = [g.roster[reminder.player] for reminder in g.lasting.read(REMINDERS).waiting.values()]
    if sum(owner.is_gm == g.sender.is_gm for owner in owners) >= MAX_REMINDERS:
        if g.sender.is_gm:
            raise Refusal(
                "The GMs can have {most} reminders at most. See !remind cancel", most=MAX_REMINDERS
            )
        raise Refusal(
            "The players can have {most} reminders at most. See !remind cancel", most=MAX_REMINDERS
        )
    if not g.sender.is_gm and owners.count(g.sender.player) >= MAX_REMINDERS_EACH:
        raise Refusal(
            "A player can have {most} reminders at most. See !remind cancel",
            most=MAX_REMINDERS_EACH,
        )


def reminder_due(arranged: Arrangements, reminder: Reminder) -> float | None:
    return reminder.due if reminder.calendar else arranged.real_time(reminder.due)


@feature.timers(REMINDERS.key)
def timers(campaign: Campaign) -> Iterator[Timer]:
    arranged = campaign.parts.read(ARRANGEMENTS)
    for key, reminder in campaign.parts.read(REMINDERS).waiting.items():
        repeats, due = bool(reminder.repeat or reminder.every), reminder_due(arranged, reminder)
        reader = reminder.player if reminder.kind == "private" else None
        if due is not None and not (repeats and arranged.timers_stopped):
            yield Timer(due, partial(fire, key=key, due=due), repeats=repeats, reader=reader)


@feature.on(clock_went_back)
def return_to_the_present(g: Game, ahead: float) -> None:
    for reminder in g.lasting.edit(REMINDERS).waiting.values():
        if reminder.repeat:
            reminder.due = true_date(reminder.repeat, reminder.due, ahead, g.now)
        elif reminder.every:
            reminder.due -= reminder.every * max(0, (reminder.due - g.time) // reminder.every)


@feature.on(hooks.forget)
def forget(campaign: Campaign, numbers: set[int]) -> None:
    reminders = campaign.parts.edit(REMINDERS)
    reminders.waiting = {key: r for key, r in reminders.waiting.items() if r.player not in numbers}


@feature.on(hooks.redact_export)
def drop_private_ones(campaign: Campaign, edition: Edition, parts: Json) -> None:
    waiting = parts.get(REMINDERS.key, {}).get("waiting", {})
    for key, reminder in list(waiting.items()):
        owner = [reminder["player"]]
        if reminder["kind"] == "private" and not edition.may_read(owner, campaign.roster):
            del waiting[key]
