"""The die of a random table: `1d20`, `2d6`, or one such as `d66`, whose dice are digits."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

from nightref import _dice
from nightref._base.errors import Refusal
from nightref._parsing.words import shorten

DIE = r"(?:\d{0,3}[dw](?:\d{1,6}|%|F))(?: ?[+-] ?(?:\d{0,3}d)?\d{1,6})*"
"""How a heading or a first line names a die."""

_ALONE = re.compile(DIE, re.IGNORECASE)
_DIGITS = re.compile(r"1?d(([3468])\2\2?)")
_USUAL = (4, 6, 8, 10, 12, 20, 100)


def is_die(text: str) -> bool:
    return len(text) < 40 and _ALONE.fullmatch(text) is not None


@lru_cache(256)
def spelled(typed: str) -> str:
    """A typed die in the spelling that is stored."""
    text = re.sub(r"(?<![a-z])w(?=\d)", "d", typed.lower().replace(" ", ""))
    if digits := _DIGITS.fullmatch(text):
        return f"d{digits[1]}"
    try:
        formula = _dice.Formula(re.sub(r"d00\b", "d100", text))
    except Refusal:
        formula = None
    if formula is None or formula.value is not None or not formula.fixed:
        raise Refusal(
            '"{typed}" is no die for a table, as d20, 2d6 and d66 are.', typed=shorten(typed)
        )
    return str(formula)


def has_digits(die: str) -> bool:
    return die.startswith("d")


def expression(die: str) -> str:
    """The die in the dice language."""
    if not has_digits(die):
        return die
    return "+".join(f"1d{die[1]}{scale}" for scale in ("*100", "*10", "")[1 - len(die) :])


@lru_cache(256)
def values(die: str) -> Sequence[int]:
    """All that the die can show, in order."""
    if has_digits(die):
        faces = product("12345678"[: int(die[1])], repeat=len(die) - 1)
        return [int("".join(digits)) for digits in faces]
    ends = [_dice.roll(die, end).total for end in (min, max)]
    return range(min(ends), max(ends) + 1)


def with_sides(count: int) -> str:
    return "1d(66)" if count == 66 else f"1d{count}"


def implied(ends: Sequence[int]) -> str:
    """The die for rows whose ranges have these ends. In doubt, one that shows the gap."""
    low, high = min(ends), max(ends)
    for die in ("d66", "d666", "d88", "d44"):
        if (low, high) == (values(die)[0], values(die)[-1]) and set(ends) <= set(values(die)):
            return die
    if (low, high) == (-4, 4):
        return spelled("4dF")
    # Rows from -1 to 6 are for a d6 with a modifier.
    if low <= 0 and low < high and not (high in _USUAL and 0 < -low < high):
        return f"{with_sides(high - low + 1)}{low - 1}"
    # 2 to 20 is as likely a d20 that lacks its first row.
    if (several := summed(low, high)) and (several == "2d6" or high not in _USUAL):
        return several
    return with_sides(max(high, 1))


def summed(low: int, high: int) -> str | None:
    """The usual dice whose sum runs from `low` to `high`."""
    fits = 2 <= low <= 4 and high % low == 0 and high // low in _USUAL
    return f"{low}d{high // low}" if fits else None
