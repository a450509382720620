"""All that one command asks to roll, and the answer to it."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TypeAlias

from nightref._base.spans import Span, plain_text
from nightref._dice.result import FACE_COUNTS, FACES, Roll, bare, shorten, spans_of, tell, words_of
from nightref._dice.roller import Die, Roller
from nightref._dice.scanner import clip
from nightref._dice.tree import Expression

ANSWER_LENGTH = 350
"""About what one IRC line holds beside a name."""

Notes: TypeAlias = tuple[str, ...]


class RepeatedRoll(NamedTuple):
    """What stands between two `;`."""

    expression: Expression
    repeats: int = 1
    label: str = ""

    def unlabelled(self) -> str:
        return f"{self.repeats}#{self.expression}" if self.repeats > 1 else str(self.expression)


class RollRequest:
    """Rolls that are ready to make. `str(request)`, labels included, parses to an equal request."""

    __slots__ = ("notes", "parts")

    def __init__(self, parts: tuple[RepeatedRoll, ...], notes: tuple[Notes, ...]) -> None:
        self.parts = parts
        self.notes = notes  # about the spelling of each part, so they do not bear on equality

    @property
    def label(self) -> str:
        return "; ".join([part.label for part in self.parts if part.label])

    def roll(self, die: Die) -> "RollsMade":
        roller = Roller(die)
        if len(self.parts) == 1 and (part := self.parts[0]).repeats == 1:
            return RollsMade(self, (roller.roll(part.expression),))
        rolls = []
        for expression, repeats, _ in self.parts:
            for _ in range(repeats):
                rolls.append(roller.roll(expression))
        return RollsMade(self, tuple(rolls))

    def __str__(self) -> str:
        *earlier, last = self.parts
        # A # would swallow the rolls after it.
        texts = [f"{part.unlabelled()} {part.label}".rstrip() for part in earlier]
        texts.append(f"{last.unlabelled()} # {last.label}" if last.label else last.unlabelled())
        return "; ".join(texts)

    def __repr__(self) -> str:
        return f"<RollRequest {self}>"

    def __eq__(self, other: object) -> bool:
        return self.parts == other.parts if isinstance(other, RollRequest) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.parts)


class RollsMade:
    """The rolls made for a request."""

    __slots__ = ("_request", "rolls")

    def __init__(self, request: RollRequest, rolls: tuple[Roll, ...]) -> None:
        self._request = request
        self.rolls = rolls

    def spans(self) -> list[Span]:
        """The whole answer, as fully as fits. Totals and verdicts are never cut."""
        request = self._request
        if len(self.rolls) == 1 and not request.notes[0] and not request.parts[0].label:
            return spans_of(self.rolls[0])
        for draft in self._drafts():
            spans, length = [], 0
            for piece in draft:
                spans += piece
                length += len(plain_text(piece))
                if length > ANSWER_LENGTH:
                    break
            else:
                return spans
        return [span for piece in self._draft(0, 30, brief=True) for span in piece]

    def _drafts(self) -> Iterator[Iterator[list[Span]]]:
        """Ever shorter ways to tell it, each in pieces, so that a long one is given up early."""
        yield self._draft(None, ANSWER_LENGTH, brief=False)
        yield self._draft(None, 120, brief=False)
        repeated = len(self.rolls) > len(self._request.parts)
        for faces in FACE_COUNTS:
            yield self._draft(faces, 120, brief=repeated)
        for words in (120, 60):
            yield self._draft(0, words, brief=True)

    def _draft(self, faces: int | None, words: int, *, brief: bool) -> Iterator[list[Span]]:
        """`faces` limits each group, and `words` each label or note. `brief` says dice once."""
        before = ""
        rolls = iter(self.rolls)
        noted: set[Notes] = set()
        for part, notes in zip(self._request.parts, self._request.notes, strict=True):
            for number, roll in enumerate(islice(rolls, part.repeats)):
                working, verdict = words_of(roll)
                if faces == 0:
                    working, verdict = "", bare(verdict)
                elif faces:
                    working, verdict = shorten(working, faces), shorten(verdict, faces)
                if brief and (part.repeats > 1 or faces == 0):
                    heading = "" if number else clip(part.unlabelled(), words)
                    listed = [group[0].replace(" ", "") for group in FACES.finditer(working)]
                    working = " ".join([heading, *listed])
                yield tell(f"{before}{working.strip()}".rstrip(), roll.total, verdict)
                before = "; "
            if notes and (faces is None or notes not in noted):
                noted.add(notes)
                yield [Span(f" ({clip('; '.join(notes), words)})")]
            if part.label:
                yield [Span(f" # {clip(part.label, words)}")]
