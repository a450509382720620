"""The topics of `!help`, and which of a topic's commands its lesson teaches."""

from collections.abc import Iterable
from typing import NamedTuple

from nightref._rules.declarations import Command, Topic

MAX_STEPS = 10
_WITHOUT_AN_ORDER = 6


class Lesson(NamedTuple):
    about: str
    opening: str
    steps: tuple[str, ...] = ()
    """The commands to teach, in order. `*` is the game's own, and `foe` its word for a foe."""


LESSONS: dict[Topic, Lesson] = {
    "start": Lesson(
        "a first game",
        "Whoever starts one is its GM. Take a ready evening, or begin your own.",
        (
            *("scenario start", "char take", "scene next"),
            *("rulesets", "campaign new", "char new", "scene start", "call", "check"),
        ),
    ),
    "play": Lesson(
        "your character",
        "Say what you do in plain words. When the GM calls for a check, roll it.",
        ("char new", "check", "sheet", "status", "*"),
    ),
    "gm": Lesson(
        "running an evening",
        "Tell the story in plain words, and send me what is secret in private.",
        ("scene start", "call", "foe new", "foe enter", "*", "whisper", "undo", "scene end"),
    ),
    "prepare": Lesson(
        "scenes, foes and house rules",
        "For the GM, before the evening. Send me what is secret in private.",
        (
            *("char offer", "foe new", "npc new", "scene plan", "handout new", "table new", "*"),
            *("rules set", "rules preset", "scenario save"),
        ),
    ),
    "story": Lesson(
        "playing by post",
        "For a game that is written, a post at a time.",
        ("ask", "pass", "owed", "story on", "say", "whisper gm", "catchup", "find"),
    ),
    "time": Lesson(
        "reminders and game nights",
        "Times are in the table's zone, unless you set your own.",
        ("timezone me", "remind", "night", "away"),
    ),
    "dice": Lesson(
        "rolls and odds",
        "A roll needs no campaign, and words after the dice are its label.",
        ("roll", "again", "odds", "macro", "gmroll"),
    ),
    "safety": Lesson(
        "stopping the game",
        "Anyone can use these. Sent to me in private, they name nobody.",
        ("line", "veil", "x", "resume"),
    ),
    "admin": Lesson(
        "running the bot",
        "For operators, in private.",
        (
            *("admin status", "admin campaigns", "admin end", "admin delete", "admin leave"),
            *("admin block", "admin unblock"),
        ),
    ),
}


def steps_of(topic: Topic, commands: Iterable[Command], foe: str | None) -> list[Command]:
    """At most `MAX_STEPS`, however many commands there are."""
    named = {command.name: command for command in commands}
    members = [command for command in named.values() if command.topic == topic]
    order = [step.replace("foe ", f"{foe or 'npc'} ") for step in LESSONS[topic].steps]
    if not order:
        return members[:_WITHOUT_AN_ORDER]
    # One of a family, such as `!spend clue`, is left to the help for its first word.
    heads = {_head(command) for command in named.values() if command.owner.is_core}
    # A GM needs the game's first track, such as `!hp`, though players use it too.
    shared = [c for c in named.values() if c.gms_example and not c.owner.is_core]
    own = shared[:1] if topic == "gm" else []
    for command in members:
        if _head(command) not in heads:
            heads.add(_head(command))
            own.append(command)
    room = MAX_STEPS - sum(name in named for name in order)
    steps: list[Command] = []
    for name in order:
        steps += own[:room] if name == "*" else [named[name]] if name in named else []
    return list(dict.fromkeys(steps))


def _head(command: Command) -> str:
    return command.name.partition(" ")[0]
