"""Reshaping a campaign that was saved in format 2, for the store and for exports alike.

Each function in `_RESHAPES` changes one whole state in place: its parts by key, as plain JSON.
It is run on the present state, and on every state that undo or redo can reach. So it uses no
model, since the models will change, and it allows for a part or a field that is missing.
"""

from collections.abc import Callable

from nightref._state import patch
from nightref._state.parts import LASTING
from nightref._state.patch import Json, copied

Revision = tuple[int, int, Json]
"""A step's place, its depth and its body. The place of a step that can be redone is negative."""


def upgrade(parts: Json, revisions: list[Revision]) -> tuple[Json, list[Revision]]:
    """Give a campaign's parts and its undo history in format 3."""
    ordered = sorted(revisions, key=lambda revision: revision[0])
    undo = [revision for revision in reversed(ordered) if revision[0] > 0]
    redo = [revision for revision in ordered if revision[0] < 0]
    return _reshaped(parts), _upgrade_undo(parts, undo) + _upgrade_redo(parts, redo, undo)


def _upgrade_undo(parts: Json, undo: list[Revision]) -> list[Revision]:
    walk = _Walk(parts)
    return [(place, depth, walk.through(body)) for place, depth, body in undo]


def _upgrade_redo(parts: Json, redo: list[Revision], undo: list[Revision]) -> list[Revision]:
    walk, below, upgraded = _Walk(parts), [body for _, _, body in undo], []
    for place, depth, body in redo:
        # A step fits the state in which it was undone, before the timers that have fired since.
        while below and below[0].get("fired", -1) > body["undone_at"]:
            walk.through(below.pop(0))
        try:
            upgraded.append((place, depth, walk.through(body)))
        except KeyError:
            break  # A timer has since removed what this would redo.
    return upgraded


class _Walk:
    """Goes from state to state by the old patches, and takes the differences anew."""

    def __init__(self, parts: Json) -> None:
        self._old, self._new = copied(parts), _reshaped(parts)

    def through(self, body: Json) -> Json:
        patch.apply(self._old, copied(body["patch"]))
        start, self._new = self._new, _reshaped(self._old)
        steps = patch.difference(start, self._new)
        return body | {"patch": [step for step in steps if not step[0][0].startswith(LASTING)]}


def _reshaped(parts: Json) -> Json:
    parts = copied(parts)
    for reshape in _RESHAPES:
        reshape(parts)
    return parts


_RESHAPES: list[Callable[[Json], None]] = []
"""They run in this order."""
