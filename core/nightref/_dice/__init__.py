"""The dice language. It knows no chat and no game, and takes every face from the die it is given.

text -> parser -> tree -> roller -> Roll -> spans
                      \\-> odds -> a worker process -> distributions

A ruleset's sum is a tree with names and tests left open (`open_reader`, `open_formula`).
"""

from nightref._dice.formula import Formula, roll
from nightref._dice.limits import MAX_DICE
from nightref._dice.odds import chances, describe_odds, percent
from nightref._dice.open_formula import OpenFormula
from nightref._dice.open_reader import read_formula
from nightref._dice.parser import parse
from nightref._dice.request import RollRequest, RollsMade
from nightref._dice.result import Roll
from nightref._dice.roller import Die
from nightref._dice.scanner import Lookup, mentions_dice
from nightref._dice.secure import secure_die

__all__ = [
    "MAX_DICE",
    "Die",
    "Formula",
    "Lookup",
    "OpenFormula",
    "Roll",
    "RollRequest",
    "RollsMade",
    "chances",
    "describe_odds",
    "mentions_dice",
    "parse",
    "percent",
    "read_formula",
    "roll",
    "secure_die",
]
