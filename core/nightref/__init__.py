"""The public API for rulesets and plugins.

These names, `nightref.adapter` and `nightref.testing` are kept working from release to release.
Everything else is private.
"""

from nightref._campaign.roster import Player
from nightref._dice import Formula, Roll, chances, percent
from nightref._errors import Refusal
from nightref._files.toml import Document
from nightref._model import Model
from nightref._rules.catalog import RulesFormat
from nightref._rules.character import Character, Fact
from nightref._rules.check import Check
from nightref._rules.commands import Plugin
from nightref._rules.ruleset import Ruleset
from nightref._rules.speech import Bold, Code
from nightref._rules.table import Scene, Table
from nightref._rules.tracks import Change, Track
from nightref._typed.signature import Text
from nightref._typed.words import fold, number, pick

__all__ = [
    "Bold",
    "Change",
    "Character",
    "Check",
    "Code",
    "Document",
    "Fact",
    "Formula",
    "Model",
    "Player",
    "Plugin",
    "Refusal",
    "Roll",
    "RulesFormat",
    "Ruleset",
    "Scene",
    "Table",
    "Text",
    "Track",
    "chances",
    "fold",
    "number",
    "percent",
    "pick",
]
