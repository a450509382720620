"""What a ruleset, a plugin or a feature of the core has declared."""

import inspect
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

from nightref._base.model import Model
from nightref._state.parts import Part

Handler = Callable[..., Any]

RULES_KEY = "game"

Topic = Literal["start", "play", "gm", "prepare", "story", "time", "dice", "safety", "admin"]
"""The part of `!help` that has a command."""

HOOKS = {
    "edit_sheet": ("character", "values", "new"),
    "describe_sheet": ("character",),
    "sheet_numbers": ("character",),
    "sheet_items": ("character",),
    "checks": ("character",),
    "spends": ("character",),
    "lists": (),
    "gm_status": (),
    "campaign_start": (),
    "scene_start": (),
    "scene_end": (),
    "enter": ("foe",),
    "threshold": ("track", "level", "owner"),
    "falling": ("track", "level", "owner"),
    "rules_change": (),
    "revise": (),
    "void": ("character",),
    "deny": ("character",),
    "talk": ("text",),
    "initiative": ("character",),
    "turn_order": ("rolled",),
    "round_start": (),
    "random_tables": (),
    "threshold_texts": (),
}
"""The public hooks, and what each is given after the table."""


class Empty(Model):
    pass


@dataclass(frozen=True)
class Track:
    """A number that each character has, or with `shared`, that the table has.

    Where a function is accepted it is given the table, so a limit can be a house rule.
    """

    name: str
    """As it is shown."""
    _: KW_ONLY
    shared: bool = False
    """The table has one, rather than each character."""
    start: int | Callable[[Any], int] = 0
    """Where it begins."""
    minimum: int = 0
    """The lowest that it goes."""
    maximum: int | Callable[[Any], int] | None = None
    """The highest that it goes."""
    extra: Callable[[Any], int] | None = None
    """For a shared track: added to what is shown, but not kept."""
    thresholds: Iterable[int] | Callable[[Any], Iterable[int]] = ()
    """Each is announced when a command takes the track from under it to it or past it."""
    falling: Iterable[int] | Callable[[Any], Iterable[int]] = ()
    """Levels that call the hook `falling` when a command takes it down to them or past them."""
    limit: Callable[[Any, Any], int] | None = None
    """Given the table and an owner: the most to which `Table.change` raises theirs."""
    overflow: Callable[[Any, Any, int], object] | None = None
    """Given the table, the owner and what did not fit of a `Table.change`: -2 for 2 too low."""


@dataclass(frozen=True, eq=False)
class Command:
    name: str
    handler: Handler
    owner: "Declarations"
    gm: bool = False
    secret: bool = False
    topic: Topic = "play"
    prepares: bool = False
    """A private post that holds this command tells the players nothing."""
    takes_notes: bool = False
    """Its text is a GM's notes, which may hold commands for later."""

    @property
    def help(self) -> str:
        return self._documented[""]

    @property
    def example(self) -> str:
        """Empty if its docstring has none."""
        return self._documented.get("Example:", "")

    @property
    def gms_example(self) -> str:
        """For a command that does more for a GM."""
        return self._documented.get("A GM's example:", "")

    @cached_property
    def _documented(self) -> dict[str, str]:
        text = " ".join((inspect.getdoc(self.handler) or "").split())
        pieces = ["", *map(str.strip, re.split("(Example:|A GM's example:)", text))]
        return dict(zip(pieces[::2], pieces[1::2], strict=True))


@dataclass(eq=False)
class Declarations:
    name: str
    key: str
    """Begins the keys of its parts and its timers."""
    receiver: Callable[[Any, "Declarations"], object]
    """Makes its handlers' first argument from the game."""
    state_model: type[Model] | None = None
    settings_model: type[Model] | None = None
    config_model: type[Model] | None = None
    commands: dict[str, Command] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    timers: dict[str, Handler] = field(default_factory=dict)
    hooks: list[Handler] = field(default_factory=list)
    migrations: list[Callable[[dict[str, Any]], None]] = field(default_factory=list)
    for_each_character: list[Callable[[int], Part[Any]]] = field(default_factory=list)

    @property
    def is_core(self) -> bool:
        return self.key.startswith("core.")

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    @cached_property
    def state(self) -> Part[Any] | None:
        return Part(f"{self.key}/state", self.state_model) if self.state_model else None

    @cached_property
    def settings(self) -> Part[Any] | None:
        return Part(f"{self.key}/settings", self.settings_model) if self.settings_model else None

    def per_character(self, name: str, model: type[Model]) -> Callable[[int], Part[Any]]:
        """Declare a part that each character may have. Give the function that finds one's."""
        prefix = f"{self.key}/{name}/"

        @lru_cache(256)
        def part(id: int) -> Part[Any]:
            return Part(f"{prefix}{id}", model)

        self.for_each_character.append(part)
        return part

    def parts(self, characters: int = 0) -> Iterator[Part[Any]]:
        """All that it may have in a campaign with so many characters."""
        yield from filter(None, (self.state, self.settings))
        for part in self.for_each_character:
            yield from map(part, range(1, characters + 1))


@dataclass(eq=False, kw_only=True)
class Rules(Declarations):
    """A ruleset's."""

    title: str
    sheet_model: type[Model] = Empty
    check_model: type[Model] = Empty
    tracks: dict[str, Track] = field(default_factory=dict)
    limits: dict[str, Callable[[Any, Any], int]] = field(default_factory=dict)
    """By track: its maximum for one owner, where the track itself cannot say."""
    track_commands: dict[str, str] = field(default_factory=dict)
    """By track: the name of the command that moves it."""
    fingerprint: str | None = None
    """For a file: the same for all that differ only in comments, layout and house rules."""
    foe: str | None = None
    presets: Path | None = None
    scenarios: Path | None = None
    example: str = "Ida"
    foe_example: str = "Owlman"
    check: Command | None = None
    players_choose: frozenset[str] = frozenset()
    review: Callable[[Collection[str]], Iterable[str]] | None = None

    def __post_init__(self) -> None:
        self.sheet = self.per_character("sheet", self.sheet_model)
        self.latest_check = self.per_character("check", self.check_model)
        self.shared_tracks = [track for track in self.tracks.values() if track.shared]
        self.own_tracks = [track for track in self.tracks.values() if not track.shared]
