"""The keys of a scenario's file, and all that travels with it."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator

from nightref._base.messages import File
from nightref._base.model import Model
from nightref._features.tables.formats.bundles import Packed
from nightref._files.toml import Document
from nightref._parsing.words import storable
from nightref._rules.rulebook import Rulebook

MAX_TITLE = 60
MAX_ABOUT = 2000
MAX_NOTES = 10_000

PLAYING_CARDS = "cards"


def _as_text(value: object) -> object:
    """A title may be 1984, and long text may be a list of its lines."""
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return "\n".join(value)
    return str(value) if type(value) is int else value


def _as_chat_has_it(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(map(storable, text.splitlines()))).strip()


Lines = Annotated[str, BeforeValidator(_as_text), AfterValidator(_as_chat_has_it)]
Line = Annotated[str, BeforeValidator(_as_text), AfterValidator(storable)]


class CharacterEntry(Model):
    about: Line = ""
    portrait: str = ""
    items: list[Line] = []
    conditions: list[Line] = []
    sheet: dict[str, Any] = {}
    extras: dict[str, Any] = {}


class SceneEntry(Model):
    title: Line = ""
    enter: list[Line] = []
    read: Lines = ""
    notes: Lines = ""


class HandoutEntry(Model):
    text: Lines = ""
    picture: str = ""


def _as_handout(value: object) -> object:
    return value if isinstance(value, dict | HandoutEntry) else {"text": value}


class Scenario(Model):
    scenario: Line = ""
    ruleset: Any = None
    """A name, or a whole ruleset as a table or as its file's text."""
    about: Lines = ""
    notes: Lines = ""
    house_rules: dict[str, Any] = {}
    clocks: dict[str, int] = {}
    thresholds: dict[str, Lines] = {}
    characters: dict[str, CharacterEntry] = {}
    npcs: dict[str, CharacterEntry] = {}
    foes: dict[str, CharacterEntry] = {}
    scenes: list[SceneEntry] = []
    handouts: dict[str, Annotated[HandoutEntry, BeforeValidator(_as_handout)]] = {}
    tables: dict[str, list[Lines]] = {}
    decks: dict[str, list[Lines]] = {}
    """Each is the name of a table, or `PLAYING_CARDS`, alone; or else its own rows."""

    def cast(self) -> dict[str, dict[str, CharacterEntry]]:
        return {"characters": self.characters, "npcs": self.npcs, "foes": self.foes}


class Rules(NamedTuple):
    """As `Catalog.choose` gives them."""

    key: str
    rulebook: Rulebook
    document: Document | None


@dataclass
class Package:
    """A scenario with its ruleset found, its tables checked, and its pictures' keys in place."""

    scenario: Scenario
    """Without its `ruleset` and its `tables`."""
    rules: Rules
    tables: Packed
    pictures: dict[str, File] = field(default_factory=dict)
    """By their keys. Those of a campaign stay in the store until they are needed."""
