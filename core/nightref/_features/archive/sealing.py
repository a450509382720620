"""An export's text and its checksum. This is a stored format."""

import base64
import hashlib
import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from nightref._store.database import dump

_ITEMS_AT_ONCE = 200
_BYTES_AT_ONCE = 3 * 2**16
"""Base64 joins without a seam at a multiple of three."""


class ExportWriter:
    """Writes a little at a time, since one long call would hold the GIL and stall every table."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._summed: dict[str, list[str]] = {}

    def add(self, key: str, value: object) -> None:
        """An iterator is written as a list."""
        self.pieces.append(f'{"," if self.pieces else ""}"{key}":')
        if not isinstance(value, Iterator):
            self.pieces.append(text := dump(value))
            self._summed[key] = [_canonical(text)]
            return
        self.pieces.append("[")
        summed = self._summed[key] = ["["]
        while items := list(islice(value, _ITEMS_AT_ONCE)):
            if len(summed) > 1:
                self.pieces.append(",")
                summed.append(", ")
            text = dump(items)
            self.pieces.append(text[1:-1])
            summed.append(_canonical(text)[1:-1])
        self.pieces.append("]")
        summed.append("]")

    def add_picture(self, owner: int, content: bytes, key: str | None) -> None:
        """Call after every `add`. Base64 is the same in the text and in the checksum."""
        summed = self._summed.setdefault("pictures", [])
        encoded = [
            base64.b64encode(content[start : start + _BYTES_AT_ONCE]).decode()
            for start in range(0, len(content), _BYTES_AT_ONCE)
        ]
        for pieces, comma, opening in ((self.pieces, ",", ',"pictures":['), (summed, ", ", "[")):
            if summed:
                pieces[-1] = comma
            else:
                pieces.append(opening)
            ending = f'"{comma}"{key}"]' if key else '"]'
            pieces += [f'[{owner}{comma}"', *encoded, ending, "]"]

    def sealed(self, heading: dict[str, object]) -> list[str]:
        """The whole file, with the `checksum` of what was added."""
        digest = hashlib.sha256()
        for place, key in enumerate(sorted(self._summed)):
            for piece in (", " if place else "{", f'"{key}": ', *self._summed.pop(key)):
                digest.update(piece.encode())
        digest.update(b"}")
        envelope = dump(heading | {"checksum": digest.hexdigest()})
        return [envelope[:-1], ',"campaign":{', *self.pieces, "}}\n"]


def checksum(content: object) -> str:
    """A digest of the values, not the bytes, so that reformatting the file does no harm."""
    return hashlib.sha256(_canonical(dump(content)).encode()).hexdigest()


def values_in(text: str) -> Any:
    """Parse JSON, reading `1.0` as `1`."""
    return json.loads(text, parse_float=lambda number: _whole_if_possible(float(number)))


def _canonical(text: str) -> str:
    return json.dumps(values_in(text), sort_keys=True)


def _whole_if_possible(number: float) -> float:
    return int(number) if number.is_integer() else number
