"""Time zones, reminders and hidden fuses."""

import secrets
from datetime import UTC, datetime, timedelta

from nightref._base.errors import Refusal
from nightref._campaign.timers import reminder_due
from nightref._commands.context import CommandContext
from nightref._commands.registry import core_on
from nightref._game.speech import Bold, Code, Mention
from nightref._parsing.durations import format_duration
from nightref._parsing.schedules import format_repeat, format_time, next_occurrence
from nightref._parsing.signature import Text, Words
from nightref._parsing.time_advice import doubt
from nightref._parsing.time_words import in_line
from nightref._parsing.when import Appointment, Delay, mentions_range, read_when_and_text
from nightref._parsing.words import number, sentence, shorten, within
from nightref._parsing.zones import read_zone
from nightref._state.arrangements import Reminder

MAX_REMINDERS = 200
MAX_REMINDERS_EACH = 50
"""For someone who is not a GM, so that nobody can use up the table's."""
MAX_TEXT = 500

_SHORTEST_REPEAT = timedelta(minutes=1)
_LATE_SECONDS = 60
_LISTED = 25

core = core_on("time")


def own_zone(c: CommandContext) -> str:
    return c.profile.timezone or (c.game.arrangements.timezone if c.at_table else "UTC")


def moment(c: CommandContext) -> datetime:
    return datetime.fromtimestamp(c.now, UTC)


def lateness(c: CommandContext, due: float) -> str | None:
    if due >= c.services.started and c.now - due < _LATE_SECONDS:
        return None
    return f"(This is late: it was due {format_time(due, c.game.arrangements.timezone)}.)"


@core.command
def timezone(c: CommandContext, zone: Words = "") -> None:
    """Show the time zones, or as a GM set the table's.

    A GM's example: !timezone Europe/London
    """
    if zone:
        if not c.sender.is_gm:
            c.game.require_gm("set the table's time zone (for your own: !timezone me ZONE)")
        with in_line("!timezone "):
            name = c.game.arrange().timezone = read_zone(zone)
        c.voice.say(f"The table's time is now {format_time(c.now, name)}.", _if_offset(name))
        return
    if c.at_table:
        c.voice.reply(f"The table's time is {format_time(c.now, c.game.arrangements.timezone)}.")
    if c.profile.timezone:
        c.voice.reply(f"Yours is {format_time(c.now, c.profile.timezone)}.")
    else:
        c.voice.reply("Set your own with", Code("!timezone me Europe/London"))


@core.command
def timezone_me(c: CommandContext, zone: Words) -> None:
    """Set your own time zone, or with off use the table's. Example: !timezone me Asia/Tokyo"""
    with in_line("!timezone me "):
        c.profile.timezone = None if zone.lower() == "off" else read_zone(zone)
    c.save_profile()
    name = own_zone(c)
    c.voice.answer_here(f"Your time is now {format_time(c.now, name)}.", _if_offset(name))


@core.command
def remind(c: CommandContext, when_and_text: Text = "") -> None:
    """Post a reminder: in 10m, friday 19:30, every friday 7pm. A GM's in 10-20m is a hidden fuse.

    Example: !remind friday 19:30 light the candles
    """
    if not when_and_text:
        remind_list(c)
        return
    when, text = _read(c, when_and_text)
    reminder = Reminder(
        number=0, player=c.sender.player.id, text=text, due=0, calendar=False, kind="table"
    )
    if c.sender.private:
        reminder.kind = "private"
    if isinstance(when, Appointment):
        reminder.due, reminder.calendar, reminder.repeat = when.time.timestamp(), True, when.repeat
        told = _schedule(c, reminder, str(when.time.tzinfo))
    else:
        spread = int((when.longest - when.shortest).total_seconds())
        reminder.due = c.game.time + when.shortest.total_seconds() + secrets.randbelow(spread + 1)
        if spread:
            c.game.typed.keep_secret()
            c.game.require_gm("set a hidden fuse")
            reminder.kind = "fuse"
        if when.repeats and when.shortest < _SHORTEST_REPEAT:
            raise Refusal("A reminder can repeat once a minute at most.")
        reminder.every = when.shortest.total_seconds() if when.repeats else None
        told = _schedule(c, reminder, own_zone(c))
        if spread:
            told = f"in {format_duration(when.shortest)} to {format_duration(when.longest)}"
    if not text:
        raise Refusal("Say what to remind of. Example: !remind in 10m the lights fail")
    within(text, MAX_TEXT, "A reminder")
    _check_room_for_one(c)
    arranged = c.game.arrange()
    if reminder.kind == "table":
        reminder.number = arranged.reminders_set = arranged.reminders_set + 1
    else:
        # The next number that its owner can see, which tells nobody else that it exists.
        theirs = [r.number for r in arranged.reminders.values() if _may_touch(c, r)]
        reminder.number = max([arranged.reminders_set, *theirs]) + 1
    arranged.reminders[max(arranged.reminders, default=0) + 1] = reminder
    repeated = f"It will say: {sentence(text)}"
    if reminder.kind == "fuse":
        c.voice.confide(f"Fuse {reminder.number} is lit, and goes off {told}.", repeated)
    else:
        warning = doubt(when_and_text, text) if isinstance(when, Appointment) else None
        c.voice.reply(f"Reminder {reminder.number} is set: {told}.", warning, repeated)


