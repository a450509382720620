"""A game that a command may change, and finding out cheaply what it did change.

A command touches little of a game. So the game is compared piece by piece as JSON text, and only
the pieces that differ are parsed, checked and turned into a patch.
"""

import threading
from typing import Any

from pydantic_core import from_json, to_json

from nightref._campaign import patch
from nightref._campaign.game import Game
from nightref._campaign.patch import Patch
from nightref._model import Model

_SPARE_BUDGET = 400_000
"""In characters of JSON: about a hundred tables of six."""

_AnyGame = Game[Any, Any, Any]
_Pieces = dict[str | int, bytes]
"""A game's fields by name, but its characters each by number."""


class Draft:
    def __init__(self, game: _AnyGame) -> None:
        self.game = game
        self._pieces = _cut(game)

    def seal(self) -> Patch:
        """Give the patch that takes back the changes since the last seal. Bad data raises."""
        before, after = self._pieces, _cut(self.game)
        back: Patch = []
        if after == before:
            return back
        for key, text in after.items():
            if (old := before.get(key)) != text:
                self._reload(key, text)
                back += _difference(key, text, old)
        back += [
            [["characters", str(key)], from_json(before[key])] for key in before.keys() - after
        ]
        self._pieces = after
        return back

    @property
    def text(self) -> str:
        """The game's JSON, as of the last seal."""
        pieces = self._pieces.items()
        fields = [b'"%b":%b' % (key.encode(), text) for key, text in pieces if isinstance(key, str)]
        characters = [b'"%d":%b' % (key, text) for key, text in pieces if isinstance(key, int)]
        return (b'{%b,"characters":{%b}}' % (b",".join(fields), b",".join(characters))).decode()

    def _reload(self, key: str | int, text: bytes) -> None:
        """What could not be loaded again must never be stored."""
        holder: dict[Any, Any] = vars(self.game) if isinstance(key, str) else self.game.characters
        if isinstance(holder[key], Model):
            holder[key] = type(holder[key]).model_validate_json(text)


def _cut(game: _AnyGame) -> _Pieces:
    values: dict[Any, Any] = vars(game) | game.characters
    del values["characters"]
    return dict(zip(values, map(to_json, values.values()), strict=True))


def _difference(key: str | int, new: bytes, old: bytes | None) -> Patch:
    name, path = (key, ()) if isinstance(key, str) else (str(key), ("characters",))
    return patch.difference({name: from_json(new)}, {name: from_json(old)} if old else {}, path)


class Spares:
    """Sealed drafts, ready for the next command.

    Each is kept under its own text, so it can never be stale, and is handed out only once.
    """

    def __init__(self) -> None:
        self._drafts: dict[tuple[type, str], Draft] = {}
        self._size = 0
        self._lock = threading.Lock()

    def keep(self, text: str, draft: Draft) -> None:
        with self._lock:
            key = (type(draft.game), text)
            self._size += 0 if key in self._drafts else len(text)
            self._drafts[key] = draft
            while self._size > _SPARE_BUDGET:
                oldest = next(iter(self._drafts))
                del self._drafts[oldest]
                self._size -= len(oldest[1])

    def take(self, model: type, text: str) -> Draft | None:
        with self._lock:
            draft = self._drafts.pop((model, text), None)
            self._size -= len(text) if draft else 0
            return draft


spares = Spares()
