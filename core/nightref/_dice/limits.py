"""The limits of the language, each with the words that name it."""

from fractions import Fraction
from typing import TypeVar

from nightref._base.errors import Refusal
from nightref._base.sentences import Sentence

MAX_DICE = 1_000
MAX_SIDES = 1_000_000
MAX_REPEATS = 20
MAX_DEPTH = 20
MAX_LISTED = 20
"""Dice or faces that a short form writes out one by one, as `{4d6+3d8}k4` does."""
MAX_LENGTH = 500
MAX_DIGITS = 15
"""So that any total survives JSON, whose readers keep numbers in doubles."""
MAX_ODDS = 6
MAX_COMBINATIONS = 10_000
"""Combinations of faces, where odds need more of a roll than its total."""
ODDS_SECONDS = 2
ODDS_MEMORY = 512 * 2**20
"""The address space of a process that works out odds."""
ODDS_IDLE_SECONDS = 1800
"""How long such a process waits for another question."""

TOO_MANY_DICE = Sentence(
    "The limit is {most:,} dice a command, rerolls and explosions included", most=MAX_DICE
)
BAD_SIDES = Sentence("A die has 1 to {most:,} sides", most=MAX_SIDES)
BAD_REPEATS = Sentence("A command makes 1 to {most} repeats or separate rolls", most=MAX_REPEATS)
TOO_DEEP = Sentence("Brackets go at most {most} deep", most=MAX_DEPTH)
TOO_BIG = Sentence(
    "The limit is {most} digits a number, at each step of the arithmetic", most=MAX_DIGITS
)
NOT_PRIVATE = (
    Sentence("This roll would not be private"),
    Sentence("try !gmroll 4d6, or put # before a label"),
)
TOO_LARGE = Sentence(
    "That is too large to work out exactly within the limit of {seconds} seconds."
    " Try fewer dice or fewer sides, such as 20d6k10.",
    seconds=ODDS_SECONDS,
)

_CEILING = 10**MAX_DIGITS
_FLOOR = -_CEILING
_N = TypeVar("_N", bound=int | Fraction)


def bounded(number: _N) -> _N:
    """The number, unless it has too many digits."""
    if _FLOOR < number < _CEILING and number.denominator < _CEILING:
        return number
    raise Refusal("{limit}.", limit=TOO_BIG)
