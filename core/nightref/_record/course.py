"""The shape of a story, for a graph. It takes a fixed number of seeks, however long the journal."""

from typing import Any

from nightref._record.view import View
from nightref._rules.character import Character
from nightref._rules.tracks import Track
from nightref._store.journal import ShiftRow
from nightref.pages import Scene

SAMPLES = 80
LANDMARKS = 12


def course_of(
    view: View, track: Track, owner: Character[Any] | None, end: int
) -> tuple[tuple[int, int], ...]:
    """Each change of a track up to an entry, or a sample of many. Empty if it has not moved."""
    where = (view.campaign.id, track.name, owner.id if owner else 0)
    shifts = view.journal.shifts(*where, latest=SAMPLES + 1, until=end)
    if len(shifts) > SAMPLES:
        first = view.journal.first_shift(*where)
        assert first
        sampled: dict[ShiftRow, None] = {first: None}
        for entry in _spread(first.entry, end, SAMPLES):
            sampled |= dict.fromkeys(view.journal.shifts(*where, latest=1, until=entry))
        shifts = list(sampled)
    shifts = [shift for shift in shifts if view.is_gm or not shift.secret]
    if not shifts:
        return ()
    return ((0, shifts[0].old), *((shift.entry, shift.new) for shift in shifts))


def landmarks(view: View, end: int) -> dict[int, Scene]:
    """Every scene, or some from all through a long story, by the entry that opened each."""
    campaign = view.campaign.id
    openings = view.journal.marked(campaign, "scene", LANDMARKS + 1)
    if len(openings) > LANDMARKS:
        openings = [
            opening
            for entry in _spread(0, end, LANDMARKS)
            for opening in view.journal.marked(campaign, "scene", 1, until=entry)
        ]
    return {entry.number: Scene(entry.body["scene"], entry.body["title"]) for entry in openings}


def _spread(start: int, end: int, count: int) -> list[int]:
    return [start + (end - start) * step // count for step in range(1, count + 1)]
