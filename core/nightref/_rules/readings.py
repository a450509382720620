"""What has been made of files lately, so that none is read twice. Any thread may use it."""

import threading
from collections.abc import Callable
from copy import copy
from typing import Generic, TypeVar

from nightref._base.errors import SetupError

_T = TypeVar("_T")


class Readings(Generic[_T]):
    """The oldest readings make way. A mistake is kept under the file's name, which it quotes."""

    def __init__(self, most: int, most_bytes: int) -> None:
        self._most = most
        self._most_bytes = most_bytes
        self._kept: dict[tuple[str, str | None], tuple[_T | SetupError, int]] = {}
        self._bytes = 0
        self._lock = threading.Lock()
        self.dropped = 0

    def has(self, key: str, name: str) -> bool:
        return (key, None) in self._kept or (key, name) in self._kept

    def find(self, key: str, name: str) -> _T | None:
        kept = self._kept.get((key, None)) or self._kept.get((key, name))
        if kept is None:
            return None
        if isinstance(kept[0], SetupError):
            raise copy(kept[0])
        return kept[0]

    def get(self, key: str, name: str, read: Callable[[], _T], size: int) -> _T:
        if (found := self.find(key, name)) is not None:
            return found
        try:
            result = read()
        except SetupError as error:
            # A copy has no traceback, which would keep all that was read.
            self._keep((key, name), copy(error), len(str(error)))
            raise
        self._keep((key, None), result, size)
        return result

    def _keep(self, key: tuple[str, str | None], result: _T | SetupError, size: int) -> None:
        with self._lock:
            if key in self._kept:
                return
            while self._kept and (
                len(self._kept) >= self._most or self._bytes + size > self._most_bytes
            ):
                self._bytes -= self._kept.pop(next(iter(self._kept)))[1]
                self.dropped += 1
            self._kept[key] = result, size
            self._bytes += size
