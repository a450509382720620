"""One finished roll, and how it is told."""

import re

from nightref._base.spans import Faces, Span, plain_text
from nightref._dice.scanner import clip
from nightref._dice.tree import Expression, make

FACE_COUNTS = (64, 48, 32, 24, 16, 12, 8, 6, 4, 3, 2, 1)
"""How many faces of each group to show, tried in turn until an answer fits."""
FACES = re.compile(r"\[(?<= \[)([^]]*)\]")
"""A tag, which has square brackets too, is written with no space before it."""

_ROOM = 250
_STRUCK = re.compile(r"(~[^~]+~)")


class Roll:
    """A roll that has been made. `str(roll)` tells it: `2d10 [3, 5] + 4 = 12`."""

    __slots__ = ("_expression", "_faces", "_success", "_thrown", "_total", "_verdict", "_working")

    def __init__(
        self,
        expression: Expression,
        total: int,
        faces: tuple[int, ...],
        success: bool | None,
        thrown: tuple[tuple[int, int, int], ...],
        working: str,
        verdict: str,
    ) -> None:
        self._expression = expression
        self._total = total
        self._faces = faces
        self._success = success
        self._thrown = thrown  # (lowest, highest, face) of every physical die
        self._working = working  # what comes before the total, with every face
        self._verdict = verdict  # what comes after it, for a test

    @property
    def expression(self) -> str:
        """What was rolled, as it was understood."""
        return str(self._expression)

    @property
    def total(self) -> int:
        """The result. For a test, the side that is compared with the target."""
        return self._total

    @property
    def faces(self) -> tuple[int, ...]:
        """The faces that count, in the order rolled: none that was dropped or rerolled."""
        return self._faces

    @property
    def thrown(self) -> tuple[tuple[int, int, int], ...]:
        """Every die in the order thrown, dropped ones too: its lowest, highest and shown face."""
        return self._thrown

    @property
    def success(self) -> bool | None:
        """Whether a test succeeded. None if the roll is not a test."""
        return self._success

    @property
    def working(self) -> list[Span]:
        """The dice and their faces without the total, as a part to say: `2d10 [3, 5] + 4`."""
        return _styled(fitted(self)[0])

    def __str__(self) -> str:
        return plain_text(spans_of(self))

    def __repr__(self) -> str:
        return f"<Roll {self}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Roll):
            return NotImplemented
        return (self.expression, self._thrown) == (other.expression, other.thrown)

    def __hash__(self) -> int:
        return hash((self.expression, self._thrown))


def words_of(roll: Roll) -> tuple[str, str]:
    """What comes before the total, and what comes after it."""
    return roll._working, roll._verdict  # noqa: SLF001


def fitted(roll: Roll) -> tuple[str, str]:
    """As `words_of`, with as many faces as there is room for."""
    working, verdict = words_of(roll)
    if len(working) + len(verdict) <= _ROOM:
        return working, verdict
    for faces in FACE_COUNTS:
        short = shorten(working, faces), shorten(verdict, faces)
        if sum(map(len, short)) <= _ROOM:
            return short
    return clip(roll.expression, _ROOM), bare(verdict)


def spans_of(roll: Roll) -> list[Span]:
    working, total, verdict = roll._working, roll._total, roll._verdict  # noqa: SLF001
    if len(working) + len(verdict) > _ROOM:
        working, verdict = fitted(roll)
    return tell(working, total, verdict)


def tell(working: str, total: int, verdict: str) -> list[Span]:
    # One span, so that no formatting code splits `= 12` for a script that reads raw lines.
    spans = _styled(f"{working} ")
    spans.append(make(Span, (f"= {total}", "bold", None)))
    return spans + _styled(verdict) if verdict else spans


def shorten(working: str, faces: int) -> str:
    """The working with at most so many faces in each group."""

    def first_few(group: re.Match[str]) -> str:
        *shown, rest = group[1].split(", ", faces)
        if len(shown) < faces:
            shown, rest = [*shown, rest], ""
        # A compounded die can hold a long chain of faces.
        shown = [die if len(die) < 8 + 3 * faces else _ends(die, faces) for die in shown]
        return f"[{', '.join(shown)}{', …' if rest else ''}]"

    return FACES.sub(first_few, working)


def bare(verdict: str) -> str:
    """A verdict without the working of its target."""
    return re.sub(r" \(.*\)", "", verdict)


def _ends(die: str, faces: int) -> str:
    mark = "~" if die[0] == "~" else ""
    return mark + "+".join(die.strip("~").split("+")[:faces]) + "+…" + mark


def _styled(text: str) -> list[Span]:
    spans: list[Span] = []
    while True:
        words, opening, text = text.partition(" [")
        if not opening:
            break
        faces, closing, text = text.partition("]")
        spans.append(make(Span, (f"{words} ", "plain", None)))
        if "~" in faces:
            runs = filter(None, _STRUCK.split(f"[{faces}{closing}"))
            spans += [Faces(run, "struck" if run[0] == "~" else "plain") for run in runs]
        else:
            spans.append(make(Faces, (f"[{faces}{closing}", "plain", None)))
    if words:
        spans.append(make(Span, (words, "plain", None)))
    return spans
