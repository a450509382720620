"""Drafts that are ready for the next command.

Saving a game proves that it loads again, which leaves a fresh copy that nobody has touched. It is
kept under its own text, so it can never be stale, and it is handed out only once.
"""

import threading
from typing import Any

from nightref._campaign.game import Game
from nightref._campaign.patch import Json

_BUDGET = 400_000
"""In characters of JSON: about a hundred tables of six."""

_AnyGame = Game[Any, Any, Any]


class Spares:
    def __init__(self) -> None:
        self._drafts: dict[tuple[type, str], tuple[_AnyGame, Json]] = {}
        self._size = 0
        self._lock = threading.Lock()

    def keep(self, text: str, game: _AnyGame, document: Json) -> None:
        self.take(type(game), text)
        with self._lock:
            self._drafts[type(game), text] = (game, document)
            self._size += len(text)
            while self._size > _BUDGET:
                oldest = next(iter(self._drafts))
                del self._drafts[oldest]
                self._size -= len(oldest[1])

    def take(self, model: type, text: str) -> tuple[_AnyGame, Json] | None:
        with self._lock:
            spare = self._drafts.pop((model, text), None)
            self._size -= len(text) if spare else 0
            return spare


spares = Spares()
