"""Reshaping a campaign that was saved in format 2, for the store and for exports alike.

Each function in `_RESHAPES` changes one whole state in place: its parts by key, as plain JSON.
It is run on the present state, and on every state that undo or redo can reach. So it uses no
model, since the models will change, and it allows for a part or a field that is missing.
"""

from collections.abc import Callable

from nightref._state import patch
from nightref._state.format_2_checks import checks_as_events
from nightref._state.parts import LASTING
from nightref._state.patch import Json, copied

Revision = tuple[int, int, Json]
"""A step's place, its depth and its body. The place of a step that can be redone is negative."""


def upgrade(
    parts: Json, revisions: list[Revision], played_at: float
) -> tuple[Json, list[Revision]]:
    """Give a campaign's parts and history in format 3. `played_at` is its last entry's time."""

    def reshaped(old: Json) -> Json:
        state: Json = copied(old)
        _time_the_turn(state, played_at)
        for reshape in _RESHAPES:
            reshape(state)
        return state

    ordered = sorted(revisions, key=lambda revision: revision[0])
    undo = [revision for revision in reversed(ordered) if revision[0] > 0]
    redo = [revision for revision in ordered if revision[0] < 0]
    back, forth = _Walk(parts, reshaped), _Walk(parts, reshaped)
    upgraded = [(place, depth, back.through(body)) for place, depth, body in undo]
    below = [body for _, _, body in undo]
    for place, depth, body in redo:
        # A step fits the state in which it was undone, before the timers that have fired since.
        while below and below[0].get("fired", -1) > body["undone_at"]:
            forth.through(below.pop(0))
        try:
            upgraded.append((place, depth, forth.through(body)))
        except KeyError:
            break  # A timer has since removed what this would redo.
    return reshaped(parts), upgraded


def upgrade_entry(body: Json) -> None:
    """Format 1 kept the faces without their dice, whose lowest and highest face become 0."""
    if "faces" in body:
        body["dice"] = [[0, 0, body.pop("faces")]]


class _Walk:
    """Goes from state to state by the old patches, and takes the differences anew."""

    def __init__(self, parts: Json, reshaped: Callable[[Json], Json]) -> None:
        self._reshaped = reshaped
        self._old, self._new = copied(parts), reshaped(parts)

    def through(self, body: Json) -> Json:
        patch.apply(self._old, copied(body["patch"]))
        start, self._new = self._new, self._reshaped(self._old)
        steps = patch.difference(start, self._new)
        return body | {"patch": [step for step in steps if not step[0][0].startswith(LASTING)]}


def _time_the_turn(parts: Json, played_at: float) -> None:
    """A turn that began in format 1 has no time. It gets that of the latest play.

    It counts as chased already, so that an upgrade nudges no table that has long been asleep.
    """
    order, arranged = parts.get("core.order/state"), parts.get("lasting/arrangements", {})
    if order is None or order.get("since") is not None:
        return
    began = min(played_at, arranged.get("stopped_at") or played_at) - arranged.get("stopped_for", 0)
    order["since"] = max(began, arranged.get("turn_played_at", 0)) if order.get("turn") else 0
    for id, _ in order.get("order", ()):
        chased = {"called_at": order["since"], "reported": True}
        arranged.setdefault("nudges", {}).setdefault(f"turn/{id}", chased)


def _is_dead_of_night(parts: Json) -> bool:
    rules = parts.get("rules", {})
    return (rules.get("ruleset"), rules.get("source")) == ("dead-of-night", None)


def _merge_clues(parts: Json) -> None:
    """Each of the GM's clues knew how many of Dead of Night's came before it."""
    bought = parts.get("game/state", {}).pop("clues", {}) if _is_dead_of_night(parts) else {}
    given = parts.get("core.clues/state", {}).get("clues", [])
    placed = [(before, 0, text) for before, text in given]
    placed += [(place, 1, bought[spend]) for place, spend in enumerate(sorted(bought, key=int))]
    if placed:
        placed.sort(key=lambda clue: clue[:2])
        parts["core.clues/state"] = {"clues": [text for _, _, text in placed]}


