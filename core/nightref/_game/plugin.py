"""How an author declares a ruleset or a plugin, and how the core declares a feature."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, get_args, overload

from nightref._base.model import Model
from nightref._files.toml import Document
from nightref._game.check import Check
from nightref._game.declarations import (
    HOOKS,
    RULES_KEY,
    Command,
    Declarations,
    Empty,
    Rules,
    Topic,
    Track,
)
from nightref._game.table import Table
from nightref._game.track_commands import Limit, Move, track_handler
from nightref._state.parts import ModelT, Part

HandlerT = TypeVar("HandlerT", bound=Callable[..., Any])
_CheckT = TypeVar("_CheckT", bound=Callable[..., Check])


class Plugin:
    """Commands, hooks and timers for every game, named in the group `nightref.plugins`.

    `state` is what it keeps in each campaign, and the fields of `settings` are house rules.
    `config` is the model of its section of the configuration, `[plugins.NAME]`.
    """

    _topic: Topic | None = None

    def __init__(
        self,
        name: str,
        state: type[Model] | None = None,
        settings: type[Model] | None = None,
        *,
        config: type[Model] | None = None,
    ) -> None:
        self.name = name
        """Its state is saved under this, so keep it."""
        # A slash ends the owner in the key of a part or a timer.
        key = f"plugin.{name.replace('/', '.')}"
        self._declared = Declarations(name, key, Table, state, settings, config)

    @overload
    def command(self, handler: HandlerT, /) -> HandlerT: ...

    @overload
    def command(
        self,
        /,
        *,
        name: str | None = None,
        gm: bool = False,
        secret: bool = False,
        topic: Topic | None = None,
    ) -> Callable[[HandlerT], HandlerT]: ...

    def command(
        self,
        handler: HandlerT | None = None,
        /,
        *,
        name: str | None = None,
        gm: bool = False,
        secret: bool = False,
        topic: Topic | None = None,
    ) -> HandlerT | Callable[[HandlerT], HandlerT]:
        """Make a function a command: `spend_clue` is `!spend clue`, unless `name` says otherwise.

        The signature is its grammar and the docstring its help, which may end in an `Example:`.
        `gm` keeps it for GMs. `secret` says that what is typed must never be repeated in a room.
        `topic` is where `!help` lists it: by default `play`, or `gm` if it is for GMs.
        """
        where = topic or self._topic or ("gm" if gm else "play")
        if where not in get_args(Topic):
            raise ValueError(f"No help topic is named {where}: {', '.join(get_args(Topic))}")

        def register(handler: HandlerT) -> HandlerT:
            words = (name or handler.__name__.replace("_", " ")).lower().split()
            if not 1 <= len(words) <= 2:
                raise ValueError(f"A command's name is one word or two: {' '.join(words)}")
            prepares = where == "prepare" and (gm or secret)
            command = Command(" ".join(words), handler, self._declared, gm, secret, where, prepares)
            self._declared.commands[command.name] = command
            return handler

        return register(handler) if handler else register

    def alias(self, name: str, means: str) -> None:
        """Make `!name` short for the start of a command: `alias("risk", "check risk")`."""
        self._declared.aliases[name.lower()] = means

    def timer(self, handler: HandlerT, /) -> HandlerT:
        """Let `Table.after` call a function. It gets the table, and the key if one was given.

        Timers are stored by name, so keep the function's name.
        """
        self._declared.timers[handler.__name__] = handler
        return handler

    def hook(self, handler: HandlerT, /) -> HandlerT:
        """Have a function called at the event that it is named after. The manual lists them."""
        if handler.__name__ not in HOOKS and not self._declared.is_core:
            raise ValueError(f"No hook is named {handler.__name__}: {', '.join(sorted(HOOKS))}")
        self._declared.hooks.append(handler)
        return handler

    def migration(self, step: HandlerT, /) -> HandlerT:
        """Add the next step that brings saved campaigns up to date. Never remove or reorder one.

        It changes, in place, a dict of plain JSON: `state`, `settings` and for a ruleset a list
        of `sheets`.
        """
        self._declared.migrations.append(step)
        return step


class Ruleset(Plugin):
    """A game, named in the entry-point group `nightref.rulesets`.

    `state` is what it keeps for the table, `sheet` what it keeps for each character, and the
    fields of `settings` are its house rules. `foe` names the GM's characters that can enter a
    scene, and gives the game `!monster new` and its like. `presets` is a folder of TOML files.
    `example` is what follows `!char new` in a line for new players to copy. `check_record` is the
    model of `Character.latest_check`. `scenarios` is a folder of those that ship with it.
    """

    _declared: Rules

    def __init__(
        self,
        name: str,
        state: type[Model] = Empty,
        settings: type[Model] = Empty,
        *,
        title: str = "",
        sheet: type[Model] = Empty,
        tracks: Iterable[Track] = (),
        foe: str | None = None,
        presets: Path | None = None,
        example: str = "Ida",
        foe_example: str = "Owlman",
        check_record: type[Model] = Empty,
        scenarios: Path | None = None,
    ) -> None:
        if not re.fullmatch(r"[^\W_][\w-]*", name):
            raise ValueError(f"A ruleset's name is one word, with dashes if need be: {name!r}")
        super().__init__(name)
        tracks = list(tracks)
        self._declared = Rules(
            *(name, RULES_KEY, Table, state, settings),
            title=title or name,
            sheet_model=sheet,
            check_model=check_record,
            tracks={track.name: track for track in tracks},
            limits={track.name: track.limit for track in tracks if track.limit},
            foe=foe,
            presets=presets,
            scenarios=scenarios,
            example=example,
            foe_example=foe_example,
        )

    @property
    def title(self) -> str:
        """The game's name, as people write it."""
        return self._declared.title

    @title.setter
    def title(self, title: str) -> None:
        self._declared.title = title

    def check(self, *, players_choose: Iterable[str] = ()) -> Callable[[_CheckT], _CheckT]:
        """Make a function that gives a `Check` the grammar of `!check`, `!call` and `!odds check`.

        A call's keywords are the GM's terms, except those that `players_choose`.
        """

        def register(handler: _CheckT) -> _CheckT:
            self._declared.check = Command("check", handler, self._declared)
            self._declared.players_choose = frozenset(players_choose)
            return handler

        return register

    def review(self, warnings: Callable[[Collection[str]], Iterable[str]], /) -> None:
        """For a file's ruleset: have a function give what its author should hear at loading.

        It gets the first words of the commands that every game has.
        """
        self._declared.review = warnings

    def track_command(
        self,
        track: Track,
        name: str = "",
        *,
        move: Move | None = None,
        limit: Limit | None = None,
        players: bool = False,
    ) -> None:
        """Give a track a command that shows it, and with which a GM moves it: `!ammo Sam +6`.

        `move(table, owner, amount, reason)` takes the place of a plain change, and
        `limit(table, owner)` gives the maximum to show. With `players`, they move their own too.
        """
        name, limit = name or track.name.lower(), limit or track.limit
        if limit:
            self._declared.limits[track.name] = limit
        self._declared.track_commands[track.name] = name.lower()
        self.command(name=name)(track_handler(track, name, move, limit, players=players))


