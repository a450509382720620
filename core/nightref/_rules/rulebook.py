"""All that a campaign plays by: its ruleset, the core's features and the installed plugins."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nightref._parsing.settings import choices, shown
from nightref._rules.declarations import Declarations, Handler, Rules
from nightref._rules.menu import Menu, menu_of
from nightref._state.parts import Part, Parts
from nightref._state.records import ROOM

HOUSE_RULES = "house_rules"
"""A table in a ruleset's file that is the core's: the settings that a room had when it saved it."""


@dataclass(frozen=True)
class HouseRule:
    part: Part[Any]
    field: str

    @property
    def meaning(self) -> str:
        return " ".join((self.part.model.model_fields[self.field].description or "").split())

    @property
    def default(self) -> str:
        return shown(self.part.model(), self.field)

    @property
    def choices(self) -> tuple[str, ...]:
        return choices(self.part.model, self.field)

    def shown(self, state: Parts) -> str:
        """Its value, as it would be typed."""
        return shown(state.read(self.part), self.field)


class Rulebook:
    examples_in: Callable[[Any], Iterable[str]]
    """Only for one that was built from a file: finds the transcripts in that `Document`."""

    def __init__(
        self, rules: Rules, features: Sequence[Declarations], plugins: Sequence[Declarations]
    ) -> None:
        self.rules = rules
        self._features, self._plugins = features, plugins
        self._of_the_game = [made for f in features if f.for_game and (made := f.for_game(rules))]
        everyone = rules, *self._of_the_game, *features, *plugins
        self.members = {member.key: member for member in everyone}
        self.listeners: dict[object, list[tuple[Declarations, Handler]]] = {}
        """By their hooks."""
        for member in self.members.values():
            for hook, listener in member.listeners:
                self.listeners.setdefault(hook, []).append((member, listener))

    def without(self, plugin: Declarations) -> "Rulebook":
        return Rulebook(self.rules, self._features, [p for p in self._plugins if p is not plugin])

    @cached_property
    def menu(self) -> Menu:
        return menu_of(self._features, [self.rules, *self._of_the_game, *self._plugins])

    @cached_property
    def house_rules(self) -> dict[str, HouseRule]:
        """By their keys. A plugin's is `PLUGIN_KEY` if the plain key is taken."""
        found: dict[str, HouseRule] = {}
        for member in self.members.values():
            for field in member.settings.model.model_fields if member.settings else ():
                assert member.settings
                taken = field in found or (
                    member is not self.rules and field in ROOM.model.model_fields
                )
                key = f"{member.name}_{field}" if taken else field
                found[key] = HouseRule(member.settings, field)
        return found | {k: HouseRule(ROOM, k) for k in ROOM.model.model_fields if k not in found}
