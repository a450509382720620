"""The keys of a ruleset's file. Campaigns keep their files, so no key may change its meaning."""

import unicodedata
from datetime import timedelta
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from nightref import Model
from nightref_homebrew._formulas import Condition, Sum

LARGEST = 1_000_000
MAX_TEXT = 400


def one_line(text: str) -> str:
    """Without line breaks, or the codes that would colour or reverse it."""
    kept = [c for c in " ".join(text.split()) if unicodedata.category(c) != "Cc"]
    return "".join(c for c in kept if not ("\u202a" <= c <= "\u202e" or "\u2066" <= c <= "\u2069"))


def _whole(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it must be a whole number")
    return value


def _worded(value: object) -> object:
    return str(value) if type(value) is int and abs(value) <= LARGEST else value


Number = Annotated[int, Field(ge=-LARGEST, le=LARGEST), BeforeValidator(_whole)]
Words = Annotated[
    str, Field(max_length=MAX_TEXT), BeforeValidator(_worded), AfterValidator(one_line)
]
Title = Annotated[str, Field(min_length=1, max_length=60), AfterValidator(one_line)]


class _Entry(Model):
    """A table of keys, which a bare value may stand for."""

    short_for: ClassVar[str] = ""

    @model_validator(mode="before")
    @classmethod
    def _spelled_out(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return value
        if not cls.short_for:
            raise ValueError("it must be a table of keys and values")
        return {cls.short_for: value}


class Stat(_Entry):
    short_for = "default"

    default: Number | None = None
    min: Number = -LARGEST
    max: Number = LARGEST
    opposed_by: str = ""

    def fit(self, value: int | None) -> int:
        """The value that counts, for one that is out of range or was never given."""
        given = (self.default or 0) if value is None else value
        return max(self.min, min(given, self.max))


class Setting(_Entry):
    short_for = "default"

    default: Any
    min: Number = -LARGEST
    max: Number = LARGEST
    help: Words = ""


class Effect(_Entry):
    """What anything in a file can make happen."""

    short_for = "say"

    when: Condition | None = None
    say: Words = ""
    change: dict[str, Sum] = {}
    change_opponent: dict[str, Sum] = {}
    tick: dict[str, Sum] = {}
    roll_on: str = ""


class TrackRule(_Entry):
    short_for = "start"

    shared: bool = False
    command: str = ""
    start: Sum | None = None
    min: Number = 0
    max: Sum | None = None
    personal: bool = False
    fills: bool = False
    out_below: Sum | None = None
    out_above: Sum | None = None
    scene_end: Sum | None = None
    thresholds: dict[str, Effect] = {}

    @property
    def resets(self) -> bool:
        return self.scene_end is not None and self.scene_end.text.lower() == "reset"


class Band(Effect):
    low: Number | None = Field(None, alias="from")
    high: Number | None = Field(None, alias="to")
    succeeds: bool | None = None


class CheckRule(_Entry):
    help: Words = ""
    roll: Sum
    roll_if: dict[str, Sum] = {}
    stats: Annotated[int, Field(ge=1, le=3)] = 1
    flags: list[str] = []
    numbers: dict[str, Stat] = {}
    target: Sum | None = None
    under: bool = False
    vs_number: Sum | None = None
    vs_character: Sum | None = None
    bands: dict[str, Band] = {}
    triggers: dict[str, Effect] = {}

    @cached_property
    def other_rolls(self) -> list[tuple[Condition, Sum]]:
        return [(Condition(" ".join(text.split())), roll) for text, roll in self.roll_if.items()]

    @cached_property
    def names(self) -> set[str]:
        """Those that decide its dice and its target. Ask only once the file is checked."""
        sums = [self.roll, self.target, self.vs_number, self.vs_character]
        parts = [*filter(None, sums), *(part for pair in self.other_rolls for part in pair)]
        return {name for part in parts for name in part.names}

    @property
    def takes_stat(self) -> bool:
        return "stat" in self.names


class Spend(Effect):
    help: Words = ""
    cost: dict[str, Sum] = {}
    gm: bool = False
    reroll: bool = False
    keep: list[Number] = []
    bonus: Number = 0
    once: bool = False

    @property
    def amends(self) -> bool:
        """It acts on the spender's latest check."""
        return self.reroll or bool(self.bonus)


class Post(Effect):
    after: timedelta | None = None
    every: timedelta | None = None
    during: Literal["scene", "campaign"] = "scene"


class Order(_Entry):
    roll: Sum
    lowest_first: bool = False


class File(Model):
    name: Title
    title: Title | None = None
    example: Words = ""
    notes: list[str] = []
    stats: dict[str, Stat] = {}
    settings: dict[str, Setting] = {}
    tracks: dict[str, TrackRule] = {}
    checks: dict[str, CheckRule] = {}
    spends: dict[str, Spend] = {}
    clocks: dict[str, Annotated[int, Field(ge=1, le=24)]] = {}
    order: Order | None = None
    tables: dict[str, list[Words]] = {}
    posts: dict[str, Post] = {}
    examples: dict[str, str] = {}