class RulesFormat(ABC):
    """A way to write a ruleset as a TOML file, named in the group `nightref.formats`."""

    @property
    @abstractmethod
    def shipped(self) -> Path:
        """A folder of rulesets that come with the format.

        Lists of games read only a file's `title` and `aliases`, from above its first heading.
        """

    @abstractmethod
    def build(self, document: Document) -> Ruleset:
        """The ruleset that a file describes. Raise `document.error(...)` for a mistake."""

    def transcripts(self, document: Document) -> Iterable[str]:
        """The example games that a file holds as its own tests."""
        return ()


class Feature(Plugin):
    """A plugin of the core's. Its handlers get the `Game` itself, and it may add hooks.

    `topic` is that of its commands, unless one names its own.
    """

    def __init__(self, name: str, *, topic: Topic | None = None) -> None:
        super().__init__(name)
        self._topic = topic
        self.declared = self._declared = Declarations(name, f"core.{name}", lambda game, _: game)

    def on(self, topic: Topic) -> "Feature":
        """The same feature, for declaring commands on another topic."""
        other = copy(self)
        other._topic = topic  # noqa: SLF001
        return other

    def amend(self, **fields: Any) -> Callable[[HandlerT], HandlerT]:
        """Above `@command`: set fields of the `Command` that only the core's commands have."""

        def amended(handler: HandlerT) -> HandlerT:
            commands = self.declared.commands
            commands |= {
                n: replace(c, **fields) for n, c in commands.items() if c.handler is handler
            }
            return handler

        return amended

    def state(self, model: type[ModelT]) -> Part[ModelT]:
        self.declared.state_model = model
        assert self.declared.state
        return self.declared.state

    def per_character(self, name: str, model: type[ModelT]) -> Callable[[int], Part[ModelT]]:
        return self.declared.per_character(name, model)


@overload
def declarations_of(plugin: Ruleset) -> Rules: ...


@overload
def declarations_of(plugin: Plugin) -> Declarations: ...


def declarations_of(plugin: Plugin) -> Declarations:
    return plugin._declared  # noqa: SLF001
