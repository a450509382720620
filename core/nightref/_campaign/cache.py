"""The campaigns in play, kept parsed between commands."""

from dataclasses import dataclass

from nightref._game.rulebook import Rulebook
from nightref._state.parts import Parts

MAX_BYTES = 2_000_000
"""Of JSON: about five hundred tables of six. Parsed, that takes some 20 MB."""


@dataclass(slots=True)
class Loaded:
    parts: Parts
    checked_against: Rulebook | None = None
    rulebook: Rulebook | None = None
    """The same, without any plugin that cannot read its state."""
    counted: int = 0


class Cache:
    """Only the writer may use it. It drops the least recently used."""

    def __init__(self) -> None:
        self._loaded: dict[int, Loaded] = {}
        self._size = 0
        self.never_idle: set[int] = set()
        """Those that are known to have no `idle_after`, whether or not they are still loaded."""
        self.uncalled: set[int] = set()
        """Those that are known to have no called check open, likewise."""

    def get(self, campaign: int) -> Loaded | None:
        return self._loaded.get(campaign)

    def keep(self, campaign: int, loaded: Loaded) -> None:
        self.drop(campaign)
        while self._loaded and self._size + loaded.parts.size > MAX_BYTES:
            self.drop(next(iter(self._loaded)))
        self._loaded[campaign], loaded.counted = loaded, loaded.parts.size
        self._size += loaded.counted

    def drop(self, campaign: int) -> None:
        if loaded := self._loaded.pop(campaign, None):
            self._size -= loaded.counted

    def clear(self) -> None:
        self._loaded.clear()
        self.never_idle.clear()
        self.uncalled.clear()
        self._size = 0
