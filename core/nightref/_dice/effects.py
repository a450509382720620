"""Modifiers as understood: what they do to the dice or totals that they follow."""

import operator
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

Number: TypeAlias = int | Fraction
"""A fraction arises only inside `floor`, `ceil` and `round`."""

COMPARISONS: dict[str, Callable[[Number, Number], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}


class FaceTest(NamedTuple):
    """Which faces a modifier applies to, such as `>=7`."""

    comparison: str
    number: int

    def after(self, word: str, usual: str = "=") -> str:
        """The test as written after a word, for which a bare number has the usual comparison."""
        comparison, number = self
        return f"{word}{'' if comparison == usual and number >= 0 else comparison}{number}"

    def __str__(self) -> str:
        return self.after("")


Conditions: TypeAlias = tuple[FaceTest, ...]


def meets(face: Number, conditions: Conditions) -> bool:
    """Whether any of the conditions holds for the face."""
    for comparison, number in conditions:
        if COMPARISONS[comparison](face, number):
            return True
    return False


class Modifiers(NamedTuple):
    """What happens to dice, in the order that it happens."""

    reroll: Conditions = ()
    reroll_once: Conditions = ()
    explosion: str = ""
    """`!`, `!!`, `!p`, `!o` (once for each die) or `ra` (once in all)."""
    explode: Conditions = ()
    least: int | None = None
    most: int | None = None
    dropped: Conditions = ()
    """Never together with `selections`."""
    selections: tuple[tuple[str, int], ...] = ()
    """Each is `kh`, `kl`, `dh` or `dl`, and how many dice."""
    successes: Conditions = ()
    doubles: Conditions = ()
    failures: Conditions = ()
    criticals: Conditions = ()
    fumbles: Conditions = ()
    order: str = ""
    """`sa` or `sd`. Like criticals and fumbles, it changes only how the faces are shown."""

    def limited(self, face: Number) -> Number:
        if self.least is not None and face < self.least:
            face = self.least
        return self.most if self.most is not None and face > self.most else face

    def kept(self, size: int) -> slice:
        """Which of `size` dice count, when they are sorted from low to high."""
        start, stop = 0, size
        for kind, number in self.selections:
            if kind == "kh":
                start = max(start, stop - number)
            elif kind == "kl":
                stop = min(stop, start + number)
            elif kind == "dl":
                start = min(stop, start + number)
            else:
                stop = max(start, stop - number)
        return slice(start, stop)

    @property
    def only_selects(self) -> bool:
        return self == Modifiers(selections=self.selections)

    @property
    def revalues(self) -> bool:
        """Whether a kept die can be worth something other than its face."""
        return bool(self.successes or self.dropped) or (self.least, self.most) != (None, None)

    def worth(self, face: Number) -> Number:
        """What a die that `kept` chose adds to the total."""
        face = self.limited(face)
        if meets(face, self.dropped):
            return 0
        if not self.successes:
            return face
        return meets(face, self.successes) + meets(face, self.doubles) - meets(face, self.failures)

    def written(self, highest: int = 0) -> str:
        text = ""
        for faces in self.reroll:
            text += faces.after("rr")
        for faces in self.reroll_once:
            text += faces.after("ro")
        for faces in self.explode:
            bare = self.explode == (("=", highest),) and self.explosion != "ra"
            text += self.explosion if bare else faces.after(self.explosion)
        if self.least is not None:
            text += f"mi{self.least}"
        if self.most is not None:
            text += f"ma{self.most}"
        for faces in self.dropped:
            text += faces.after("d", "")
        for kind, number in self.selections:
            text += f"{kind}{number}"
        for faces in self.successes:
            text += faces.after("cs", "")
        for faces in self.doubles:
            text += faces.after("ds", ">=")
        for faces in self.failures:
            text += faces.after("f")
        for faces in self.criticals:
            text += faces.after("crit", "")
        for faces in self.fumbles:
            text += faces.after("fumble", "")
        return text + self.order
