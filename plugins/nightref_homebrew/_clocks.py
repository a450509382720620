"""Progress clocks. Every game has them, and the whole table sees them."""

from nightref import Bold, Code, Refusal, Ruleset, Text, number, pick
from nightref_homebrew._names import find
from nightref_homebrew._state import Clock, Play

MAX_CLOCKS = 40
MAX_SIZE = 24
MAX_NAME = 40


def declare(rules: Ruleset) -> None:
    rules.command(clock)
    for handler in (clock_new, clock_tick, clock_remove):
        rules.command(gm=True)(handler)


def faces(t: Play) -> list[str]:
    return [f"{name} {clock.filled}/{clock.size}" for name, clock in t.state.clocks.items()]


def tick(t: Play, name: str, by: int) -> int:
    """Move a clock, say so, and give how far it went."""
    clock = t.state.clocks[name]
    old, clock.filled = clock.filled, max(0, min(clock.filled + by, clock.size))
    if clock.filled != old:
        dial = "●" * clock.filled + "○" * (clock.size - clock.filled)
        t.say(Bold(f"{name} {old}→{clock.filled}"), f"of {clock.size} {dial}.")
        if clock.filled == clock.size:
            t.say(Bold("The clock is full."))
    return clock.filled - old


def clock(t: Play) -> None:
    """Show the progress clocks."""
    if t.state.clocks:
        t.reply(Bold("Clocks:"), ", ".join(faces(t)) + ".")
    else:
        t.reply("No clock is running. A GM starts one with", Code("!clock new Alarm 4"))


def clock_new(t: Play, *name_and_size: str) -> None:
    """Start a progress clock, of 4 segments or as many as you say. Example: !clock new Alarm 6"""
    name, size = _name_and_number(name_and_size, "4")
    if not 0 < len(name) <= MAX_NAME:
        raise Refusal(f"Name it, in {MAX_NAME} characters at most. Example: !clock new Alarm 6")
    if find(name, t.state.clocks):
        raise Refusal("There is a clock of that name already.")
    if len(t.state.clocks) >= MAX_CLOCKS:
        raise Refusal(f"A table keeps {MAX_CLOCKS} clocks at most. See !clock remove")
    t.state.clocks[name] = Clock(size=number(size, "A clock's size", 1, MAX_SIZE))
    t.say("A new clock:", Bold(faces(t)[-1]), ".")


def clock_tick(t: Play, *name_and_amount: str) -> None:
    """Fill one segment of a clock, or several, or clear some with -1.

    Example: !clock tick Alarm 2
    """
    word, amount = _name_and_number(name_and_amount, "1")
    if whole := find(" ".join(name_and_amount), t.state.clocks):
        word, amount = whole, "1"
    name = _named(t, word)
    if not tick(t, name, number(amount, "The amount", -MAX_SIZE, MAX_SIZE)):
        clock = t.state.clocks[name]
        raise Refusal(f"That would change nothing: {name} is at {clock.filled}/{clock.size}.")


def clock_remove(t: Play, name: Text) -> None:
    """Put a clock away. Example: !clock remove Alarm"""
    name = _named(t, name)
    del t.state.clocks[name]
    t.say(f"The clock {name} is put away.")


def _named(t: Play, word: str) -> str:
    if not word and len(t.state.clocks) == 1:
        return next(iter(t.state.clocks))
    if not word:
        raise Refusal("Say which clock. Example: !clock tick Alarm")
    return pick(word, t.state.clocks, "clock")


def _name_and_number(words: tuple[str, ...], usual: str) -> tuple[str, str]:
    if words and words[-1].lstrip("+-").isdigit():
        return " ".join(words[:-1]), words[-1]
    return " ".join(words), usual
