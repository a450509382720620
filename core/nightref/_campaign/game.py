"""The part of a campaign that `!undo` takes back. These models are the stored format."""

import re
from datetime import timedelta
from typing import Annotated, Generic, TypeVar

from pydantic import AfterValidator

from nightref._model import Model
from nightref._store.rooms import DEFAULT_PREFIX

StateT = TypeVar("StateT", bound=Model)
SettingsT = TypeVar("SettingsT", bound=Model)
SheetT = TypeVar("SheetT", bound=Model)

PLAYER_KIND = "player"


def _usable_prefix(prefix: str) -> str:
    # `>` and backticks quote, `[` starts an inline roll, and clients keep `/` for themselves.
    if not re.fullmatch(r"""[^\w\s>`\[/"']{1,3}""", prefix):
        raise ValueError("it must be 1 to 3 signs, such as ! . ? or $, but no quotes or > [ /")
    return prefix


class RoomRules(Model):
    """The house rules that every game has."""

    prefix: Annotated[str, AfterValidator(_usable_prefix)] = DEFAULT_PREFIX
    """What a command starts with."""
    inline_rolls: bool = True
    """Whether [[1d6]] in ordinary talk is rolled."""
    nudge_after: timedelta | None = timedelta(hours=24)
    """How long a called check waits before its player is nudged, and as long again for the GM."""


class CharacterRecord(Model, Generic[SheetT]):
    name: str
    kind: str
    player: int | None = None
    sheet: SheetT
    tracks: dict[str, int] = {}
    known: bool = True
    """The table has heard the name."""
    checked: bool = False
    out: bool = False
    retired: bool = False
    """Kept, because the journal and the ruleset's state may still name it."""


class SceneRecord(Model):
    title: str
    started: float


class Call(Model):
    """A check that the GM asked of one character."""

    terms: str
    title: str
    at: float


class Request(Model):
    """A command that waits for the GM, who has it run again by approving."""

    player: int
    character: int | None
    command: str
    text: str
    summary: str
    this_scene: bool


class Game(Model, Generic[StateT, SettingsT, SheetT]):
    """Times in here are on the game's clock, which stands still during a pause."""

    version: int
    """Of the ruleset's state. It stays first, so that it can be read without parsing."""
    ruleset: str
    source: str | None = None
    """The digest of the campaign's own copy of the rules, if they are a file."""
    state: StateT
    settings: SettingsT
    room: RoomRules
    characters: dict[int, CharacterRecord[SheetT]] = {}
    playing: dict[int, int] = {}
    """Each player's current character."""
    present: list[int] = []
    """The GM's characters in the scene, in the order that they entered."""
    tracks: dict[str, int] = {}
    scene: SceneRecord | None = None
    scenes: int = 0
    checks: int = 0
    calls: dict[int, Call] = {}
    requests: list[Request] = []
    timers: dict[str, float] = {}
    """When each is due, by `name:key`."""
