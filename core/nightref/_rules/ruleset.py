"""A game's rules, as its author declares them."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from nightref._campaign.game import Game
from nightref._errors import Refusal
from nightref._model import Model
from nightref._rules.check import Check
from nightref._rules.commands import Command, HandlerT, Plugin
from nightref._rules.tracks import Track

_CheckT = TypeVar("_CheckT", bound=Callable[..., Check])

HOOKS = frozenset(
    {
        *("edit_sheet", "describe_sheet", "sheet_numbers"),
        *("campaign_start", "scene_start", "scene_end", "enter", "threshold"),
        *("rules_change", "revise", "deny", "lists"),
    }
)


class _Empty(Model):
    pass


class Ruleset(Plugin):
    """A game, named in the entry-point group `nightref.rulesets`.

    `state` is what it keeps for the table, `sheet` what it keeps for each character, and the
    fields of `settings` are its house rules. `foe` names the GM's characters that can enter a
    scene, and gives the game `!monster new` and its like. `presets` is a folder of TOML files.
    `example` is what follows `!char new` in a line for new players to copy.
    """

    def __init__(
        self,
        name: str,
        state: type[Model] = _Empty,
        settings: type[Model] = _Empty,
        *,
        title: str = "",
        sheet: type[Model] = _Empty,
        tracks: Iterable[Track] = (),
        foe: str | None = None,
        presets: Path | None = None,
        example: str = "Ida",
        foe_example: str = "Owlman",
    ) -> None:
        if not re.fullmatch(r"[^\W_][\w-]*", name):
            raise ValueError(f"A ruleset's name is one word, with dashes if need be: {name!r}")
        super().__init__(name)
        self.title = title or name
        self._state, self._settings, self._sheet = state, settings, sheet
        self._tracks = {track.name: track for track in tracks}
        self._foe = foe
        self._presets = presets
        self._example = example
        self._foe_example = foe_example
        self._timers: dict[str, Callable[..., None]] = {}
        self._hooks: dict[str, Callable[..., Any]] = {}
        self._migrations: list[Callable[[dict[str, Any]], None]] = []
        self._check: Command | None = None
        self._players_choices: frozenset[str] = frozenset()

    def timer(self, handler: HandlerT, /) -> HandlerT:
        """Let `Table.after` call a function. It gets the table, and the key if one was given.

        Timers are stored by name, so keep the function's name.
        """
        self._timers[handler.__name__] = handler
        return handler

    def hook(self, handler: HandlerT, /) -> HandlerT:
        """Have a function called at the event that it is named after. The manual lists them."""
        if handler.__name__ not in HOOKS:
            raise ValueError(f"No hook is named {handler.__name__}: {', '.join(sorted(HOOKS))}")
        self._hooks[handler.__name__] = handler
        return handler

    def check(self, *, players_choose: Iterable[str] = ()) -> Callable[[_CheckT], _CheckT]:
        """Make a function that gives a `Check` the grammar of `!check`, `!call` and `!odds check`.

        A call's keywords are the GM's terms, except those that `players_choose`.
        """

        def register(handler: _CheckT) -> _CheckT:
            self._check = Command("check", handler)
            self._players_choices = frozenset(players_choose)
            return handler

        return register

    def migration(self, step: HandlerT, /) -> HandlerT:
        """Add the next step that brings saved campaigns up to date. Never remove or reorder one.

        It changes, in place, a dict of plain JSON: `state`, `settings` and a list of `sheets`.
        """
        self._migrations.append(step)
        return step

    @property
    def _version(self) -> int:
        return len(self._migrations) + 1

    @cached_property
    def _game_model(self) -> type[Game[Any, Any, Any]]:
        return Game[self._state, self._settings, self._sheet]  # type: ignore[name-defined]

    def _migrate(self, game: dict[str, Any]) -> dict[str, Any]:
        if game["version"] > self._version:
            raise Refusal(f"It was saved by a newer version of the ruleset {self.name}.")
        records = game["characters"].values()
        data = {key: game[key] for key in ("state", "settings")}
        data["sheets"] = [record["sheet"] for record in records]
        for step in self._migrations[int(game["version"]) - 1 :]:
            step(data)
        for record, sheet in zip(records, data.pop("sheets"), strict=True):
            record["sheet"] = sheet
        return game | data | {"version": self._version}
