"""The public API for rulesets and plugins.

These names, `nightref.adapter`, `nightref.pages` and `nightref.testing` are kept working from
release to release. Everything else is private.
"""

from nightref._base.errors import Refusal
from nightref._base.expectations import CharacterId
from nightref._base.model import Model
from nightref._dice import Formula, Roll, chances, percent
from nightref._features.clocks import Clocks
from nightref._features.conditions import Conditions
from nightref._features.decks import Card, Decks
from nightref._features.items import Items
from nightref._features.table_rolls import TableResult, read_table, roll_on
from nightref._files.toml import Document
from nightref._game.cast import Character
from nightref._game.check import Check
from nightref._game.declarations import Track
from nightref._game.players import Player
from nightref._game.plugin import Plugin, Ruleset, RulesFormat
from nightref._game.sheets import Fact
from nightref._game.speech import Bold, Code, Prose, Verdict
from nightref._game.table import Scene, Table
from nightref._game.tracks import Change
from nightref._parsing.signature import LongText, Text, Words
from nightref._parsing.words import fold, number, pick
from nightref._tables.model import RandomTable

__all__ = [
    "Bold",
    "Card",
    "Change",
    "Character",
    "CharacterId",
    "Check",
    "Clocks",
    "Code",
    "Conditions",
    "Decks",
    "Document",
    "Fact",
    "Formula",
    "Items",
    "LongText",
    "Model",
    "Player",
    "Plugin",
    "Prose",
    "RandomTable",
    "Refusal",
    "Roll",
    "RulesFormat",
    "Ruleset",
    "Scene",
    "Table",
    "TableResult",
    "Text",
    "Track",
    "Verdict",
    "Words",
    "chances",
    "fold",
    "number",
    "percent",
    "pick",
    "read_table",
    "roll_on",
]