def _take_from_dead_of_night(parts: Json) -> None:
    """Dead of Night kept its own thresholds' texts and items."""
    if not _is_dead_of_night(parts):
        return
    state = parts.get("game/state", {})
    texts, spoken = state.pop("prepared", {}), state.pop("spoken", [])
    parts.setdefault("core.thresholds/state", {}).update(texts=texts, spoken=spoken)
    for key in list(parts):
        folder, _, id = key.rpartition("/")
        if folder == "game/sheet" and (names := parts[key].pop("items", None)):
            parts.setdefault(f"core.items/carried/{id}", {})["names"] = names


_LASTING_FIELDS = {
    "offers": {"offers_made": "made"},
    "tip": {"tipped": "gms"},
    "safety": {"lines": "lines", "veils": "veils"},
    "macros": {"macros": "dice"},
    "relay": {"relay": "on"},
    "story": {"recording": "recording", "unrecorded": "unrecorded"},
    "reminders": {"reminders": "waiting", "reminders_set": "count"},
    "night": {"night": "next"},
    "nudges": {"nudges": "nudges", "away": "away"},
    "asks": {"answered": "answered", "gms_move": "gms_move"},
    "activity": {"turn_played_at": "turn_played_at", "silent_since": "silent_since"},
}
"""For each new lasting part, the fields of the arrangements that it takes, with their new names."""


def _split_arrangements(parts: Json) -> None:
    arranged = parts.get("lasting/arrangements", {})
    for name, fields in _LASTING_FIELDS.items():
        if taken := {new: arranged.pop(old) for old, new in fields.items() if old in arranged}:
            parts[f"lasting/{name}"] = taken


def _share_out_the_preparation(parts: Json) -> None:
    """Each feature now keeps its own prepared copy."""
    if (preparation := parts.pop("core.preparation/state", None)) is not None:
        for feature in ("house_rules", "clocks", "thresholds"):
            if prepared := preparation.pop(feature, None):
                parts.setdefault(f"core.{feature}/state", {})["prepared"] = prepared
        parts["core.scenario/state"] = preparation
    for key in [key for key in parts if key.startswith("core.preparation/copy/")]:
        copy = parts[key.replace("preparation", "originals")] = parts.pop(key)
        if original := copy.get("original"):
            sections = {name: original.pop(name, None) for name in ("about", "portrait")}
            items = original.pop("items", ())
            sections["items"] = [name if n is None else f"{name}={n}" for name, n in items]
            original["sections"] = {name: value for name, value in sections.items() if value}


def _copy_old_characters(parts: Json) -> None:
    """Format 1 kept no prepared copy of a GM's character, so it is taken as it stands."""
    rules = parts.get("rules", {})
    # Another author's ruleset may not take a track's name as a value of `!npc new`.
    takes_tracks = rules.get("source") or rules.get("ruleset") in ("dead-of-night", "horrors")
    for id in range(1, parts.get("cast", {}).get("count", 0) + 1):
        record, key = parts[f"character/{id}"], f"core.preparation/copy/{id}"
        if key in parts or record["kind"] == "player" or record.get("retired"):
            continue
        carried = parts.get(f"core.items/carried/{id}", {})
        tracks = record.get("tracks", {}) if takes_tracks else {}
        original = {
            "about": parts.get(f"core.about/of/{id}", {}).get("text"),
            "portrait": parts.get(f"core.portraits/portrait/{id}", {}).get("picture"),
            "items": [(n, carried.get("numbers", {}).get(n)) for n in carried.get("names", ())],
            "sheet": {name: str(value) for name, value in tracks.items()},
            "extras": parts.get(f"game/sheet/{id}", {}),
        }
        parts[key] = {"name": record["name"], "original": original}


_RESHAPES: list[Callable[[Json], None]] = [
    _split_arrangements,
    _merge_clues,
    _take_from_dead_of_night,
    _copy_old_characters,
    _share_out_the_preparation,
    checks_as_events,
]
"""The reshapes run in this order."""
