"""Warnings about a ruleset's file that loads, such as of a name that hides a command."""

from itertools import islice

from nightref._game.game import Game
from nightref._parsing.words import sentence
from nightref._rules.rulebook import Rulebook

_MOST_TOLD = 5


def warnings_of(rulebook: Rulebook) -> list[str]:
    rules = rulebook.rules
    if rules.review is None:
        return []
    others = [member for member in rulebook.members.values() if member is not rules]
    names = {name.split()[0] for member in others for name in (*member.commands, *member.aliases)}
    found = list(islice(rules.review(names), _MOST_TOLD + 1))
    return [*found[:_MOST_TOLD], *["There are more like these."] * (len(found) > _MOST_TOLD)]


def warn(g: Game, rulebook: Rulebook) -> None:
    for warning in warnings_of(rulebook):
        g.voice.confide(f"Warning: {sentence(warning)}")