@core.command
def remind_list(c: CommandContext) -> None:
    """List the table's reminders. In private, your own private ones and a GM's fuses too."""
    reminders = c.game.arrangements.reminders.values()
    visible = [r for r in reminders if r.kind == "table" or (c.sender.private and _may_touch(c, r))]
    visible.sort(key=lambda reminder: (reminder.kind == "fuse", reminder.number))
    for place, reminder in enumerate(visible[-_LISTED:]):
        when = "a hidden fuse" if reminder.kind == "fuse" else _schedule(c, reminder, own_zone(c))
        when += " (private)" * (reminder.kind == "private")
        heading = ["\n" * bool(place), Bold(f"{reminder.number}.")]
        c.voice.reply(*heading, f"{when}: {shorten(reminder.text, 80)}")
    if len(visible) > _LISTED:
        c.voice.reply(f"\n...and {len(visible) - _LISTED} older ones.")
    if not visible:
        c.voice.reply("No reminders. Set one:", Code("!remind in 10m the lights fail"))


@core.command
def remind_cancel(c: CommandContext, which: Words) -> None:
    """Cancel a reminder of yours by its number, or as a GM any. Example: !remind cancel 2"""
    n = number(which.lstrip("#").rstrip("."), "A reminder's number", 1)
    reminders = c.game.arrange().reminders
    found = [key for key, r in reminders.items() if r.number == n and _may_touch(c, r)]
    if not found:
        raise Refusal(f"You have no reminder {n}. See !remind list")
    # A secret one can share its number with one of the table's. Where it is asked decides.
    key = max(found, key=lambda key: (reminders[key].kind != "table") == c.sender.private)
    reminder = reminders.pop(key)
    tell = c.voice.reply if reminder.kind == "table" else c.voice.confide
    tell(f"Reminder {n} is cancelled: {sentence(shorten(reminder.text, 80))}")


def fire(c: CommandContext, key: int, due: float) -> None:
    reminders = c.game.arrange().reminders
    reminder = reminders[key]
    owner = c.on_behalf_of = c.campaign.roster[reminder.player]
    if reminder.kind == "fuse":
        c.voice.mark("fuse")
        c.voice.say(Bold(reminder.text), lateness(c, due))
    elif reminder.kind == "private":
        text = f", your reminder: {sentence(reminder.text)}"
        c.voice.tell(owner, [Mention(owner), text, lateness(c, due)])
    else:
        whose = None if c.game.is_away(owner) else ["(", Mention(owner), ")"]
        c.voice.say(Bold("Reminder"), whose, ":", sentence(reminder.text), lateness(c, due))
    if reminder.repeat:
        reminder.due = next_occurrence(reminder.repeat, max(c.now, due), due)
    elif reminder.every:
        reminder.due += reminder.every * (max(0, c.game.time - reminder.due) // reminder.every + 1)
    else:
        del reminders[key]


def _if_offset(zone: str) -> str | None:
    fixed = zone.startswith(("UTC+", "UTC-"))
    return "An offset does not follow summer time, as a city does." if fixed else None


def _read(c: CommandContext, typed: str) -> tuple[Delay | Appointment, str]:
    try:
        with in_line("!remind "):
            return read_when_and_text(typed, moment(c), own_zone(c))
    except Refusal:
        # The line to copy would repeat a fuse's text.
        if c.sender.is_gm and mentions_range(typed):
            c.game.typed.keep_secret()
        raise


def _may_touch(c: CommandContext, reminder: Reminder) -> bool:
    if reminder.kind == "fuse":
        return c.sender.is_gm
    return c.campaign.roster[reminder.player] == c.sender.player or (
        reminder.kind == "table" and c.sender.is_gm
    )


def _schedule(c: CommandContext, reminder: Reminder, zone: str) -> str:
    due = reminder_due(c.game.arrangements, reminder)
    if due is None:
        return f"{format_duration(timedelta(seconds=reminder.due - c.game.time))} after the pause"
    told = format_time(due, reminder.repeat.zone if reminder.repeat else zone)
    if reminder.every:
        return f"{told}, then every {format_duration(timedelta(seconds=reminder.every))}"
    return f"{told}, then {format_repeat(reminder.repeat)}" if reminder.repeat else told


def _check_room_for_one(c: CommandContext) -> None:
    """The GMs' reminders are counted apart from the players'."""
    owners = [
        c.campaign.roster[reminder.player] for reminder in c.game.arrangements.reminders.values()
    ]
    if sum(owner.is_gm == c.sender.is_gm for owner in owners) >= MAX_REMINDERS:
        whose = "GMs" if c.sender.is_gm else "players"
        raise Refusal(f"The {whose} can have {MAX_REMINDERS} reminders at most. See !remind cancel")
    if not c.sender.is_gm and owners.count(c.sender.player) >= MAX_REMINDERS_EACH:
        raise Refusal(
            f"A player can have {MAX_REMINDERS_EACH} reminders at most. See !remind cancel"
        )
