"""Several of the GM's characters that are alike: Rat 1, Rat 2 and Rat 3."""

import re
from collections.abc import Sequence

from nightref._game.cast import AnyCharacter
from nightref._game.game import Game
from nightref._parsing.reader import Word
from nightref._parsing.words import fold, number

MAX_GROUP = 20

_TIMES = re.compile(r"[xX×](\d+)|(\d+)[xX×]")
_NUMBERED = re.compile(r"(.+) (\d{1,6})")


def read_count(words: Sequence[Word]) -> tuple[list[Word], int | None]:
    """The other words, and the 3 of `Rat x3`."""
    for place, word in enumerate(words):
        is_name = place == 0 and (len(words) == 1 or not word.text[:1].isdigit())
        if not (word.quoted or is_name) and (times := _TIMES.fullmatch(word.text)):
            count = number(times[1] or times[2], "The size of a group", 1, MAX_GROUP)
            return [*words[:place], *words[place + 1 :]], count
    return list(words), None


def numbered_names(g: Game, name: str, count: int) -> list[str]:
    """They go on from any that there are."""
    records = g.cast.records().values()
    names = [face.name for r in records for face in (r, r.told) if face and not face.retired]
    taken = [_NUMBERED.fullmatch(fold(each)) for each in names]
    last = max((int(each[2]) for each in taken if each and each[1] == fold(name)), default=0)
    return [f"{name} {last + n}" for n in range(1, count + 1)]


def members(g: Game, name: str, kind: str) -> list[AnyCharacter]:
    """Those whom `Rat`, `Rats` or `the rats` means. None, if someone has that very name."""
    wanted = fold(name).removeprefix("the ")
    faces = {c: fold(g.cast.record(c.id).name) for c in g.cast.everyone() if c.kind == kind}
    if any(wanted == face.removeprefix("the ") for face in faces.values()):
        return []
    stems = {wanted, wanted.removesuffix("s"), wanted.removesuffix("es")}
    numbered = {character: _NUMBERED.fullmatch(face) for character, face in faces.items()}
    group = [c for c, match in numbered.items() if match and match[1].removeprefix("the ") in stems]
    g.typed.hidden_names += tuple(each.id for each in group if g.cast.is_untold(each.id))
    return group
