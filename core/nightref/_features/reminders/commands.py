"""Time zones, reminders and hidden fuses."""

import secrets
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Annotated, Literal

from nightref._base.errors import Refusal
from nightref._base.expectations import LAST_MOMENT, Moment, PlayerId, between
from nightref._base.model import Model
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
"""For someone who is not a GM, so that nobody can use up the table's."""
MAX_TEXT = 500

_SHORTEST_REPEAT = timedelta(minutes=1)
_LISTED = 25


class Reminder(Model):
    number: int
    """As people cite it. A secret one takes none from the table, so two may have the same."""
    player: PlayerId
    text: str
    due: Moment
    calendar: bool
    """If not, `due` is on the game's clock."""
    kind: Literal["table", "private", "fuse"]
    repeat: Repeating | None = None
    every: Annotated[float, between(1, LAST_MOMENT)] | None = None
    """Seconds between repeats on the game's clock."""


class Reminders(Model):
    waiting: dict[int, Reminder] = {}
    count: int = 0
    """How many the table has set, not counting secret ones."""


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
            g.require_gm("set the table's time zone (for your own: !timezone me ZONE)")
        with in_line("!timezone "):
            name = g.arrange().timezone = read_zone(zone)
        g.voice.say(f"The table's time is now {format_time(g.now, name)}.", _if_offset(name))
        return
    if g.at_table:
        g.voice.reply(f"The table's time is {format_time(g.now, g.arrangements.timezone)}.")
    if g.origin.profile.timezone:
        g.voice.reply(f"Yours is {format_time(g.now, g.origin.profile.timezone)}.")
    else:
        g.voice.reply("Set your own with", Code("!timezone me Europe/London"))


@feature.command(taught={"time": 10})
def timezone_me(g: Game, zone: Words) -> None:
    """Set your own time zone, or with off use the table's. Example: !timezone me Asia/Tokyo"""
    with in_line("!timezone me "):
        g.origin.profile.timezone = None if zone.lower() == "off" else read_zone(zone)
    g.services.save_profile(g.origin)
    name = own_zone(g)
    g.voice.answer_here(f"Your time is now {format_time(g.now, name)}.", _if_offset(name))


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
            g.require_gm("set a hidden fuse")
            reminder.kind = "fuse"
        if when.repeats and when.shortest < _SHORTEST_REPEAT:
            raise Refusal("A reminder can repeat once a minute at most.")
        reminder.every = when.shortest.total_seconds() if when.repeats else None
        told = _schedule(g, reminder, own_zone(g))
        if spread:
            told = f"in {format_duration(when.shortest)} to {format_duration(when.longest)}"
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
    repeated = f"It will say: {sentence(text)}"
    if reminder.kind == "fuse":
        g.voice.confide(f"Fuse {reminder.number} is lit, and goes off {told}.", repeated)
    else:
        warning = doubt(when_and_text, text) if isinstance(when, Appointment) else None
        g.voice.reply(f"Reminder {reminder.number} is set: {told}.", warning, repeated)


@feature.command
def remind_list(g: Game) -> None:
    """List the table's reminders. In private, your own private ones and a GM's fuses too."""
    reminders = g.lasting.read(REMINDERS).waiting.values()
    visible = [r for r in reminders if r.kind == "table" or (g.sender.private and _may_touch(g, r))]
    visible.sort(key=lambda reminder: (reminder.kind == "fuse", reminder.number))
    for place, reminder in enumerate(visible[-_LISTED:]):
        when = "a hidden fuse" if reminder.kind == "fuse" else _schedule(g, reminder, own_zone(g))
        when += " (private)" * (reminder.kind == "private")
        heading = ["\n" * bool(place), Bold(f"{reminder.number}.")]
        g.voice.reply(*heading, f"{when}: {shorten(reminder.text, 80)}")
    if len(visible) > _LISTED:
        g.voice.reply(f"\n...and {len(visible) - _LISTED} older ones.")
    if not visible:
        g.voice.reply("No reminders. Set one:", Code("!remind in 10m the lights fail"))


@feature.command
def remind_cancel(g: Game, which: Words) -> None:
    """Cancel a reminder of yours by its number, or as a GM any. Example: !remind cancel 2"""
    n = number(which.lstrip("#").rstrip("."), "A reminder's number", 1)
    reminders = g.lasting.edit(REMINDERS).waiting
    found = [key for key, r in reminders.items() if r.number == n and _may_touch(g, r)]
    if not found:
        raise Refusal(f"You have no reminder {n}. See !remind list")
    # A secret one can share its number with one of the table's. Where it is asked decides.
    key = max(found, key=lambda key: (reminders[key].kind != "table") == g.sender.private)
    reminder = reminders.pop(key)
    tell = g.voice.reply if reminder.kind == "table" else g.voice.confide
    tell(f"Reminder {n} is cancelled: {sentence(shorten(reminder.text, 80))}")


def fire(g: Game, key: int, due: float) -> None:
    reminders = g.lasting.edit(REMINDERS).waiting
    reminder = reminders[key]
    owner = g.effects.on_behalf_of = g.campaign.roster[reminder.player]
    if reminder.kind == "fuse":
        g.voice.mark("fuse")
        g.voice.say(Bold(reminder.text), lateness(g, due))
    elif reminder.kind == "private":
        text = f", your reminder: {sentence(reminder.text)}"
        g.voice.tell(owner, [Mention(owner), text, lateness(g, due)])
    else:
        whose = None if g.is_away(owner) else ["(", Mention(owner), ")"]
        g.voice.say(Bold("Reminder"), whose, ":", sentence(reminder.text), lateness(g, due))
    if reminder.repeat:
        reminder.due = next_occurrence(reminder.repeat, max(g.now, due), due)
    elif reminder.every:
        reminder.due += reminder.every * (max(0, g.time - reminder.due) // reminder.every + 1)
    else:
        del reminders[key]


def _if_offset(zone: str) -> str | None:
    fixed = zone.startswith(("UTC+", "UTC-"))
    return "An offset does not follow summer time, as a city does." if fixed else None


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


def _schedule(g: Game, reminder: Reminder, zone: str) -> str:
    due = reminder_due(g.arrangements, reminder)
    if due is None:
        return f"{format_duration(timedelta(seconds=reminder.due - g.time))} after the pause"
    told = format_time(due, reminder.repeat.zone if reminder.repeat else zone)
    if reminder.every:
        return f"{told}, then every {format_duration(timedelta(seconds=reminder.every))}"
    return f"{told}, then {format_repeat(reminder.repeat)}" if reminder.repeat else told


def _check_room_for_one(g: Game) -> None:
    """The GMs' reminders are counted apart from the players'."""
    owners = [g.roster[reminder.player] for reminder in g.lasting.read(REMINDERS).waiting.values()]
    if sum(owner.is_gm == g.sender.is_gm for owner in owners) >= MAX_REMINDERS:
        whose = "GMs" if g.sender.is_gm else "players"
        raise Refusal(f"The {whose} can have {MAX_REMINDERS} reminders at most. See !remind cancel")
    if not g.sender.is_gm and owners.count(g.sender.player) >= MAX_REMINDERS_EACH:
        raise Refusal(
            f"A player can have {MAX_REMINDERS_EACH} reminders at most. See !remind cancel"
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
