"""Reads what follows a group of dice: rerolls, explosions, keeping and counting."""

import re
from collections.abc import Callable

from nightref._dice.limits import bounded
from nightref._dice.scanner import LETTER, Scanner
from nightref._dice.tree import Condition, Conditions, Dice, Modifiers, meets

_WORD = "k[hl]?|d[hls]?|p[hl]|r[ro]?|cs|[veft]"
_BANG = "!!|!p(?![hl])|!"
_JOINED = re.compile(rf"({_BANG}|(?:{_WORD})(?!{LETTER})|[kd][hl](?=(?:{_WORD})[0-9<>=]|x[0-9]))")
# After a space, a letter with no number is the start of a label.
SPACED = re.compile(
    rf" ({_BANG}|(?:{_WORD})(?= ?[0-9<>=≤≥]|\()|[kd][hl](?!{LETTER}))",
)
_NUMBER = re.compile(r"[0-9]+")
_SPACED_NUMBER = re.compile(r" [0-9]++(?!d[0-9%f])")  # `2d20kh 2d6` is two rolls, not `kh2`
_NEGATIVE = re.compile(r" ?-[0-9]+")
_SELECTIONS = {"k": "kh", "d": "dl", "v": "dl", "pl": "dl", "ph": "dh"}
_SELECTIONS |= {kind: kind for kind in ("kh", "kl", "dh", "dl")}
_FIELDS = {
    "r": "reroll",
    "rr": "reroll",
    "ro": "reroll_once",
    "cs": "successes",
    "t": "successes",
    "ds": "doubles",
    "f": "failures",
}


class ModifierReader:
    """Reads the modifiers of one group. `bracketed` reads a number in brackets, as in `k(cool)`."""

    def __init__(self, scanner: Scanner, dice: Dice, bracketed: Callable[[], int]) -> None:
        self._scanner = scanner
        self._dice = dice
        self._bracketed = bracketed
        self._conditions: dict[str, Conditions] = {}
        self._selections: list[tuple[str, int]] = []
        self._explosion = ""

    def read(self) -> Modifiers | None:
        scanner = self._scanner
        start = scanner.place
        while found := scanner.take(_JOINED) or scanner.take(SPACED):
            word = found[1]
            if word in _SELECTIONS:
                self._select(word, found.start())
            elif word in _FIELDS:
                self._apply(word, found.start())
            else:
                self._explode(word, found.start())
        if scanner.place == start:
            return None
        modifiers = Modifiers(
            explosion=self._explosion, selections=tuple(self._selections), **self._conditions
        )
        if self._always(modifiers.reroll):
            raise scanner.refusal("Every face rerolls, so it would never end", "try 2d6r1", start)
        if self._always(modifiers.explode):
            raise scanner.refusal("Every face explodes, so it would never end", "try 2d6!", start)
        if (modifiers.doubles or modifiers.failures) and not modifiers.successes:
            raise scanner.refusal("f and ds need successes to count", "try 5d10t7f1", start)
        return modifiers

    def _select(self, word: str, place: int) -> None:
        scanner = self._scanner
        number = self._number()
        if number is None and word in ("d", "v"):
            raise scanner.refusal("Say how many dice to drop", "try 4d6d1", place)
        number = 1 if number is None else number
        if number < 0:
            raise scanner.refusal("I cannot keep or drop fewer than 0 dice", "try 4d6k3", place)
        if word in ("d", "v") and scanner.text[place] == " " and number >= self._dice.size:
            raise scanner.refusal(
                "Put ; between rolls, + to add them, or # before a label", "try d20; d6", place
            )
        if word == "k":
            scanner.note("k keeps the highest")
        elif word == "d":
            scanner.note("d drops the lowest")
        self._selections.append((_SELECTIONS[word], number))

    def _apply(self, word: str, place: int) -> None:
        scanner = self._scanner
        condition = self._condition(">=" if word in ("t", "ds") else "=")
        if condition is None:
            example = "2d6r1" if word[0] == "r" else "5d10cs>=7f1"
            raise scanner.refusal(f"Say which faces {word} applies to", f"try {example}", place)
        usual = Condition("=", self._dice.lowest if word == "f" else self._dice.highest)
        if word == "r":
            scanner.note("r rerolls again and again, ro once")
        elif word in ("f", "cs") and condition.comparison == "=" and condition != usual:
            scanner.note(f"{word}{condition} counts exactly {condition.number}")
        self._add(_FIELDS[word], condition)

    def _explode(self, word: str, place: int) -> None:
        scanner, dice = self._scanner, self._dice
        kind = "!" if word == "e" else word
        if self._explosion not in ("", kind):
            raise scanner.refusal("Dice explode in one way only", "try 3d6! or 3d6!!", place)
        self._explosion = kind
        # Only what comes straight after a ! is its own: `1d4! >= 10` tests the total.
        apart = word != "e" and scanner.text.startswith(" ", scanner.place)
        condition = (None if apart else self._condition("=")) or Condition("=", dice.highest)
        if condition.comparison != "=":
            test = f"({dice}{kind}){condition}"
            scanner.note(f"{condition} says which faces explode; {test} tests the total")
        elif condition.number != dice.highest:
            scanner.note(f"explodes on exactly {condition.number}")
        if word == "e":
            scanner.note("e explodes again and again")
        self._add("explode", condition)

    def _add(self, field: str, condition: Condition) -> None:
        self._conditions[field] = (*self._conditions.get(field, ()), condition)

    def _condition(self, usual: str) -> Condition | None:
        scanner = self._scanner
        comparison = scanner.comparison()
        if comparison and (negative := scanner.take(_NEGATIVE)):
            number: int | None = bounded(int(negative[0]))
        else:
            if comparison:
                scanner.skip("")
            number = self._number()
        if number is None:
            if comparison:
                raise scanner.refusal("A number must come next", "try 5d10cs>=7 or 5d10cs>=(cool)")
            return None
        if comparison in ("<", ">"):
            scanner.note(f"{comparison}{number} leaves out {number} itself")
        return Condition(comparison or usual, number)

    def _number(self) -> int | None:
        scanner = self._scanner
        if scanner.text.startswith("(", scanner.place):
            return self._bracketed()
        found = scanner.take(_NUMBER) or scanner.take(_SPACED_NUMBER)
        return bounded(int(found[0])) if found else None

    def _always(self, conditions: Conditions) -> bool:
        """Whether every face meets a condition. Any gap begins at an end or beside a number."""
        lowest, highest = self._dice.lowest, self._dice.highest
        edges = {lowest, *[number + step for _, number in conditions for step in (0, 1)]}
        return all(meets(face, conditions) for face in edges if lowest <= face <= highest)
